"""A column holds each distinct cell once, so that a million rows are read as fast as their variety allows."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from supplymind.harness.errors import brief

Mask = NDArray[np.bool_]

_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {0xFFE5: ord("¥"), 0x3000: ord(" ")}
_INVISIBLE = re.compile("[\0\u200b\u200e\u200f\ufeff]")


def half_width(text: str) -> str:
    """East Asian keyboards type digits and signs in full width. NFKC would also read 10² as 102."""
    return text if text.isascii() else text.translate(_FULL_WIDTH)


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def key(text: str) -> str:
    """The same for all spellings of a name."""
    return half_width(tidy(text)).casefold()


def plain(header: str) -> str:
    """The same for all spellings of a header."""
    return re.sub(r"[\s_\-]", "", key(header))


def as_text(cell: Any) -> str:
    # One empty cell makes floats of a column of whole numbers.
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


@dataclass(frozen=True)
class Column:
    cells: NDArray[Any]  # the distinct ones: text, or a number where the source stored one
    codes: NDArray[np.int32]  # for each row, an index into `cells`
    header: str = ""
    place: Callable[[int], str] = lambda row: ""  # of a row's cell

    @classmethod
    def of(cls, values: NDArray[Any], header: str = "") -> Self:
        codes, distinct = pd.factorize(values)
        if distinct.dtype.kind == "M":
            distinct = np.datetime_as_string(distinct, unit="s")
        cells = distinct.astype(object)
        if (codes < 0).any():
            cells, codes = np.append(cells, ""), np.where(codes < 0, len(cells), codes)
        return cls(cells, codes.astype(np.int32), header)

    @classmethod
    def joined(cls, parts: Sequence["Column"], header: str) -> Self:
        recoded, cells = pd.factorize(np.concatenate([part.cells for part in parts]))
        starts = np.cumsum([0] + [len(part.cells) for part in parts]).tolist()
        codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
        return cls(cells, recoded.astype(np.int32)[codes], header)

    def at(self, rows: NDArray[Any]) -> Self:
        """Those rows, and only their cells."""
        codes, used = pd.factorize(self.codes[rows])
        return replace(self, cells=self.cells[used], codes=codes.astype(np.int32))

    @cached_property
    def texts(self) -> pd.Series:
        return pd.Series([c if type(c) is str else as_text(c) for c in self.cells], dtype=object)

    def text(self, row: int) -> str:
        return as_text(self.cells[self.codes[row]])

    def rows_where(self, test: Callable[[str], Any]) -> Mask:
        return np.array([bool(test(text)) for text in self.texts.tolist()], bool)[self.codes]

    def blank(self) -> Mask:
        return ~self.rows_where(str.strip)

    def remark(self, rows: Mask, words: str) -> str:
        """On the first of those rows."""
        row = int(rows.argmax())
        return f"{self.place(row)}: {brief(self.text(row))} {words}"

    def refuse(self, rows: Mask, problem: str) -> None:
        if rows.any():
            raise ValueError(self.remark(rows, problem))

    def refuse_cells(self, cells: Any, problem: str) -> None:
        self.refuse(np.asarray(cells, bool)[self.codes], problem)
