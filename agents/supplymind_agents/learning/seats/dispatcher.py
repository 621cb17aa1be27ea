import numpy as np
from gymnasium.spaces import Discrete

from fleetmind.rules.shifts import legal_shifts
from fleetmind.scenario import Scenario
from fleetmind.views.arrays import FleetArrays
from fleetmind.views.typed import Dispatch, Observation
from supplymind_agents.learning.networks import Array
from supplymind_agents.learning.seats.base import FlatSeat, Recipe, check_fit


class Dispatcher(FlatSeat):
    env_id = "fleetmind:Fleetmind-v0"
    recipe = Recipe(
        steps=1_000_000,
        envs=256,
        twins=8,
        rollout=8,
        batch=512,
        epochs=1,
        learning_rate=1e-3,
        gamma=0.8,
        gae_lambda=0.9,
        clip=0.3,
        entropy=0.1,  # with less, it settles on staying put
    )

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._view = scenario, FleetArrays(scenario)
        self._table = np.zeros((3, scenario.total_rounds, len(scenario.zones)))  # filled as rounds are seen
        self._use(self._view, centre=0.5, spread=0.15)

    def observe(self, observation: Observation) -> Array:
        scenario, info, zones = self._scenario, observation.scenario_info, observation.zones
        check_fit(
            scenario.name,
            observation.task_id,
            zones=(len(scenario.zones), len(zones)),
            rounds=(scenario.total_rounds, info.total_rounds),
            moves_a_round=(self._view.cap, min(info.max_repositions_per_round, info.total_couriers)),
        )
        self._observation, self._couriers = observation, tuple(zone.courier_count for zone in zones)
        today = [(zone.visible_orders, zone.reward_per_order, zone.congestion_multiplier) for zone in zones]
        self._table = self._table.copy()  # the view takes a table that it has seen for unchanged
        self._table[:, observation.round_index : observation.round_index + 1] = np.transpose(today)[:, None]
        return self._view.features(self._table, observation.round_index, self._couriers)

    def mask(self) -> Array | None:
        is_discrete = isinstance(self._view.action_space, Discrete)
        return legal_shifts(np.array(self._couriers), self._view.cap) if is_discrete else None

    def decode(self, action: Array) -> Dispatch:
        return self._observation.dispatch(self._view.target(self._couriers, action.tolist()))
