"""The traces of an env, an episode after another."""

from functools import partial
from typing import Any

from supplymind.harness.traces.places import Series
from supplymind.harness.traces.recorder import Recorder


class TraceSeries:
    """`place` is True to record in memory alone."""

    def __init__(self, place: object) -> None:
        self._files = None if place is True else Series(place)
        self._current: Any = None
        self._earlier: Recorder | None = None

    def add(self, recorder: Recorder, task: str, seed: int | None) -> None:
        if self._current and self._current.rounds:
            self._current.end()
            self._earlier = self._current
        self._current = recorder
        if self._files:
            recorder.write_once_played(partial(self._files.claim, task, seed))

    def latest(self) -> Recorder:
        return self._current if self._current.rounds else self._earlier or self._current
