"""Reads a column of dates, with or without the time of day. A time zone is ignored: the clock counts."""

import re
from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from supplymind.history.cells import Column, half_width
from supplymind.history.source import DateOrder

_MINUTES = r":(?:(?<=[ T]\d\d:)|(?<=[ T]\d:))\d\d(?::\d\d(?:[.,]\d+)?)?"
_DAY_AND_TIME = (
    r"(?is)^(?:(?P<serial>\d{5})(?:[.,](?P<fraction>\d+))?|(?P<day>.*?)"
    r"(?:(?:T|,? +)(?P<hour>\d\d?):00 *(?:(?P<half>[AP])\.?M\.?)? *(?:[A-Z]{1,4})? *(?:[-+][\d:]+)?)?)$"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_WORD = re.compile(r"(\d+)(?:st|nd|rd|th)?|([^\W\d]+)")
_MONTHS = "january february march april may june july august september october november december"
# A month's name becomes m1 to m12, as %b would depend on the locale.
_WORDS = {name[:end]: f"m{n}" for n, name in enumerate(_MONTHS.split(), 1) for end in range(3, len(name) + 1)}
_WORDS |= {"of": "", "week": "w", "wk": "w", "cw": "w", "kw": "w"}
_UNAMBIGUOUS = ["%Y %m %d", "%Y m%m %d", "%d m%m %Y", "m%m %d %Y", "m%m %d %y", "%G w %V %u"]
_UNAMBIGUOUS += ["%Y %m", "%Y m%m", "%m %Y", "m%m %Y"]
FORMATS: dict[DateOrder, list[str]] = {
    "day_first": [*_UNAMBIGUOUS, "%d %m %Y", "%d %m %y", "%d m%m %y"],
    "month_first": [*_UNAMBIGUOUS, "%m %d %Y", "%m %d %y", "%d m%m %y"],
    "year_first": [*_UNAMBIGUOUS, "%y %m %d", "%y m%m %d"],
}
# pandas would take "2025 1" for a day, "now" for a date, and one digit for %y.
_DIGITS = {"%Y": r"\d{4}", "%G": r"\d{4}", "%y": r"\d\d"}
_SPREADSHEET_DAY_0, _SERIALS = np.datetime64("1899-12-30"), (20_000, 79_999)
_EARLIEST, _LATEST = np.datetime64("1900-01-01"), np.datetime64("2200-12-31")

Days = NDArray[np.datetime64]


class Dates(NamedTuple):
    hours: NDArray[np.datetime64]  # of each row
    order: DateOrder | None  # if it matters
    are_weeks: bool


def read_dates(column: Column, order: DateOrder | None) -> Dates:
    # Without their minutes, a million times are a few thousand.
    spelt = column.texts.map(half_width).astype(object)
    times = Column.of(spelt.str.replace(_MINUTES, ":00", n=1, regex=True).to_numpy())
    parts = times.texts.str.strip().str.extract(_DAY_AND_TIME)
    hour, half = parts["hour"].astype(float).fillna(0).to_numpy(), parts["half"].notna().to_numpy()
    column.refuse_cells((hour > np.where(half, 12, 23))[times.codes], "has no such time of day")
    hour = np.where(half, hour % 12 + 12 * parts["half"].isin(["p", "P"]), hour)
    share_of_day = parts["fraction"].map(lambda digits: float(f".{digits}"), na_action="ignore")
    hour += np.minimum(23, 24 * share_of_day.astype(float).fillna(0).to_numpy() + 1e-3)

    texts = Column.of(parts["day"].where(parts["day"].notna(), parts["serial"]).to_numpy(object))
    words = texts.texts.map(_words).astype(object)
    day_of_row = texts.codes[times.codes][column.codes]
    readings = {each: _days(words, FORMATS[each]) for each in get_args(DateOrder)}
    order, days = _chosen(readings, order, column, day_of_row)
    matters = any((other != days).any() for other in readings.values())
    hours = days[day_of_row] + hour.astype("timedelta64[h]")[times.codes][column.codes]
    return Dates(hours, order if matters else None, bool(words.str.fullmatch(r"\d{4} w \d+ 1").all()))


def _words(text: str) -> str:
    """The same for all ways of punctuating a date. A week stands for its Monday."""
    if re.fullmatch(r"\d{8}", text):
        return f"{text[:4]} {text[4:6]} {text[6:]}"
    found = _WORD.findall(_WEEKDAY.sub("", text.lower()))
    words = " ".join(filter(None, (number or _WORDS.get(word, word) for number, word in found)))
    return re.sub(r"^(?:(\d{4}) w (\d\d?)|w (\d\d?) (\d{4}))$", r"\1\4 w \2\3 1", words)


def _days(words: pd.Series, formats: list[str]) -> Days:
    """NaT where no format fits."""
    serials = pd.to_numeric(words.where(words.str.fullmatch(r"[0-9]{5}")))
    since = serials.where(serials.between(*_SERIALS)).to_numpy(float).astype("timedelta64[D]")
    days = _SPREADSHEET_DAY_0 + since
    for form in formats:
        shape = re.sub("%[YGymdVu]", lambda code: _DIGITS.get(code[0], r"\d\d?"), form)
        if (fits := np.isnat(days) & words.str.fullmatch(shape).to_numpy(bool)).any():
            days[fits] = pd.to_datetime(words[fits], format=form, errors="coerce").to_numpy("datetime64[D]")
    return np.where((days >= _EARLIEST) & (days <= _LATEST), days, np.datetime64("NaT"))


def _chosen(
    readings: dict[DateOrder, Days], asked: DateOrder | None, column: Column, day_of_row: NDArray[Any]
) -> tuple[DateOrder, Days]:
    allowed = {asked: readings[asked]} if asked else readings
    possible = {order: days for order, days in allowed.items() if not np.isnat(days).any()}
    if not possible:
        order = min(allowed, key=lambda order: np.isnat(allowed[order]).sum())
        rows = np.isnat(allowed[order])[day_of_row]
        is_one = any(not np.isnat(days[day_of_row[rows.argmax()]]) for days in readings.values())
        problem = f"is not a date if they are {order}" if is_one else "is not a date, such as 2025-01-31"
        if column.text(int(rows.argmax())).strip().isdigit():
            problem += ". If the column counts rounds, name it as history.columns.round"
        column.refuse(rows, problem)
    first, *others = _likely(possible)
    for other in others:
        rows = (possible[other] != possible[first])[day_of_row]
        meanings = (f"{order} for {days[day_of_row[rows.argmax()]]}" for order, days in possible.items())
        column.refuse(rows, f"is ambiguous. Set history.date_order: {', '.join(meanings)}")
    return first, possible[first]


def _likely(possible: dict[DateOrder, Days]) -> list[DateOrder]:
    """Almost any 31/01/25 could begin with its year. That counts only if it brings the dates closer."""
    spans = {order: days.max() - days.min() for order, days in possible.items()}
    others = [span for order, span in spans.items() if order != "year_first"]
    if others and "year_first" in spans and spans["year_first"] > min(others):
        del spans["year_first"]
    return list(spans)
