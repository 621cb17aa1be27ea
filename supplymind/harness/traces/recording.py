"""The traces of an env, an episode after another."""

from functools import partial
from typing import TYPE_CHECKING, Any

from supplymind.harness.core.environment import Game
from supplymind.harness.core.pools import Case
from supplymind.harness.traces.places import Series
from supplymind.harness.traces.recorder import recorder_class
from supplymind.harness.traces.trace import Trace, not_recorded, trace_of

if TYPE_CHECKING:
    from supplymind.harness.adapters.seats import CaseStream


class Recording:
    """`place` is True to record in memory alone."""

    def __init__(self, place: object) -> None:
        self._series = None if place is True else Series(place)
        self.recorder: Any = None
        self._earlier: Any = None

    def start(self, game: Game, case: Case, cases: "CaseStream") -> None:
        self.end()
        if self.recorder and self.recorder.rounds:
            self._earlier = self.recorder
        self.recorder = recorder_class(game.scenario)(game, case, cases.seed, cases.pool)
        if self._series:
            self.recorder.write_once_played(partial(self._series.claim, game.scenario.name, cases.seed))

    def end(self) -> None:
        if self.recorder:
            self.recorder.end()


def latest_trace(recording: Recording | None) -> Trace:
    if recording is None or recording.recorder is None:
        raise not_recorded()
    current = recording.recorder
    return trace_of((current if current.rounds else recording._earlier or current).lines)
