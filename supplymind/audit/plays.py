"""Plays one case with every policy that the audit compares."""

from functools import partial
from typing import Any

from supplymind.audit.exploits import EXPLOITS, with_exploit
from supplymind.audit.worlds import world_for
from supplymind.game import baseline
from supplymind.game.bound import hindsight_bound
from supplymind.harness.core.episode import compute_anchors, episode_of_case
from supplymind.harness.core.grading import grade
from supplymind.harness.core.policies import find_policy
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task

LADDER = ("noop", "reactive", "planner", "adaptive", "informed", "reference")
UNPRIVILEGED = ("noop", "random", "reactive", "planner", "adaptive")
FARMED = {"noop": baseline.noop, "reactive": baseline.reactive}
LEVERS = ("no_loans", "no_deferrals", "no_coalitions", "no_procurement", "frozen_relationships")
HABITS = ("always_invites", "always_defers")
VARIANTS = ("depot_only", "all_cooperative", "all_selfish", *LEVERS, *HABITS)  # of `adaptive`


class CasePlayer:
    """From a case to the normalised result of each policy, and of the bound, on that case's scale."""

    def __init__(self, task: Task, with_variants: bool) -> None:
        scenario: Any = task.scenario
        self._task = Task(scenario)
        self._worlds = {name: Task(world_for(scenario, name)) for name in VARIANTS if with_variants}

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
        return {name: grade(raw, anchors, None).normalized for name, raw in results.items()}
