"""The dispatcher's observation and action as arrays."""

from array import array
from collections.abc import Sequence
from functools import lru_cache
from operator import add
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from fleetmind.game import FleetGame
from fleetmind.scenario import USUAL_REWARD, FleetScenario
from fleetmind.shifts import all_shifts, has_few_shifts, toward
from fleetmind.views.typed import Dispatch, ZoneAllocation
from supplymind.harness.single_seat import ArrayView

MOST_DISCRETE_ACTIONS = 2048
REMEMBERED_ROUNDS = 2  # of orders, so that a policy without memory can see a trend
BLOCKS = 4 + REMEMBERED_ROUNDS


class FleetArrays(ArrayView):
    """An action is a change of the counts, so the space does not grow with the fleet."""

    def __init__(self, scenario: FleetScenario) -> None:
        self._zones = len(scenario.zones)
        self._cap = min(scenario.max_repositions_per_round, scenario.total_couriers)
        self._shifts: list[list[int]] = []
        if has_few_shifts(self._zones, self._cap, MOST_DISCRETE_ACTIONS):
            self._shifts = all_shifts(self._zones, self._cap).tolist()
        self.action_space = Discrete(len(self._shifts)) if self._shifts else Box(-1, 1, (self._zones,))
        self.observation_space = Box(0, 1, (BLOCKS * self._zones + 1,))
        even_share = scenario.total_couriers / self._zones
        typical = [even_share] * (2 + REMEMBERED_ROUNDS) + [USUAL_REWARD, 1.0]
        self._typical = np.append(np.repeat(typical, self._zones), 1).astype(np.float32)

    def observe(self, game: FleetGame) -> NDArray[np.float32]:
        """Each value v becomes v ÷ (v + typical), which is bounded without knowing the future's range."""
        index, rounds, today = game.round_index, game.day.rounds, game.today
        values: list[float] = [*game.couriers, *today.orders]
        for earlier in range(index - 1, index - 1 - REMEMBERED_ROUNDS, -1):
            values += rounds[earlier].orders if earlier >= 0 else [0] * self._zones
        packed = array("f", [*values, *today.reward_per_order, *today.congestion, 0])
        raw = np.frombuffer(packed, dtype=np.float32)
        observation = raw / (raw + self._typical)
        observation[-1] = index / len(rounds)
        return observation

    def mask(self, game: FleetGame) -> NDArray[np.int8]:
        return _mask(game.couriers, self._cap).copy()

    def decode(self, game: FleetGame, action: Any) -> Dispatch:
        zone_ids, cap = game.scenario.zone_ids, self._cap
        if self._shifts:
            return _known_dispatch(zone_ids, tuple(map(add, game.couriers, self._shifts[action])))
        return _dispatch(zone_ids, toward(game.couriers, [round(value * cap) for value in action], cap))


def _dispatch(zone_ids: tuple[str, ...], target: Sequence[int]) -> Dispatch:
    return Dispatch.model_construct(target_allocations=list(map(_allocation, zone_ids, target)))


# Building models anew would take a quarter of a step's time, and the same few recur.
_known_dispatch = lru_cache(maxsize=4096)(_dispatch)


@lru_cache(maxsize=4096)
def _allocation(zone_id: str, couriers: int) -> ZoneAllocation:
    return ZoneAllocation(zone_id=zone_id, courier_count=couriers)


@lru_cache(maxsize=4096)
def _mask(couriers: tuple[int, ...], cap: int) -> NDArray[np.int8]:
    return np.array((all_shifts(len(couriers), cap) + couriers >= 0).all(axis=1), dtype=np.int8)
