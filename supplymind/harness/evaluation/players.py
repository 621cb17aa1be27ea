"""A policy, made ready to be played many times and in other processes."""

import copy
import json
import pickle
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from supplymind.harness.core import registry
from supplymind.harness.core.environment import Environment, Policy
from supplymind.harness.core.policies import (
    PolicyLike,
    find_policy,
    is_class,
    is_privileged,
    is_saved_policy,
    policy_label,
    waits_on_network,
)
from supplymind.harness.core.snapshots import freeze, policy_file
from supplymind.harness.core.transcripts import is_model
from supplymind.harness.evaluation.fingerprint import fingerprint


@dataclass(frozen=True)
class Player:
    label: str
    fresh: Callable[[], Policy | type] = field(repr=False)  # the policy as it was before any episode
    privileged: bool = False
    concurrent: bool = False  # its episodes can run in threads, side by side
    obstacle: str | None = None  # why it cannot be copied, which keeps it in this process

    @classmethod
    def of(cls, label: str, policy: PolicyLike, environment: Environment, threaded: bool = False) -> Self:
        """`threaded` says that it plays in threads for a partner's sake."""
        found = find_policy(policy, environment)
        player = cls(label, lambda: found, is_privileged(found), waits_on_network(found))
        try:
            # A saved policy is read once and goes along, since a training run may replace its file.
            source = found if is_saved_policy(policy) else policy
            if threaded and not player.concurrent:  # resetting its file would disturb the other threads
                source = found
            fresh = _recipe(source, environment, player.concurrent)
            fresh()
        except Exception as error:
            obstacle = f"{type(error).__name__}: {error}"
            return replace(player, concurrent=player.concurrent and is_class(found), obstacle=obstacle)
        return replace(player, fresh=fresh)

    @classmethod
    def as_partner(cls, policy: PolicyLike, environment: Environment) -> Self:
        """A file may sit in several seats at once, so each gets a copy of its variables."""
        label = policy_label(policy)
        player = cls.of(label, policy, environment, threaded=True)
        return cls.of(label, policy, environment) if player.obstacle else player

    def among(self, partners: Collection[Self]) -> Self:
        """An episode goes only where all its players can, and waits on a network if any of them does."""
        everyone = [self, *partners]
        stuck = [each for each in partners if each.obstacle]
        obstacle = self.obstacle or next((f"its partner {p.label}: {p.obstacle}" for p in stuck), None)
        can_share = all(each.concurrent or not each.obstacle for each in everyone)
        return replace(self, obstacle=obstacle, concurrent=can_share and any(p.concurrent for p in everyone))


def policy_fingerprint(policy: PolicyLike, environment: Environment) -> str:
    """A policy that is set up from outside, by environment variables say, tells how in `settings()`."""
    found: Any = find_policy(policy, environment)
    file = _file_of(policy)
    parts = [file[0].read_bytes(), file[1]] if file else [found]
    if callable(getattr(getattr(found, "func", found), "settings", None)) and not is_privileged(found):
        parts.append((found() if is_class(found) else getattr(found, "func", found)).settings())
    return fingerprint(parts)


def model_settings(policy: Any) -> dict[str, Any] | None:
    """As they are stored, if the policy is a language model."""
    if not is_model(policy) or is_privileged(policy):
        return None
    return json.loads(json.dumps((policy() if is_class(policy) else policy).settings(), default=str))


def _recipe(policy: PolicyLike, environment: Environment, concurrent: bool) -> Callable[[], Any]:
    if file := _file_of(policy):
        # The text goes along, so an edit in mid-run changes nothing and a cluster needs no shared disk.
        return partial(_from_file, file[0], file[0].read_bytes(), file[1], reset=not concurrent)
    if isinstance(policy, str):
        return partial(_from_name, policy, environment.name)
    return partial(pickle.loads, freeze(policy))


def _file_of(policy: PolicyLike) -> tuple[Path, str] | None:
    source, _, name = policy.rpartition(":") if isinstance(policy, str) else ("", "", "")
    return (Path(source).expanduser().resolve(), name) if source.endswith(".py") else None


def _from_file(path: Path, source: bytes, name: str, reset: bool) -> Any:
    file = policy_file(path, source)
    if reset:
        file.reset()
    return copy.deepcopy(getattr(file.module, name))


def _from_name(name: str, environment: str) -> Any:
    return copy.deepcopy(find_policy(name, registry.environment(environment)))
