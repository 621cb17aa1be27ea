"""Gathers the rows that may be orders from all files into one long table, and counts those left out."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from supplymind.harness.errors import brief, unknown
from supplymind.history import grids
from supplymind.history.cells import Column, Mask, as_text, key, plain, tidy
from supplymind.history.grids import Grid, Origin
from supplymind.history.headers import NAMES_SITES, WIDE_ROLES, Layout, layout_of, wanted_headers
from supplymind.history.limits import MOST_WAREHOUSES
from supplymind.history.numbers import MISSING
from supplymind.history.source import History
from supplymind.history.sums import SUM, is_headed_as_a_sum
from supplymind.history.table import Ledger, Table

KEYS = ("date", "round", "warehouse", "sku")
FIGURES = ("date", "round", "units")
FILE_NAME, SHEET_NAME = "file name", "sheet name"  # columns that every file, or every sheet, has
STAND_INS = {"warehouse": "shop", "sku": "product"}  # where there is only one, and no column for it
_TELLING = re.compile(
    rf"(id|no|nr|num\w*|ref|#|time)\.?$|order|invoice|receipt|line|cancel|refund|{NAMES_SITES}"
)


def read_table(history: History, folder: Path, ledger: Ledger) -> Table:
    gatherer = _Gatherer(history, ledger)
    for grid in grids.Reader(history).grids(folder):
        gatherer.add(grid)
    return gatherer.table()


class _Gatherer:
    def __init__(self, history: History, ledger: Ledger) -> None:
        self.history, self.ledger, self.wanted = history, ledger, wanted_headers(history)
        self.wide_role = WIDE_ROLES.get(history.wide or "")
        self.parts: list[Table] = []
        self.origins: list[Origin] = []
        self.seen: dict[str, dict[str, str]] = {name: {} for name in history.where}  # spellings, by key
        self.varied: set[str] = set()
        self.kept = 0

    def add(self, grid: Grid) -> None:
        if not self.origins or grid.origin is not self.origins[-1]:
            self.ledger.files += [f"{grid.origin.file} {grid.origin.sheet}".strip()]
            self._begin(grid.origin, grid.headers, grid.origin.prefix.removesuffix(", "))
            self._pass_over(grid)
        start = 0
        for row, headers in self._repeated_headers(grid):
            self._add_rows(grid, slice(start, row))
            place = grid.origin.place(grid.lines[row])
            self.ledger.pass_over(1, "a repeated header", place)
            self._begin(grid.origin, headers, place)
            start = row + 1
        self._add_rows(grid, slice(start, None))

    def _pass_over(self, grid: Grid) -> None:
        rows = [row for row in grid.preamble if any(row)]
        self.ledger.pass_over(len(rows), "above the header", f"{grid.origin.prefix}the top")
        of_figures = [at for role, at in self.layout.roles.items() if role in FIGURES]
        for line, row in enumerate(grid.preamble, 1) if not self.wide_role else ():
            figures = [row[at] for at in of_figures if at < len(row)]
            if len(figures) == 2 and all(re.match(r"\d", cell) for cell in figures):
                message = f"{grid.origin.place(line)}: {brief(row)} is above the header, but may be an order"
                self.ledger.query(f"{message}. Move the header to the top", "title")
                return

    def _begin(self, origin: Origin, headers: list[str], place: str) -> None:
        """An export, which has its own order of columns."""
        self.origins.append(origin)
        self.headers, self.width, self.is_at_top = [*headers, FILE_NAME, SHEET_NAME], len(headers), True
        try:
            self.layout: Layout = layout_of(self.headers, self.history)
        except ValueError as error:
            raise ValueError(f"{place}: {error}" if place else str(error)) from None
        keys = [role for role in KEYS if role in self.layout.roles]
        if len(self.origins) == 1:
            self.keys = keys
        elif keys != self.keys:
            raise ValueError(f"{place}: there are columns for {keys} here, and for {self.keys} before")
        for role, at in self.layout.roles.items():
            self.ledger.readings.setdefault(role, f"column {brief(self.headers[at].strip())}")
        if self.wide_role:
            self.ledger.readings.setdefault(self.wide_role, "the headers")
            self.ledger.readings.setdefault("units", "the cells")
        self.ledger.unused |= dict.fromkeys(tidy(self.headers[at]) for at in self.layout.others)

    def _repeated_headers(self, grid: Grid) -> Iterator[tuple[int, list[str]]]:
        """As in exports joined end to end. They are found by a header where a name or units should be."""
        own = {plain(header) for header in self.headers[: self.width]} - {""}
        positions = [at for role, at in self.layout.roles.items() if role in ("warehouse", "sku", "units")]
        suspects = np.zeros(len(grid.lines), bool)
        for at in positions or self.layout.roles.values():
            if at < self.width and grid.columns[at].dtype == object:
                column = Column.of(grid.columns[at])
                suspects |= column.rows_where(lambda text: not text.isdigit() and plain(text) in own)
        needed = min(2, len(own & self.wanted))
        for row in np.flatnonzero(suspects).tolist():
            cells = [as_text(column[row]).strip('\ufeff"') for column in grid.columns]
            while cells and not cells[-1]:
                cells.pop()
            if len(self.wanted.intersection(map(plain, cells))) >= needed:
                yield row, cells

    def _add_rows(self, grid: Grid, rows: slice) -> None:
        lines, layout, width = grid.lines[rows].astype(np.int32), self.layout, self.width
        if not len(lines):
            return
        cells = [column[rows] for column in grid.columns]

        def column(at: int) -> Column:
            header = self.headers[at].strip()
            if at < width:
                return Column.of(cells[at], header)
            name = _named_by(grid.origin, header, is_date=at == layout.roles.get("date"))
            return _constant(name, len(lines), header)

        roles = {role: column(at) for role, at in layout.roles.items()}
        others = {plain(self.headers[at]): column(at) for at in layout.filters.values()}
        for at in layout.others:
            if (name := plain(self.headers[at])) not in self.varied:
                if (other := _if_telling(self.headers[at], cells[at])) is None:
                    self.varied.add(name)
                else:
                    others[name] = other
        part = Table(roles, others, self.origins, np.full(len(lines), len(self.origins) - 1, np.int32), lines)
        orders = self._orders(part, cells)
        for spill in cells[width:]:
            if (spilt := ~Column.of(spill).blank() & orders).any():
                row = int(spilt.argmax())
                count = max(at for at, each in enumerate(cells) if as_text(each[row]).strip()) + 1
                advice = f"A cell with {grid.origin.delimiter!r} in it needs quotation marks"
                raise ValueError(f"{part.place(row)}: {count} cells under {width} headers. {advice}")
        part = part.at(orders)
        if self.wide_role:
            part = self._lengthened(part, [cells[at][orders] for at in layout.spread])
        self.ledger.rows += len(part)
        part = self._thinned(self._filtered(part)) if self.wide_role else self._filtered(part)
        self.kept += len(part)
        grids.check_rows(self.kept, grids.MOST_ROWS)
        self.parts.append(part)

    def _orders(self, part: Table, cells: list[NDArray[Any]]) -> Mask:
        """All rows but empty ones, comments, a row of units, and sums that lack a time or a name."""
        own = {role: part.columns[role] for role, at in self.layout.roles.items() if at < self.width}
        empty, lacking = np.ones(len(part), bool), np.zeros(len(part), bool)
        for role, column in own.items():
            blank = column.blank()
            empty, lacking = empty & blank, lacking | blank & (role in KEYS)
        for at in self.layout.spread:
            empty[empty] = Column.of(cells[at][empty]).blank()
        comments, sums, captions = np.zeros((3, len(part)), bool)
        for row in np.flatnonzero(lacking & ~empty).tolist():
            first = next(filter(None, (as_text(column[row]).strip() for column in cells)))
            names = {role: column.text(row).strip() for role, column in own.items() if role in KEYS}
            comments[row], sums[row] = first.startswith(("# ", "```")), is_headed_as_a_sum(first, names)
        for row in np.flatnonzero(~(empty | comments | sums))[:10].tolist():
            figures = [own[role].text(row) for role in FIGURES if role in own]
            figures += [as_text(cells[at][row]) for at in self.layout.spread]
            self.is_at_top &= bool(re.fullmatch(r"\D+", "".join(figures)))  # yyyy-mm-dd, pcs
            captions[row] = self.is_at_top
        orders = np.ones(len(part), bool)
        reasons = {"empty": empty, "a comment": comments, SUM: sums, "a row of units": captions}
        for reason, rows in reasons.items():
            orders &= self.ledger.leave_out(rows & orders, reason, part.place)
        self.ledger.rows += int((~orders).sum())
        return orders

    def _lengthened(self, part: Table, spread: list[NDArray[Any]]) -> Table:
        """A row for each cell of units. An empty cell is one of no units."""
        assert self.wide_role
        units = Column.of(np.stack(spread, axis=1, dtype=object).ravel())
        units.cells[units.texts.map(key).isin(MISSING)] = "0"
        units = Column(units.cells, units.codes)
        rows, headers = np.divmod(np.arange(len(units.codes), dtype=np.int32), len(spread))
        names = np.array([self.headers[at] for at in self.layout.spread], object)
        columns = {role: replace(each, codes=each.codes[rows]) for role, each in part.columns.items()}
        others = {name: replace(each, codes=each.codes[rows]) for name, each in part.others.items()}
        columns |= {self.wide_role: Column(names, headers, self.wide_role), "units": units}
        return Table(columns, others, self.origins, part.exports[rows], part.lines[rows], self.wide_role)

    def _thinned(self, part: Table) -> Table:
        """Without the zeros of a wide table, but for those that first show a row or a header."""
        assert self.wide_role
        needless = part.columns["units"].rows_where(lambda text: text == "0")
        for shown in part.lines, part.columns[self.wide_role].codes:
            needless &= pd.Series(shown).duplicated().to_numpy()
        return part.at(self.ledger.leave_out(needless, "no units", part.place))

    def _filtered(self, part: Table) -> Table:
        kept = np.ones(len(part), bool)
        for setting, keeps in ("where", True), ("where_not", False):
            for name, patterns in getattr(self.history, setting).items():
                column = (part.others if name in self.layout.filters else part.columns)[plain(name)]
                if keeps:
                    self.seen[name] |= {key(text): tidy(text) for text in column.texts}
                unwanted = column.rows_where(_matcher(patterns)) != keeps
                kept &= self.ledger.leave_out(kept & unwanted, f"history.{setting}: {name}", part.place)
        return part.at(kept)

    def table(self) -> Table:
        for name, patterns in self.history.where.items() if self.parts else ():
            for pattern in patterns:
                if not any(map(_matcher([pattern]), self.seen[name])):
                    problem = f"history.where.{name}: {unknown('cell', pattern, self.seen[name].values())}"
                    if not self.kept:
                        raise ValueError(problem)
                    self.ledger.query(problem)
        if not self.kept:
            if any(reason.startswith("history.") for reason in self.ledger.left_out):
                raise ValueError("the filters leave no row")
            raise ValueError("there are no orders under the header")
        columns = self._joined([part.columns for part in self.parts], set())
        for role, name in STAND_INS.items():
            columns.setdefault(role, _constant(name, self.kept, role))
        filters = {plain(name) for name in (*self.history.where, *self.history.where_not)}
        others = self._joined([part.others for part in self.parts], self.varied - filters)
        exports = np.concatenate([part.exports for part in self.parts])
        lines = np.concatenate([part.lines for part in self.parts])
        return Table(columns, others, self.origins, exports, lines, self.wide_role)

    def _joined(self, columns: list[dict[str, Column]], without: set[str]) -> dict[str, Column]:
        """A column that some exports lack is empty in those."""
        headers = {
            name: column.header for each in columns for name, column in each.items() if name not in without
        }
        joined = {}
        for name, header in headers.items():
            parts = [
                each.get(name) or _constant("", len(part), header)
                for each, part in zip(columns, self.parts, strict=True)
            ]
            joined[name] = Column.joined(parts, header)
        return joined


def _constant(cell: str, rows: int, header: str) -> Column:
    return Column(np.array([cell][:rows], object), np.zeros(rows, np.int32), header)


def _named_by(origin: Origin, header: str, is_date: bool) -> str:
    name = origin.stem if header == FILE_NAME else origin.sheet
    return found[0] if is_date and (found := re.search(r"\d.*\d", name)) else name  # sales_2025-01-31_final


def _if_telling(header: str, cells: NDArray[Any]) -> Column | None:
    """Another column is kept if it may tell of a misreading: of sites, statuses or orders that come twice."""
    try:
        column = Column.of(cells, header.strip())
    except TypeError:  # a DataFrame's cells may be lists
        return None
    return column if len(column.cells) <= MOST_WAREHOUSES or _TELLING.search(plain(header)) else None


def _matcher(patterns: list[str]) -> Any:
    whole = re.compile("|".join(".*".join(map(re.escape, key(pattern).split("*"))) for pattern in patterns))
    return lambda text: whole.fullmatch(key(text))
