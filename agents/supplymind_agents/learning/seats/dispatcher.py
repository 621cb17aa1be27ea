from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from fleetmind.game import FleetGame
from fleetmind.rules.shifts import all_shifts, legal_shifts
from fleetmind.scenario import Scenario
from fleetmind.views.arrays import FleetArrays
from fleetmind.views.typed import Dispatch, Observation
from supplymind.harness.core.models import parse_action
from supplymind_agents.learning.heads import Seen
from supplymind_agents.learning.hyperparameters import Hyperparameters
from supplymind_agents.learning.networks import Array
from supplymind_agents.learning.seats.base import Design
from supplymind_agents.learning.seats.flat import FlatSeat, check_fit


class Dispatcher(FlatSeat):
    env_id = "fleetmind:Fleetmind-v0"
    params = Hyperparameters(
        steps=1_000_000,
        envs=256,
        rollout=8,
        batch=512,
        learning_rate=1e-3,
        gamma=0.8,
        gae_lambda=0.9,
        entropy=0.1,  # with less, it settles on staying put
    )

    def __init__(self, scenario: Scenario, design: Design) -> None:
        self._scenario, self._view = scenario, FleetArrays(scenario)
        self._table = np.zeros((3, scenario.total_rounds, len(scenario.zones)))  # filled as rounds are seen
        self._use(self._view, design, centre=0.5, spread=0.15)
        self.episode_steps = scenario.total_rounds
        self._is_discrete = isinstance(self._view.action_space, Discrete)

    def begins(self, observation: Observation) -> bool:
        return observation.round_index == 0

    def observe(self, observation: Observation) -> Seen:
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
        features = self._view.features(self._table, observation.round_index, self._couriers)
        mask = legal_shifts(np.array(self._couriers), self._view.cap)[None] if self._is_discrete else None
        return Seen(features[None], mask)

    def decode(self, actions: Array) -> Dispatch:
        return self._observation.dispatch(self._view.target(self._couriers, actions[0].tolist()))

    def encode(self, game: FleetGame, action: Any) -> tuple[Array, bool]:
        """An illegal dispatch becomes staying put."""
        entries = parse_action(Dispatch, action).target_allocations
        zones, cap = self._scenario.zone_ids, self._view.cap
        counts = {entry.zone_id: entry.courier_count for entry in entries}
        changes = [counts.get(zone, -1) - now for zone, now in zip(zones, game.couriers, strict=True)]
        is_legal = sorted(entry.zone_id for entry in entries) == sorted(zones) and min(counts.values()) >= 0
        is_legal = is_legal and sum(changes) == 0 and sum(map(abs, changes)) <= 2 * cap
        shift = np.array(changes if is_legal else [0] * len(zones))
        if self._is_discrete:
            return (all_shifts(len(zones), cap) == shift).all(axis=1).argmax(), is_legal
        return (shift / cap).astype(np.float32), is_legal
