"""Which episodes an evaluation consists of."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from supplymind.harness.core.episode import BASELINE, REFERENCE
from supplymind.harness.core.grading import LOWEST_SCORE, Anchors, grade
from supplymind.harness.core.models import Scenario
from supplymind.harness.core.policies import PolicyLike, policy_label
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task, TaskLike, load_task
from supplymind.harness.errors import UsageError, brief
from supplymind.harness.evaluation.banks import is_fixed_puzzle
from supplymind.harness.evaluation.fingerprint import fingerprint
from supplymind.harness.evaluation.jobs import Job, JobKey, Outcome
from supplymind.harness.evaluation.players import Player, policy_fingerprint
from supplymind.harness.evaluation.results import Row

Policies = PolicyLike | Iterable[PolicyLike] | Mapping[str, PolicyLike]
Tasks = TaskLike | Iterable[TaskLike]

ANCHOR_PREFIX = "anchor:"  # marks the episodes that are played only to grade the others


def label_policies(policies: Policies) -> dict[str, PolicyLike]:
    if isinstance(policies, Mapping):
        labelled = dict(policies)
    else:
        several = isinstance(policies, Iterable) and not (isinstance(policies, str) or callable(policies))
        listed: Any = policies if several else [policies]
        labelled = _numbered((policy_label(policy), policy) for policy in listed)
    if not labelled:
        raise UsageError("give at least one policy")
    for label in labelled:
        if not isinstance(label, str) or not label or label.startswith(ANCHOR_PREFIX):
            raise UsageError(
                f"a label is some text that does not start with {ANCHOR_PREFIX!r}, not {brief(label)}"
            )
    return labelled


def label_tasks(tasks: Tasks) -> dict[str, Task]:
    several = isinstance(tasks, Iterable) and not isinstance(tasks, str | Scenario | Mapping)
    listed: Any = tasks if several else [tasks]
    labelled = _numbered((task.name, task) for task in map(load_task, listed))
    if not labelled:
        raise UsageError("give at least one task")
    return labelled


def _numbered(named: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Different things of one name become "name", "name #2" and so on."""
    labelled: dict[str, Any] = {}
    for name, thing in named:
        label, number = name, 1
        while label in labelled and not (isinstance(thing, str | Task) and labelled[label] == thing):
            number += 1
            label = f"{name} #{number}"
        labelled[label] = thing
    return labelled


@dataclass(frozen=True)
class TaskPlan:
    label: str
    task: Task
    policies: dict[str, PolicyLike]
    players: list[Player]
    anchor_players: list[Player]
    cases: dict[int, Case]  # by public seed
    first_seeds: dict[int, int]  # from a case's seed to the first public seed that leads to it

    @classmethod
    def of(
        cls, label: str, task: Task, policies: dict[str, PolicyLike], seeds: range, pool: str, key: str | None
    ) -> "TaskPlan":
        players = [Player.of(name, policy, task.environment) for name, policy in policies.items()]
        # If the baseline or the reference is being evaluated, its episodes serve as the anchors too.
        named = {
            name: player
            for name, player in zip(policies.values(), players, strict=True)
            if isinstance(name, str)
        }
        anchor_players = [
            named.get(name) or Player.of(ANCHOR_PREFIX + name, name, task.environment)
            for name in (BASELINE, REFERENCE)
        ]
        fixed = is_fixed_puzzle(task)
        cases = {seed: task.case(seeds[0] if fixed else seed, pool, key) for seed in seeds}
        first_seeds = {case.seed: seed for seed, case in reversed(cases.items())}
        return cls(label, task, policies, players, anchor_players, cases, first_seeds)

    def jobs(self) -> Iterator[Job]:
        for seed, case in self.cases.items():
            needs_anchors = case.anchors is None and self.first_seeds[case.seed] == seed
            players = {player.label: player for player in self.players + self.anchor_players * needs_anchors}
            for player in players.values():
                yield Job(self.label, player, seed, self.task.scenario, case.seed)

    def settings(self) -> dict[str, str]:
        """What must be as it was for a stored run to go on."""
        environment = self.task.environment
        return {
            f"scenario {self.label}": self.task.scenario.fingerprint(),
            f"bank of {self.label}": fingerprint(self.task.bank and self.task.bank.model_dump_json()),
        } | {
            f"policy {label} on {environment.name}": policy_fingerprint(policy, environment)
            for label, policy in self.policies.items()
        }

    def rows(self, outcomes: Mapping[JobKey, Outcome]) -> Iterator[Row]:
        for player in self.players:
            for seed, case in self.cases.items():
                first_seed = self.first_seeds[case.seed]
                outcome = outcomes[self.label, player.label, seed]
                anchors, error = case.anchors, outcome.error
                if anchors is None:
                    played: Any = [
                        outcomes[self.label, each.label, first_seed] for each in self.anchor_players
                    ]
                    anchors = Anchors(*(each.result for each in played))
                    if fault := played[0].error or played[1].error:
                        error = error or f"The case cannot be graded, as an anchor failed on it:\n{fault}"
                row = Row(
                    self.label,
                    player.label,
                    player.privileged,
                    seed,
                    first_seed,
                    outcome.steps,
                    outcome.metrics,
                    outcome.usage,
                )
                if error or outcome.result is None:
                    yield row._replace(error=error, score=LOWEST_SCORE)
                    continue
                graded = grade(outcome.result, anchors, outcome.own_score)
                yield row._replace(
                    reward=graded.raw_reward,
                    baseline_reward=graded.baseline_reward,
                    target_reward=graded.target_reward,
                    normalized=graded.normalized,
                    score=graded.score,
                )
