"""Reads columns of numbers, with either decimal mark. One file uses one of them."""

import math
import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from supplymind.history.table import Column, half_width

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺]|[A-Z]{3}|kr\.?|zł)"
_AROUND = re.compile(rf"^([-+]?){_CURRENCY} *| *{_CURRENCY}$")
_SPACES = "[ \u00a0\u202f\u2009'’]"  # noqa: RUF001
_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}


def _form(decimal: str, thousands: str) -> re.Pattern[str]:
    in_threes = rf"[1-9]\d{{0,2}}(?:(?:[{thousands}]|{_SPACES})\d{{3}})+"
    in_lakhs = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    whole = rf"\d*|{in_threes}|{in_lakhs}"
    return re.compile(rf"([-+]?)(?=[{decimal}]?\d)({whole})(?:[{decimal}](\d*))?([eE][-+]?\d+)?")


_FORMS = {".": _form(".", ","), ",": _form(",", ".")}


def _number(cell: str, decimal: str) -> float | None:
    """NaN for an empty cell, and None for one that is no number."""
    found = _FORMS[decimal].fullmatch(cell)
    if not found:
        text = half_width(cell).strip().replace("−", "-")
        if text.casefold() in _MISSING:
            return math.nan
        text = re.sub(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", text)  # as accountants write a negative number
        if not (found := _FORMS[decimal].fullmatch(_AROUND.sub(r"\1", text))):
            return None
    sign, whole, fraction, exponent = found.groups("")
    whole = whole if whole.isdigit() else "".join(filter(str.isdigit, whole))
    return float(f"{sign}0{whole}.{fraction}{exponent}")


def decimal_mark(columns: Iterable[Column], usual: str | None) -> str:
    """That of the first number that can be read in one way only."""
    doubt = None
    for column in columns:
        for cell in column.cells:
            text = half_width(cell)
            if "." in text or "," in text:
                point, comma = _number(cell, "."), _number(cell, ",")
                if (point is None) != (comma is None):
                    return "," if point is None else "."
                if point != comma and not doubt and not (usual == "." and "," not in text):
                    problem = f"may be {point:g} or {comma:g}. Set history.decimal to '.' or ','"
                    doubt = column.fault(cell, problem)
    if doubt:
        raise doubt
    return "."


def read_numbers(column: Column, decimal: str, whole: bool) -> NDArray[np.float64]:
    """For each row. Only where they need not be whole may cells be empty, and are then NaN."""

    def meaning(cell: str) -> float:
        number = _number(cell, decimal)
        if number is None or math.isinf(number) or (whole and math.isnan(number)):
            other = number is None and _number(cell, "." if decimal == "," else ",") is not None
            raise ValueError("is not a number" + f", as this file's decimal mark is {decimal!r}" * other)
        if whole and not number.is_integer():
            raise ValueError("is not a whole number. Count in a smaller unit, or round it")
        return number

    return np.array(column.read(meaning))[column.codes]
