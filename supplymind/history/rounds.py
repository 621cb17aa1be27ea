"""Puts each row in a round."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from supplymind.history.cells import Column, Mask
from supplymind.history.dates import read_dates
from supplymind.history.numbers import Numbers
from supplymind.history.source import ROUND_LENGTH, DateOrder, Decimal, History
from supplymind.history.table import Ledger, Table

LONG_SILENCE = 300  # rounds. If that is also most of the history, a year has been mistyped.
_STEPS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 1}


@dataclass(frozen=True)
class Clock:
    of_rows: NDArray[np.int64]  # below 0 before the start
    is_late: Mask  # after the end
    moments: NDArray[Any]  # of the rows, as finely as they tell
    length: str  # of a round; empty if rounds are numbered
    first: Any  # round 0's beginning, or its number
    step: Any
    order: DateOrder | None = None  # of the dates' parts, if it matters

    def name(self, round: int) -> str:
        name = str(self.first + round * self.step)
        return name if "hour" in self.length else name.removesuffix("T00")


def read_clock(table: Table, history: History, decimal: Decimal, ledger: Ledger) -> Clock:
    column = table.time
    if "date" in table.columns:
        dates = read_dates(column, history.date_order)
        if dates.order:
            ledger.readings["date"] += f", {dates.order}"
        weekly = dates.are_weeks and "round_length" not in history.model_fields_set
        clock = _of_dates(dates.hours, "1 week" if weekly else history.round_length, history)
        clock = replace(clock, order=dates.order)
    elif history.start or history.end or "round_length" in history.model_fields_set:
        raise ValueError("history.start, end and round_length need a column of dates, and this has rounds")
    else:
        clock = _of_numbers(column, decimal, history, ledger)
    _refuse_strays(column, np.where(clock.is_late, -1, clock.of_rows))
    return clock


def _of_dates(hours: NDArray[np.datetime64], length: str, history: History) -> Clock:
    found = ROUND_LENGTH.fullmatch(length)
    assert found
    unit = found[2].lower()
    start = np.datetime64(history.start) if history.start else hours.min().astype("datetime64[D]")
    tick, step = "M" if unit == "month" else "h", int(found[1] or 1) * _STEPS[unit]
    first = start.astype(f"datetime64[{tick}]")
    rounds = np.where(hours < start, -1, (hours.astype(first.dtype) - first).astype(np.int64) // step)
    is_late = hours.astype("datetime64[D]") > np.datetime64(history.end or date.max)
    return Clock(rounds, is_late, hours, length.lower(), first, step)


def _of_numbers(column: Column, decimal: Decimal, history: History, ledger: Ledger) -> Clock:
    if history.wide == "rounds":  # d_1, Week 2
        figures = column.texts.str.replace(r"^\D+", "", regex=True).to_numpy(object)
        column = Column(figures, column.codes, column.header, column.place)
    numbers = Numbers(column).read(decimal)
    column.refuse(numbers % 1 != 0, "is not a whole number")
    column.refuse(abs(numbers) > 1e9, "is too large for a round")
    distinct, codes = np.unique(numbers.astype(np.int64), return_inverse=True)
    if coded := _as_dates(distinct):
        days, length = coded
        ledger.readings["round"] += f", as the year and its {length}"
        return _of_dates(days.astype("datetime64[h]")[codes], f"1 {length}", history)
    rounds = (distinct - distinct[0])[codes]
    return Clock(rounds, np.zeros(len(rounds), bool), rounds, "", int(distinct[0]), 1)


def _as_dates(numbers: NDArray[np.int64]) -> tuple[NDArray[np.datetime64], str] | None:
    """202501 follows 202452 or 202412, and 20250201 follows 20250131. Only such a jump tells them apart."""
    jumps = np.flatnonzero(np.diff(numbers // 100))
    if not len(jumps) or not 1900 <= int(str(numbers[0])[:4]) <= 2200:
        return None
    texts = pd.Series(numbers).astype(str)
    if (numbers >= 1e7).all():
        days, length = pd.to_datetime(texts, format="%Y%m%d", errors="coerce"), "day"
    elif (texts.str.len() != 6).any():
        return None
    elif (numbers % 100).max() > 12:
        days, length = pd.to_datetime(texts + " 1", format="%G%V %u", errors="coerce"), "week"
    elif (numbers[jumps] % 100 == 12).all():
        days, length = pd.to_datetime(texts, format="%Y%m", errors="coerce"), "month"
    else:
        return None
    return None if days.isna().any() or days.duplicated().any() else (days.to_numpy("datetime64[D]"), length)


def _refuse_strays(column: Column, when: NDArray[np.int64]) -> None:
    used = np.unique(when[when >= 0])
    if len(used) > 1 and (silence := np.diff(used).max()) > max(LONG_SILENCE, (used[-1] - used[0]) / 2):
        later = when > used[np.diff(used).argmax()]
        stray, setting = (later, "end") if later.mean() <= 0.5 else (~later & (when >= 0), "start")
        column.refuse(
            stray,
            f"lies {silence:,} rounds away from the other orders. "
            f"Correct it, or leave it out with history.{setting} or history.where_not",
        )
