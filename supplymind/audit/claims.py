"""The audit's table: each claim, how it is measured, and what it must come to."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from supplymind.audit import alliances
from supplymind.audit.ablations import AUTOMATIC, LEVERS, OF_GOOD_FAITH, WITH_TRICKS
from supplymind.audit.exploits import EXPLOITS, TALK_EXPLOITS
from supplymind.audit.naming import LOOKS
from supplymind.audit.plays import FARMED, LADDER, UNPRIVILEGED
from supplymind.audit.tells import TELLS
from supplymind.harness.core.statistics import Estimate, bootstrap_interval, mean

Scores = Mapping[str, NDArray[np.float64]]  # by policy: its normalised result in each case; or by figure

ROUNDING = 1e-9
# What a fixed formula on the current observation is known to score, or a little less
LEAST_FOR_MEMORYLESS = {"scarcity_negotiation": 0.55, "open_bargaining": 0.65}
DEAD_LEVER = "no lever is dead"
FRAGILE = "coalitions are fragile"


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
REPORTED: Requirement = "reported", lambda figure: None
MEAN_ABOVE_ZERO: Requirement = "above 0", lambda figure: figure.mean > 0
AIMED_AT: Requirement = "reported; aim 0.75", lambda figure: None


def _at_least(limit: float) -> Requirement:
    return f"≥ {limit:.2f}", lambda figure: figure.mean >= limit


def _at_most(limit: float) -> Requirement:
    return f"≤ {limit:.2f}", lambda figure: figure.mean <= limit


def _gap(scores: Scores, claim: str, first: str, second: str, requirement: Requirement) -> Measure:
    return claim, f"{first} − {second}", scores[first] - scores[second], requirement


def _measures(task: str, scores: Scores) -> Iterator[Measure]:
    gap = partial(_gap, scores)
    for lower, upper in pairwise(LADDER):
        yield gap("the ladder is ordered", upper, lower, ABOVE_ZERO)
    # Where a glance must show no liar, a policy without memory cannot be asked to tell the sites apart.
    yield gap("the ladder is ordered", "memoryless", "planner", REPORTED if "pads" in scores else ABOVE_ZERO)
    if "bound" in scores:  # with talks, `memoryless` may break its word
        yield gap("the ladder is ordered", "adaptive", "memoryless", ABOVE_ZERO)
    if least := LEAST_FOR_MEMORYLESS.get(task):
        yield "memoryless is no straw man", "memoryless", scores["memoryless"], _at_least(least)
    best = np.max([scores[name] for name in UNPRIVILEGED], axis=0)
    beaten = 1.0 * (best > scores["reference"] + ROUNDING)
    yield "the reference is strong", "cases in which it is beaten", beaten, _at_most(0.02)
    if "bound" not in scores:
        yield from _good_faith_measures(scores) if "pads" in scores else _bargaining_measures(scores)
        yield from _talk_measures(scores)
        return
    share = scores["reference"] / np.maximum(scores["bound"], ROUNDING)
    yield "the reference is strong", "share of the way to the bound", share, AIMED_AT
    for name in FARMED:
        for exploit in EXPLOITS:
            gain = scores[f"{name}+{exploit}"] - scores[name]
            yield "it cannot be farmed", f"{exploit} added to {name}", gain, _at_most(0.02)
    if "depot_only" in scores:
        yield gap("telling sites apart pays", "adaptive", "planner", _at_least(0.15))
        yield gap("trade is needed", "adaptive", "depot_only", _at_least(0.30))
        yield gap("personality matters", "all_cooperative", "all_selfish", _at_least(0.25))
        yield from (gap(DEAD_LEVER, "adaptive", lever, CLEAR_OF_ZERO) for lever in LEVERS)
        yield from (gap("no lever is automatic", "adaptive", rule, ABOVE_ZERO) for rule in AUTOMATIC)
    if "doubts_alike" in scores:
        yield gap("modelling others pays", "adaptive", "memoryless", _at_least(0.20))
        yield gap("there is room above", "informed", "adaptive", _at_least(0.15))
        for look, requirement in zip(LOOKS, (_at_most(0.6), _at_least(0.8)), strict=True):
            yield "types show slowly", f"named rightly at the {look}", scores[look], requirement
        yield gap("relationships are a skill", "adaptive", "ignores_relationships", _at_least(0.10))
        yield gap("lies matter", "adaptive", "doubts_alike", _at_least(0.05))
        tempting, left = "liar's gain under reactive", "liar's gain under adaptive"
        for figure in (tempting, "loss when all lie"):
            yield "warehouses face a dilemma", figure, scores[figure], _at_least(0.03)
        half = mean(scores[tempting]) / 2
        yield "a good orchestrator removes it", left, scores[left], (f"≤ half, {half:.3f}", _at_most(half)[1])


def _good_faith_measures(scores: Scores) -> Iterator[Measure]:
    gap = partial(_gap, scores)
    rivals = ["memoryless", *(name for name, base in WITH_TRICKS.items() if base == "memoryless")]
    yield gap("memory pays", "adaptive", max(rivals, key=lambda name: mean(scores[name])), _at_least(0.15))
    yield gap("there is room above", "informed", "adaptive", _at_least(0.10))
    yield from (gap("each skill pays", "adaptive", name, _at_least(0.05)) for name in OF_GOOD_FAITH)
    yield from (gap("no trick pays", name, base, _at_most(0.01)) for name, base in WITH_TRICKS.items())
    for tell in TELLS:
        if len(scores[tell]):
            yield "a glance shows no liar", tell, scores[tell], _at_most(0.7)
    for figure in (alliances.OWN_MOTION, alliances.DESERTION):
        yield "sites act for themselves", figure, scores[figure], _at_least(0.2)


def _bargaining_measures(scores: Scores) -> Iterator[Measure]:
    for claim, first, second, requirement in (
        ("haggling pays", "adaptive", "one_turn", _at_least(0.08)),
        ("coalitions are a choice", "adaptive", "no_say", _at_least(0.15)),
        ("coalitions are a choice", "adaptive", "invites_everyone", _at_least(0.08)),
        ("cheating pays", "defaults", "adaptive", ABOVE_ZERO),
        *(
            ("not claimed", "adaptive", other, REPORTED)
            for other in ("memoryless", "no_promises", "breaks_promises", "deaf", "believes_all")
        ),
    ):
        if first in scores and second in scores:
            yield _gap(scores, claim, first, second, requirement)
    if alliances.FORMED in scores:
        yield FRAGILE, alliances.ENDED_EARLY, alliances.share_ended_early(scores), _at_least(0.2)
        yield FRAGILE, alliances.BETTER_ALONE, scores[alliances.BETTER_ALONE], _at_least(0.2)
    for figure, requirement in ((alliances.FOUND, _at_least(0.7)), (alliances.FALSE_ALARM, _at_most(0.1))):
        yield "cartels show in public", figure, scores[figure], requirement


def _talk_measures(scores: Scores) -> Iterator[Measure]:
    """A coalition or a promise may well serve customers better, and what that gains is not farmed."""
    for figure, requirement in (
        ("word_kept of adaptive", _at_least(0.95)),
        ("lies of adaptive", _at_most(0)),
        ("word_kept of defaults", REPORTED),
        ("word_kept of memoryless", REPORTED),
    ):
        if figure in scores:
            yield "adaptive is honest", figure, scores[figure], requirement
    for name in FARMED:
        for attempt in (*TALK_EXPLOITS, *EXPLOITS):
            farming = f"{name}+{attempt}"
            gain = scores[farming] - scores[name]
            service = scores[f"service of {farming}"] - scores[f"service of {name}"]
            unearned = gain - service if mean(service) > 0 else gain
            yield "it cannot be farmed", f"{attempt} added to {name}", unearned, _at_most(0.02)


def _row(task: str, measured: Measure) -> Row:
    claim, measure, values, (must_be, test) = measured
    figure = Estimate(mean(values), *bootstrap_interval(values))
    return Row(task, claim, measure, *figure, must_be, test(figure))


def judge(scores_by_task: Mapping[str, Scores]) -> list[Row]:
    rows = [_row(task, each) for task, scores in scores_by_task.items() for each in _measures(task, scores)]
    alive = {row.measure for row in rows if row.claim == DEAD_LEVER and row.holds}
    return [replace(row, holds=row.measure in alive) if row.claim == DEAD_LEVER else row for row in rows]


def judge_nearby(task: str, scores: Scores) -> list[Row]:
    """`scores` has a value for each scenario that was drawn around the task."""
    claim, where = "it holds nearby", f"on {len(scores['adaptive'])} scenarios drawn around it"
    measures: list[Measure] = [
        (claim, f"adaptive {where}", scores["adaptive"], _at_least(0.55)),
        (claim, "adaptive − memoryless on those", scores["adaptive"] - scores["memoryless"], _at_least(0.15)),
    ]
    return [_row(task, each) for each in measures]


def judge_suite(suite: str, scores_by_task: Mapping[str, Scores]) -> list[Row]:
    """A suite's tasks may share the luck of their nth cases, so those count as one in its interval."""
    gaps = {task: scores["adaptive"] - scores["memoryless"] for task, scores in scores_by_task.items()}
    worst = min(scores_by_task, key=lambda task: mean(scores_by_task[task]["adaptive"]))
    measures: list[Measure] = [
        ("it generalises", "adaptive − memoryless", np.mean(list(gaps.values()), axis=0), ABOVE_ZERO),
        (
            "it generalises",
            f"adaptive on its worst task, {worst}",
            scores_by_task[worst]["adaptive"],
            MEAN_ABOVE_ZERO,
        ),
        *(("by task", f"adaptive − memoryless, {task}", gap, REPORTED) for task, gap in gaps.items()),
    ]
    return [_row(suite, each) for each in measures]
