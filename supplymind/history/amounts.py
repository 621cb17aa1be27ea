"""How many units each row stands for, and what they are worth: measures, currencies and returns."""

import re
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from supplymind.harness.errors import brief
from supplymind.history.cells import Column, Mask, key
from supplymind.history.numbers import Numbers, decimal_mark
from supplymind.history.source import Decimal, History
from supplymind.history.table import Table

Floats = NDArray[np.float64]

PIECES = {"", "pc", "pcs", "pce", "piece", "pieces", "ea", "each", "unit", "units", "st", "stk", "stück"}
_BULK = (
    "box boxes bx case cases cs carton cartons ctn pack packs pk pal pallet pallets bag bags kg g lb lbs l ml"
)
MEASURES = (PIECES | set(_BULK.split())) - {""}
_NAMES_MEASURES = re.compile(
    r"(base|sales|order|qty|quantity)?(unit|uom|um|(units?of)?measure)|.*einheit|me|unit[ée]|unidad"
)
_NAMES_CURRENCIES = re.compile(r".*currency(code)?|curr?|ccy|währung|waehrung|devise|moneda|valuta")
# A sign fits any of its codes.
_CODES = {
    "€": "EUR", "£": "GBP EGP", "¥": "JPY CNY RMB", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY",
    "$": "USD US$ CAD C$ CA$ AUD A$ AU$ NZD NZ$ SGD S$ HKD HK$ MXN MX$ ARS CLP COP", "kr": "SEK NOK DKK ISK",
    "zł": "PLN", "us$": "USD", "r$": "BRL",
}  # fmt: skip


class Amounts:
    def __init__(self, table: Table, history: History) -> None:
        self.table, self.history = table, history
        measures = sorted(MEASURES | set(map(re.escape, history.unit_sizes)), key=len, reverse=True)
        self._units = Numbers(table.columns["units"], measures)
        money = table.columns.get("value") or table.columns.get("total")
        self._money = Numbers(money) if money else None
        usual: Decimal | None = "." if all(each.delimiter in (",", None) for each in table.origins) else None
        self.numbers = [self._money, self._units] if self._money else [self._units]
        self.decimal: Decimal = history.decimal or decimal_mark(self.numbers, self._money, usual)
        self.written = self._units.read(self.decimal)
        self.money = np.full(len(table), np.nan)
        if self._money:
            self.money = self._money.read(self.decimal, may_be_empty=True)
        self.measures, self._measure_of_rows = _labels(self._units, self._column_of_measures())
        sizes = dict.fromkeys(PIECES, 1.0) | {key(name): size for name, size in history.unit_sizes.items()}
        labels = self._measure_of_rows
        self._sizes = np.array([sizes.get(label, np.nan) for label in labels.cells])[labels.codes]
        self.units: Floats = self.written * np.nan_to_num(self._sizes, nan=1) * (history.scale or 1)

    def worth(self, net_units: Floats) -> Floats:
        """Of each row; NaN where it gives no value."""
        whole = self.money * self.written if "value" in self.table.columns else self.money
        return whole * np.divide(net_units, self.units, out=np.zeros(len(whole)), where=self.units != 0)

    def _column_of_measures(self) -> Column | None:
        for name, column in self.table.others.items():
            known = MEASURES | set(map(key, self.history.unit_sizes))
            if _NAMES_MEASURES.fullmatch(name) and column.texts.map(key).isin(known).any():
                return column
        return None

    def check_measures(self, rows: Mask, skus: NDArray[np.int64]) -> None:
        """Each SKU may have a measure of its own, but only one."""
        column, labels = self.measures, self._measure_of_rows
        if len(labels.cells) == 1:
            return
        kinds = np.where(np.isnan(self._sizes), labels.codes, -1)
        firsts = pd.Series(np.flatnonzero(rows)).groupby(skus[rows]).transform("first").to_numpy()
        other = rows.copy()
        other[rows] = kinds[rows] != kinds[firsts]
        if other.any():
            first = int(firsts[other[rows].argmax()])
            shown = ", ".join(f"{label}: ..." for label in labels.cells[:8] if label not in PIECES)
            column.refuse(
                other,
                f"is another measure than {brief(column.text(first))} of the same SKU, in "
                f"{self.table.place(first)}. Give the size of each as history.unit_sizes: {{{shown}}}"
                + self._or_ignore(column),
            )

    def check_currencies(self, rows: Mask) -> None:
        if not self._money:
            return
        is_converted = re.search(r"(?i)[$€£¥]|(\b|_)(eur|usd|gbp|jpy|chf)\b", self._money.column.header)
        beside = [column for name, column in self.table.others.items() if _NAMES_CURRENCIES.fullmatch(name)]
        column, labels = _labels(self._money, beside[0] if beside and not is_converted else None)
        rows = rows & ~np.isnan(self.money) & (labels.cells != "")[labels.codes]
        possible: set[str] | None = None
        for code in pd.unique(labels.codes[rows]):
            meanings = {labels.cells[code], *_CODES.get(labels.cells[code], "").lower().split()}
            if not (possible := meanings if possible is None else possible & meanings):
                first = int(rows.argmax())
                column.refuse(
                    rows & (labels.codes == code),
                    f"is in another currency than {brief(column.text(first))} in "
                    f"{self.table.place(first)}. Keep one with history.where, "
                    "or do without values with history.columns.value: false" + self._or_ignore(column),
                )

    def _or_ignore(self, column: Column) -> str:
        if any(column is other for other in self.table.others.values()):
            return f". If the column does not bear on it, set history.ignore: {column.header}"
        return ""


def _labels(numbers: Numbers, beside: Column | None) -> tuple[Column, Column]:
    """The column that gives them, and each row's label."""
    column, texts = numbers.column, numbers.labels
    if beside is not None and not (texts != "").any():
        column, texts = beside, beside.texts.to_numpy()
    labels = Column.of(np.array([key(text).rstrip(".") if text else "" for text in texts], object))
    return column, Column(labels.cells, labels.codes[column.codes])


def netted(units: Floats, shelves: NDArray[np.int64], moments: NDArray[Any]) -> tuple[Floats, Mask]:
    """The units left in each row, and the returns that found too few orders before them.

    A return undoes the latest order of its site and SKU for just as many units, or else the latest ones.
    """
    rows = np.flatnonzero(np.isin(shelves, shelves[units < 0]))
    rows = rows[np.lexsort((units[rows] < 0, moments[rows], shelves[rows]))]
    left, unmatched = units[rows].tolist(), np.zeros(len(units), bool)
    returned, current = set((-units[units < 0]).tolist()), None
    for at, shelf in enumerate(shelves[rows].tolist()):
        if shelf != current:
            current, latest, by_size = shelf, list[int](), defaultdict[float, list[int]](list)
        if (amount := left[at]) >= 0:
            latest.append(at)
            if amount in returned:
                by_size[amount].append(at)
            continue
        owed, left[at], same = -amount, 0.0, by_size[-amount]
        while same and left[same[-1]] != owed:
            same.pop()
        while owed > 1e-9 and (orders := same or latest):
            taken = min(owed, left[orders[-1]])
            owed, left[orders[-1]] = owed - taken, left[orders[-1]] - taken
            if not left[orders[-1]]:
                orders.pop()
        unmatched[rows[at]] = owed > 1e-9
    net = units.copy()
    net[rows] = left
    return net, unmatched
