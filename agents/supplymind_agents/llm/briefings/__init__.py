"""What a model is told in each seat, and how its answer is checked."""

from supplymind.harness.core.models import View
from supplymind_agents.llm.briefings.base import Briefing
from supplymind_agents.llm.briefings.generic import GenericBriefing
from supplymind_agents.llm.settings import Play

__all__ = ["Briefing", "briefing_for"]


WITHOUT_NOTES = Play(notes=False)  # it takes a `Player` to carry them


def briefing_for(observation: View, play: Play = WITHOUT_NOTES, before: Briefing | None = None) -> Briefing:
    """`before` is the seat's briefing at its last step."""
    briefing = _briefing_class(type(observation), play.terse)(observation, play)
    if before and briefing.follows(before):
        briefing.carry_over(before)
    return briefing


def _briefing_class(kind: type[View], terse: bool) -> type[Briefing]:
    """Told by name, so that playing one environment imports no other."""
    if kind.__module__ == "fleetmind.views.typed":
        from supplymind_agents.llm.briefings.dispatcher import DispatcherBriefing, TerseDispatcherBriefing

        return TerseDispatcherBriefing if terse else DispatcherBriefing
    if kind.__module__ == "caravan.views.typed":
        from supplymind_agents.llm.briefings.designer import DesignerBriefing

        return DesignerBriefing
    if kind.__module__ == "supplymind.game.views.typed":
        from supplymind_agents.llm.briefings.orchestrator import OrchestratorBriefing
        from supplymind_agents.llm.briefings.partners import DepotBriefing, WarehouseBriefing
        from supplymind_agents.llm.briefings.terse import TerseOrchestratorBriefing, TerseWarehouseBriefing

        if kind.__name__ == "WarehouseObservation":
            return TerseWarehouseBriefing if terse else WarehouseBriefing
        if kind.__name__ == "DepotObservation":
            return DepotBriefing
        return TerseOrchestratorBriefing if terse else OrchestratorBriefing
    return GenericBriefing
