"""Tells a row that sums up other rows from an order. A name is not enough: a product may be called Total."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from supplymind.history.cells import Column, Mask, key
from supplymind.history.limits import MOST_WAREHOUSES
from supplymind.history.numbers import Numbers
from supplymind.history.table import Ledger, Table

_WORDS = (
    r"(grand |sub[ -]?|sous-)?total(s|e|t|en)?|totaal|sum|summ[ae]|suma|somme|toplam|razem|celkem"
    r"|yhteensä|i alt|(gesamt|zwischen)?(summe|ergebnis)|gesamt|insgesamt|итого?|всего"
)
_WORDS += r"|[合小総总總][計计]|all( (sites|stores|shops|warehouses|products|items|skus))?$"
NAMES_A_SUM = re.compile(rf"^\W*({_WORDS})\b|\b({_WORDS})\W*$", re.IGNORECASE)
_IS_THE_WORD = re.compile(rf"\W*({_WORDS})\W*", re.IGNORECASE)
_LETTERS = re.compile(r"[^\W\d]{2}")  # spares a million plain times the longer search
MOST_CELLS_COMPARED = 2000
SUM = "a sum of other rows"


def is_headed_as_a_sum(first_cell: str, names: dict[str, str]) -> bool:
    """Of a row that lacks its time, its warehouse or its SKU. `names` are these three cells."""
    places = [name for role, name in names.items() if role != "sku"]
    if first_cell != names.get("sku"):
        places.append(first_cell)
    return any(map(NAMES_A_SUM.search, places)) or bool(_IS_THE_WORD.fullmatch(names.get("sku", "")))


def without_sums(table: Table, ledger: Ledger) -> Table:
    time, names = table.time, [table.columns["warehouse"], table.columns["sku"]]
    sums = time.rows_where(lambda text: _LETTERS.search(text) and NAMES_A_SUM.search(text))
    named = [column.rows_where(lambda text: NAMES_A_SUM.search(key(text))) for column in names]
    if (suspects := (named[0] | named[1]) & ~sums).any():
        numbers = Numbers(table.columns["units"])
        adds_up, of_several, has_units = np.zeros((3, len(table)), bool)
        for by_cell in numbers.with_point, numbers.with_comma:  # the decimal mark is not yet known
            units = np.nan_to_num(by_cell)[numbers.column.codes]
            equal, several = _adding_up(table, units, suspects | sums)
            adds_up, of_several, has_units = adds_up | equal, of_several | several, has_units | (units != 0)
        for role, column, rows in zip(("warehouse", "sku"), names, named, strict=True):
            counts = (np.bincount(column.codes, rows & each) for each in (has_units, adds_up, of_several))
            is_sum, may_be_one = _verdicts(column, *counts)
            sums |= is_sum[column.codes]
            if (unsure := may_be_one[column.codes] & ~sums).any():
                name = column.text(int(unsure.argmax())).strip()
                advice = f"If it is one, set history.where_not: {{{role}: {name}}}"
                ledger.query_rows(column, unsure, f"may be a sum of other rows. {advice}", "sums")
    return table.at(ledger.leave_out(sums, SUM, table.place))


def _adding_up(table: Table, units: NDArray[np.float64], suspects: Mask) -> tuple[Mask, Mask]:
    """Whether each suspect equals the other rows of some group that it is in, and one of several rows."""
    time = table.time.codes.astype(np.int64)
    site, sku = (table.columns[role].codes.astype(np.int64) for role in ("warehouse", "sku"))
    begins = np.cumsum(suspects & ~np.roll(suspects, 1))  # of runs of suspects
    above: Any = begins - suspects  # a suspect, with the rows since the last ones
    rows = len(table)
    pairs = [time * rows + site, time * rows + sku, site * rows + sku]
    blocks = [table.exports, 0 * time, above, begins]
    adds_up, of_several = np.zeros((2, rows), bool)
    for group in *pairs, time, site, sku, *blocks:
        codes = pd.factorize(group)[0]
        total, count = (np.bincount(codes, weights * ~suspects)[codes] for weights in (units, units != 0))
        equal = np.isclose(total, units, rtol=1e-9)
        adds_up |= equal
        of_several |= equal & (count > 1)
    return adds_up & (units != 0), of_several & (units != 0)


def _verdicts(column: Column, rows: Any, adding_up: Any, of_several: Any) -> tuple[Mask, Mask]:
    """For each name, whether it is a sum and whether it may be. A row can equal a single other by chance."""
    is_the_word = np.array([bool(_IS_THE_WORD.fullmatch(key(text))) for text in column.texts])
    mostly = (adding_up >= 0.8 * rows) & (rows > 0)
    is_telling = np.where(is_the_word, (of_several > 0) | (adding_up > 2), 2 * of_several > rows)
    return mostly & is_telling, is_the_word | mostly & (rows > 1)


def names_that_add_up(
    names: NDArray[Any], others: NDArray[Any], rounds: NDArray[Any], units: NDArray[Any]
) -> list[int]:
    """The sites that are sums of other sites, whatever they are called; or likewise the SKUs."""
    rows = pd.DataFrame({"name": names, "other": others, "round": rounds, "units": units})
    for groups in "round", "other":  # a sum for each round, or one for the whole period
        own = rows.groupby([groups, "name"])["units"].sum()
        whole = own.groupby(groups)
        is_half = np.isclose(2 * own, whole.transform("sum"), rtol=0.002) & (whole.transform("size") > 2)
        digits = np.log10(own).where(is_half, -np.inf).groupby("name").sum()
        is_sum = digits > 3  # the more digits agree, the less it is chance
        if groups == "other":
            is_sum &= rows.groupby("name")["round"].nunique() <= rows["round"].nunique() / 2
        else:
            distinct = own.groupby("name").nunique()  # made-up sites of steady sizes add up too
            is_everywhere = (digits > 0) & (own.groupby("name").size() == whole.ngroups)
            is_sum = (is_sum | is_everywhere) & (distinct > (whole.ngroups > 1))
        if is_sum.any():
            return is_sum.index[is_sum].tolist()
    return _subtotals(rows)


def _subtotals(rows: pd.DataFrame) -> list[int]:
    """Such as a region's: in every round, just the units of some smaller ones."""
    if rows["name"].nunique() > MOST_WAREHOUSES:
        return []
    cells = rows.groupby(["round", "other"]).ngroup()
    table = rows[cells < MOST_CELLS_COMPARED].groupby([cells, "name"])["units"].sum().unstack(fill_value=0)
    table = table[table.sum().sort_values(kind="stable").index].drop_duplicates()
    if len(table) < len(table.columns) + 5:  # any of a few rounds' figures follow from the others
        return []
    factor: Any = np.linalg.qr(table.to_numpy(float), mode="r")
    is_dependent = abs(factor.diagonal()) < 1e-9 * abs(factor).max()
    weights = np.linalg.lstsq(factor[:, ~is_dependent], factor[:, is_dependent])[0].round(6)
    is_sum = np.isin(weights, (0, 1)).all(axis=0) & (weights.sum(axis=0) > 1)
    return table.columns[is_dependent][is_sum].tolist()
