"""The dispatcher's observation and action as arrays."""

from functools import lru_cache
from operator import add
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from fleetmind.generator import Table
from fleetmind.rules.shifts import all_shifts, has_few_shifts, legal_shifts, steered
from fleetmind.rules.state import FleetState
from fleetmind.scenario import USUAL_REWARD, Scenario
from fleetmind.views.typed import Dispatch, observe
from supplymind.harness.adapters.single_seat import ArrayView

MOST_DISCRETE_ACTIONS = 2048
REMEMBERED_ROUNDS = 2  # of orders, so that a policy without memory can see a trend
BLOCKS = 4 + REMEMBERED_ROUNDS


class FleetArrays(ArrayView):
    """An action is a change of the counts, so the space does not grow with the fleet.

    Each value v is shown as v ÷ (v + typical), which is bounded without knowing the future's range.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._zones = len(scenario.zones)
        self.cap = min(scenario.max_repositions_per_round, scenario.total_couriers)
        self._shifts: list[list[int]] = []
        if has_few_shifts(self._zones, self.cap, MOST_DISCRETE_ACTIONS):
            self._shifts = all_shifts(self._zones, self.cap).tolist()
        self.action_space = Discrete(len(self._shifts)) if self._shifts else Box(-1, 1, (self._zones,))
        self.observation_space = Box(0, 1, (BLOCKS * self._zones + 1,))
        self._even_share = scenario.total_couriers / self._zones
        self._typical = np.array([self._even_share, USUAL_REWARD, 1.0])
        self._progress = np.arange(scenario.total_rounds + 1) / scenario.total_rounds
        self._table: Table | None = None

    def observe(self, game: FleetState) -> NDArray[np.float32]:
        return self.features(game.day.table, game.round_index, game.couriers)

    def features(self, table: Table, round_index: int, couriers: Any) -> NDArray[np.float32]:
        """In a batch, `table`, `couriers` and the result have a last axis of cities."""
        if table is not self._table:
            self._table, self._rounds = table, self._without_couriers(table)
        features, typical = self._rounds[round_index].copy(), self._even_share
        features[: self._zones] = [count / (count + typical) for count in couriers]
        return features

    def _without_couriers(self, table: Table) -> NDArray[np.float32]:
        """Each round's features, and those after the last. Nothing but the couriers depends on the play."""
        _, rounds, zones, *cities = table.shape
        scaled = (table.T / (table.T + self._typical)).T
        features = np.zeros((rounds + 1, BLOCKS * zones + 1, *cities), np.float32)
        for age in range(min(REMEMBERED_ROUNDS, rounds) + 1):
            orders = scaled[0, : rounds + 1 - age]
            features[age : age + rounds, (1 + age) * zones : (2 + age) * zones] = orders
        features[:-1, -1 - 2 * zones : -1 - zones], features[:-1, -1 - zones : -1] = scaled[1], scaled[2]
        features[-1, -1 - 2 * zones : -1] = features[-2, -1 - 2 * zones : -1]
        features[:, -1].T[:] = self._progress
        return features

    def mask(self, game: FleetState) -> NDArray[np.int8]:
        return _mask(game.couriers, self.cap).copy()

    def decode(self, game: FleetState, action: Any) -> Dispatch:
        return observe(game).dispatch(self.target(game.couriers, action))

    def play(self, game: FleetState, action: Any) -> float:
        return game.play(self.target(game.couriers, action))

    def target(self, couriers: tuple[int, ...], action: Any) -> tuple[int, ...]:
        if self._shifts:
            return tuple(map(add, couriers, self._shifts[action]))
        return tuple(steered(couriers, action, self.cap))


@lru_cache(maxsize=4096)
def _mask(couriers: tuple[int, ...], cap: int) -> NDArray[np.int8]:
    return legal_shifts(np.array(couriers), cap)
