"""Fleetmind's seat."""

from collections import Counter
from typing import Annotated, Any

from pydantic import Field

from fleetmind.game import FleetGame
from fleetmind.scenario import USUAL_REWARD, Scenario
from fleetmind.views.typed import Dispatch, Observation, ZoneView
from supplymind.harness.core.models import Action, parse_action
from supplymind.harness.display.console import one_line
from supplymind.harness.errors import ActionError, unknown
from supplymind_agents.llm.briefings.base import Briefing
from supplymind_agents.llm.briefings.words import as_json, lines, listed, name, number
from supplymind_agents.llm.schemas import Schema, schema_of


class DispatcherBriefing(Briefing):
    environment = "fleetmind"
    action_model = Dispatch
    has_one_example = False
    observation: Observation

    @property
    def moment(self) -> tuple[int, ...]:
        return (self.observation.round_index,)

    def game_rules(self) -> str:
        info, zones = self.observation.scenario_info, self.observation.zones
        places = (f"{name(z.zone_id)} ({number(z.position[0])}, {number(z.position[1])})" for z in zones)
        demand = info.demand and as_json(info.demand.model_dump(mode="json", exclude_none=True))
        return lines(
            f"You dispatch {info.total_couriers} couriers among the zones of a city.",
            info.objective_brief,
            info.action_brief,
            f"{info.episode_brief} Rounds count from 0.",
            listed("Zones (x, y)", places),
            f"Demand is drawn from these settings: {demand}" if demand else "",
        )

    def situation(self) -> str:
        seen, info = self.observation, self.observation.scenario_info
        rows = (
            f"{name(zone.zone_id)} {zone.courier_count} {zone.visible_orders}"
            f" {number(zone.reward_per_order)} {number(zone.congestion_multiplier)}"
            for zone in seen.zones
        )
        return lines(
            self.opening(),
            self.outcome(),
            f"Round {seen.round_index} of 0-{info.total_rounds - 1}."
            f" Reward so far {number(seen.feedback.cumulative_reward)}.",
            "zone couriers orders reward_per_order congestion",
            *rows,
            f"Allocate all {info.total_couriers} couriers, moving at most {info.max_repositions_per_round}.",
        )

    def outcome(self) -> str:
        return listed("Last round", map(one_line, self.observation.feedback.recent_events), "\n")

    def choices(self) -> dict[str, list[str]]:
        return {"zone_id": [zone.zone_id for zone in self.observation.zones]}

    def action_schema(self) -> Schema:
        """Bounded, since a small model would list zones until its tokens run out."""
        schema, zones = super().action_schema(), len(self.observation.zones)
        schema["properties"]["target_allocations"] |= {"minItems": zones, "maxItems": zones}
        return schema

    def fault(self, action: Dispatch) -> str | None:
        """Tries the action in a city like this one."""
        zones, info = self.observation.zones, self.observation.scenario_info
        city: dict[str, Any] = {
            "environment": "fleetmind",
            "zones": [
                {"zone_id": z.zone_id, "position": z.position, "couriers": z.courier_count} for z in zones
            ],
            "max_repositions_per_round": info.max_repositions_per_round,
            "rounds": [{"orders": [0] * len(zones)}] * 2,
        }
        return FleetGame(Scenario.parse(city), 0).step(action)[1].get("invalid_reason")


class Moves(Action):
    moves: list[Annotated[list[str], Field(min_length=2, max_length=2)]]


class TerseDispatcherBriefing(DispatcherBriefing):
    """Names only what is not zero, and takes a pair of zones for each courier that moves."""

    def answer_fields(self) -> list[str]:
        return ["moves"]

    def situation(self) -> str:
        zones = self.observation.zones
        busy = sorted(filter(_is_notable, zones), key=lambda zone: -zone.visible_orders)
        staffed = (f"{name(zone.zone_id)} {zone.courier_count}" for zone in zones if zone.courier_count)
        return lines(
            f"Round {self.observation.round_index}",
            f"orders: {' '.join(map(_orders, busy)) or 'none'}",
            f"couriers: {' '.join(staffed)}",
        )

    def forced_action(self) -> Dispatch | None:
        return self.idle() if self.observation.remaining_rounds == 1 else None

    def action_schema(self) -> Schema:
        """A move starts where there is a courier, and ends elsewhere. Nothing this short is cached."""
        seen, zones = self.observation, self.choices()["zone_id"]
        ends = (
            [
                {"enum": [origin.zone_id]},
                {"enum": [zone for zone in zones if zone != origin.zone_id] or zones},
            ]
            for origin in seen.zones
            if origin.courier_count
        )
        pairs = [{"type": "array", "prefixItems": pair, "minItems": 2, "maxItems": 2} for pair in ends]
        schema = schema_of(Moves, {})
        moves = schema["properties"]["moves"]
        moves["maxItems"] = seen.scenario_info.max_repositions_per_round
        moves["items"] = {"anyOf": pairs} if pairs else moves["items"]
        return schema

    def action_of(self, answer: dict[str, Any]) -> Dispatch:
        counts = {zone.zone_id: zone.courier_count for zone in self.observation.zones}
        for move in parse_action(Moves, answer).moves:
            for zone_id, change in zip(move, (-1, 1), strict=True):
                if zone_id not in counts:
                    raise ActionError(unknown("zone", zone_id, list(counts)))
                counts[zone_id] += change
        return self.observation.dispatch(counts.values())

    def as_answer(self, action: Any) -> dict[str, Any]:
        present = Counter({zone.zone_id: zone.courier_count for zone in self.observation.zones})
        target = Counter({entry.zone_id: entry.courier_count for entry in action.target_allocations})
        pairs = zip((present - target).elements(), (target - present).elements(), strict=False)
        return {"moves": list(pairs)}


def _is_notable(zone: ZoneView) -> bool:
    return (zone.visible_orders, zone.reward_per_order, zone.congestion_multiplier) != (0, USUAL_REWARD, 1)


def _orders(zone: ZoneView) -> str:
    text = f"{name(zone.zone_id)} {zone.visible_orders}"
    if zone.reward_per_order != USUAL_REWARD:
        text += f" at {number(zone.reward_per_order)}"
    if zone.congestion_multiplier != 1:
        text += f" congestion {number(zone.congestion_multiplier)}"
    return text
