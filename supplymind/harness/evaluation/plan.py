"""Which episodes an evaluation consists of."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from supplymind.harness.core.fingerprint import fingerprint
from supplymind.harness.core.fresh import fresh_case
from supplymind.harness.core.policies import BASELINE, REFERENCE, PolicyLike, policy_fingerprint, policy_label
from supplymind.harness.core.pools import FRESH, Case
from supplymind.harness.core.tasks import Task, Tasks, as_list, load_tasks, suite
from supplymind.harness.errors import UsageError, brief
from supplymind.harness.evaluation.casts import Cast
from supplymind.harness.evaluation.jobs import Job
from supplymind.harness.evaluation.players import Player, model_settings
from supplymind.harness.evaluation.rows import Ground
from supplymind.harness.evaluation.sheet import Sheet
from supplymind.harness.workers import parallel_map

Policies = PolicyLike | Iterable[PolicyLike] | Mapping[str, PolicyLike]

ANCHOR_PREFIX = "anchor:"  # marks the episodes that are played only to grade the others
DEFAULT = ANCHOR_PREFIX + "default"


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


def label_tasks(tasks: Tasks) -> tuple[dict[str, Task], dict[str, list[str]]]:
    """The tasks by label, and the labels of each suite's tasks."""
    given = as_list(tasks)
    labelled = _numbered((task.name, task) for task in load_tasks(given))
    members = {name: load_tasks(name) for name in given if suite(name)}
    if clash := members.keys() & labelled.keys():
        raise UsageError(f"{clash.pop()} names both a suite and a scenario: give the scenario another name")
    return labelled, {
        name: [label for label, task in labelled.items() if task in loaded]
        for name, loaded in members.items()
    }


def _numbered(named: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Different things of one name become "name", "name #2" and so on."""
    labelled: dict[str, Any] = {}
    for name, thing in named:
        label, number = name, 1
        while label in labelled and not (isinstance(thing, str) and labelled[label] == thing):
            number += 1
            label = f"{name} #{number}"
        labelled[label] = thing
    return labelled


def cases_of(
    task: Task, seeds: range, pool: str, key: str | None, workers: int, progress: bool
) -> dict[int, Case]:
    """By public seed. In the fresh pool, `key` is the run's secret."""
    if pool == FRESH and key:
        draw, label = partial(fresh_case, task, secret=key), f"{task.name}: cases" if progress else None
        cases = parallel_map(draw, seeds, workers=workers, progress=label) if task.bank else map(draw, seeds)
        return dict(zip(seeds, cases, strict=True))
    return {seed: task.case(seeds[0] if task.is_fixed_puzzle else seed, pool, key) for seed in seeds}


@dataclass(frozen=True)
class TaskPlan:
    """The episodes of one task among one line-up."""

    label: str
    cast: Cast
    policies: dict[str, PolicyLike]
    players: list[Player]
    anchor_players: list[Player]
    default_player: Player | None  # needed only among partners
    cases: dict[int, Case]  # by public seed
    first_seeds: dict[int, int]  # from a case's seed to the first public seed that leads to it

    @classmethod
    def of(
        cls, label: str, cast: Cast, policies: dict[str, PolicyLike], cases: dict[int, Case]
    ) -> "TaskPlan":
        task, lineup = cast.task, cast.lineup
        players = [cast.player(name, policy) for name, policy in policies.items()]
        # If an anchor or the default player is being evaluated, its episodes serve as that too.
        named = {
            name: player
            for name, player in zip(policies.values(), players, strict=True)
            if isinstance(name, str)
        }
        plain = {} if lineup.partners or cast.name else named
        anchor_players = [
            plain.get(name) or Player.of(ANCHOR_PREFIX + name, name, task.environment)
            for name in (BASELINE, REFERENCE)
        ]
        default = None
        if lineup.partners:
            default = named.get(lineup.default_player) or cast.player(DEFAULT, lineup.default_player)
        task.check_gradable(next(iter(cases.values())))
        first_seeds = {case.seed: seed for seed, case in reversed(cases.items())}
        return cls(label, cast, policies, players, anchor_players, default, cases, first_seeds)

    @property
    def task(self) -> Task:
        return self.cast.task

    @property
    def ground(self) -> Ground:
        return Ground(self.label, self.cast.name)

    def jobs(self, timeout: float | None) -> Iterator[Job]:
        """The anchors are never timed, as no episode can be graded without them."""
        scenario, lineup = self.task.scenario, self.cast.lineup if self.default_player else None
        for seed, case in self.cases.items():
            is_first = self.first_seeds[case.seed] == seed
            default = [self.default_player] if is_first and self.default_player else []
            for player in self.players + default:
                limit = None if player in self.anchor_players else timeout
                yield Job(str(self.ground), player, seed, scenario, case.seed, timeout=limit, lineup=lineup)
            if is_first and case.anchors is None:
                yield from (Job(self.label, each, seed, scenario, case.seed) for each in self.anchor_players)

    def settings(self) -> dict[str, str]:
        """What must be as it was for a stored run to go on."""
        environment = self.task.environment
        return {
            f"scenario {self.label}": self.task.scenario.fingerprint(),
            f"bank of {self.label}": fingerprint(self.task.bank and self.task.bank.model_dump_json()),
            **{f"{name} on {self.ground}": value for name, value in self.cast.settings().items()},
        } | {
            f"policy {label} on {environment.name}": policy_fingerprint(policy, environment)
            for label, policy in self.policies.items()
        }

    def models(self) -> dict[str, dict[str, Any]]:
        """The settings of each language model, by its label, or for a partner by its seat and label."""
        named = {player.label: player.fresh for player in self.players}
        named |= {f"{seat}: {each.label}": each.fresh for seat, each in self.cast.lineup.partners.items()}
        return {name: settings for name, fresh in named.items() if (settings := model_settings(fresh()))}

    def sheet(self, suites: Mapping[str, list[str]]) -> Sheet:
        lineup = self.cast.lineup
        return Sheet(
            task=self.label,
            is_puzzle=self.task.is_fixed_puzzle,
            suites=[name for name, labels in suites.items() if self.label in labels],
            privileged={player.label: player.privileged for player in self.players},
            anchor_policies=(self.anchor_players[0].label, self.anchor_players[1].label),
            cases={seed: (self.first_seeds[case.seed], case.anchors) for seed, case in self.cases.items()},
            lineup=self.cast.name,
            seat=None if lineup.in_main_seat else lineup.seat,
            partners=lineup.labels,
            default_policy=self.default_player.label if self.default_player else None,
            built_in=self.task.name if self.task.is_built_in else None,
            scenario=None if self.task.is_built_in else self.task.scenario.model_dump(mode="json"),
        )
