"""Reads each row of a history, and decides which of them count."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from supplymind.history.amounts import Amounts, netted
from supplymind.history.cells import Mask
from supplymind.history.duplicates import Duplicates
from supplymind.history.exports import read_table
from supplymind.history.limits import MOST_MONEY, MOST_UNITS
from supplymind.history.names import Names
from supplymind.history.rounds import read_clock
from supplymind.history.source import History
from supplymind.history.sums import without_sums
from supplymind.history.table import Ledger
from supplymind.history.windows import Span


class Orders:
    """Every array has an entry for each row of the table."""

    def __init__(self, history: History, folder: Path, span: Span) -> None:
        self.history, self.span, self.ledger = history, span, Ledger(history.accept)
        table = self.table = without_sums(read_table(history, folder, self.ledger), self.ledger)
        if not len(table):
            raise ValueError("there are only sums under the header")
        self.sites, self.skus = (Names(table.columns[role], role) for role in ("warehouse", "sku"))
        self.amounts = Amounts(table, history)
        for role in {"units", "value", "total"} & set(table.columns) if self.amounts.decimal == "," else ():
            self.ledger.readings[role] += ", with a decimal comma"
        self.clock = read_clock(table, history, self.amounts.decimal, self.ledger)
        self.kept = np.ones(len(table), bool)
        self._keep_originals()
        self.net, unmatched = self.amounts.units * self.kept, np.zeros(len(table), bool)
        if history.net_returns:
            shelves = self.sites.of_rows * len(self.skus) + self.skus.of_rows
            self.net, unmatched = netted(self.net, shelves, self.clock.moments)

        self._keep_span()
        self.in_span = self.kept
        self.kept_sites = self._keep_largest(self.sites, history.largest_warehouses, "largest_warehouses")
        self.kept_skus = self._keep_largest(self.skus, history.largest_skus, "largest_skus")
        self._keep_demand(unmatched)
        self.worth = self.amounts.worth(self.net)
        self._check()

    def _leave_out(self, rows: Mask, reason: str) -> None:
        self.kept = self.kept & self.ledger.leave_out(rows & self.kept, reason, self.table.place)

    def _keep_originals(self) -> None:
        if self.history.drop_duplicates is False:
            return
        keys = [self.clock.moments, self.sites.of_rows, self.skus.of_rows]
        duplicates = Duplicates(self.table, keys, self.amounts.units, self.amounts.money)
        if self.history.drop_duplicates:
            self._leave_out(duplicates.rows, "history.drop_duplicates")
        elif (rows := duplicates.suspects() & (self.clock.of_rows >= 0) & ~self.clock.is_late).any():
            self.ledger.query(
                f"{self.table.place(int(rows.argmax()))}: this row repeats an earlier one ({rows.sum():,} "
                "such rows). Set history.drop_duplicates to true to count identical rows once, "
                "or to false to count them all"
            )

    def _keep_span(self) -> None:
        when = self.clock.of_rows
        self._leave_out(when < 0, "before history.start")
        self._leave_out(self.clock.is_late, "after history.end")
        recorded = int(when[self.kept].max(initial=-1)) + 1
        self.parts = self.span.parts(recorded) if recorded else {}
        rounds = None if self.parts else self.span.rounds
        if rounds and rounds > recorded > 0:
            raise ValueError(f"it has {recorded:,} rounds, and the scenario asks for {rounds:,}")
        self.rounds = rounds or recorded
        self._leave_out(when >= self.rounds, "after the last round")

    def _keep_largest(self, names: Names, most: int | None, setting: str) -> NDArray[np.intp]:
        """Of equals, the first in the alphabet. What sells later must not decide what is trained on."""
        if most is None:
            return np.arange(len(names))
        known = self.kept
        if self.parts and not self.span.is_legacy:
            known = known & (self.clock.of_rows < self.parts["train"].stop)
        units = np.bincount(names.of_rows, np.maximum(0, self.net) * known, len(names))
        largest = np.sort(np.argsort(-units, kind="stable")[: min(most, np.count_nonzero(units))])
        self._leave_out(~np.isin(names.of_rows, largest), f"history.{setting}")
        return largest

    def _keep_demand(self, unmatched: Mask) -> None:
        history, units, column = self.history, self.amounts.units, self.table.columns["units"]
        self.amounts.check_measures(self.kept & (units != 0), self.skus.of_rows)
        if not (history.net_returns or history.skip_returns):
            column.refuse(
                self.kept & (units < 0),
                "is negative. Set history.net_returns to take a return off the order that it undoes, "
                "or history.skip_returns to count that order all the same",
            )
        self._leave_out(unmatched, "a return of more than was ordered before it")
        of_returns = "a return, taken off its order" if history.net_returns else "history.skip_returns"
        self._leave_out(units < 0, of_returns)
        self._leave_out(units == 0, "no units")
        self._leave_out(self.net < 1e-9, "an order that was returned")
        if not self.kept.any():
            raise ValueError("no units are ordered in the rounds that are played")

    def _check(self) -> None:
        columns, kept, units = self.table.columns, self.kept, self.net
        if not self.history.scale and not _are_whole(units[kept]).all():
            scale = next((scale for scale in (10, 100) if _are_whole(scale * units[kept]).all()), 1000)
            columns["units"].refuse(
                kept & ~_are_whole(units),
                f"is not a whole number. Set history.scale: {scale} to count in smaller units, or 1 to round",
            )
        columns["units"].refuse(
            kept & (units > MOST_UNITS),
            f"is over the limit of {MOST_UNITS:,} units. {self.smaller_scale(units[kept].max())}",
        )
        if money := columns.get("value") or columns.get("total"):
            self.amounts.check_currencies(kept)
            advice = "To leave such rows out, set history.where_not"
            money.refuse(kept & (self.worth < 0), f"is negative. {advice}")
            money.refuse(
                kept & (self.worth > MOST_MONEY * units),
                f"is over the limit of {MOST_MONEY:,.0f} a unit. Count in smaller units with history.scale",
            )

    def smaller_scale(self, units: float) -> str:
        scale = (self.history.scale or 1) / 10 ** np.ceil(np.log10(units / MOST_UNITS))
        figure = np.format_float_positional(scale, 9, trim="-")
        return f"Set history.scale: {figure} or less to count in larger ones"


def _are_whole(units: NDArray[np.float64]) -> Mask:
    return abs(units - units.round()) < 1e-9
