"""Reads a column of dates, with or without the time of day. A time zone is ignored: the clock counts."""

import re
from datetime import date
from functools import cache
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from supplymind.history.source import DateOrder
from supplymind.history.table import Column, half_width

_TIME = re.compile(
    r"(?:T|,? +)(\d\d?):\d\d(?::\d\d(?:[.,]\d+)?)? *([AP]\.?M\.?)? *(?:[A-Z]{1,4})? *(?:[-+][\d:]+)?$", re.I
)
_MINUTES = re.compile(r":(?:(?<=[ T]\d\d:)|(?<=[ T]\d:))\d\d(?::\d\d(?:[.,]\d+)?)?")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_WORD = re.compile(r"(\d+)(?:st|nd|rd|th)?|([^\W\d]+)")
_MONTHS = "january february march april may june july august september october november december"
_SPREADSHEET_DAY_0, _NUMPY_DAY_0 = date(1899, 12, 30).toordinal(), date(1970, 1, 1).toordinal()
_EARLIEST_YEAR, _LATEST_YEAR = 1900, 2200


def read_hours(column: Column, order: DateOrder | None) -> NDArray[np.datetime64]:
    """The hour of each row."""
    read_once = cache(_day_and_hour)  # without their minutes, a million times are a few thousand
    parts = column.read(lambda cell: read_once(_MINUTES.sub(":00", cell, 1)))
    texts = dict.fromkeys(day for day, _ in parts)
    orders: tuple[DateOrder, ...] = (order,) if order else get_args(DateOrder)
    readings = {order: {text: _day(text, order) for text in texts} for order in orders}

    def cell_with(text: str) -> str:
        return next(cell for cell, (day, _) in zip(column.cells, parts, strict=True) if day == text)

    possible = {order: days for order, days in readings.items() if all(days.values())}
    if not possible:
        order, days = max(readings.items(), key=lambda reading: sum(map(bool, reading[1].values())))
        text = next(text for text in texts if not days[text])
        is_one = any(_day(text, other) for other in get_args(DateOrder))
        problem = f"is not a date if they are {order}" if is_one else "is not a date, such as 2025-01-31"
        raise column.fault(cell_with(text), problem)
    days, *others = _likely(possible)
    for text in texts:
        if any(other[text] != days[text] for other in others):
            meanings = (f"{order} for {date.fromordinal(days[text])}" for order, days in possible.items())
            raise column.fault(
                cell_with(text), f"is ambiguous. Set history.date_order: {', '.join(meanings)}"
            )
    hours = np.array([(days[day] - _NUMPY_DAY_0) * 24 + hour for day, hour in parts])
    return hours.astype("datetime64[h]")[column.codes]


def _likely(possible: dict[DateOrder, dict[str, int]]) -> list[dict[str, int]]:
    """Almost any 31/01/25 could begin with its year. That counts only if it brings the dates closer."""
    spans = {order: max(days.values()) - min(days.values()) for order, days in possible.items()}
    others = [span for order, span in spans.items() if order != "year_first"]
    if others and spans.get("year_first", 0) > min(others):
        del spans["year_first"]
    return [possible[order] for order in spans]


def _day_and_hour(cell: str) -> tuple[str, int]:
    cell = half_width(cell).strip()
    if not (time := _TIME.search(cell)):
        if serial := re.fullmatch(r"(\d{5})[.,](\d+)", cell):
            return serial[1], min(23, int(float(f".{serial[2]}") * 24 + 1e-3))
        return cell, 0
    hour, half = int(time[1]), time[2]
    if hour > (12 if half else 23):
        raise ValueError("has no such time of day")
    return cell[: time.start()], hour % 12 + 12 * (half[0] in "pP") if half else hour


def _day(text: str, order: DateOrder) -> int:
    """Its ordinal, or 0 if it is no date."""
    if re.fullmatch(r"[2-7]\d{4}", text):
        return _SPREADSHEET_DAY_0 + int(text)
    try:
        year, month, day = _year_month_day(_words(text), order)
        number = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 70 else 1900)
        valid = len(year) in (2, 4) and _EARLIEST_YEAR <= number <= _LATEST_YEAR
        return date(number, int(month) if month.isdigit() else _month(month), int(day)).toordinal() * valid
    except (ValueError, OverflowError):
        return 0


def _words(text: str) -> list[str]:
    if re.fullmatch(r"\d{8}", text):
        return [text[:4], text[4:6], text[6:]]
    words = [number or word for number, word in _WORD.findall(_WEEKDAY.sub("", text.lower()))]
    return [word for word in words if word != "of"]


def _year_month_day(words: list[str], order: DateOrder) -> tuple[str, str, str]:
    if len(words) == 2:  # a whole month
        year, month = words if words[0].isdigit() and len(words[0]) == 4 else words[::-1]
        return year if len(year) == 4 else "", month, "1"
    first, second, third = words
    if not first.isdigit():
        return third, first, second
    if len(first) == 4 or (order == "year_first" and len(third) < 4):
        return first, second, third
    if order == "year_first" and second.isdigit():
        raise ValueError
    return (third, first, second) if order == "month_first" and second.isdigit() else (third, second, first)


def _month(word: str) -> int:
    starts = [len(word) >= 3 and name.startswith(word) for name in _MONTHS.split()]
    return starts.index(True) + 1
