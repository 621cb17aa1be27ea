"""The `supplymind` command. Every subcommand is an entry point, and only the one that runs is imported."""

import argparse
import io
import sys
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Annotated

import typer

from supplymind.harness.core import registry
from supplymind.harness.core.tasks import ScenarioWarning
from supplymind.harness.display.console import printable, warnings_on_stderr
from supplymind.harness.errors import UsageError

PLUGIN_HELP = "Every command takes --plugin FILE, which first runs a file that calls supplymind.register."


def _show_version(wanted: bool) -> None:
    if wanted:
        print(registry.release())
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the release.")
    ] = False,
) -> None:
    """A benchmark for agents that orchestrate other agents."""


def _add_command(app: typer.Typer, point: EntryPoint, chosen: bool) -> None:
    """One plugin that cannot be imported must not take the other commands, or the help, down with it."""
    try:
        app.command(point.name, epilog=PLUGIN_HELP)(registry.load(point, "command"))
        return
    except UsageError as error:
        problem = str(error)
    if not chosen:
        print(printable(f"warning: {problem}"), file=sys.stderr)

    @app.command(point.name, context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
    def unavailable() -> None:
        """Not available: run it to see why."""
        raise UsageError(problem)


def main(arguments: list[str] | None = None) -> None:
    shared = argparse.ArgumentParser("supplymind", add_help=False, allow_abbrev=False)
    shared.add_argument("--plugin", metavar="FILE", type=Path, action="append", default=[])
    options, arguments = shared.parse_known_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name must not end a run whose output is not UTF-8
        sys.stdout.reconfigure(errors="backslashreplace")
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(epilog=PLUGIN_HELP)(_root)
    commands = registry.plugins("commands")
    chosen = [name for name in arguments[:1] if name in commands]
    for name in chosen or commands:
        _add_command(app, commands[name], bool(chosen))
    try:
        with warnings_on_stderr(ScenarioWarning):
            for file in options.plugin:
                registry.run_plugin(file.expanduser())
            app(arguments, prog_name="supplymind")
    except UsageError as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        sys.exit(2)
