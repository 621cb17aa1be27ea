"""Signs that a history which can be read does not mean what it seems to. Each names a line and a setting."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from supplymind.harness.errors import brief
from supplymind.history.amounts import MEASURES, PIECES
from supplymind.history.cells import key, plain
from supplymind.history.orders import Orders

LONG_GAP, WIDE_STEP = 10, 5  # rounds
LARGE_SHARE_RETURNED = 0.05
_NO_DEMAND = re.compile(
    r"(cancel+(ed|ation)?|void(ed)?|refund(ed)?|return(s|ed)?|rejected|failed|deleted|forecast|credit note"
    r"|stor[nr]\w+|retoure|annul\w+|cancelad[oa])\b"
)
_NAMES_A_STATUS = re.compile(
    r".*(status|statut|estado)|(is)?(cancel+ed|void(ed)?|return(ed)?|refund(ed)?|deleted)(flag)?"
)
_GARBLED = (
    r"[\ufffd\ue000-\uf8ff]|\?\?",  # signs that were lost
    r"ã[¡-¿]|â€",  # UTF-8, read as Windows-1252
    r"[¡-ÿœžšƒ\u2018-\u203a]{4}|^[¡-ÿ]{3}$",  # another script, read so
    r"[a-z][³¹¿][a-z]|£[a-zó]",  # Polish, read so
    r"[a-z][\u0430-\u045f][a-z]",  # Windows-1252, read as Cyrillic
)
_AS_TEXT = "Export the column as text, or name another as history.columns.{role}"
_SPOILT_NAMES = {
    r"\d([.,]\d+)?e\+\d\d": (
        f"looks like a long code that a spreadsheet has rounded, so several may have become one. {_AS_TEXT}"
    ),
    r"\d\d?-(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|\d{4}-\d\d-\d\d 00:00:00": (
        f"looks like a code that a spreadsheet has turned into a date. {_AS_TEXT}"
    ),
    rf".*({'|'.join(_GARBLED)}).*": "looks garbled. Set history.encoding, or export the file as UTF-8",
    r"#?n/a|null|nan|#ref!|#value!|#name\?": (
        "looks like no name at all. To leave such rows out, set history.where_not"
    ),
}


def doubts(orders: Orders) -> Iterator[str]:
    for find in _of_status, _of_one_shop, _of_values, _of_names, _of_sums, _of_repeats, _of_gaps, _of_returns:
        yield from find(orders)


def _of_status(orders: Orders) -> Iterator[str]:
    history = orders.history
    filtered = {plain(name) for name in (*history.where, *history.where_not)}
    for name, column in orders.table.others.items():
        kinds = column.texts[np.unique(column.codes[orders.kept])].map(key)
        if name in filtered or kinds.nunique() < 2:
            continue
        odd = column.rows_where(lambda text: _NO_DEMAND.match(key(text))) & orders.kept
        if _NAMES_A_STATUS.fullmatch(name) and not odd.any():
            uses = np.bincount(column.codes[orders.kept])
            odd = (column.codes == np.where(uses, uses, np.inf).argmin()) & orders.kept
        if odd.any():
            cell, units = column.text(int(odd.argmax())).strip(), orders.net[odd].sum()
            yield column.remark(
                odd,
                f"is counted as demand, with {units:,.0f} of {orders.net[orders.kept].sum():,.0f} units in "
                f"such rows. If it is none, set history.where_not: {{{column.header}: {brief(cell)}}}; "
                f"if it is, history.ignore: {column.header}",
            )
        elif (
            column is not orders.amounts.measures
            and {each in PIECES for each in kinds} == {True, False}
            and kinds.isin(MEASURES).all()
        ):
            yield column.remark(
                orders.kept,
                "looks like a measure, and there are several. If units are counted in these, call the column "
                f"'unit' and set history.unit_sizes; if not, set history.ignore: {column.header}",
            )


def _of_one_shop(orders: Orders) -> Iterator[str]:
    if "warehouse" in orders.ledger.readings or orders.history.columns.warehouse is False:
        return
    others = orders.table.others
    unused = [
        name
        for name in orders.ledger.unused
        if plain(name) not in others or len(others[plain(name)].cells) > 1
    ]
    if len(orders.ledger.files) > 1:
        unused.append("sheet name" if orders.table.origins[0].sheet else "file name")
    if unused:
        yield (
            "there is no column 'warehouse', so all rows are read as one shop's. If they are, set "
            f"history.columns.warehouse: false; if not, to the one of {brief(unused)} that names the sites"
        )


def _of_values(orders: Orders) -> Iterator[str]:
    """Within a SKU, a price varies little, and a total as much as the units do."""
    amounts, columns = orders.amounts, orders.table.columns
    rows = orders.kept & (amounts.money > 0)
    if not rows.any():
        return
    skus, money, units = orders.skus.of_rows[rows], np.log(amounts.money[rows]), np.log(amounts.written[rows])
    logs = pd.DataFrame({"as it is": money, "per unit": money - units})
    spread = ((logs - logs.groupby(skus).transform("mean")) ** 2).sum() + 1e-12
    factor = 2 if len(skus) - len(np.unique(skus)) > 3 else 100  # a few rows can agree by chance
    largest = rows & (amounts.written == amounts.written[rows].max())
    if "value" in columns and spread["as it is"] > factor * spread["per unit"]:
        yield columns["value"].remark(
            largest,
            "is read as the value of one unit, but the column follows the units, and may be each row's "
            f"total. If so, set history.columns.total: {columns['value'].header}",
        )
    if "total" in columns and spread["per unit"] > 10 * factor * spread["as it is"]:
        yield columns["total"].remark(
            largest,
            "is read as the row's total, but the column does not follow the units, and may be one unit's "
            f"value. If so, set history.columns.value: {columns['total'].header}",
        )


def _of_names(orders: Orders) -> Iterator[str]:
    for role, names in ("warehouse", orders.sites), ("sku", orders.skus):
        keys = pd.Series([key(spelling) for spelling in names.spellings], dtype=object)
        for pattern, words in _SPOILT_NAMES.items():
            if (rows := keys.str.fullmatch(pattern).to_numpy(bool)[names.of_rows] & orders.kept).any():
                yield names.column.remark(rows, words.format(role=role))
        cores = keys.str.replace(r"^0+(?=\d+$)|(?<=^\d)\.0$|(?<=\d\d)\.0$|[.,;]$", "", regex=True)
        if (rows := cores.duplicated(keep=False).to_numpy()[names.of_rows] & orders.kept).any():
            own = names.of_rows[rows.argmax()]
            twin = names.spellings[next(at for at in np.flatnonzero(cores == cores[own]) if at != own)]
            yield names.column.remark(
                rows, f"and {brief(twin)} are counted apart. If they are one, spell them alike"
            )


def _of_sums(orders: Orders) -> Iterator[str]:
    """A name in any language that holds just half of the units of every round."""
    kept, when = orders.kept, orders.clock.of_rows[orders.kept]
    for role, names in ("warehouse", orders.sites), ("sku", orders.skus):
        totals = np.bincount(names.of_rows[kept], orders.net[kept])
        rows = kept & (names.of_rows == totals.argmax())
        by_round = np.bincount(when, orders.net[kept] * np.where(rows[kept], 1, -1))
        if np.count_nonzero(totals) > 2 and np.allclose(by_round, 0):
            name = names.spellings[totals.argmax()]
            yield names.column.remark(
                rows,
                "has as many units as all others together in every round. "
                f"If it is their sum, set history.where_not: {{{role}: {name}}}",
            )


def _of_repeats(orders: Orders) -> Iterator[str]:
    """Exports that overlap: all that one has of a day stands in another already."""
    table, kept = orders.table, np.flatnonzero(orders.kept)
    if len(table.origins) == 1:
        return
    moments = orders.clock.moments[kept]
    rows = pd.DataFrame(
        {
            "moment": moments,
            "site": orders.sites.of_rows[kept],
            "sku": orders.skus.of_rows[kept],
            "units": orders.amounts.units[kept],
        }
    )
    exports = pd.Series(table.exports[kept])
    again = exports > exports.groupby([rows[name] for name in rows]).transform("min")
    days = moments.astype("datetime64[D]") if moments.dtype.kind == "M" else moments
    if (whole := again.groupby([exports, days]).transform("all").to_numpy()).any():
        yield (
            f"{table.place(kept[whole.argmax()])}: {whole.sum():,} rows repeat whole days of an export "
            "before, and are counted twice. Leave them out of history.file"
        )
    if len({origin.delimiter for origin in table.origins} - {None}) > 1:
        yield (
            "the files separate their cells in different ways, "
            "but all are read with one decimal mark and one order of dates"
        )


def _of_gaps(orders: Orders) -> Iterator[str]:
    clock, column = orders.clock, orders.table.time
    used = np.unique(clock.of_rows[orders.in_span])
    steps = np.diff(used)
    if len(steps) and steps.min() >= WIDE_STEP and (len(steps) > 1 or clock.length):
        advice = "Set a longer history.round_length" if clock.length else "Number the rounds one by one"
        yield column.remark(
            clock.of_rows == used[1],
            f"lies {steps[0]:,} rounds after the orders before it, and only {len(used):,} of "
            f"{orders.rounds:,} rounds have any. {advice}",
        )
    elif len(steps) and steps.max() > max(LONG_GAP, 2 * np.sort([0, 0, *steps])[-3]):
        advice = (
            "cut it with history.start or history.end"
            if clock.length
            else "give dates as history.columns.date"
        )
        yield column.remark(
            clock.of_rows == used[steps.argmax() + 1],
            f"follows a gap of {steps.max() - 1:,} rounds with no row. If there was no such gap, {advice}",
        )


def _of_returns(orders: Orders) -> Iterator[str]:
    units, column = orders.amounts.units, orders.table.columns["units"]
    returns = orders.chosen & (units < 0)
    share = -units[returns].sum() / units[orders.chosen & (units > 0)].sum()
    if orders.history.skip_returns and share > LARGE_SHARE_RETURNED:
        yield column.remark(
            returns & (units == units[returns].min()),
            f"is left out, but the order that it undoes is counted; {share:.0%} of all units are returned. "
            "Set history.net_returns in place of skip_returns to take them off",
        )
