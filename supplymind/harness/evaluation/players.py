"""A policy, made ready to be played many times and in other processes."""

import copy
import json
import pickle
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

from supplymind.harness.core import registry
from supplymind.harness.core.environment import Environment, Policy
from supplymind.harness.core.policies import (
    PolicyLike,
    file_of,
    find_policy,
    is_class,
    is_privileged,
    is_saved_policy,
    waits_on_network,
)
from supplymind.harness.core.snapshots import copier, freeze
from supplymind.harness.core.transcripts import is_model


@dataclass(frozen=True)
class Player:
    label: str
    fresh: Callable[[], Policy | type] = field(repr=False)  # the policy as it was before any episode
    privileged: bool = False
    concurrent: bool = False  # its episodes can run in threads, side by side
    obstacle: str | None = None  # why it cannot be copied, which keeps it in this process

    @classmethod
    def of(cls, label: str, policy: PolicyLike, environment: Environment) -> Self:
        found = find_policy(policy, environment)
        player = partial(cls, label, privileged=is_privileged(found), concurrent=waits_on_network(found))
        if named := file_of(policy, environment):
            return player(partial(named[0].fresh, named[1]))
        try:
            # A saved policy is read once and goes along, since a training run may replace its file.
            if isinstance(policy, str) and ":" not in policy and not is_saved_policy(policy):
                fresh = partial(_from_name, policy, environment.name)
            else:
                fresh = partial(pickle.loads, freeze(found))
            fresh()
        except Exception as error:
            concurrent = waits_on_network(found) and is_class(found)
            return player(
                copier(found)[0], obstacle=f"{type(error).__name__}: {error}", concurrent=concurrent
            )
        return player(fresh)

    def among(self, partners: Collection[Self]) -> Self:
        """An episode goes only where all its players can, and waits on a network if any of them does."""
        everyone = [self, *partners]
        stuck = [each for each in partners if each.obstacle]
        obstacle = self.obstacle or next((f"its partner {p.label}: {p.obstacle}" for p in stuck), None)
        can_share = all(each.concurrent or not each.obstacle for each in everyone)
        return replace(self, obstacle=obstacle, concurrent=can_share and any(p.concurrent for p in everyone))


def model_settings(policy: Any) -> dict[str, Any] | None:
    """As they are stored, if the policy is a language model."""
    if not is_model(policy) or is_privileged(policy):
        return None
    return json.loads(json.dumps((policy() if is_class(policy) else policy).settings(), default=str))


def _from_name(name: str, environment: str) -> Any:
    return copy.deepcopy(find_policy(name, registry.environment(environment)))
