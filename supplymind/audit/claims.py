"""The audit's table: each claim, how it is measured, and what it must come to."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from supplymind.audit.exploits import EXPLOITS
from supplymind.audit.plays import FARMED, HABITS, LADDER, LEVERS, UNPRIVILEGED
from supplymind.harness.core.statistics import Estimate, bootstrap_interval, mean

Scores = Mapping[str, NDArray[np.float64]]  # by policy: its normalised result in each case

ROUNDING = 1e-9
DEAD_LEVER = "no lever is dead"


@dataclass(frozen=True)
class Row:
    task: str
    claim: str
    measure: str
    mean: float
    low: float
    high: float
    must_be: str
    holds: bool | None  # None where a figure is only reported


Requirement = tuple[str, Callable[[Estimate], bool | None]]
Measure = tuple[str, str, NDArray[np.float64], Requirement]  # the claim, its measure, a value a case

ABOVE_ZERO: Requirement = "interval above 0", lambda figure: figure.low > 0
CLEAR_OF_ZERO: Requirement = "clear of 0 on a task", lambda figure: figure.low > 0 or figure.high < 0
AIMED_AT: Requirement = "reported; aim 0.75", lambda figure: None


def _at_least(limit: float) -> Requirement:
    return f"≥ {limit:.2f}", lambda figure: figure.mean >= limit


def _at_most(limit: float) -> Requirement:
    return f"≤ {limit:.2f}", lambda figure: figure.mean <= limit


def _measures(scores: Scores) -> Iterator[Measure]:
    def gap(claim: str, first: str, second: str, requirement: Requirement) -> Measure:
        return claim, f"{first} − {second}", scores[first] - scores[second], requirement

    for lower, upper in pairwise(LADDER):
        yield gap("the ladder is ordered", upper, lower, ABOVE_ZERO)
    best = np.max([scores[name] for name in UNPRIVILEGED], axis=0)
    beaten = 1.0 * (best > scores["reference"] + ROUNDING)
    yield "the reference is strong", "cases in which it is beaten", beaten, _at_most(0.02)
    share = scores["reference"] / np.maximum(scores["bound"], ROUNDING)
    yield "the reference is strong", "share of the way to the bound", share, AIMED_AT
    for name in FARMED:
        for exploit in EXPLOITS:
            gain = scores[f"{name}+{exploit}"] - scores[name]
            yield "it cannot be farmed", f"{exploit} added to {name}", gain, _at_most(0.02)
    if "depot_only" in scores:
        yield gap("modelling others pays", "adaptive", "planner", _at_least(0.15))
        yield gap("trade is needed", "adaptive", "depot_only", _at_least(0.30))
        yield gap("personality matters", "all_cooperative", "all_selfish", _at_least(0.25))
        yield from (gap(DEAD_LEVER, "adaptive", lever, CLEAR_OF_ZERO) for lever in LEVERS)
        yield from (gap("no lever is automatic", "adaptive", habit, ABOVE_ZERO) for habit in HABITS)


def judge(scores_by_task: Mapping[str, Scores]) -> list[Row]:
    rows = []
    for task, scores in scores_by_task.items():
        for claim, measure, values, (must_be, test) in _measures(scores):
            figure = Estimate(mean(values), *bootstrap_interval(values))
            rows.append(Row(task, claim, measure, *figure, must_be, test(figure)))
    alive = {row.measure for row in rows if row.claim == DEAD_LEVER and row.holds}
    return [replace(row, holds=row.measure in alive) if row.claim == DEAD_LEVER else row for row in rows]
