"""What was understood of a history, so that a misreading shows at a glance."""

import json
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from supplymind.harness.core.models import IN_SAMPLE, merged
from supplymind.harness.core.tasks import SCENARIO_SUFFIXES
from supplymind.harness.display.console import aligned, one_line, printable
from supplymind.harness.errors import ScenarioError, unknown
from supplymind.harness.io.documents import read_mapping
from supplymind.history.demand import Reading, read
from supplymind.history.exports import KEYS
from supplymind.history.source import History
from supplymind.history.windows import Span

WIDTH, SHOWN, LARGEST_ROWS = 110, 8, 5
_BARS = ".:-=+*#@"  # signs that every terminal has


@dataclass(frozen=True, repr=False)
class HistorySummary:
    """Print it. In a wide table, each cell of units counts as a row."""

    source: str
    files: list[str]
    rows_read: int
    rows_kept: int
    left_out: pd.DataFrame  # by reason: `rows`, and where the `first` is
    columns: dict[str, str]  # how each role was read
    unused_columns: list[str]
    round_length: str | None
    rounds: pd.Series  # units, by the round's beginning or number
    pools: dict[str, tuple[str, str]]  # with windows, the first and the last round of each
    units: int
    value: float | None  # of the units whose rows gave one
    warehouses: pd.DataFrame  # largest first
    skus: pd.DataFrame
    largest_rows: pd.DataFrame
    warnings: list[str]

    def to_json(self) -> str:
        return json.dumps(vars(self), default=lambda part: json.loads(part.to_json(orient="index")), indent=2)

    def __repr__(self) -> str:
        several = f", {len(self.files):,} files or sheets" if len(self.files) > 1 else ""
        lines = [one_line(self.source) + several]
        for name, fact in self._facts().items():
            lines += textwrap.wrap(
                one_line(fact), WIDTH, initial_indent=f"{name:11}", subsequent_indent=" " * 11
            )
        for frame in self.left_out, _shortened(self.warehouses), _shortened(self.skus), self.largest_rows:
            if len(frame):
                lines += ["", _table(frame)]
        lines += [f"\n{textwrap.fill(one_line(f'warning: {each}'), WIDTH)}" for each in self.warnings]
        return printable("\n".join(lines))

    def _facts(self) -> dict[str, str]:
        rounds, empty = self.rounds, int((self.rounds == 0).sum())
        columns = "; ".join(f"{role} from {reading}" for role, reading in self.columns.items())
        length = f" of {self.round_length}" if self.round_length else ""
        gaps = f"; {empty:,} with no order" if empty else ""
        worth = "" if self.value is None else f", worth {self.value:,.2f}"
        left_out = self.rows_read - self.rows_kept
        pools = [f"{pool} {first} to {last}" for pool, (first, last) in self.pools.items()]
        return {
            "rows": f"{self.rows_read:,} read, {self.rows_kept:,} kept, {left_out:,} left out",
            "read": columns,
            "not read": ", ".join(self.unused_columns[:20]),
            "rounds": f"{len(rounds):,}{length}, from {rounds.index[0]} to {rounds.index[-1]}{gaps}",
            "pools": "; ".join(pools) or IN_SAMPLE,
            "units": f"{self.units:,}{worth}; from {rounds.min():,} to {rounds.max():,} a round",
            "over time": _bars(rounds.to_numpy()),
        }


def summarize_history(orders: Any, **settings: Any) -> HistorySummary:
    """Of orders and settings as `Scenario.from_history` takes them, or of a scenario file's history."""
    keywords = [name for name in (*History.model_fields, *Span.model_fields) if name != "file"]
    if wrong := sorted(settings.keys() - keywords):
        raise ScenarioError(unknown("setting", wrong[0], keywords))
    history, fields, folder = {"file": orders}, {}, Path()
    if isinstance(orders, str | Path) and str(orders).lower().endswith(SCENARIO_SUFFIXES):
        path = Path(orders).expanduser()
        if "history" not in (fields := read_mapping(path)):
            raise ScenarioError(f"{path} names no history")
        history = fields["history"] if isinstance(fields["history"], dict) else {"file": fields["history"]}
        folder = path.parent
    history = merged(history, {name: settings.pop(name) for name in History.model_fields if name in settings})
    return _summary(read(history, merged(fields, settings), folder))


def _summary(reading: Reading) -> HistorySummary:
    orders, demand, ledger = reading.orders, reading.demand, reading.orders.ledger
    left_out = pd.DataFrame(ledger.left_out.values(), list(ledger.left_out), ["rows", "first"])
    names = [orders.clock.name(round) for round in range(orders.rounds)]
    has_values, by_round = demand.valued_units.any(), demand.units.sum(axis=(1, 2))

    def totals(names: list[str], axes: tuple[int, int], title: str) -> pd.DataFrame:
        units = demand.units.sum(axis=axes)
        frame = pd.DataFrame({"units": units, "share": units / units.sum()}, pd.Index(names, name=title))
        if has_values:
            worth = pd.Series(demand.worth.sum(axis=axes), names)
            frame["value of a unit"] = worth / demand.valued_units.sum(axis=axes)
        return frame.sort_values("units", ascending=False, kind="stable")

    return HistorySummary(
        source=reading.source,
        files=[name for name in ledger.files if name],
        rows_read=ledger.rows,
        rows_kept=int(orders.kept.sum()),
        left_out=left_out.rename_axis("left out").sort_values("rows", ascending=False, kind="stable"),
        columns=ledger.readings,
        unused_columns=list(ledger.unused),
        round_length=orders.clock.length or None,
        rounds=pd.Series(by_round, names, name="units"),
        pools={pool: (names[part[0]], names[part[-1]]) for pool, part in orders.parts.items()},
        units=int(by_round.sum()),
        value=float(demand.worth.sum()) if has_values else None,
        warehouses=totals(demand.warehouses, (0, 2), "warehouse"),
        skus=totals(demand.skus, (0, 1), "SKU"),
        largest_rows=_largest_rows(reading),
        warnings=reading.warnings,
    )


def _largest_rows(reading: Reading) -> pd.DataFrame:
    orders, table = reading.orders, reading.orders.table
    rows = pd.Series(orders.net)[orders.kept].nlargest(LARGEST_ROWS).index
    roles = [role for role in KEYS if role in table.columns]
    cells = {role: [table.columns[role].text(row).strip() for row in rows] for role in roles}
    places = map(table.columns["units"].place if table.wide_role else table.place, rows)
    return pd.DataFrame(cells | {"units": orders.net[rows]}, pd.Index(places, name="largest rows"))


def _shortened(frame: pd.DataFrame) -> pd.DataFrame:
    shown, rest = frame[:SHOWN].copy(), frame[SHOWN:]
    if len(rest):
        shown.loc[f"and {len(rest):,} more"] = rest[["units", "share"]].sum()
    return shown


def _table(frame: pd.DataFrame) -> str:
    rows = [[label, *map(_cell, frame.columns, cells)] for label, *cells in frame.itertuples()]
    return "\n".join(aligned([[frame.index.name, *frame.columns], *rows]))


def _cell(name: str, cell: Any) -> str:
    if isinstance(cell, str):
        return cell.removesuffix("T00:00:00").removesuffix(" 00:00:00")
    if name == "share":
        return f"{cell:.1%}"
    if np.isnan(cell):
        return "-"
    if name == "value of a unit" and cell >= 1:
        return f"{cell:,.2f}"
    return f"{cell:,.4f}".rstrip("0").rstrip(".")


def _bars(units: Any, most: int = 80) -> str:
    """An underscore is a stretch with no order."""
    means = np.array([part.mean() for part in np.array_split(units, min(most, len(units)))])
    return "".join(_BARS[int(7.999 * mean / means.max())] if mean else "_" for mean in means)
