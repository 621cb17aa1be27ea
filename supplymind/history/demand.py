"""Adds a history's rows up by round, warehouse and SKU."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supplymind.game.scenario.sections import (
    MOST_CELLS,
    MOST_MONEY,
    MOST_ROUNDS,
    MOST_SKUS,
    MOST_UNITS,
    MOST_WAREHOUSES,
)
from supplymind.harness.errors import ScenarioError, brief
from supplymind.history import table
from supplymind.history.dates import read_hours
from supplymind.history.numbers import decimal_mark, read_numbers
from supplymind.history.source import ROUND_LENGTH, History
from supplymind.history.table import Column, Table, half_width

LONGEST_NAME = 64
LONG_SILENCE = 300  # rounds. If that is also most of the history, a year has been mistyped.
_INVISIBLE = re.compile("[\0\u200b\u200e\u200f\ufeff]")
_STEPS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 1}


@dataclass(frozen=True)
class Demand:
    warehouses: list[str]
    skus: list[str]
    units: NDArray[np.int64]  # round × warehouse × SKU
    valued_units: NDArray[np.float64]  # those whose rows gave a value
    worth: NDArray[np.float64]  # of these together


def read_demand(history: History, folder: Path, rounds: int | None, names: Iterable[str]) -> Demand:
    """`names` are spellings to prefer. Without `rounds`, it runs to the last order."""
    source = "the DataFrame"
    try:
        if isinstance(history.file, str | Path):
            source = str(path := folder / Path(history.file).expanduser())
            rows = table.from_csv(path, history.columns)
        elif hasattr(history.file, "iloc") and hasattr(history.file, "columns"):
            rows = table.from_frame(history.file, history.columns)
        else:
            source = brief(history.file)
            raise ValueError("give a CSV file's path or a pandas DataFrame")
        return _add_up(rows, history, rounds, list(names))
    except ValueError as error:
        raise ScenarioError(f"history: {source}: {error}") from None


def _add_up(rows: Table, history: History, rounds: int | None, names: list[str]) -> Demand:
    columns = rows.columns
    if not len(columns["units"].codes):
        raise ValueError("there are no orders under the header")
    warehouses, site = _names(columns["warehouse"], names, MOST_WAREHOUSES, "warehouses")
    skus, sku = _names(columns["sku"], names, MOST_SKUS, "SKUs")
    numeric = [columns[role] for role in ("value", "total", "units", "round") if role in columns]
    decimal = history.decimal or decimal_mark(numeric, rows.usual_decimal)
    units = read_numbers(columns["units"], decimal, whole=True)
    if not history.skip_returns:
        _refuse(columns["units"], units < 0, "is negative. Set history.skip_returns to leave such rows out")
    _refuse(columns["units"], units > MOST_UNITS, f"is over the limit of {MOST_UNITS:,} units")
    worth = _worth(columns, units, decimal)

    when = _rounds(columns, history, decimal)
    kept = (units > 0) & (when >= 0) & (when < (rounds or np.inf))
    if not kept.any():
        raise ValueError("no units are ordered in the rounds that are played")
    if rounds and rounds > when.max() + 1:
        raise ValueError(f"it has {when.max() + 1:,} rounds, and the scenario asks for {rounds:,}")
    shape = (rounds or int(when.max()) + 1, len(warehouses), len(skus))
    if shape[0] > MOST_ROUNDS or np.prod(shape) > MOST_CELLS:
        raise ValueError(
            f"{shape[0]:,} rounds × {shape[1]} warehouses × {shape[2]} SKUs is over the limit of "
            f"{MOST_ROUNDS:,} rounds or {MOST_CELLS:,} in all. Set a longer history.round_length"
        )
    cell = np.ravel_multi_index((when[kept], site[kept], sku[kept]), shape)

    def summed(amounts: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(cell, amounts[kept], int(np.prod(shape))).reshape(shape)

    ordered = summed(units).astype(np.int64)
    if ordered.max() > MOST_UNITS:
        raise ValueError(
            f"a round has over {MOST_UNITS:,} units of one SKU at one site. "
            "Set a shorter history.round_length, or count in cases or pallets"
        )
    return Demand(warehouses, skus, ordered, summed(units * ~np.isnan(worth)), summed(np.nan_to_num(worth)))


def _refuse(column: Column, faulty: NDArray[np.bool_], problem: str) -> None:
    if faulty.any():
        raise column.fault_in(int(faulty.argmax()), problem)


def _worth(columns: dict[str, Column], units: NDArray[np.float64], decimal: str) -> NDArray[np.float64]:
    column = columns.get("value") or columns.get("total")
    if column is None:
        return np.full(len(units), np.nan)
    worth = read_numbers(column, decimal, whole=False) * (units if "value" in columns else 1)
    _refuse(column, (units > 0) & (worth < 0), "is negative")
    _refuse(
        column, (units > 0) & (worth > MOST_MONEY * units), f"is over the limit of {MOST_MONEY:,.0f} a unit"
    )
    return worth


def _rounds(columns: dict[str, Column], history: History, decimal: str) -> NDArray[np.int64]:
    column = columns.get("date") or columns["round"]
    if "date" in columns:
        when = _rounds_of_dates(read_hours(column, history.date_order), history)
    elif history.start or "round_length" in history.model_fields_set:
        raise ValueError("history.start and history.round_length need a column of dates, and this has rounds")
    else:
        numbers = read_numbers(column, decimal, whole=True)
        _refuse(column, abs(numbers) > 1e9, "is too large for a round")
        when = (numbers - numbers.min()).astype(np.int64)
    used = np.unique(when[when >= 0])
    if len(used) > 1 and (silence := np.diff(used).max()) > max(LONG_SILENCE, (used[-1] - used[0]) / 2):
        later = when > used[np.diff(used).argmax()]
        stray = later if later.mean() <= 0.5 else ~later & (when >= 0)
        _refuse(
            column, stray, f"lies {silence:,} rounds away from the other orders. Correct it, or leave it out"
        )
    return when


def _rounds_of_dates(hours: NDArray[np.datetime64], history: History) -> NDArray[np.int64]:
    length = ROUND_LENGTH.fullmatch(history.round_length)
    assert length
    count, unit = int(length[1] or 1), length[2].lower()
    start = np.datetime64(history.start) if history.start else hours.min().astype("datetime64[D]")
    clock = "datetime64[M]" if unit == "month" else "datetime64[h]"
    steps = (hours.astype(clock) - start.astype(clock)).astype(np.int64)
    return np.where(hours < start, -1, steps // (count * _STEPS[unit]))


def _names(column: Column, preferred: list[str], most: int, kind: str) -> tuple[list[str], NDArray[np.int64]]:
    """The names in alphabetical order, and each row's index among them."""
    spellings = column.read(_tidy)
    keys = sorted({_key(spelling) for spelling in spellings})
    if len(keys) > most:
        raise ValueError(
            f"column {brief(column.header)} has {len(keys):,} {kind}, over the limit of {most}. "
            "Keep the largest, or group them"
        )
    uses: Counter[str] = Counter()
    for spelling, rows in zip(spellings, np.bincount(column.codes).tolist(), strict=True):
        uses[spelling] += rows
    commonest = {_key(spelling): spelling for spelling in sorted(uses, key=lambda s: (uses[s], s))}
    as_given = {_key(name): name for name in preferred}
    names: dict[str, str] = {}
    for key in keys:
        name = _legal(commonest[key])
        if (name := as_given.get(_key(name), name)) in names:
            both = f"{brief(names[name])} and {brief(commonest[key])}"
            raise ValueError(
                f"column {brief(column.header)}: {both} would both be named {name!r}. Rename one"
            )
        names[name] = commonest[key]
    index = {key: position for position, key in enumerate(keys)}
    return list(names), np.array([index[_key(spelling)] for spelling in spellings])[column.codes]


def _key(name: str) -> str:
    return half_width(name).casefold()


def _tidy(cell: str) -> str:
    if not (name := " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).split())):
        raise ValueError("is empty, and every order needs one")
    return name


def _legal(name: str) -> str:
    """Names stand in ids, prompts and pages, so they hold only letters, digits, spaces and `._-`."""
    signs = (sign if _is_letter_or_digit(sign) or sign in " .-" else "_" for sign in name[:LONGEST_NAME])
    return re.sub(r"^[.\-]", "_", "".join(signs)).rstrip()


def _is_letter_or_digit(sign: str) -> bool:
    return unicodedata.category(sign).startswith(("L", "M", "Nd"))
