"""Tells rows that were exported or pasted twice from orders that are alike by chance."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from supplymind.history.cells import Mask
from supplymind.history.table import Table

_NAMES_ORDERS = re.compile(
    r"(sales)?(order|invoice|receipt|transaction|txn|ticket|doc(ument)?|sale|line|bestell|auftrags?|beleg"
    r"|rechnungs?|commande|facture|pedido)(id|no|nr|num(ber|mer)?|ref|#)?\.?|(uu)?id"
)
UNLIKELY = np.log(1000)
FEWEST_ROWS = 20


class Duplicates:
    """`keys` are each row's moment, site and SKU, as they were read."""

    def __init__(
        self, table: Table, keys: list[NDArray], units: NDArray[np.float64], money: NDArray[np.float64]
    ) -> None:
        self.table, self.units = table, units
        self.days = _groups(keys[0].astype("datetime64[D]") if keys[0].dtype.kind == "M" else keys[0])
        self.ids = [column for name, column in table.others.items() if _NAMES_ORDERS.fullmatch(name)]
        times = table.time.codes if len(table.origins) == 1 else keys[0]  # files may spell a date differently
        self.shelves = _groups(times, *keys[1:])
        self.grid = np.prod([float(len(pd.unique(each))) for each in keys])  # as many as there could be
        self.orders = _groups(self.shelves, units, money, *(column.codes for column in self.ids))
        # Another export may differ in its other columns, such as a status or the day on which it was made.
        self.identical = _groups(self.orders, table.exports, *(each.codes for each in table.others.values()))
        self.in_own_export = pd.Series(self.identical).duplicated().to_numpy() & (units != 0)
        first_export = pd.Series(table.exports).groupby(self.orders).transform("min").to_numpy()
        self.in_earlier_export = (table.exports > first_export) & (units != 0)
        self.rows: Mask = self.in_own_export | self.in_earlier_export

    def suspects(self) -> Mask:
        """The duplicates that chance does not explain."""
        if not self.rows.any():
            return self.rows
        suspects = self._overlaps() | self._runs()
        for column in self.ids:
            suspects |= self.rows & ~column.blank()
        return self.rows if self._are_only_copies() else suspects

    def _are_only_copies(self) -> bool:
        """With one row for each day, site and SKU, a second one would seldom have just the same units."""
        units = pd.Series(self.units)
        rarity = -np.log(units.map(units.value_counts(normalize=True)))[self.rows]
        is_unlikely = rarity.sum() > UNLIKELY or self.shelves.max() >= max(FEWEST_ROWS, 0.8 * self.grid)
        return self.orders.max() == self.shelves.max() and rarity.mean() > np.log(2) and is_unlikely

    def _overlaps(self) -> Mask:
        """Where an export has the same day, site and SKU as an earlier one, it mostly has its units too."""
        exports = pd.Series(self.table.exports)
        is_covered = (exports > exports.groupby(self.shelves).transform("min")) & (self.units != 0)
        repeated = pd.Series(self.in_earlier_export, dtype=float).where(is_covered)
        return self.in_earlier_export & (repeated.groupby(exports).transform("mean") > 0.5).to_numpy()

    def _runs(self) -> Mask:
        """The first rows of runs that stand twice, though too rare for that among a day's pairs of rows."""
        by_day, suspects = np.bincount(self.days), np.zeros(len(self.days), bool)
        runs, rarity = self.orders, np.log(by_day[self.days] / np.bincount(self.orders)[self.orders])
        too_rare = UNLIKELY + np.log(by_day @ by_day)
        for length in 1, 2, 4, 8, 16:  # doubled each time
            runs, rarity = _groups(runs, np.roll(runs, -length)), rarity + np.roll(rarity, -length)
            suspects |= pd.Series(runs).duplicated().to_numpy() & (rarity > too_rare)
        return suspects & self.rows


def _groups(*columns: NDArray) -> NDArray[np.int64]:
    """Numbers the rows from 0, alike where all the columns are."""
    groups = pd.factorize(columns[0], use_na_sentinel=False)[0]
    for column in columns[1:]:
        if groups.max(initial=0) == len(groups) - 1:  # all differ already
            break
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        groups = pd.factorize(groups * len(distinct) + codes)[0]
    return groups
