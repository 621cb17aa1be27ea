"""Finds environments, policies and commands through entry points, ours and a third party's alike."""

from collections.abc import Iterator
from functools import cache
from importlib.metadata import EntryPoint, entry_points, version

from supplymind.harness.core.environment import Environment
from supplymind.harness.errors import UsageError, unknown

DISTRIBUTION = "supplymind"


@cache
def release() -> str:
    return version(DISTRIBUTION)


@cache
def plugins(kind: str) -> dict[str, EntryPoint]:
    """The entry points of the group `supplymind.KIND`, not yet loaded."""
    return {point.name: point for point in entry_points(group=f"{DISTRIBUTION}.{kind}")}


def environment(name: str) -> Environment:
    points = plugins("environments")
    if not isinstance(name, str) or name not in points:
        raise UsageError(unknown("environment", name, points))
    return points[name].load()


def environments() -> Iterator[Environment]:
    """Each is imported only when reached. The one that the distribution is named after comes first."""
    for name in sorted(plugins("environments"), key=lambda name: name != DISTRIBUTION):
        yield environment(name)
