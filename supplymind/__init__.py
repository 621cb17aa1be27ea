"""SupplyMind: a benchmark for agents that orchestrate other agents.

Names load on first use, so that the other environments can use the harness without SupplyMind's engine.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from supplymind.harness.episode import Episode
    from supplymind.harness.tasks import load_task

__all__ = ["Episode", "load_task"]

_HOMES = {
    "Episode": "supplymind.harness.episode",
    "load_task": "supplymind.harness.tasks",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'supplymind' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
