"""Which episodes an evaluation consists of."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from supplymind.harness.core import pools, registry
from supplymind.harness.core.fingerprint import fingerprint
from supplymind.harness.core.fresh import candidates, fresh_case, secret_for
from supplymind.harness.core.lineups import LineUp, Partner, Partners, place, seat_in
from supplymind.harness.core.policies import (
    BASELINE,
    REFERENCE,
    PolicyLike,
    is_class,
    policy_fingerprint,
    policy_label,
)
from supplymind.harness.core.rng import MASK
from supplymind.harness.core.tasks import Task, Tasks, as_list, load_tasks, suite
from supplymind.harness.core.transcripts import is_model
from supplymind.harness.errors import FatalPolicyError, UsageError, brief, check_count
from supplymind.harness.evaluation.jobs import ANCHOR_PREFIX, Job, Player
from supplymind.harness.evaluation.store import Condition, Manifest, secret_to_go_on
from supplymind.harness.workers import parallel_map

MOST_EPISODES = 100_000

Policies = PolicyLike | Iterable[PolicyLike] | Mapping[str, PolicyLike]


class Variant(NamedTuple):
    """A sweep's task at one combination of values."""

    label: str
    task: Task
    values: dict[str, Any]


class LineUps(dict[str, Any]):
    """Several line-ups by name, in the place of one."""


class Plan:
    """Every policy on the same cases of every task, among every line-up. The arguments are `evaluate`'s."""

    def __init__(
        self,
        policy: Policies,
        task: Tasks,
        episodes: int,
        *,
        pool: str = "test",
        seed: int = 0,
        key: str | None = None,
        out: str | Path | None = None,
        partners: Partners | None = None,
        seat: str | None = None,
        workers: int = 1,
        progress: bool = False,
        agent: dict[str, Any] | None = None,  # the settings of one that plays elsewhere, in its own scaffold
    ) -> None:
        first = pools.check_seed(seed)
        self.seeds = range(first, first + check_count("episodes", episodes, MOST_EPISODES))
        if self.seeds[-1] > MASK:
            raise UsageError("the last episode's seed would be past 2**64 - 1")
        if not isinstance(out, str | Path | None) or out == "":
            raise UsageError(f"out must be a folder's path, not {brief(out)}")
        self.pool, self.out, self.agent = pool, out, agent
        self.key = key if pool == pools.FRESH else pools.host_key(key)
        # What the cases come from, if they are not public: a host's key, or a fresh run's secret.
        self.secret = secret_for(key or secret_to_go_on(out)) if pool == pools.FRESH else self.key
        self.policies = _label_policies(policy)
        given = as_list(task)
        self._swept = {each.label: each.values for each in given if isinstance(each, Variant)}
        tasks, self._suites = _label_tasks(given)
        if isinstance(policy, Mapping):
            _refuse_seats_as_labels(policy, tasks.values())
        self._lineups: dict[Any, Any] = partners if isinstance(partners, LineUps) else {None: partners}
        self.parts = []
        for label, each in tasks.items():
            draw = partial(case_of, each, pool, self.secret, self.seeds, screened=agent is None)
            is_slow = pool == pools.FRESH and each.bank and agent is None  # the anchors screen each case
            bar = f"{each.name}: cases" if is_slow and progress else None
            drawn = parallel_map(draw, self.seeds, workers=workers if is_slow else 1, progress=bar)
            cases = dict(zip(self.seeds, drawn, strict=True))
            for name, lineup in self._lineups.items():
                self.parts.append(TaskPlan(Condition(label, name), each, cases, self.policies, lineup, seat))

    def jobs(self, timeout: float | None = None) -> list[Job]:
        return list({job.key: job for part in self.parts for job in part.jobs(self.pool, timeout)}.values())

    @cached_property
    def manifests(self) -> list[Manifest]:
        return [part.manifest(self._suites, self._swept.get(part.condition.task, {})) for part in self.parts]

    @cached_property
    def settings(self) -> dict[str, Any]:
        """What must be as it was for a stored run to go on."""
        settings: dict[str, Any] = {
            "supplymind": registry.release(),
            "tasks": list(dict.fromkeys(part.condition.task for part in self.parts)),
            "policies": list(self.policies),
            "episodes": len(self.seeds),
            "pool": self.pool,
            "seed": self.seeds[0],
            "host's key": key_digest(self.key),
        }
        if self.pool == pools.FRESH:
            settings["secret"] = key_digest(self.secret)
        if self.agent is not None:
            settings["agent"] = self.agent
        if models := {name: model for part in self.parts for name, model in part.models()}:
            settings["models"] = models
        if any(self._lineups):
            settings["line-ups"] = list(self._lineups)
        for part in self.parts:
            settings.update(part.digests())
        return settings


class TaskPlan:
    """The episodes of one task among one line-up."""

    def __init__(
        self,
        condition: Condition,
        task: Task,
        cases: dict[int, pools.Case],  # by public seed
        policies: Mapping[str, PolicyLike],
        partners: Partners | None = None,
        seat: str | None = None,
    ) -> None:
        self.condition, self.task, self.cases, self._policies = condition, task, cases, policies
        self.first_seeds = {case.seed: seed for seed, case in reversed(cases.items())}  # by a case's own seed
        seating, seat = seat_in(task, seat, partners)
        self._partners = place(task, partners, [seat])
        self._partner_players = {
            each: Player.of(policy_label(policy), policy, task.environment)
            for each, policy in self._partners.items()
        }
        seated = {each: Partner(player.label, player.fresh) for each, player in self._partner_players.items()}
        self.lineup = LineUp(seating, seat, seated)
        self.players = [self._player(label, policy) for label, policy in policies.items()]

        # If an anchor or the default player is being evaluated, its episodes serve as that too.
        pairs = zip(policies.values(), self.players, strict=True)
        named = {policy: player for policy, player in pairs if isinstance(policy, str)}
        self._default = None  # needed only among partners
        if seated:
            name = self.lineup.default_player
            self._default = named.get(name) or self._player(ANCHOR_PREFIX + "default", name)
        if seated or condition.lineup:
            named = {}
        self._sent_task = Task(task.scenario)  # without its bank
        self._anchors = [
            (named.get(name) or self._anchor(name), self._sent_task) for name in (BASELINE, REFERENCE)
        ]
        if task.scenario.plugins():  # the reference cannot see Python, so the plain case gives the scale
            plain = Task(task.scenario.plain())
            self._anchors[1:] = [(self._anchor(REFERENCE), plain), (self._anchor(BASELINE, "plain "), plain)]

    def _player(self, label: str, policy: PolicyLike) -> Player:
        self.lineup.find(policy, self.task.environment)
        return Player.of(label, policy, self.task.environment).among(self._partner_players.values())

    def _anchor(self, name: str, kind: str = "") -> Player:
        return Player.of(ANCHOR_PREFIX + kind + name, name, self.task.environment)

    def jobs(self, pool: str, timeout: float | None) -> Iterator[Job]:
        """The anchors are never timed, as no episode can be graded without them."""
        lineup = self.lineup if self._default else None
        anchors = [player for player, _ in self._anchors]
        for seed, case in self.cases.items():
            is_first = self.first_seeds[case.seed] == seed
            for player in [*self.players, self._default] if is_first and self._default else self.players:
                key, limit = (str(self.condition), player.label, seed), None if player in anchors else timeout
                yield Job(key, player, self._sent_task, case, pool, lineup, limit)
            if is_first and case.anchors is None:
                for player, task in self._anchors:
                    yield Job((self.condition.task, player.label, seed), player, task, case, pool)

    def digests(self) -> Iterator[tuple[str, str]]:
        label, scenario, environment = self.condition.task, self.task.scenario, self.task.environment
        yield f"scenario {label}", scenario.fingerprint()
        bank = self.task.source_bank
        yield f"bank of {label}", fingerprint([scenario.cases_of, bank and bank.model_dump_json()])
        for plugin in scenario.plugins().values():
            yield f"plug-in {plugin[1]}", fingerprint(registry.find(*plugin))
        if self._partners:
            seats = (
                f"{seat}={policy_fingerprint(each, environment)}" for seat, each in self._partners.items()
            )
            yield f"seat on {self.condition}", self.lineup.seat
            yield f"partners on {self.condition}", " ".join(seats)
        for name, policy in self._policies.items():
            yield f"policy {name} on {environment.name}", policy_fingerprint(policy, environment)

    def models(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """The settings of each language model, by its label, or for a partner by its seat and label."""
        named = {player.label: player for player in self.players}
        named |= {f"{seat}: {player.label}": player for seat, player in self._partner_players.items()}
        for name, player in named.items():
            policy: Any = player.fresh()
            if is_model(policy) and not player.privileged:
                settings = (policy() if is_class(policy) else policy).settings()
                yield name, json.loads(json.dumps(settings, default=str))

    def manifest(self, suites: Mapping[str, list[str]], swept: dict[str, Any]) -> Manifest:
        task, label = self.task, self.condition.task
        return Manifest(
            task=label,
            is_puzzle=task.is_fixed_puzzle,
            suites=[name for name, labels in suites.items() if label in labels],
            privileged={player.label: player.privileged for player in self.players},
            anchor_policies=[player.label for player, _ in self._anchors],
            cases={seed: (self.first_seeds[case.seed], case.anchors) for seed, case in self.cases.items()},
            lineup=self.condition.lineup,
            seat=None if self.lineup.in_main_seat else self.lineup.seat,
            partners=self.lineup.labels,
            default_policy=self._default.label if self._default else None,
            built_in=task.name if task.is_built_in else None,
            scenario=None if task.is_built_in else task.scenario.model_dump(mode="json"),
            in_sample=task.scenario.is_in_sample,
            swept=swept,
        )


def case_of(task: Task, pool: str, secret: str | None, seeds: range, seed: int, screened: bool) -> pools.Case:
    """An agent cannot wait for the reference, so its fresh cases are not `screened`."""
    if pool != pools.FRESH:
        return task.case_under(secret, seeds[0] if task.is_fixed_puzzle else seed, pool)
    if screened:
        return fresh_case(task, seed, str(secret))
    return pools.Case(candidates(task, seed, str(secret))[0])


def plays_elsewhere(observation: Any) -> Any:
    """Stands in a plan for an agent whose outcomes are brought to `Run.record`."""
    raise FatalPolicyError("this agent plays elsewhere")


def key_digest(key: str | None) -> str | None:
    """Slow and short: enough to notice another key, and of little use in finding this one."""
    return hashlib.pbkdf2_hmac("sha256", key.encode(), b"supplymind eval", 200_000, 4).hex() if key else None


def _label_policies(policies: Policies) -> dict[str, PolicyLike]:
    if isinstance(policies, Mapping):
        labelled = dict(policies)
    else:
        listed: Any = [policies] if callable(policies) else as_list(policies)
        labelled = _numbered((policy_label(policy), policy) for policy in listed)
    if not labelled:
        raise UsageError("give at least one policy")
    for label in labelled:
        if not isinstance(label, str) or not label or label.startswith(ANCHOR_PREFIX):
            raise UsageError(
                f"a label is some text that does not start with {ANCHOR_PREFIX!r}, not {brief(label)}"
            )
    return labelled


def _label_tasks(given: list[Any]) -> tuple[dict[str, Task], dict[str, list[str]]]:
    """The tasks by label, and the labels of each suite's tasks."""
    if variants := {each.label: each.task for each in given if isinstance(each, Variant)}:
        return variants, {}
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


def _refuse_seats_as_labels(labels: Iterable[str], tasks: Iterable[Task]) -> None:
    seatings = [seating for task in tasks if (seating := seat_in(task, None)[0])]
    seats = {name for seating in seatings for name in [*seating.roles, *seating.groups]}
    if mistaken := [label for label in labels if label in seats]:
        raise UsageError(
            f"{', '.join(mistaken)}: a seat's name is no label, as each policy is graded in one seat. "
            "To put policies into other seats, give partners={seat: policy}"
        )
