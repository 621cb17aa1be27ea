"""Plays one case with every policy that the audit compares."""

from functools import partial
from typing import Any

from supplymind.audit.dilemma import dilemma
from supplymind.audit.exploits import EXPLOITS, with_exploit
from supplymind.audit.worlds import world_for
from supplymind.game import baseline
from supplymind.game.bound import hindsight_bound
from supplymind.harness.core.driver import compute_anchors
from supplymind.harness.core.grading import grade
from supplymind.harness.core.policies import find_policy
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task
from supplymind.harness.episode import episode_of_case

LADDER = ("noop", "reactive", "planner", "adaptive", "informed", "reference")
UNPRIVILEGED = ("noop", "random", "reactive", "planner", "memoryless", "adaptive")
FARMED = {"noop": baseline.noop, "reactive": baseline.reactive}
LEVERS = ("no_loans", "no_deferrals", "no_coalitions", "no_procurement", "frozen_relationships")
HABITS = ("always_invites", "always_defers")
VARIANTS = ("depot_only", "all_cooperative", "all_selfish", *LEVERS, *HABITS)  # of `adaptive`
SKILLS = ("ignores_relationships", "doubts_alike")  # its variants where sites have behaviours
FRIENDLY_TASK = "cooperative_restock"  # made to be easy, so only the claims about the score apply


class CasePlayer:
    """From a case to the normalised result of each policy, and of the bound, on that case's scale.

    Where sites have behaviours, the figures of the warehouses' dilemma come with them.
    """

    def __init__(self, task: Task) -> None:
        scenario: Any = task.scenario
        self._task = Task(scenario)
        self._has_behaviours = scenario.has_behaviours
        variants = SKILLS if scenario.has_behaviours else () if task.name == FRIENDLY_TASK else VARIANTS
        self._worlds = {name: Task(world_for(scenario, name)) for name in variants}

    def __call__(self, case: Case) -> dict[str, float]:
        def result(policy: Any, task: Task = self._task) -> float:
            return episode_of_case(task, case).play(policy).result

        anchors = case.anchors or compute_anchors(self._task, case.seed)
        results = {name: result(name) for name in (*UNPRIVILEGED, "informed")}
        bound = hindsight_bound(episode_of_case(self._task, case))
        results |= {"reference": anchors.reference, "bound": bound}
        for name, policy in FARMED.items():
            results |= {f"{name}+{exploit}": result(with_exploit(policy, exploit)) for exploit in EXPLOITS}
        adaptive: Any = find_policy("adaptive", self._task.environment)
        for name, world in self._worlds.items():
            results[name] = result(partial(adaptive, variant=name), world)
        scores = {name: grade(raw, anchors, None).normalized for name, raw in results.items()}
        return scores | (dilemma(self._task, case) if self._has_behaviours else {})


def ladder_on(task: Task, case: Case) -> dict[str, float]:
    """For a task of a suite: the two rungs that its rows compare."""
    anchors = case.anchors or compute_anchors(task, case.seed)
    played = {name: episode_of_case(task, case).play(name) for name in ("memoryless", "adaptive")}
    return {name: grade(episode.result, anchors, None).normalized for name, episode in played.items()}
