"""What a model is told in each seat, and how its answer is checked."""

from importlib import import_module

from supplymind.harness.core.models import View
from supplymind_agents.llm.briefings.base import Briefing
from supplymind_agents.llm.briefings.generic import GenericBriefing

__all__ = ["Briefing", "briefing_for"]

# By name, so that playing one environment imports no other.
_BY_OBSERVATION = {
    "supplymind.game.views.typed.Observation": "orchestrator.OrchestratorBriefing",
    "supplymind.game.views.typed.WarehouseObservation": "partners.WarehouseBriefing",
    "supplymind.game.views.typed.DepotObservation": "partners.DepotBriefing",
    "fleetmind.views.typed.Observation": "dispatcher.DispatcherBriefing",
    "caravan.views.typed.Observation": "designer.DesignerBriefing",
}
_TERSE = {"fleetmind.views.typed.Observation": "dispatcher.TerseDispatcherBriefing"}


def briefing_for(observation: View, terse: bool = False) -> Briefing:
    kind = type(observation)
    table = _BY_OBSERVATION | _TERSE if terse else _BY_OBSERVATION
    module, _, name = table.get(f"{kind.__module__}.{kind.__name__}", "").partition(".")
    briefing = getattr(import_module(f"{__name__}.{module}"), name) if name else GenericBriefing
    return briefing(observation, terse)
