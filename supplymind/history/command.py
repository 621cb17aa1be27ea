from typing import Annotated, Any

import typer
import yaml

from supplymind.harness.core.models import merged
from supplymind.harness.errors import UsageError, brief
from supplymind.harness.io.documents import parse_yaml


def history(
    source: Annotated[
        list[str], typer.Argument(help="Files of orders, a folder, a pattern, or a scenario file.")
    ],
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="A setting, as in columns.sku=Article or net_returns=true."
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say what is understood of an order history: rows, span, sites, SKUs and totals."""
    from supplymind.history.summary import summarize_history

    given: dict[str, Any] = {}
    for setting in settings or ():
        given = merged(given, _parsed(setting))
    summary = summarize_history(source[0] if len(source) == 1 else source, **given)
    print(summary.to_json() if as_json else summary)


def _parsed(setting: str) -> Any:
    name, equals, text = setting.partition("=")
    if not equals:
        raise UsageError(f"--set takes NAME=VALUE, as in columns.sku=Article, not {brief(setting)}")
    try:
        value = parse_yaml(text)
    except (ValueError, yaml.YAMLError):
        value = text
    for part in reversed(name.strip().removeprefix("history.").split(".", 1)):
        value = {part: value}
    return value
