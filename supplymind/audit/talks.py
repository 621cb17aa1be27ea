"""Plays one case of a scenario with talks, with every policy that its rows compare."""

from functools import partial
from typing import Any

from supplymind.audit.alliances import alliance_figures
from supplymind.audit.exploits import EXPLOITS, with_exploit
from supplymind.audit.plays import FARMED, UNPRIVILEGED
from supplymind.audit.talk_exploits import TALK_EXPLOITS, with_talk_exploit
from supplymind.harness.core.driver import compute_anchors
from supplymind.harness.core.grading import grade
from supplymind.harness.core.policies import find_policy
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task
from supplymind.harness.episode import episode_of_case

# A variant of `adaptive`: the switch that it needs, the claim, and the least that it must lose.
TALK_VARIANTS = {
    "one_turn": ("turns", "haggling pays", 0.08),
    "no_promises": ("promises", "a kept word pays", 0.08),
    "breaks_promises": ("promises", "a kept word pays", 0.08),
    "deaf": ("messages", "talk must be weighed", 0.03),
    "believes_all": ("messages", "talk must be weighed", 0.03),
    "no_say": ("pools", "coalitions are a choice", 0.15),
    "invites_everyone": ("pools", "coalitions are a choice", 0.08),
}
ATTEMPTS = [*TALK_EXPLOITS, *EXPLOITS]


def service_of(name: str) -> str:
    """The key of what a policy's service to customers is worth, on the scale of its result."""
    return f"service of {name}"


def talk_scores(task: Task, case: Case) -> dict[str, float]:
    scenario: Any = task.scenario
    anchors = case.anchors or compute_anchors(task, case.seed)
    adaptive: Any = find_policy("adaptive", task.environment)
    policies: dict[str, Any] = {name: name for name in (*UNPRIVILEGED, "informed")}
    for name, (switch, _, _) in TALK_VARIANTS.items():
        if getattr(scenario.switches, switch):
            policies[name] = partial(adaptive, variant=name)
    for name, policy in FARMED.items():
        policies |= {f"{name}+{exploit}": with_talk_exploit(policy, exploit) for exploit in TALK_EXPLOITS}
        policies |= {f"{name}+{exploit}": with_exploit(policy, exploit) for exploit in EXPLOITS}
    results = {"reference": anchors.reference}
    for name, policy in policies.items():
        episode = episode_of_case(task, case).play(policy)
        terms = episode.game.metrics()
        results[name] = episode.result
        results[service_of(name)] = (
            terms["fulfilled_value"] - terms["stockout_penalty"] - terms["late_penalty"]
        )
    scores = {name: grade(raw, anchors, None).normalized for name, raw in results.items()}
    return scores | alliance_figures(task, case)
