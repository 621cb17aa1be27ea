"""A progress bar on standard error that suits a terminal, a notebook and a log file."""

import sys
from typing import Self

from tqdm import tqdm

from supplymind.harness.display.console import one_line

SECONDS_BETWEEN_REDRAWS, SECONDS_BETWEEN_REDRAWS_IN_A_LOG = 0.2, 30.0
LAYOUT = "{desc} [{bar:20}] {n}/{total} in {elapsed}, {remaining} left"


class ProgressBar:
    """Shows nothing if `label` is None."""

    def __init__(self, label: str | None, total: int, done: int = 0) -> None:
        watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        pause = SECONDS_BETWEEN_REDRAWS if watched else SECONDS_BETWEEN_REDRAWS_IN_A_LOG
        style = {"bar_format": LAYOUT, "ascii": "-#", "mininterval": pause, "miniters": 1}
        self._bar = None if label is None else tqdm(None, one_line(label), total, initial=done, **style)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance(self) -> None:
        if self._bar is not None:
            self._bar.update()

    def say(self, text: str) -> None:
        """A line of its own, above the bar."""
        if self._bar is not None:
            say(text)


def say(text: str) -> None:
    tqdm.write(one_line(text), sys.stderr)
