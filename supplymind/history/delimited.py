"""Splits a CSV file with pandas, and refuses the two faults that would lose rows or shift cells unseen."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from supplymind.history.headers import HEADER_WITHIN, fit

DELIMITERS = ",;\t|"
CELLS_AT_ONCE = 1_000_000
MOST_COLUMNS = 20_000
_OPEN_QUOTE = "Close it, or set history.quotes: false if these marks enclose nothing"

Run = tuple[list[NDArray[Any]], NDArray[Any]]  # columns, and the line on which each row begins


class Delimited:
    def __init__(self, utf8: bytes, wanted: set[str], quotes: bool) -> None:
        self.data = utf8.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        self.most_rows = self.data.count(b"\n")
        self.quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
        rows = [(delimiter, *row) for delimiter in DELIMITERS for row in self._first_rows(delimiter)]
        if not rows:
            raise ValueError("the file is empty" if not self.data.strip() else "no line holds a header")
        self.delimiter, self.above, self.headers = max(rows, key=lambda row: (*fit(row[2], wanted), -row[1]))
        by_line = {above: row for sign, above, row in rows if sign == self.delimiter}
        self.preamble = [by_line.get(above, []) for above in range(self.above)]
        self._check_width(len(self.headers), self.above + 1)

    def _first_rows(self, delimiter: str) -> Iterator[tuple[int, list[str]]]:
        """Each with the number of lines above it. pandas cannot split rows before it knows their width."""
        lines = map(bytes.decode, io.BytesIO(self.data))
        reader, above = csv.reader(lines, delimiter=delimiter, quoting=self.quoting, skipinitialspace=True), 0
        with suppress(csv.Error):  # as under a wrong delimiter
            for row in islice(reader, HEADER_WITHIN):
                if row:
                    yield above, row
                above = reader.line_num

    def runs(self) -> Iterator[Run]:
        """The rows under the header, with at least one column more than it has."""
        width, done = len(self.headers) + 1, self.above + 1
        while True:
            try:
                for columns, lines in self._read(width):
                    if (new := lines[:-1] > done).any():
                        yield [column[new] for column in columns], lines[:-1][new]
                        done = lines[-2]
                return
            except pd.errors.ParserError as error:
                if found := re.search(r"starting at row (\d+)", str(error)):
                    line = self._line_after(int(found[1]), width)
                    raise ValueError(f"line {line}: a quotation mark is left open. {_OPEN_QUOTE}") from None
                if not (found := re.search(r"in line (\d+), saw (\d+)", str(error))):
                    raise
                self._check_width(int(found[2]), self.above + int(found[1]))
                width = max(int(found[2]) + 1, 3 * width // 2)

    def _read(self, width: int, rows: int | None = None) -> Iterator[Run]:
        """From the header on. There is one line number more than there are rows: that of the next row."""
        stream, line = io.BytesIO(self.data), self.above + 1
        for _ in range(self.above):
            stream.readline()
        with pd.read_csv(
            stream,
            sep=self.delimiter,
            header=None,
            names=range(width),
            index_col=False,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            quoting=self.quoting,
            nrows=rows,
            chunksize=max(500, CELLS_AT_ONCE // width),
            low_memory=False,
        ) as chunks:
            for chunk in chunks:
                columns = list(chunk.to_numpy().T)
                heights = np.ones(len(chunk), np.int64)
                for column in columns if b'"' in self.data else ():
                    if "\n" in "".join(column):
                        heights += [cell.count("\n") for cell in column]
                lines = line + np.concatenate([[0], heights.cumsum()])
                for row in np.flatnonzero(heights > 1):
                    self._check_swallowed(int(lines[row]), int(lines[row + 1]))
                yield columns, lines
                line = lines[-1]

    def _line_after(self, rows: int, width: int) -> int:
        line = self.above + 1
        for _, lines in self._read(width, rows) if rows else ():
            line = int(lines[-1])
        return line

    @cached_property
    def _line_starts(self) -> NDArray[np.intp]:
        ends = np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord("\n"))
        return np.concatenate([[0], ends + 1, [len(self.data)]])

    def _check_swallowed(self, first: int, end: int) -> None:
        """Two stray quotation marks make one cell of all the rows between them."""
        text = self.data[self._line_starts[first - 1] : self._line_starts[end - 1]].decode()
        own, *below = text.splitlines()
        fewest = min(len(self.headers), len(own.split(self.delimiter)))
        for line in below:
            cells = line.split(self.delimiter)
            with_digits = sum(bool(re.search(r"\d", cell)) for cell in cells)
            if len(cells) >= fewest >= len(self.headers) - 1 and with_digits >= 2:
                raise ValueError(
                    f"line {first}: a quotation mark opens a cell that runs to line {end - 1}, "
                    f"over what look like other rows. {_OPEN_QUOTE}"
                )

    @staticmethod
    def _check_width(cells: int, line: int) -> None:
        if cells > MOST_COLUMNS:
            raise ValueError(f"line {line}: {cells:,} cells, over the limit of {MOST_COLUMNS:,} columns")
