"""Fleetmind's seat."""

from typing import Any

from fleetmind import baseline
from fleetmind.game import FleetGame
from fleetmind.scenario import Scenario
from fleetmind.views.typed import Dispatch, Observation
from supplymind.harness.display.console import one_line
from supplymind_agents.llm.briefings.base import Briefing
from supplymind_agents.llm.briefings.words import as_json, lines, listed, name, number


class DispatcherBriefing(Briefing):
    action_model = Dispatch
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
            listed("Last round", map(one_line, seen.feedback.recent_events), "\n"),
            f"Round {seen.round_index} of 0-{info.total_rounds - 1}."
            f" Reward so far {number(seen.feedback.cumulative_reward)}.",
            "zone couriers orders reward_per_order congestion",
            *rows,
            f"Allocate all {info.total_couriers} couriers, moving at most {info.max_repositions_per_round}.",
        )

    def choices(self) -> dict[str, list[str]]:
        return {"zone_id": [zone.zone_id for zone in self.observation.zones]}

    def example(self) -> Dispatch:
        return self.idle()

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

    def baseline(self) -> Dispatch:
        return baseline.reactive(self.observation)

    def idle(self) -> Dispatch:
        return baseline.noop(self.observation)
