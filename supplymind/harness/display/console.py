"""Terminal output in which users' and models' text stays text."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from rich.cells import cell_len
from rich.console import Console

# With the marks and overrides of direction, which make a terminal show text in another order.
CONTROL_CHARACTERS = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def one_line(text: str) -> str:
    """Without line breaks or escape sequences, so that it cannot pass for other output."""
    return CONTROL_CHARACTERS.sub(" ", text)


def printable(text: str) -> str:
    """Lines without control characters, with an escape for each sign that the output's encoding lacks."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return "\n".join(map(one_line, text.split("\n"))).encode(encoding, "backslashreplace").decode(encoding)


def aligned(table: list[list[str]]) -> Iterator[str]:
    """Its lines, with the first column to the left and the others to the right."""
    table = [[one_line(cell) for cell in row] for row in table]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        padding = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        yield "  ".join([row[0] + padding[0], *map(str.__add__, padding[1:], row[1:])])


def as_cell(text: str) -> str:
    """For a spreadsheet, with an apostrophe in front of what it would take for a formula."""
    text = "\n".join(map(one_line, text.splitlines()))
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


@contextmanager
def warnings_on_stderr(always: type[Warning]) -> Iterator[None]:
    """As plain messages, without the line of source that raised them."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: print(printable(f"warning: {message}"), file=sys.stderr)
        warnings.simplefilter("always", always)
        yield
