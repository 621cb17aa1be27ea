"""Who plays each seat."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Self

from supplymind.harness.core import registry
from supplymind.harness.core.environment import Environment, Policy, Seating
from supplymind.harness.core.policies import (
    BASELINE,
    SCRIPT,
    PolicyLike,
    file_of,
    find_policy,
    is_class,
    policy_label,
    script,
    short_label,
    unwrapped,
)
from supplymind.harness.core.snapshots import cannot_copy, copier, itself
from supplymind.harness.core.tasks import Task
from supplymind.harness.errors import UsageError, brief, unknown

Partners = Mapping[str, PolicyLike]


class Partner(NamedTuple):
    label: str
    fresh: Callable[[], Policy | type]  # the policy in its first state
    borrowed: bool = False  # the caller's own object plays, and what it raises is passed on as it is

    @classmethod
    def of(cls, policy: PolicyLike, environment: Environment) -> Self:
        """Each call of `fresh` gives a copy, so that no two seats or episodes share a state."""
        found, label = find_policy(policy, environment), policy_label(policy)
        if named := file_of(policy, environment):
            return cls(label, partial(named[0].fresh, named[1]))
        fresh, shared = copier(found)
        if shared and not is_class(found):
            warnings.warn(f"{label} {cannot_copy(shared[0])}", stacklevel=4)
        return cls(label, fresh)

    @classmethod
    def lent(cls, policy: PolicyLike, environment: Environment) -> Self:
        return cls(policy_label(policy), partial(itself, find_policy(policy, environment)), borrowed=True)


@dataclass(frozen=True)
class LineUp:
    """The graded seat, and the partners in those others that no script plays."""

    seating: Seating | None = None
    seat: str = ""
    partners: Mapping[str, Partner] = field(default_factory=dict)
    fellows: tuple[str, ...] = ()  # seats that are graded with it, as a team, by their mean utility

    @classmethod
    def of(cls, task: Task, partners: Partners | None = None, seat: str | None = None) -> Self:
        seating, seat = seat_in(task, seat, partners)
        if seating is None:
            return cls()
        placed = place(task, partners, [seat])
        return cls(
            seating, seat, {each: Partner.of(policy, task.environment) for each, policy in placed.items()}
        )

    @property
    def in_main_seat(self) -> bool:
        return self.seating is None or self.seat == self.seating.main

    @property
    def default_player(self) -> str:
        return BASELINE if self.in_main_seat else SCRIPT

    @property
    def labels(self) -> dict[str, str]:
        return {seat: partner.label for seat, partner in self.partners.items()}

    def personalities(self, task: Task, drawn: Mapping[str, str], taken: list[str]) -> dict[str, Partner]:
        """The partners that a case has `drawn` by name, in the seats that nobody else has `taken`."""
        partners = {}
        for seat, name in drawn.items():
            if self.seating and seat not in taken:
                policy = registry.find("policies", name)
                check_role(name, seat, self.seating, task.environment)
                partners[seat] = Partner.of(policy, task.environment)._replace(label=name)
        return partners

    def find(self, policy: PolicyLike, environment: Environment) -> Policy | type:
        """A policy for the graded seat."""
        if self.seating:
            check_role(policy, self.seat, self.seating, environment)
        return find_policy(policy, environment)


def in_words(labels: Mapping[str, str]) -> str:
    """From labels by seat, as in "liar as a, b; adaptive as c"."""
    seats = {label: [seat for seat in labels if labels[seat] == label] for label in labels.values()}
    return "; ".join(f"{short_label(label, seats)} as {', '.join(seats[label])}" for label in seats)


def seat_in(task: Task, seat: str | None, partners: Partners | None = None) -> tuple[Seating | None, str]:
    """The task's seats, and the graded one among them."""
    describe = task.environment.seating
    if describe is None:
        if seat is not None or partners:
            raise UsageError(f"{task.name} has one seat, so it takes neither a seat's name nor partners")
        return None, ""
    seating = describe(task.scenario)
    if seat is not None and (not isinstance(seat, str) or seat not in seating.roles):
        raise UsageError(unknown("seat", seat, seating.roles))
    return seating, seat or seating.main


def place(task: Task, partners: Partners | None, taken: Iterable[str]) -> dict[str, PolicyLike]:
    """The policy of each seat that is neither `taken` nor played by its script, in the order of the seats."""
    if not isinstance(partners, Mapping | None):
        raise UsageError(
            f"partners must map seats to policies, as in {{seat: policy}}, not {brief(partners)}"
        )
    seating, taken = seat_in(task, None, partners)[0], set(taken)
    if seating is None:
        return {}
    named, placed = dict(partners or {}), dict[str, PolicyLike]({seating.main: BASELINE})
    for name, policy in named.items():
        if name in taken:
            raise UsageError(f"{name} is named twice: it is the seat that you play, and has a partner too")
        if name in seating.roles:
            placed[name] = policy
        elif name in seating.groups:
            placed |= {seat: policy for seat in seating.groups[name] if seat not in named}
        else:
            raise UsageError(unknown("seat", name, [*seating.groups, *seating.roles]))
    placed = {seat: placed[seat] for seat in seating.roles if seat in placed and seat not in taken}
    for seat, policy in placed.items():
        check_role(policy, seat, seating, task.environment)
    if task.scenario.plugins():  # there a script takes the place of a personality's policy
        return placed
    return {seat: policy for seat, policy in placed.items() if policy not in (SCRIPT, script)}


def check_role(policy: PolicyLike, seat: str, seating: Seating, environment: Environment) -> None:
    role, label = seating.roles[seat], policy_label(policy)
    roles = _roles_of(policy, seating, environment)
    if roles is None or role in roles:
        return
    if roles == [seating.roles[seating.main]]:
        raise UsageError(f"{label!r} plays only the {roles[0]}'s seat; {seat} plays its script by default")
    raise UsageError(f"{label!r} is a policy for a {' or a '.join(roles)}, and {seat} is the {role}'s seat")


def _roles_of(policy: PolicyLike, seating: Seating, environment: Environment) -> list[str] | None:
    """From its `roles`, from the type that it gives its observation, or from being built in."""
    found, main_role = find_policy(policy, environment), seating.roles[seating.main]
    if found is script:
        return [role for role in seating.observations if role != main_role]
    for holder in (found, unwrapped(found)):
        if isinstance(roles := getattr(holder, "roles", None), tuple | list):
            return list(roles)
    expected = _observation_type(unwrapped(found))
    if annotated := [role for role, model in seating.observations.items() if model is expected]:
        return annotated
    is_built_in = any(found is each for each in environment.policies.values())
    is_ours = isinstance(policy, str) and f"{environment.name}.{policy}" in registry.plugins("policies")
    return [main_role] if is_built_in or (is_ours and found.__module__.startswith("supplymind")) else None


def _observation_type(policy: Any) -> Any:
    with suppress(Exception):  # annotations are the user's, and need not resolve
        function = policy.__call__ if isinstance(policy, type) else policy
        parameters = list(inspect.signature(function, eval_str=True).parameters.values())
        return parameters[isinstance(policy, type)].annotation
    return None
