from pathlib import Path
from typing import Annotated

import typer

from supplymind.harness.display.console import one_line, warnings_on_stderr
from supplymind.harness.episode import Trace
from supplymind.harness.traces.lines import TraceWarning


def report(
    file: Annotated[str, typer.Argument(help="A trace.")],
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="F.html", help="Default: beside the trace.")
    ] = None,
) -> None:
    """Turn a trace into one HTML page that needs no network."""
    with warnings_on_stderr(TraceWarning):
        trace = Trace.load(file)
    output = str(Path(file.removesuffix(".gz")).with_suffix(".html")) if output is None else output
    trace.report(output)
    print(one_line(f"Wrote {output}"))
