"""Gives the spellings of a warehouse or a SKU one name."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from supplymind.harness.errors import brief
from supplymind.history.cells import Column, key, tidy

LONGEST_NAME = 64


class Names:
    """The things that a column names, in alphabetical order."""

    def __init__(self, column: Column, role: str) -> None:
        spellings = np.array([tidy(text) for text in column.texts], object)
        advice = f"Fill it in, or set history.where_not: {{{role}: ''}}"
        column.refuse_cells(spellings == "", f"is empty, and every order needs one. {advice}")
        uses = dict.fromkeys(spellings, 0)
        for spelling, rows in zip(spellings, np.bincount(column.codes).tolist(), strict=True):
            uses[spelling] += rows
        commonest = {key(spelling): spelling for spelling in sorted(uses, key=lambda s: (uses[s], s))}
        index = {each: position for position, each in enumerate(sorted(commonest))}
        self.column = column
        self.spellings = [commonest[each] for each in index]
        of_cells = np.array([index[key(spelling)] for spelling in spellings])
        self.of_rows: NDArray[np.int64] = of_cells[column.codes]

    def __len__(self) -> int:
        return len(self.spellings)

    def legal(self, kept: Iterable[int], preferred: Iterable[str]) -> list[str]:
        as_given = {key(name): name for name in preferred}
        names: dict[str, str] = {}
        for spelling in (self.spellings[index] for index in kept):
            name = _legal(spelling)
            if (name := as_given.get(key(name), name)) in names:
                both = f"{brief(names[name])} and {brief(spelling)}"
                raise ValueError(
                    f"column {brief(self.column.header)}: {both} would both be named {name!r}. Rename one. "
                    "If they are garbled, set history.encoding"
                )
            names[name] = spelling
        return list(names)


def _legal(name: str) -> str:
    """Names stand in ids, prompts and pages, so they hold only letters, digits, spaces and `._-`."""
    signs = (sign if _is_letter_or_digit(sign) or sign in " .-" else "_" for sign in name[:LONGEST_NAME])
    return re.sub(r"^[.\-]", "_", "".join(signs)).rstrip()


def _is_letter_or_digit(sign: str) -> bool:
    return unicodedata.category(sign).startswith(("L", "M", "Nd"))
