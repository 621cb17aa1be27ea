from typing import Annotated

import typer

from supplymind.harness.display.console import one_line, warnings_on_stderr
from supplymind.harness.episode import each_trace
from supplymind.harness.traces.lines import TraceWarning


def replay(files: Annotated[list[str], typer.Argument(help="Traces, or folders of them.")]) -> None:
    """Play a trace's actions again, and confirm it or name the first round that differs."""
    confirmed = True
    with warnings_on_stderr(TraceWarning):
        for trace in each_trace(files):
            difference = trace.replay()
            verdict = f"confirmed: {len(trace.rounds)} rounds, total reward {trace.total_reward:,.2f}"
            print(one_line(f"{trace.path}: {difference or verdict}"))
            confirmed &= difference is None
    if not confirmed:
        raise typer.Exit(1)
