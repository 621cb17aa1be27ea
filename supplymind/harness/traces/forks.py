"""Branches off from a trace."""

import operator
from functools import partial
from typing import Any

from supplymind.harness.core.driver import OTHERS_PLAYED, Driver, Seated
from supplymind.harness.core.lineups import LineUp
from supplymind.harness.core.policies import PolicyLike, is_privileged, waits_on_network
from supplymind.harness.errors import UsageError, brief
from supplymind.harness.traces.lines import TraceError
from supplymind.harness.traces.places import TracePlace
from supplymind.harness.traces.recording import Recording
from supplymind.harness.traces.replay import Differs, Replay
from supplymind.harness.traces.who_played import players_in


def fork(
    trace: Recording, round: int, action: Any, policy: PolicyLike | None, lineup: LineUp, place: TracePlace
) -> Driver:
    last = len(trace.rounds) - trace.finished
    if isinstance(round, bool) or not hasattr(round, "__index__") or not 0 <= operator.index(round) <= last:
        raise UsageError(f"this trace can be forked at rounds 0 to {last}, not at {brief(round)}")
    found = None if policy is None else lineup.find(policy, trace.task.environment)
    try:
        replay = Replay(trace)
        driver = Driver(trace.task, trace.case, trace.seed, trace.header["pool"], lineup, game=replay.game)
        player = driver.start(policy) if policy is not None and _catches_up(found) else None
        watchers = {lineup.seat: player} if player else {}
        watchers |= {
            seat: driver.seat_partner(seat)
            for seat, each in driver.others.items()
            if _catches_up(each.fresh())
        }
        _catch_up(driver, replay, operator.index(round), watchers)
    except Differs as stop:
        raise TraceError(f"cannot fork a trace that does not replay: {stop.difference}") from None

    driver.begin()
    if action is not None:
        if player:
            player.act(driver.shown_to(player, lineup.seat))
        driver.step(action)
    if place is False or place is None:
        driver.recorder = None
    elif place is not True:
        driver.recorder.write_to(place)
    if policy is not None and not driver.game.done:
        player = player or driver.start(policy)
        while not driver.game.done:
            driver.step_by(player)
    return driver


def _catches_up(policy: Any) -> bool:
    return not (is_privileged(policy) or waits_on_network(policy))


def _catch_up(driver: Driver, replay: Replay, round: int, watchers: dict[str, Seated]) -> None:
    """Replays the rounds before the fork, and shows each watcher what it would have seen."""
    trace, recorder, lineup = replay.trace, replay.recorder, driver.lineup
    recorder.watch = partial(_show, driver, watchers)
    replay.play(round)
    if lineup.in_main_seat and round < len(trace.rounds):
        moment, remarks = recorder.moment(), trace.rounds[round].get("remarks", {})
        replay.lead_up(round)
        if said_already := {name: text for name, text in remarks.items() if moment and name.endswith(moment)}:
            recorder.pending["remarks"] = said_already
    recorder.watch = None
    driver.recorder, driver.steps, driver.total_reward = recorder, round, recorder.total_reward
    if lineup.seating is None:
        return
    driver.total_reward = driver.result
    begun = [*trace.rounds[:round], *(trace.rounds[round : round + 1] if recorder.pending else [])]
    if begun and players_in(begun, lineup.seat) != lineup.labels:
        driver.ungradable = f"{OTHERS_PLAYED} before the fork than after it. Fork with the same partners"


def _show(driver: Driver, watchers: dict[str, Seated]) -> None:
    for seat, watcher in watchers.items():
        if not driver.lineup.seating or driver.game.acts(seat):
            watcher.decide(driver.shown_to(watcher, seat))
