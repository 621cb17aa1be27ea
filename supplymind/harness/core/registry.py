"""Finds environments, policies and commands through entry points, ours and a third party's alike."""

import sys
import warnings
from collections.abc import Iterator
from functools import cache
from importlib.metadata import EntryPoint, entry_points, version
from typing import Any

from supplymind.harness.core.environment import Environment
from supplymind.harness.errors import UsageError, unknown

DISTRIBUTION = "supplymind"


class PluginWarning(UserWarning):
    """A plug-in cannot be loaded, and is left out."""


@cache
def release() -> str:
    return version(DISTRIBUTION)


@cache
def _installed() -> Any:
    return entry_points()  # reads every installed package's files


@cache
def plugins(kind: str) -> dict[str, EntryPoint]:
    """The entry points of the group `supplymind.KIND`, not yet loaded."""
    return {point.name: point for point in _installed().select(group=f"{DISTRIBUTION}.{kind}")}


def forget() -> None:
    """So that what has been installed since is found."""
    _installed.cache_clear()
    plugins.cache_clear()


def load(point: EntryPoint, kind: str) -> Any:
    """Importing a third party's module can raise anything."""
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
