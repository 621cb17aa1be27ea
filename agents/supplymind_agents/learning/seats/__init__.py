"""For each environment: its network, its PPO settings, and the way between typed views and arrays."""

from importlib import import_module

from supplymind.harness.core.models import Scenario
from supplymind.harness.errors import UsageError
from supplymind_agents.learning.seats.base import Seat

_MODULES = {"supplymind": "orchestrator", "fleetmind": "dispatcher", "caravan": "designer"}


def seat_for(scenario: Scenario) -> Seat:
    if scenario.environment not in _MODULES:
        raise UsageError(f"policies are trained for {', '.join(_MODULES)}, not for {scenario.environment}")
    name = _MODULES[scenario.environment]
    return getattr(import_module(f"{__name__}.{name}"), name.title())(scenario)
