"""A progress bar on standard error that suits a terminal, a notebook and a log file."""

import sys
import time
from datetime import timedelta
from typing import Self

from supplymind.harness.display.console import one_line

BAR_WIDTH = 20
SECONDS_BETWEEN_REDRAWS = 0.2
SECONDS_BETWEEN_LOG_LINES = 30.0


class ProgressBar:
    """Shows nothing if `label` is None."""

    def __init__(self, label: str | None, total: int, done: int = 0) -> None:
        self.label, self.total, self.done = label, total, done
        self._done_before = done
        self._started = self._drawn = time.monotonic()
        self._redraws = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._width = 0

    def __enter__(self) -> Self:
        if self._redraws:
            self._draw()
        return self

    def __exit__(self, *_: object) -> None:
        self._draw(last=True)

    def advance(self) -> None:
        self.done += 1
        pause = SECONDS_BETWEEN_REDRAWS if self._redraws else SECONDS_BETWEEN_LOG_LINES
        if time.monotonic() - self._drawn >= pause:
            self._draw()

    def say(self, text: str) -> None:
        """A line of its own, above the bar."""
        if self.label is not None:
            line = "\r" + one_line(text).ljust(self._width) if self._redraws else one_line(text)
            print(line, file=sys.stderr, flush=True)

    def _draw(self, last: bool = False) -> None:
        if self.label is None:
            return
        self._drawn = time.monotonic()
        elapsed = self._drawn - self._started
        filled = BAR_WIDTH * self.done // max(self.total, 1)
        line = f"{one_line(self.label)} [{'#' * filled:-<{BAR_WIDTH}}] {self.done}/{self.total}"
        line += f" in {timedelta(seconds=round(elapsed))}"
        if not last and self.done > self._done_before:
            left = elapsed * (self.total - self.done) / (self.done - self._done_before)
            line += f", {timedelta(seconds=round(left))} left"
        if self._redraws:
            self._width = max(self._width, len(line))
            line = "\r" + line.ljust(self._width)
        print(line, end="" if self._redraws and not last else "\n", file=sys.stderr, flush=True)
