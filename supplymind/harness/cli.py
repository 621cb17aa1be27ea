"""The `supplymind` command. Every subcommand is an entry point, and only the one that runs is imported."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from supplymind.harness import registry
from supplymind.harness.errors import UsageError


def _show_version(wanted: bool) -> None:
    if wanted:
        print(version(registry.DISTRIBUTION))
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show it.")] = False,
) -> None:
    """A benchmark for agents that orchestrate other agents."""


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    commands = registry.plugins("commands")
    for name in arguments[:1] if arguments and arguments[0] in commands else commands:
        app.command(name)(commands[name].load())
    try:
        app(arguments, prog_name="supplymind")
    except UsageError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
