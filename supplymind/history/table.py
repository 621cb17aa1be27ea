"""Finds the wanted columns in a CSV file or a DataFrame. Each distinct cell is kept, and later read, once."""

import csv
import io
import re
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from supplymind.harness.errors import brief, unknown
from supplymind.harness.io.documents import read_bytes
from supplymind.harness.io.text import decode
from supplymind.history.source import Columns

MOST_BYTES = 500 * 2**20
MOST_ROWS = 5_000_000
HEADER_WITHIN = 50  # rows
DELIMITERS = ",;\t|"
_SUM_ROW = re.compile(r"(grand |sub ?)?(totals?|sum)\b", re.IGNORECASE)
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {0xFFE5: ord("¥"), 0x3000: ord(" ")}

T = TypeVar("T")


@dataclass(frozen=True)
class Column:
    header: str
    cells: list[str]  # the distinct ones
    codes: NDArray[np.integer]  # for each row, an index into `cells`
    place: Callable[[int], str]  # of a row

    def fault(self, cell: str, problem: str) -> ValueError:
        return self.fault_in(int(np.argmax(self.codes == self.cells.index(cell))), problem)

    def fault_in(self, row: int, problem: str) -> ValueError:
        cell = self.cells[self.codes[row]]
        return ValueError(f"{self.place(row)}, column {brief(self.header)}: {brief(cell)} {problem}")

    def read(self, meaning: Callable[[str], T]) -> list[T]:
        """Of each distinct cell. `meaning` raises ValueError with the words that follow the cell."""
        meanings = []
        for cell in self.cells:
            try:
                meanings.append(meaning(cell))
            except ValueError as error:
                raise self.fault(cell, str(error)) from None
        return meanings


@dataclass(frozen=True)
class Table:
    columns: dict[str, Column]  # by role
    usual_decimal: str | None  # where no number shows which it is


def half_width(cell: str) -> str:
    """East Asian keyboards type digits and signs in full width. NFKC would also read 10² as 102."""
    return cell if cell.isascii() else cell.translate(_FULL_WIDTH)


def from_frame(frame: Any, wanted: Columns) -> Table:
    _check_rows(len(frame))
    labels = frame.index
    frame = frame.reset_index(allow_duplicates=True) if any(labels.names) else frame
    headers = [str(header) for header in frame.columns]
    positions = _positions(headers, wanted)
    filled = frame.iloc[:, list(positions.values())].notna().any(axis=1).to_numpy()
    labels, columns = labels[filled], {}
    for role, position in positions.items():
        codes, distinct = frame.iloc[filled, position].factorize()
        cells = _texts(distinct) + [""] * bool((codes < 0).any())
        codes = np.where(codes < 0, len(distinct), codes)
        columns[role] = Column(headers[position], cells, codes, lambda row: f"row {labels[row]}")
    return Table(columns, usual_decimal=".")


def _texts(distinct: Any) -> list[str]:
    if distinct.dtype.kind == "M" and hasattr(distinct, "tz_localize"):
        return np.datetime_as_string(distinct.tz_localize(None).to_numpy(), unit="s").tolist()
    # One empty cell makes floats of a column of whole numbers.
    return [str(cell).removesuffix(".0" * isinstance(cell, float)) for cell in distinct.tolist()]


def from_csv(path: Path, wanted: Columns) -> Table:
    data = read_bytes(path, MOST_BYTES)
    if data.startswith((b"PK\3\4", b"PAR1", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise ValueError(
            "this is not a CSV file. Save it as one, or read it with pandas and pass the DataFrame"
        )
    _check_rows(max(data.count(b"\n"), data.count(b"\r")) - HEADER_WITHIN)
    data = decode(data).encode()

    def rows(delimiter: str) -> Any:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
        return csv.reader(text, delimiter=delimiter, skipinitialspace=True)

    delimiter, above, headers = _find_header(rows, wanted)
    reader = rows(delimiter)
    try:
        columns = _collect(reader, above, headers, _positions(headers, wanted))
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}. Is a quotation mark left open above?") from None
    return Table(columns, usual_decimal="." if delimiter == "," else None)


def _check_rows(rows: int) -> None:
    if rows > MOST_ROWS:
        raise ValueError(f"more than the limit of {MOST_ROWS:,} rows. Add them up by day first")


def _plain(header: str) -> str:
    return re.sub(r"[\s_\-\ufeff]", "", header).casefold()


def _find_header(rows: Callable[[str], Any], wanted: Columns) -> tuple[str, int, list[str]]:
    """The delimiter and the row with the most wanted headers; failing any, the first of the widest."""
    names = {_plain(header or role) for role, header in wanted}
    candidates = [
        (delimiter, above, row) for delimiter in DELIMITERS for above, row in _first_rows(rows(delimiter))
    ]
    if not candidates:
        raise ValueError("the file is empty")
    return max(
        candidates,
        key=lambda found: (len(names.intersection(map(_plain, found[2]))), len(found[2]), -found[1]),
    )


def _first_rows(reader: Any) -> Iterator[tuple[int, list[str]]]:
    try:
        yield from ((above, row) for above, row in enumerate(islice(reader, HEADER_WITHIN)) if row)
    except csv.Error:  # as under a wrong delimiter
        return


def _positions(headers: list[str], wanted: Columns) -> dict[str, int]:
    plain = [_plain(header) for header in headers]
    if (wanted.date and wanted.round) or (wanted.value and wanted.total):
        raise ValueError("history.columns names either 'date' or 'round', and either 'value' or 'total'")
    by_round = wanted.round or (not wanted.date and "date" not in plain and "round" in plain)
    roles = ["round" if by_round else "date", "warehouse", "sku", "units"]
    taken = {_plain(header) for _, header in wanted if header}
    if wanted.total or wanted.value or "value" in set(plain) - taken:
        roles.append("total" if wanted.total else "value")
    positions = {}
    for role in roles:
        header = getattr(wanted, role) or role
        if _plain(header) not in plain:
            shown = [brief(header.strip())[1:-1] for header in headers if header.strip()]
            raise ValueError(
                f"{unknown('column', header, shown)}. Name the right one as history.columns.{role}"
            )
        if plain.count(_plain(header)) > 1:
            raise ValueError(f"the column {brief(header)} is there twice. Rename one")
        positions[role] = plain.index(_plain(header))
    return positions


def _collect(reader: Any, above: int, headers: list[str], positions: dict[str, int]) -> dict[str, Column]:
    lines, width = array("i"), len(headers)
    parts: list[tuple[int, dict[str, int], array[int]]] = [(at, {}, array("i")) for at in positions.values()]
    when, site, sku, units = list(positions.values())[:4]
    for row in islice(reader, above + 1, None):
        if len(row) < width:
            row += [""] * (width - len(row))
        if not (row[when] and row[site] and row[sku]) and _is_no_order(row):
            continue
        if row[when] == headers[when] and row[site] == headers[site]:  # as in exports joined end to end
            continue
        if not lines and not any(map(str.isdigit, row[when] + row[units])):  # a row of units: pcs, EUR
            continue
        if len(row) > width and "".join(row[width:]).strip():
            raise ValueError(
                f"line {reader.line_num}: {len(row)} cells under {width} headers. "
                f"A cell with {reader.dialect.delimiter!r} in it needs quotation marks"
            )
        lines.append(reader.line_num)
        for position, seen, codes in parts:
            codes.append(seen.setdefault(row[position], len(seen)))
    return {
        role: Column(headers[at].strip(), list(seen), np.asarray(codes), lambda row: f"line {lines[row]}")
        for role, (at, seen, codes) in zip(positions, parts, strict=True)
    }


def _is_no_order(row: list[str]) -> bool:
    """Of a row that lacks its time, warehouse or SKU: an empty one, a comment, a code fence or a sum."""
    first = next((cell.strip() for cell in row if cell.strip()), "")
    return not first or first.startswith(("# ", "```")) or bool(_SUM_ROW.match(first))
