"""Scenario validation: whether a grade means something on a scenario of the user's own, and if not, why."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from supplymind.game.case import Game
from supplymind.game.rules.codes import TERMS
from supplymind.game.scenario import Scenario
from supplymind.harness.core.grading import Anchors
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task
from supplymind.harness.episode import episode_of_case

LEAST_HEADROOM = 0.05  # a narrower gap between the anchors would turn small luck into large scores
LITTLE_ROOM = LEAST_HEADROOM / 2  # a user's cases are not curated, and some fall short of that by chance
MOST_CASES, MOST_CELLS = 20, 50_000  # that the check plays, for each policy
OFTEN = 0.3  # of the cases
FEW_ROUNDS, AMPLE_FILL_RATE, STRONG_TREND = 15, 0.95, 1.3


def has_room(anchors: Anchors, least: float = LEAST_HEADROOM) -> bool:
    return anchors.reference - anchors.baseline > least * abs(anchors.reference)


@dataclass(frozen=True)
class _Plays:
    """Of one policy on the cases."""

    results: np.ndarray
    sums: Counter[str]  # the terms of welfare; and units: served, lost, beside stock, with none to send


def check_scenario(task: Task, cases: Sequence[Case], planner: str) -> str | None:
    """The first cases have their anchors. The others only serve to try the cheaper rungs of the ladder.

    `planner` is a policy that should lie between the anchors.
    """
    scenario = cast(Scenario, task.scenario)
    played_types = {*scenario.mix, *(site.personality for site in scenario.warehouses.values())}
    for name, personality in scenario.personalities.items():
        if personality.policy and name not in played_types:
            return f"no warehouse of {task.name} can be a {name}. Give it a weight in mix, or to a warehouse."
    cells = scenario.rounds * len(scenario.warehouses) * len(scenario.skus)
    most = min(MOST_CASES, max(1, MOST_CELLS // cells))
    played = cases[:most]
    plays = {policy: _play(task, played, policy) for policy in ("noop", "reactive", planner)}
    anchors = [case.anchors for case in cases if case.anchors]
    faults = [*_little_room(anchors), *_disorder(plays, anchors, planner)]
    if not faults:
        return None
    narrow = [case for case in cases if case.anchors and not has_room(case.anchors, LITTLE_ROOM)]
    idle = _play(task, narrow[:most], "noop") if narrow else plays["noop"]
    reasons = [*_of_shape(scenario), *_of_losses(idle, scenario), *_of_trend(scenario)] or [
        "The orchestrator may have too few means: see budget, transport and depot."
    ]
    lines = [f"grades on {task.name} say little, so compare rewards too.", *faults, "Likely causes:"]
    return "\n  ".join([*lines, *(f"- {reason}" for reason in reasons)])


def _play(task: Task, cases: Sequence[Case], policy: str) -> _Plays:
    results, sums = [], Counter[str]()
    for case in cases:
        episode = episode_of_case(task, Case(case.seed))
        world = cast(Game, episode.game).world
        stock = world.shelves["units"][:-1].copy()
        for _ in episode.rollout(policy):
            served, lost = world.shelves["served"][:-1], world.shelves["lost"][:-1]
            left = stock - served  # true of `noop`, for which alone these sums are read
            sums["served"] += served.sum()
            sums["lost"] += lost.sum()
            sums["beside stock"] += np.minimum(lost, left).clip(0).sum()
            sums["with none to send"] += (lost.sum(axis=0) - left.sum(axis=0)).clip(0).sum()
            stock = world.shelves["units"][:-1].copy()
        results.append(episode.result)
        sums.update(dict(zip(TERMS, world.totals.item(), strict=True)))
    return _Plays(np.array(results), sums)


def _little_room(anchors: Sequence[Anchors]) -> Iterator[str]:
    narrow = [each for each in anchors if not has_room(each, LITTLE_ROOM)]
    if len(narrow) > OFTEN * len(anchors):
        share = np.median([(each.reference - each.baseline) / (abs(each.reference) or 1) for each in narrow])
        yield (
            f"There is little room between the anchors: on {_of(len(narrow), len(anchors))}, "
            f"`reference` gains "
            f"{share:z.1%} of the welfare over `reactive`. Built-in cases have over {LEAST_HEADROOM:.0%}."
        )


def _disorder(plays: dict[str, _Plays], anchors: Sequence[Anchors], planner: str) -> Iterator[str]:
    for lower, higher in ("noop", "reactive"), ("reactive", planner):
        gaps = plays[higher].results - plays[lower].results
        if gaps.mean() < -1e-9 or (gaps < -1e-9).mean() > OFTEN:
            loss = _largest_loss(plays[higher], plays[lower], higher)
            yield f"{_out_of_order(lower, higher, gaps < -1e-9)}. {loss}"
    pairs = zip(anchors, plays[planner].results, strict=False)
    gaps = np.array([each.reference - result for each, result in pairs])
    if len(gaps) and gaps.mean() < -1e-9:
        cause = "as the reference's search is capped. Use fewer rounds, warehouses or SKUs."
        yield f"{_out_of_order(planner, 'reference', gaps < 0)}, {cause}"


def _out_of_order(lower: str, higher: str, wins: np.ndarray) -> str:
    return f"The ladder is out of order: `{lower}` beats `{higher}` on {_of(wins.sum(), len(wins))}"


def _of(count: int, cases: int) -> str:
    return "this case" if cases == 1 else f"{count} of {cases} cases"


def _largest_loss(plays: _Plays, other: _Plays, policy: str) -> str:
    losses = {term: plays.sums[term] - other.sums[term] for term in TERMS[1:-1]}
    losses[TERMS[0]] = other.sums[TERMS[0]] - plays.sums[TERMS[0]]
    term = max(losses, key=losses.__getitem__)
    return f"`{policy}` loses most in {term}, {losses[term] / len(plays.results):,.0f} a case."


def _of_shape(scenario: Scenario) -> Iterator[str]:
    if len(scenario.warehouses) == 1:
        yield "With one site there is nobody to trade with, and only the depot is left. Add sites."
    if scenario.rounds < FEW_ROUNDS:
        yield (
            f"In {scenario.rounds} rounds help comes too late, and the starting stock or one outage decides. "
            "Use more and shorter rounds."
        )


def _of_losses(idle: _Plays, scenario: Scenario) -> Iterator[str]:
    served, lost = idle.sums["served"], idle.sums["lost"]
    if served >= AMPLE_FILL_RATE * (served + lost):
        yield (
            f"Supply is ample: with no orchestrator, {served / (served + lost) if lost else 1:.0%} "
            "of the units are served. Lower supply.share_of_demand or supply.starting_rounds."
        )
    elif idle.sums["beside stock"] > lost / 2:
        yield (
            f"Drivers are short: {idle.sums['beside stock'] / lost:.0%} of the lost units "
            "were on the shelf. Raise drivers.load or the sites' drivers."
        )
    elif idle.sums["with none to send"] > lost / 3 and len(scenario.warehouses) > 1:
        share = idle.sums["with none to send"] / lost
        yield (
            f"The sites run short together: for {share:.0%} of the lost units, none had any to spare. "
            "Raise supply.share_of_demand, or add sites that differ."
        )


def _of_trend(scenario: Scenario) -> Iterator[str]:
    if scenario.recorded_demand and not scenario.windows and scenario.rounds >= 3:
        recorded = scenario.recorded_demand.values()
        series = [each.units[: scenario.rounds] for by_sku in recorded for each in by_sku.values()]
        thirds = [part.mean() for part in np.array_split(np.sum(series or [(1, 1, 1)], axis=0), 3)]
        if max(thirds) > STRONG_TREND * min(thirds):
            yield (
                f"Demand moves from {thirds[0]:,.0f} over {thirds[1]:,.0f} to {thirds[2]:,.0f} units "
                "a round, while supply stays at its mean. Set fewer rounds, so that each case is a window."
            )
