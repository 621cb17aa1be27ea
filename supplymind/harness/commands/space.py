from pathlib import Path
from typing import Annotated

import typer

from supplymind.harness.serving.space import write_space


def space(
    environment: Annotated[str, typer.Argument(metavar="ENV", help="As listed by `supplymind tasks`.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder, or a fresh clone.")],
) -> None:
    """Write a folder that is ready to push as a Hugging Face Docker Space."""
    written = write_space(environment, folder)
    print(f"Wrote the Space to {written}. Create a Docker Space named USER/NAME, and then, in that folder:")
    print("  hf upload USER/NAME . --repo-type space")
