"""What SupplyMind's seats have in common."""

from abc import ABC
from typing import Any

from supplymind.game.mechanisms.running import parse_extras
from supplymind.game.views.typed_actions import EVERYONE
from supplymind.harness.core.models import Action
from supplymind_agents.llm.briefings.base import Briefing
from supplymind_agents.llm.briefings.inbox import seats
from supplymind_agents.llm.briefings.network_rules import action_schemas, switches
from supplymind_agents.llm.schemas import Schema


class NetworkBriefing(Briefing, ABC):
    environment = "supplymind"

    def switches(self) -> list[str]:
        return switches(self.observation)

    def choices(self) -> dict[str, list[Any]]:
        seen = self.observation
        sites = ("to_warehouse", "from_warehouse", "warehouse_id", "members", "about", "beliefs")
        return {
            **{field: list(seen.warehouses) for field in sites},
            **{field: list(seen.rules.skus) for field in ("sku", "reports")},
            "to": [*(seat for seat in seats(seen) if seat != seen.agent), EVERYONE],
        }

    def action_schema(self) -> Schema:
        schema = super().action_schema()
        if own := action_schemas(self.observation):
            schema["properties"]["extras"] = {
                "type": "object",
                "properties": own,
                "additionalProperties": False,
            }
        return schema

    def parse(self, action: object) -> Action:
        parsed: Any = super().parse(action)
        parse_extras(self.observation.rules.mechanisms, self.observation.agent, parsed.extras)
        return parsed
