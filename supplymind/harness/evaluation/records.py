"""Rows and summaries as plain records, for tables and files."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from supplymind.harness.display.console import as_cell
from supplymind.harness.evaluation.rows import OF_LINEUPS, Row, Summary

if TYPE_CHECKING:
    from pandas import DataFrame


def fields_of(record: Row | Summary) -> dict[str, Any]:
    fields = record._asdict().items()
    return {name: value for name, value in fields if value is not None or name not in OF_LINEUPS}


def flattened(record: Row | Summary) -> dict[str, Any]:
    """Metrics and usage become fields too, with a prefix only where the name is taken."""
    flat = {name: value for name, value in fields_of(record).items() if name not in ("metrics", "usage")}
    for prefix, figures in (("metric_", record.metrics), ("usage_", record.usage)):
        for name, value in figures.items():
            while name in flat or name in Row._fields or name in Summary._fields:
                name = prefix + name
            flat[name] = value
    return flat


def as_frame(records: Iterable[Any], columns: list[str] | None = None) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(list(records), columns=columns)


def json_ready(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: json_ready(part) for name, part in value.items()}
    if isinstance(value, tuple):
        return [json_ready(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def restored(row: dict[str, Any]) -> dict[str, Any]:
    return _with_nan(row) | {"error": row["error"]}


def _with_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_nan(part) for name, part in value.items()}
    return math.nan if value is None else value


def csv_cell(value: Any) -> Any:
    return as_cell(value) if isinstance(value, str) else json_ready(value)
