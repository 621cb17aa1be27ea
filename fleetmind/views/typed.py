"""The dispatcher's observation and action as they travel on the wire."""

import copy
from collections.abc import Iterable, Mapping

from pydantic import Field

from fleetmind.rules.round import INVALID_TARGET_PENALTY, OVER_CAP_PENALTY
from fleetmind.rules.state import FleetState
from fleetmind.scenario import MOST_ZONES, Demand, Scenario
from supplymind.harness.core.models import Action, View, Whole, parse_action
from supplymind.harness.errors import ActionError, brief


class ZoneAllocation(Action):
    zone_id: str
    courier_count: Whole


class Dispatch(Action):
    """How many couriers each zone should have from the next round on."""

    target_allocations: list[ZoneAllocation] = Field(max_length=10 * MOST_ZONES)


class ZoneView(View):
    zone_id: str
    label: str
    courier_count: int
    visible_orders: int
    reward_per_order: float
    congestion_multiplier: float
    position: tuple[float, float]


class Feedback(View):
    last_step_reward: float
    cumulative_reward: float
    recent_events: list[str]
    current_pressure: str


class ScenarioInfo(View):
    task_id: str
    used_seed: int | None
    total_rounds: int
    total_couriers: int
    max_repositions_per_round: int
    missed_order_penalty: float
    move_cost_weight: float
    objective_brief: str
    action_brief: str
    episode_brief: str
    demand: Demand | None = Field(description="How this task's cases are drawn, if they are.")


class Observation(View):
    round_index: int
    remaining_rounds: int
    task_id: str
    zones: list[ZoneView]
    feedback: Feedback
    scenario_info: ScenarioInfo

    def dispatch(self, counts: Iterable[int]) -> Dispatch:
        """The action that asks for these counts, in the order of `zones`."""
        given = list(counts) if isinstance(counts, Iterable) and not isinstance(counts, Mapping) else None
        if given is None or len(given) != len(self.zones):
            raise ActionError(
                f"malformed action: expected a list of {len(self.zones)} counts, in the order of `zones`,"
                f" not {brief(counts if given is None else given)}"
            )
        pairs = zip(self.zones, given, strict=True)
        entries = [{"zone_id": zone.zone_id, "courier_count": count} for zone, count in pairs]
        return parse_action(Dispatch, {"target_allocations": entries})


def observe(game: FleetState) -> Observation:
    scenario = game.scenario
    zones = [
        ZoneView(
            zone_id=zone.zone_id,
            label=zone.label or zone.zone_id.replace("_", " ").title(),
            courier_count=couriers,
            visible_orders=orders,
            reward_per_order=reward,
            congestion_multiplier=congestion,
            position=zone.position,
        )
        for zone, couriers, orders, reward, congestion in zip(
            scenario.zones, game.couriers, *game.today, strict=True
        )
    ]
    feedback = Feedback(
        last_step_reward=game.outcomes[-1].reward if game.outcomes else 0.0,
        cumulative_reward=game.total_reward,
        recent_events=game.narrate(),
        current_pressure="The day is over." if game.done else _pressure(zones),
    )
    return Observation(
        round_index=game.round_index,
        remaining_rounds=scenario.total_rounds - game.round_index,
        task_id=scenario.name,
        zones=zones,
        feedback=feedback,
        scenario_info=_scenario_info(scenario, game.public_seed),
    )


def _pressure(zones: list[ZoneView]) -> str:
    busiest = max(zones, key=lambda zone: zone.visible_orders)
    if busiest.visible_orders == 0:
        return "No zone has an order."
    load = f"orders {busiest.visible_orders}, couriers {busiest.courier_count}"
    return f"The busiest zone is {busiest.zone_id}: {load}."


def _scenario_info(scenario: Scenario, seed: int | None) -> ScenarioInfo:
    episode_brief = f"The day has {scenario.total_rounds} rounds, and the last round's action is ignored."
    if scenario.demand:
        episode_brief += (
            " At a hidden round one zone turns hot, and a zone that is busy before then may be a decoy."
            " A few more orders, a premium or congestion can announce the hot zone, but some signs are false."
        )
    return ScenarioInfo(
        task_id=scenario.name,
        used_seed=seed,
        total_rounds=scenario.total_rounds,
        total_couriers=scenario.total_couriers,
        max_repositions_per_round=scenario.max_repositions_per_round,
        missed_order_penalty=scenario.missed_order_penalty,
        move_cost_weight=scenario.move_cost_weight,
        objective_brief=(
            "Earn the highest total reward. Each courier serves one order a round in its own zone, for that"
            f" zone's reward_per_order. An order left over costs {scenario.missed_order_penalty:g} and is"
            " gone. Couriers move after serving, so a move helps from the next round on. It costs"
            f" {scenario.move_cost_weight:g} × Manhattan distance × the destination's congestion_multiplier."
        ),
        action_brief=(
            "In target_allocations, name every zone once with a courier_count of 0 or more, adding up to"
            f" {scenario.total_couriers}; anything else costs {INVALID_TARGET_PENALTY:g}. Moving more than"
            f" {scenario.max_repositions_per_round} couriers in a round costs {OVER_CAP_PENALTY:g}."
            " In both cases nobody moves. Repeat the present counts to stay put."
        ),
        episode_brief=episode_brief,
        demand=copy.copy(scenario.demand),  # a policy may edit what it is shown
    )
