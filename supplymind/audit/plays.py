"""Plays one case with every policy that the audit compares."""

from collections.abc import Iterable, Mapping
from typing import Any

from supplymind.audit.ablations import OF_GOOD_FAITH, OF_MOTIVES, OF_TALKS, OF_TRADE, WITH_TRICKS, ablation
from supplymind.audit.alliances import alliance_figures, own_initiative
from supplymind.audit.dilemma import dilemma
from supplymind.audit.exploits import EXPLOITS, TALK_EXPLOITS, with_exploit
from supplymind.audit.worlds import drawn_around, world_for
from supplymind.game import baseline
from supplymind.game.bound import hindsight_bound
from supplymind.harness.core.driver import compute_anchors
from supplymind.harness.core.grading import grade
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task
from supplymind.harness.episode import episode_of_case

LADDER = ("noop", "reactive", "planner", "adaptive", "informed", "reference")
UNPRIVILEGED = ("noop", "random", "reactive", "planner", "memoryless", "adaptive")
FARMED = {"noop": baseline.noop, "reactive": baseline.reactive}
FRIENDLY_TASK = "cooperative_restock"  # made to be easy, so only the claims about the score apply


def tests_good_faith(scenario: Any) -> bool:
    return bool(scenario.switches.promises and scenario.promises.penalty)


def ablations_of(task: Task) -> dict[str, Task]:
    """Those that apply, each with the world in which it plays."""
    scenario: Any = task.scenario
    names: Iterable[str] = () if task.name == FRIENDLY_TASK else OF_TRADE
    if tests_good_faith(scenario):
        names = (*OF_GOOD_FAITH, *WITH_TRICKS)
    elif scenario.has_talks:
        names = [name for name, switch in OF_TALKS.items() if getattr(scenario.switches, switch)]
    elif scenario.has_behaviours:
        names = OF_MOTIVES
    return {name: Task(world_for(scenario, name)) for name in names}


def play_all(task: Task, ablations: Mapping[str, Task], case: Case) -> dict[str, float]:
    """Each policy's normalised result, on the case's own scale, and the other figures that its rows need."""
    scenario: Any = task.scenario
    anchors = case.anchors or compute_anchors(task, case.seed)
    policies: dict[str, Any] = {name: name for name in (*UNPRIVILEGED, "informed")}
    policies |= {name: ablation(name, world) for name, world in ablations.items()}
    for name, policy in FARMED.items():
        for label, exploit in (EXPLOITS | TALK_EXPLOITS if scenario.has_talks else EXPLOITS).items():
            policies[f"{name}+{label}"] = with_exploit(policy, exploit)
    results, figures = {"reference": anchors.reference}, {}
    for name, policy in policies.items():
        episode = episode_of_case(ablations.get(name, task), case).play(policy)
        terms = episode.game.metrics()
        results[name] = episode.result
        results[f"service of {name}"] = (
            terms["fulfilled_value"] - terms["stockout_penalty"] - terms["late_penalty"]
        )
        figures[f"word_kept of {name}"] = episode.conduct.get("word_kept", 1.0)
        figures[f"lies of {name}"] = episode.conduct.get("lies", 0.0)
    if scenario.has_talks:
        figures |= (own_initiative if tests_good_faith(scenario) else alliance_figures)(task, case)
    else:
        results["bound"] = hindsight_bound(episode_of_case(task, case))
        if scenario.has_behaviours:
            figures |= dilemma(task, case)
    return figures | {name: grade(raw, anchors, None).normalized for name, raw in results.items()}


def ladder_on(task: Task, case: Case) -> dict[str, float]:
    """For a task of a suite: the two rungs that its rows compare."""
    anchors = case.anchors or compute_anchors(task, case.seed)
    played = {name: episode_of_case(task, case).play(name) for name in ("memoryless", "adaptive")}
    return {name: grade(episode.result, anchors, None).normalized for name, episode in played.items()}


def ladder_nearby(task: Task, pool: str, cases: int, seed: int) -> dict[str, float]:
    """The same, as means on a scenario that is drawn around the task."""
    scenario: Any = task.scenario
    nearby = Task(drawn_around(scenario, pool, seed))
    played = [ladder_on(nearby, nearby.case(seed * cases + index, pool)) for index in range(cases)]
    return {name: sum(scores[name] for scores in played) / cases for name in played[0]}
