"""Reads columns of numbers, with either decimal mark. One history uses one of them."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from supplymind.history.cells import Column, half_width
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
        self._figures = (
            pd.Series(column.cells[~self._stored], np.flatnonzero(~self._stored), object)
            .map(str)
            .astype(object)
        )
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

    def read(self, decimal: str, may_be_empty: bool = False) -> NDArray[np.float64]:
        """For each row. An empty cell is NaN."""
        numbers = self.with_point if decimal == "." else self.with_comma
        if (bad := ~np.isfinite(numbers) & ~(self._missing & may_be_empty)).any():
            first = self.column.codes[bad[self.column.codes].argmax()]
            other = np.isfinite((self.with_comma if decimal == "." else self.with_point)[first])
            self.column.refuse_cells(
                bad, "is not a number" + f", as this file's decimal mark is {decimal!r}" * bool(other)
            )
        return numbers[self.column.codes]


def decimal_mark(columns: Iterable[Numbers], usual: str | None) -> Decimal:
    """That of the first number that can be read in one way only."""
    doubt = None
    for numbers in columns:
        point, comma, column = numbers.with_point, numbers.with_comma, numbers.column
        if (telling := np.isnan(point) != np.isnan(comma)).any():
            return "," if np.isnan(point[telling.argmax()]) else "."
        unsure = (point != comma) & ~np.isnan(point)
        if usual == "." and unsure.any():
            unsure &= column.texts.map(lambda text: "," in half_width(text)).to_numpy(bool)
        if unsure.any() and not doubt:
            cell = unsure.argmax()
            both = f"may be {point[cell]:g} or {comma[cell]:g}. Set history.decimal to '.' or ','"
            doubt = column.remark(column.codes == cell, both)
    if doubt:
        raise ValueError(doubt)
    return "."
