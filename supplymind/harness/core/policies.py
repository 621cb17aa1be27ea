"""Finds a policy by name, and starts it for an episode."""

import importlib
from collections.abc import Callable, Collection
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from supplymind.harness.core import registry
from supplymind.harness.core.environment import Environment, Game, Policy
from supplymind.harness.core.fingerprint import fingerprint
from supplymind.harness.core.policy_files import PolicyFile, has_own_module, policy_file
from supplymind.harness.errors import UsageError, brief, unknown

PolicyLike = str | Policy | type

BASELINE = "reactive"
REFERENCE = "reference"
SCRIPT = "script"


def script(observation: Any) -> dict[str, Any]:
    """A partner's script fills in whatever an action leaves out."""
    return {}


def policy_names(environment: Environment) -> list[str]:
    plugged_in = (name.removeprefix(f"{environment.name}.") for name in registry.plugins("policies"))
    return [*environment.policies, *(name for name in plugged_in if "." not in name)]


def find_policy(policy: PolicyLike, environment: Environment) -> Policy | type:
    """From a built-in's name, `package.module:name`, `path/to/file.py:name`, a saved policy, or itself."""
    if not isinstance(policy, str):
        found: Any = policy
    elif policy in environment.policies:
        found = environment.policies[policy]
    elif policy == SCRIPT and environment.seating:
        found = script
    elif policy in policy_names(environment):
        found = _load_plugin(policy, environment)
    elif (plugin := _plugin_with_arguments(policy, environment)) is not None:
        found = plugin.with_arguments(policy.partition(":")[2])
    elif is_saved_policy(policy):
        loader = registry.load(registry.plugins("policy_files")[_suffix(policy)], "policy loader")
        found = loader(policy, environment.name)
    elif ":" in policy:
        found = _import_policy(*policy.rsplit(":", 1))
    elif policy.endswith(".py"):
        raise UsageError(f"name the function or class too, as in {policy}:my_policy")
    else:
        problem = unknown(f"{environment.name} policy", policy, policy_names(environment))
        raise UsageError(f"{problem}. Name your own as file.py:name or package.module:name")
    if not callable(found):
        raise UsageError(f"a policy must be callable, and {brief(policy)} is not")
    return found


def file_of(policy: PolicyLike, environment: Environment) -> tuple[PolicyFile, str] | None:
    """The user's own file that a name leads to, and the policy's name in it."""
    if not isinstance(policy, str) or ":" not in policy or is_saved_policy(policy):
        return None
    if policy in policy_names(environment) or _plugin_with_arguments(policy, environment):
        return None
    source, name = policy.rsplit(":", 1)
    return (file, name) if (file := policy_file(source)) else None


def policy_fingerprint(policy: PolicyLike, environment: Environment) -> str:
    """A policy that is set up from outside, by environment variables say, tells how in `settings()`."""
    found: Any = find_policy(policy, environment)
    parts = [found]
    if named := file_of(policy, environment):
        text, *helpers = named[0].texts()
        parts = [text, named[1], *helpers]
    settings: Callable[..., Any] | None = getattr(unwrapped(found), "settings", None)
    if callable(settings) and not is_privileged(found):
        parts.append(found().settings() if is_class(found) else settings())
    return fingerprint(parts)


def is_saved_policy(policy: PolicyLike) -> bool:
    """A path whose suffix has a loader, as a trained network's has."""
    return isinstance(policy, str) and _suffix(policy) in registry.plugins("policy_files")


def _suffix(path: str) -> str:
    return Path(path).suffix.removeprefix(".").lower()


def start_policy(policy: Policy | type, game: Game) -> Policy:
    """A class, or a `functools.partial` of one, is instantiated afresh."""
    if not is_class(policy):
        return policy
    factory: Any = policy
    return factory(game) if is_privileged(policy) else factory()


def is_class(policy: Policy | type) -> bool:
    return isinstance(unwrapped(policy), type)


def waits_on_network(policy: Policy | type) -> bool:
    return getattr(unwrapped(policy), "waits_on_network", False) is True


def is_privileged(policy: Policy | type) -> bool:
    return getattr(unwrapped(policy), "privileged", False) is True


def takes_arrays(policy: Policy | type) -> bool:
    return getattr(unwrapped(policy), "takes_arrays", False) is True


class array_policy:
    """Marks a function from a seat's array observation to its array action, as the PettingZoo envs have them.

    A class says the same with `takes_arrays = True`.
    """

    takes_arrays = True

    def __init__(self, function: Policy) -> None:
        if not callable(function) or is_class(function):
            raise UsageError(f"array_policy takes a function, not {brief(function)}")
        self.function, self.__name__ = function, policy_label(function)

    def __call__(self, observation: Any) -> Any:
        return self.function(observation)


def marked(label: str, privileged: bool) -> str:
    return f"{label} (privileged)" if privileged else label


def usage_of(policy: Policy) -> dict[str, float]:
    """The running totals that a started policy reports in a `usage()` method, if it has one."""
    usage = getattr(policy, "usage", None)
    return dict(usage()) if callable(usage) else {}


def policy_label(policy: PolicyLike) -> str:
    if isinstance(policy, str):
        return policy
    return getattr(unwrapped(policy), "__name__", type(unwrapped(policy)).__name__)


def short_label(label: str, among: Collection[str]) -> str:
    """For display: a file's path keeps only as many folders as tell it from the other labels."""
    if ".py:" not in label and not is_saved_policy(label):
        return label
    parts, others = Path(label).parts, [Path(other).parts for other in among if other != label]
    for kept in range(1, len(parts)):
        if all(other[-kept:] != parts[-kept:] for other in others):
            return str(Path(*parts[-kept:]))
    return label


def unwrapped(policy: Policy | type) -> Policy | type:
    return policy.func if isinstance(policy, partial) else policy


def _load_plugin(name: str, environment: Environment) -> Any:
    points = registry.plugins("policies")
    return registry.load(points.get(f"{environment.name}.{name}") or points[name], "policy")


def _plugin_with_arguments(policy: str, environment: Environment) -> Any:
    """As in `llm:MODEL`. The user's own module of that name comes first, if it has such an attribute."""
    name, colon, rest = policy.partition(":")
    if not colon or name in environment.policies or name not in policy_names(environment):
        return None
    if rest.isidentifier() and (has_own_module(name) or find_spec(name)):
        file = policy_file(name)
        if hasattr(file.module if file else _import_module(name), rest):
            return None
    plugin = _load_plugin(name, environment)
    return plugin if hasattr(plugin, "with_arguments") else None


def _import_policy(source: str, name: str) -> Any:
    file = policy_file(source)
    module = file.module if file else _import_module(source)
    if not hasattr(module, name):
        own = [
            key for key, value in vars(module).items() if getattr(value, "__module__", 0) == module.__name__
        ]
        raise UsageError(f"{source}: {unknown('name', name, own)}")
    return file.fresh(name) if file else getattr(module, name)


def _import_module(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except Exception as error:
        raise UsageError(f"cannot import {name}: {type(error).__name__}: {error}") from error
