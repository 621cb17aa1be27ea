"""Plays a trace's actions again, and compares what comes of them."""

import json
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from supplymind.harness.core import registry
from supplymind.harness.core.grading import ROUNDING
from supplymind.harness.errors import ActionError, brief
from supplymind.harness.traces.lines import Json, TraceError
from supplymind.harness.traces.recorder import recorder_class
from supplymind.harness.traces.recording import Recording
from supplymind.harness.traces.who_played import seats_with_actions

# Who played, which no replay can tell.
CREDITS = ("policy", "partners", "personality_policies", "privileged", "remarks", "exchanges")
OUTCOMES = ("reward", "public", "hidden", "events")
WORDING = ("events", "explanation", "refusal", "text")  # another release may put these differently


class Difference(NamedTuple):
    round: int | None  # None in the header or the end
    field: str
    recorded: Any
    replayed: Any

    def __str__(self) -> str:
        where = "the trace" if self.round is None else f"round {self.round}"
        if isinstance(self.replayed, ActionError):
            return f"{where} differs: its {self.field} cannot be played: {self.replayed}"
        recorded, replayed = brief(self.recorded), brief(self.replayed)
        return f"{where} differs: {self.field} was recorded as {recorded}, and replays as {replayed}"


class Differs(Exception):
    def __init__(self, *parts: Any) -> None:
        self.difference = Difference(*parts)


class Replay:
    def __init__(self, trace: Recording) -> None:
        self.trace = trace
        kind = recorder_class(trace.task.environment)
        self.game = kind.game_for_replay(trace.task, trace.case)
        self.game.public_seed = trace.seed
        self.recorder = kind(
            self.game, trace.case, trace.seed, trace.header["pool"], trace.header.get("seat")
        )
        header = json.loads(self.recorder.lines[0])
        releases = {
            (each["format_version"], each["versions"].get(registry.DISTRIBUTION))
            for each in (header, trace.header)
        }
        self._ignored = WORDING if len(releases) > 1 else ()
        for name in ("task", "public", "hidden"):
            self._compare(trace.header[name], header[name], None, f"header.{name}")

    def play(self, rounds: int) -> None:
        for index in range(rounds):
            self.play_round(index)

    def play_round(self, index: int) -> None:
        recorded = self.trace.rounds[index]
        self.lead_up(index)
        self.recorder.pending |= {name: recorded[name] for name in CREDITS if name in recorded}
        self._attempt(self.recorder.repeat, recorded)
        replayed = json.loads(self.recorder.lines[index + 1])
        for name in OUTCOMES:
            if name not in self._ignored:
                self._compare(recorded[name], replayed[name], index, name)

    def lead_up(self, index: int) -> None:
        if index < len(self.trace.rounds):
            self._attempt(self.recorder.repeat_lead_up, self.trace.rounds[index])

    def check_end(self) -> None:
        if self.trace.end and self.trace.rounds:
            self.recorder.end()
            self._compare(self.trace.end, json.loads(self.recorder.lines[-1]), None, "end")

    def _attempt(self, play: Callable[[Json], None], recorded: Json) -> None:
        try:
            if self.game.done:
                raise ActionError("the episode is already over")
            play(recorded)
        except ActionError as error:
            raise Differs(recorded["round"], "action", recorded["action"], error) from None

    def _compare(self, recorded: Any, replayed: Any, round: int | None, field: str) -> None:
        if recorded == replayed:
            return
        if isinstance(recorded, dict) and isinstance(replayed, dict):
            # A later release may record more.
            for name in recorded if self._ignored else recorded | replayed:
                if name not in self._ignored:
                    pair = recorded.get(name, "absent"), replayed.get(name, "absent")
                    self._compare(*pair, round, f"{field}.{name}")
        elif isinstance(recorded, list) and isinstance(replayed, list) and len(recorded) == len(replayed):
            for place, pair in enumerate(zip(recorded, replayed, strict=True)):
                self._compare(*pair, round, f"{field}[{place}]")
        elif not _close(recorded, replayed):
            raise Differs(round, field, recorded, replayed)


def _close(first: Any, second: Any) -> bool:
    try:
        return isinstance(second, float) and math.isclose(first, second, rel_tol=ROUNDING, abs_tol=ROUNDING)
    except (TypeError, OverflowError):
        return False


def first_difference(trace: Recording) -> Difference | None:
    try:
        replay = Replay(trace)
        replay.play(len(trace.rounds))
        replay.check_end()
    except Differs as stop:
        return stop.difference
    return None


def conduct_by_seat(trace: Recording) -> dict[str, dict[str, float]]:
    """Of every seat, the main one first. A trace holds none, so that no figure is taken on trust."""
    seating = trace.task.environment.seating
    if seating is None or not trace.finished:
        return {}
    *_, game = after_each_round(trace)
    unscripted = seats_with_actions(trace.rounds)
    return {seat: game.conduct(seat, unscripted) for seat in seating(trace.task.scenario).roles}


def after_each_round(trace: Recording) -> Iterator[Any]:
    """The game itself, for what a trace's lines do not hold."""
    try:
        replay = Replay(trace)
        for index in range(len(trace.rounds)):
            replay.play_round(index)
            yield replay.game
    except Differs as stop:
        raise TraceError(f"{trace.path or 'the trace'} does not replay: {stop.difference}") from None
