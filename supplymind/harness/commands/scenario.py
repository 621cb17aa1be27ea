import json
from typing import Annotated

import typer

from supplymind.harness.core import registry, scenario_text
from supplymind.harness.core.tasks import load_task


def scenario(
    task: Annotated[str, typer.Argument(help="A task's name or a scenario file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of YAML.")] = False,
) -> None:
    """Print a task as a scenario file to start from, with every value filled in."""
    loaded = load_task(task).scenario
    text = scenario_text.as_json(loaded) if as_json else scenario_text.as_yaml(loaded)
    typer.echo(text.encode(), nl=False)  # UTF-8, whatever the terminal's encoding


def schema(
    environment: Annotated[str, typer.Argument(metavar="ENV", help="An environment's name.")],
) -> None:
    """Print the JSON Schema of an environment's scenario files."""
    print(json.dumps(scenario_text.file_schema(registry.environment(environment)), indent=2))
