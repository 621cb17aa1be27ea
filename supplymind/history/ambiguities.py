"""Signs that a history which can be read does not mean what it seems to. Each names a line and a setting."""

import re

import numpy as np
import pandas as pd

from supplymind.harness.errors import brief
from supplymind.history.amounts import MEASURES, PIECES
from supplymind.history.cells import Column, key, plain
from supplymind.history.headers import NAMES_SITES
from supplymind.history.orders import Orders
from supplymind.history.sums import names_that_add_up

LONG_GAP, WIDE_STEP = 10, 5  # rounds
MOST_CELLS_SHOWN = 20
_NO_DEMAND = (
    r"cancel+(ed|ation|ad[oa])?|void(ed)?|refund(ed)?|return(s|ed)?|rejected|declined|failed|deleted|draft"
    r"|forecast|quote|credit (note|memo)|storn(o|iert)|retoure|gutschrift|ann?ull?(ad[oa]|at[oa]|ée?)"
    r"|cxl|geannuleerd|anulowan[aey]|отмен[её]н\w?|возврат|已?取消|退[货款]|キャンセル|返品"
)
_DEMAND = re.compile(
    r"(un|not |partly |partially[ _])?(shipped|delivered|fulfil+ed|paid)|completed?|closed|open|new|done|ok"
    r"|pending|processing|processed|confirmed|approved|invoiced|billed|picked|packed|sent|dispatched|received"
    r"|in[ _](progress|process|transit)|back[ -]?order(ed)?|on[ _-](time|hold)|late|sold|placed|ordered"
    r"|success(ful)?|geliefert|versendet|offen|bezahlt|abgeschlossen|livrée?|expédiée?|entregado|enviado|"
)
_NAMES_A_STATUS = re.compile(
    r"(order|line|item|sales?|delivery|bestell|auftrags)?(status|statut|estado)(code)?"
)
_NAMES_A_KIND = re.compile(r".*(status|statut|estado|state|type|art)")
_NAMES_A_FLAG = re.compile(
    r"(is|was)?(cancel+(ed)?|void(ed)?|return(ed)?|refund(ed)?|deleted|storno|storniert)(flag|at|on|date)?"
)
_NO = {"", "0", "false", "f", "no", "n", "nein", "non", "-", "null", "nat"}
_NAMES_NO_SITES = re.compile(
    r"(?!.*(cent(er|re)|loc|region|city|town|hub|dc$|from|origin|fulfil+edby))"
    r".*(customer|client|kunde|supplier|vendor|order|invoice|receipt|status|pay|price|preis|prix|cost|total"
    r"|amount|value|revenue|discount|promo|tax|^vat|currency|^unit$|uom|note|comment|channel|categor|brand"
    r"|product|date|time|day|week|month|year|cancel|return|refund|cashier|clerk|employee|staff|salesperson"
    r"|salesrep|priority|colou?r|size)"
)
_GARBLED = (
    r"[\0-\x1f\x80-\x9f\ufffd\ue000-\uf8ff]|\?\?",  # signs that were lost
    r"ã[¡-¿]|â€",  # UTF-8, read as Windows-1252
    r"[¡-ÿœžšƒ\u2018-\u203a]{4}|^[¡-ÿ]{3}\b|^[¡-¿\u2013-\u203a][¡-ÿ\u2013-\u203a]$",  # other scripts
    r"[ƒ†‡‰\u201a\u2039\u02c6\u02dc]\D|[•“”—–\u2018\u2019][¡-ÿœžš]\W*$",  # Japanese, read so
    r"[a-z][³¹¿][a-z]|^[£¿¯³][a-zó]",  # Polish, read so
    r"[a-z][\u0430-\u045f][a-z]|[\u0400-\u04ff][±µ¶§¬¤¦]",  # another script, read as Cyrillic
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


def ambiguities(orders: Orders) -> list[str]:
    """Those that were met in reading, and then those that only the whole history shows."""
    _of_statuses(orders)
    _of_measures(orders)
    _of_one_shop(orders)
    _of_values(orders)
    _of_marks(orders)
    _of_names(orders)
    _of_sums(orders)
    _of_gaps(orders)
    return orders.ledger.ambiguities


def _other_columns(orders: Orders) -> dict[str, Column]:
    """Without those of which the settings say what to do."""
    settled = {plain(name) for name in (*orders.history.where, *orders.history.ignore)}
    return {name: column for name, column in orders.table.others.items() if name not in settled}


def _of_statuses(orders: Orders) -> None:
    """An order that was cancelled may have been demand all the same, so only the user can tell."""
    filtered = {plain(name): cells for name, cells in orders.history.where_not.items()}
    for name, column in _other_columns(orders).items():
        cells = column.texts.map(lambda text: key(text).rstrip(".")).astype(object)
        if _NAMES_A_FLAG.fullmatch(name):
            odd = ~cells.isin(_NO)
        elif _NAMES_A_KIND.fullmatch(name):
            odd = cells.str.match(rf"(.*[\W_])?({_NO_DEMAND})(\b|_)")
        else:
            odd = cells.str.fullmatch(rf"{_NO_DEMAND}|cancel+ed\b.*")
        uses = np.bincount(column.codes[orders.kept], minlength=len(cells))
        if _NAMES_A_STATUS.fullmatch(name) and name not in filtered and cells[uses > 0].nunique() > 1:
            odd = odd if odd[uses > 0].any() else ~cells.str.fullmatch(_DEMAND)
        if (odd := odd.to_numpy(bool) & (uses > 0)).any():
            rows, shown = odd[column.codes] & orders.kept, sorted(set(column.texts[odd].str.strip()))
            setting = f"where_not: {{{column.header}: {[*filtered.get(name, ()), *shown]}}}"
            if len(shown) > MOST_CELLS_SHOWN:  # such as the days on which orders were cancelled
                setting = f"where: {{{column.header}: ''}}"
            words = (
                f"may not be demand, with {orders.net[rows].sum():,.0f} of "
                f"{orders.net[orders.kept].sum():,.0f} units in such rows. To leave them out, set "
                f"history.{setting}; to count them, history.ignore: {column.header}"
            )
            orders.ledger.query_rows(column, rows, words)


def _of_measures(orders: Orders) -> None:
    for column in _other_columns(orders).values():
        kinds = column.at(orders.kept).texts.map(key)
        is_mixed = kinds.isin(MEASURES).all() and kinds.isin(PIECES).nunique() > 1
        is_read = column is orders.amounts.measures
        if is_mixed and not is_read and _varies(column, orders.skus.of_rows, orders):
            words = (
                "looks like a measure, and a SKU has several. If units are counted in these, call the column "
                f"'unit' and set history.unit_sizes; if not, set history.ignore: {column.header}"
            )
            orders.ledger.query_rows(column, orders.kept, words)


def _varies(column: Column, groups: np.ndarray, orders: Orders) -> bool:
    """Whether it differs within a group, or may: groups of one row show nothing."""
    cells = pd.Series(column.codes[orders.kept]).groupby(groups[orders.kept])
    return cells.nunique().max() > 1 or cells.size().max() == 1


def _of_one_shop(orders: Orders) -> None:
    """A column names no sites if it follows from the SKU or the time, or holds amounts or serial numbers."""
    if "warehouse" in orders.ledger.readings or orders.history.columns.warehouse is False:
        return
    table, advice = orders.table, "or to false if all rows are one shop's"
    for name, column in _other_columns(orders).items():
        cells = column.at(orders.kept).texts
        if re.search(NAMES_SITES, name) or (
            1 < len(cells) <= max(9, orders.kept.sum() / 2)
            and not _NAMES_NO_SITES.match(name)
            and not cells.str.fullmatch(r"\W*\d+[.,]\d+\W*").any()
            and _varies(column, orders.skus.of_rows, orders)
            and _varies(column, table.time.codes, orders)
        ):
            words = f"may name a site. Set history.columns.warehouse to {brief(column.header)}, {advice}"
            orders.ledger.query_rows(column, orders.kept, words)
            return
    files = pd.Series(pd.factorize(np.array(table.origins, object))[0][table.exports])
    later = files > files.groupby(orders.clock.moments).transform("min")
    if later.sum() > len(table) / 4:  # those of one shop follow one another
        header = "sheet name" if table.origins[0].sheet else "file name"
        orders.ledger.query(
            f"{table.place(int(later.argmax()))}: these orders may be another site's than those before. "
            f"Set history.columns.warehouse to {header!r}, {advice}"
        )


def _of_values(orders: Orders) -> None:
    """Within a SKU, a price varies little, and a total as much as the units do."""
    amounts, columns = orders.amounts, orders.table.columns
    rows = orders.kept & (amounts.money > 0)
    if not rows.any():
        return
    in_order = np.flatnonzero(rows)[np.argsort(orders.clock.of_rows[rows], kind="stable")]
    money, units = np.log(amounts.money[in_order]), np.log(amounts.written[in_order])
    logs = pd.DataFrame({"value": money, "total": money - units})  # of a unit, under either reading
    steps = logs.groupby(orders.skus.of_rows[in_order]).diff().dropna()  # so that a trend in both is no sign
    spread, freedom = (steps**2).sum() + 1e-12, len(steps)
    factor = 1 + 16 / freedom if freedom > 3 else 100  # four standard errors; a few rows can agree by chance
    role, other = ("value", "total") if "value" in columns else ("total", "value")
    if spread[role] > factor * spread[other]:
        meaning = "follows the units, and may be each row's total"
        if role == "total":
            meaning = "does not follow the units, and may be one unit's value"
        words = f"is in a column that {meaning}. If so, set history.columns.{other}: {columns[role].header}"
        largest = rows & (amounts.written == amounts.written[rows].max())
        orders.ledger.query_rows(columns[role], largest, words, "values")


def _of_marks(orders: Orders) -> None:
    """What one file shows of its decimal mark and its dates need not hold for a file from another program."""
    history, table = orders.history, orders.table
    is_mixed = len({origin.delimiter for origin in table.origins} - {None}) > 1
    for numbers in orders.amounts.numbers if not history.decimal else ():
        unsure = numbers.unsure()
        if not is_mixed:  # 1.240 € in a comma-separated file, with nothing to show that it is a fraction
            unsure &= (numbers.labels == "€") & (numbers.with_point % 1 != 0) & (not numbers.telling().any())
            unsure &= orders.amounts.decimal == "."
        words = "has two readings. Set history.decimal to '.' or ','"
        orders.ledger.query_rows(numbers.column, unsure[numbers.column.codes], words)
    if is_mixed and not history.date_order and orders.clock.order:
        words = f"may not be {orders.clock.order} in files that differ so. If all are, set history.date_order"
        orders.ledger.query_rows(table.time, orders.kept, words)


def _of_names(orders: Orders) -> None:
    for role, names in ("warehouse", orders.sites), ("sku", orders.skus):
        keys = pd.Series([key(spelling) for spelling in names.spellings], dtype=object)
        for pattern, words in _SPOILT_NAMES.items():
            rows = keys.str.fullmatch(pattern).to_numpy(bool)[names.of_rows] & orders.kept
            orders.ledger.query_rows(names.column, rows, words.format(role=role), "names")
        cores = keys.str.replace(r"^0+(?=\d+$)|(?<=^\d)\.0$|(?<=\d\d)\.0$|[.,;]$", "", regex=True)
        if (rows := cores.duplicated(keep=False).to_numpy()[names.of_rows] & orders.kept).any():
            own = names.of_rows[rows.argmax()]
            twin = names.spellings[next(at for at in np.flatnonzero(cores == cores[own]) if at != own)]
            words = f"and {brief(twin)} may be one name. If so, spell them alike"
            orders.ledger.query_rows(names.column, rows, words, "names")


def _of_sums(orders: Orders) -> None:
    rows, when = orders.in_span & (orders.net > 0), orders.clock.of_rows
    for role, names, others in ("warehouse", orders.sites, orders.skus), ("sku", orders.skus, orders.sites):
        sums = names_that_add_up(names.of_rows[rows], others.of_rows[rows], when[rows], orders.net[rows])
        advice = f"set history.where_not: {{{role}: {[names.spellings[at] for at in sums]}}}"
        words = f"has as many units as others together. If it is their sum, {advice}"
        orders.ledger.query_rows(names.column, rows & np.isin(names.of_rows, sums), words, "sums")


def _of_gaps(orders: Orders) -> None:
    clock, column = orders.clock, orders.table.time
    used = np.unique(clock.of_rows[orders.in_span])
    if not len(steps := np.diff(used)):
        return
    are_months = clock.length and len(re.findall(r"[^\W_]+", column.text(0))) == 2
    if steps.min() >= WIDE_STEP and (len(steps) > 1 or are_months):
        advice = "Set a longer history.round_length" if clock.length else "Number the rounds one by one"
        words = (
            f"lies {steps[0]:,} rounds after the orders before it, and only {len(used):,} of "
            f"{orders.rounds:,} rounds have any. {advice}"
        )
        orders.ledger.query_rows(column, clock.of_rows == used[1], words, "gaps")
    elif len(steps) > 2 and steps.max() > max(LONG_GAP, 2 * np.sort(steps)[-3]):
        advice = "cut the history with history.start or history.end"
        if not clock.length:
            advice = "give dates as history.columns.date"
        words = f"follows a gap of {steps.max() - 1:,} rounds with no row. If rows are missing, {advice}"
        orders.ledger.query_rows(column, clock.of_rows == used[steps.argmax() + 1], words, "gaps")
