"""Reads columns of numbers, with either decimal mark. One history uses one of them."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from supplymind.history.cells import Column, Mask, half_width
from supplymind.history.source import Decimal

MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_LABEL = r"[A-Z]{0,2}[$€£¥₹₩₽₺]|[A-Z]{3}|kr\.?|zł"  # a currency, or a measure such as BOX
_SPACES = " \u00a0\u202f\u2009'’"  # noqa: RUF001


def _form(decimal: str, thousands: str) -> str:
    in_threes = rf"[1-9]\d{{0,2}}(?:[{thousands}{_SPACES}]\d{{3}})+"
    in_lakhs = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return rf"[-+]?(?=[{decimal}]?\d)(?:\d*|{in_threes}|{in_lakhs})(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?"


_THOUSANDS = {".": ",", ",": "."}


class Numbers:
    """A column's cells, each parted into its figures and its label. `measures` are more labels to allow."""

    def __init__(self, column: Column, measures: Iterable[str] = ()) -> None:
        self.column = column
        self._stored = np.array([type(cell) in (int, float) for cell in column.cells], bool)
        written = np.flatnonzero(~self._stored)
        self._figures = pd.Series(column.cells[written], written, object).map(str).astype(object)
        self.labels = np.full(len(column.cells), "", object)
        self._missing = np.zeros(len(column.cells), bool)
        if len(text := self._figures[~self._figures.str.fullmatch(r"[0-9]+(?:[.,][0-9]+)?")]):
            text = text.map(half_width).astype(object).str.strip().str.replace("−", "-")
            self._missing[text.index] = text.str.casefold().isin(MISSING)
            text = text.str.replace(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", regex=True)  # an accountant's minus
            after = "|".join([_LABEL, *(f"(?i:{measure})" for measure in measures)])
            parts = text.str.extract(rf"(?s)^([-+]?)(?:({_LABEL}) *)?(.*?)(?: *({after}))?$")
            parts = parts.where(parts.notna(), "")
            self._figures[text.index] = parts[0] + parts[2]
            self.labels[text.index] = parts[3].where(parts[3] != "", parts[1])
            self.labels[self._missing] = ""

    def _under(self, decimal: str) -> NDArray[np.float64]:
        """For each cell; NaN where it is no number."""
        numbers = np.full(len(self._stored), np.nan)
        numbers[self._stored] = self.column.cells[self._stored]
        valid = self._figures[self._figures.str.fullmatch(_form(decimal, _THOUSANDS[decimal]))]
        signs = str.maketrans(decimal, ".", _THOUSANDS[decimal] + _SPACES)
        numbers[valid.index] = valid.str.translate(signs).astype(float)
        return numbers

    @cached_property
    def with_point(self) -> NDArray[np.float64]:
        return self._under(".")

    @cached_property
    def with_comma(self) -> NDArray[np.float64]:
        return self._under(",")

    def telling(self) -> Mask:
        """The cells that are numbers under one mark only."""
        return np.isnan(self.with_point) != np.isnan(self.with_comma)

    def unsure(self) -> Mask:
        """The cells that are another number under each mark."""
        return abs(self.with_point - self.with_comma) > 0

    def read(self, decimal: str, may_be_empty: bool = False) -> NDArray[np.float64]:
        """For each row. An empty cell is NaN."""
        numbers = self.with_point if decimal == "." else self.with_comma
        if (bad := ~np.isfinite(numbers) & ~(self._missing & may_be_empty)).any():
            first = self.column.codes[bad[self.column.codes].argmax()]
            other = np.isfinite((self.with_comma if decimal == "." else self.with_point)[first])
            why = f", as this file's decimal mark is {decimal!r}" if other else ""
            self.column.refuse_cells(bad, f"is not a number{why}")
        return numbers[self.column.codes]


def decimal_mark(columns: Sequence[Numbers], prices: Numbers | None, usual: Decimal | None) -> Decimal:
    """That of the first number that can be read in one way only. `usual` is that of comma-separated files."""
    for numbers in columns:
        if (telling := numbers.telling()).any():
            return "," if np.isnan(numbers.with_point[telling.argmax()]) else "."
    for numbers in columns:
        unsure = numbers.unsure()
        has_comma = numbers.column.texts.map(half_width).str.contains(",").to_numpy(bool)
        if usual:
            unsure &= has_comma
        if not unsure.any():
            continue
        cell = unsure.argmax()
        # A price does not have three decimals, unless that is just how its file or currency would write them.
        mark: Decimal = "." if has_comma[cell] else ","
        if numbers is prices and mark == (usual or _mark_of_currency(numbers.labels[cell])):
            return mark
        both = f"may be {numbers.with_point[cell]:g} or {numbers.with_comma[cell]:g}"
        numbers.column.refuse(numbers.column.codes == cell, f"{both}. Set history.decimal to '.' or ','")
    return "."


def _mark_of_currency(label: str) -> Decimal | None:
    if label in ("$", "US$", "£", "¥", "₹", "USD", "GBP", "JPY"):
        return "."
    return "," if label else None
