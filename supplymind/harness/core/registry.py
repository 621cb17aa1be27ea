"""Finds plug-ins by name: through entry points, ours and a third party's alike, and through `register`."""

import re
import runpy
import sys
import warnings
from collections.abc import Iterator
from functools import cache
from importlib.metadata import EntryPoint, entry_points, version
from pathlib import Path
from typing import Any, NamedTuple

from supplymind.harness.core.environment import Environment
from supplymind.harness.errors import UsageError, brief, unknown

DISTRIBUTION = "supplymind"
PLUGIN_NAME = r"[A-Za-z][A-Za-z0-9_-]{0,59}"  # which no import path or file's path matches
_RESERVED = ("noop", "random", "reactive", "reference", "script")


class PluginWarning(UserWarning):
    """A plug-in cannot be loaded, and is left out."""


class Registered(NamedTuple):
    """Stands beside the entry points of its kind."""

    name: str
    thing: Any
    received: bool = False  # from another process, with a scenario that names it


_registered: dict[tuple[str, str], Registered] = {}  # by kind and name


@cache
def release() -> str:
    return version(DISTRIBUTION)


@cache
def _installed() -> Any:
    return entry_points()  # reads every installed package's files


@cache
def plugins(kind: str) -> dict[str, Any]:
    """The entry points of the group `supplymind.KIND`, not yet loaded, and what is registered of the kind."""
    installed = {point.name: point for point in _installed().select(group=f"{DISTRIBUTION}.{kind}")}
    return installed | {name: each for (its_kind, name), each in _registered.items() if its_kind == kind}


def register(name: str, thing: Any) -> None:
    """Names a policy or a `Mechanism` class for scenarios and commands. A later call replaces an earlier."""
    if not isinstance(name, str) or not re.fullmatch(PLUGIN_NAME, name):
        raise UsageError(f"a name is a letter and then letters, digits, _ or -, not {brief(name)}")
    if not callable(thing):
        raise UsageError(f"{name}: expected a policy or a subclass of Mechanism, not {brief(thing)}")
    kind = getattr(thing, "plugin_kind", "policies")
    if name in _RESERVED or is_built_in(kind, name):
        raise UsageError(f"{name} is built in: choose another name")
    _registered[kind, name] = Registered(name, thing)
    plugins.cache_clear()


def run_plugin(file: Path) -> None:
    """Runs a file for its calls of `register`. As a script would, it can import the modules beside it."""
    if not file.is_file():
        raise UsageError(f"no such plug-in file: {file}")
    sys.path.append(str(file.resolve().parent))
    try:
        runpy.run_path(str(file.resolve()), run_name="supplymind_plugin")
    except Exception as error:
        raise UsageError(f"cannot load {file}: {type(error).__name__}: {error}") from error


def is_built_in(kind: str, name: str) -> bool:
    points = (point for point in plugins(kind).values() if isinstance(point, EntryPoint))
    ours = (point.name for point in points if point.dist and point.dist.name == DISTRIBUTION)
    return name in (each.rpartition(".")[2] for each in ours)


def find(kind: str, name: str) -> Any:
    """What a scenario names. It is never imported by that name, since a scenario is data."""
    known = [each for each in plugins(kind) if "." not in each]
    if kind == "policies":  # ours are orchestrators, or models that would spend the user's key
        known = [each for each in known if not is_built_in(kind, each)]
    if name not in known:
        choices = ", ".join(known) or "none"
        raise UsageError(
            f"{brief(name)} is not among the registered {kind} ({choices}). Call supplymind.register first,"
            " give --plugin FILE on the command line, or install the package that has it"
        )
    return load(plugins(kind)[name], "plug-in")


def registered(kind: str, name: str) -> Any:
    """None for what another process would find by itself."""
    return _registered[kind, name].thing if (kind, name) in _registered else None


def receive(kind: str, name: str, thing: Any) -> None:
    """What this process has registered by itself stays."""
    if (kind, name) not in _registered or _registered[kind, name].received:
        _registered[kind, name] = Registered(name, thing, received=True)
        plugins.cache_clear()


@cache
def packages() -> set[str]:
    """The top-level names under which this package and its plug-ins are imported."""
    groups = [group for group in _installed().groups if group.startswith(f"{DISTRIBUTION}.")]
    return {point.module.partition(".")[0] for group in groups for point in _installed().select(group=group)}


def forget() -> None:
    """So that what has been installed since is found."""
    _installed.cache_clear()
    plugins.cache_clear()
    packages.cache_clear()


def load(point: EntryPoint | Registered, kind: str) -> Any:
    """Importing a third party's module can raise anything."""
    if isinstance(point, Registered):
        return point.thing
    module, _, name = point.value.partition(":")
    if (imported := getattr(sys.modules.get(module), name, None)) is not None:  # as at every reset
        return imported
    try:
        return point.load()
    except (Exception, SystemExit) as error:
        problem = f"{type(error).__name__}: {error}"
        raise UsageError(f"the {kind} '{point.name}' ({point.value}) cannot be loaded: {problem}") from error


def environment(name: str) -> Environment:
    points = plugins("environments")
    if not isinstance(name, str) or name not in points:
        raise UsageError(unknown("environment", name, points))
    found = load(points[name], "environment")
    if not isinstance(found, Environment):
        raise UsageError(f"the environment '{name}' ({points[name].value}) is not an Environment")
    return found


def environments() -> Iterator[Environment]:
    """Each is imported only when reached. The one that the distribution is named after comes first."""
    for name in sorted(plugins("environments"), key=lambda name: name != DISTRIBUTION):
        try:
            found = environment(name)
        except UsageError as error:
            warnings.warn(str(error), PluginWarning, stacklevel=1)
        else:
            yield found
