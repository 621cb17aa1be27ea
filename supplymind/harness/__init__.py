"""What the environments share. It names none of them, and finds each through its entry point.

The names here are what a new environment or a privileged policy needs. They load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from supplymind.harness.core.environment import Environment, Game, PrivilegedPolicy
    from supplymind.harness.core.models import Action, Real, Scenario, View, Whole
    from supplymind.harness.core.rng import SplitMix64

__all__ = [
    "Action",
    "Environment",
    "Game",
    "PrivilegedPolicy",
    "Real",
    "Scenario",
    "SplitMix64",
    "View",
    "Whole",
]

_HOMES = {
    "core.environment": ("Environment", "Game", "PrivilegedPolicy"),
    "core.models": ("Action", "Real", "Scenario", "View", "Whole"),
    "core.rng": ("SplitMix64",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
