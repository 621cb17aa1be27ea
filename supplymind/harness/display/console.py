"""Terminal output in which users' and models' text stays text."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console

_CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def one_line(text: str) -> str:
    """Without line breaks or escape sequences, so that it cannot pass for other output."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def as_cell(text: str) -> str:
    """For a spreadsheet, with an apostrophe in front of what it would take for a formula."""
    text = "\n".join(map(one_line, text.splitlines()))
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


@contextmanager
def warnings_on_stderr(always: type[Warning]) -> Iterator[None]:
    """As plain messages, without the line of source that raised them."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: print(f"warning: {message}", file=sys.stderr)
        warnings.simplefilter("always", always)
        yield
