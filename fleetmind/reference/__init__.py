"""The grade's upper anchor: the best plan with hindsight."""

from typing import NamedTuple

import numpy as np

from fleetmind.game import FleetGame
from fleetmind.reference.plans import Forecast, best_plan
from fleetmind.rules.round import play_round
from fleetmind.views.typed import Dispatch, Observation
from supplymind.harness.core.environment import PrivilegedPolicy


class Solution(NamedTuple):
    targets: list[list[int]]  # one for each round that is left
    reward: float  # what they earn under the rules
    bound: float  # proven: no play of those rounds earns more

    @property
    def gap(self) -> float:
        """As a share of the reward; 0 for an optimum."""
        return max(self.bound - self.reward, 0.0) / max(abs(self.reward), 1.0)


def solve(game: FleetGame) -> Solution:
    """Plans the rest of a game that is not done, and leaves the game as it is."""
    scenario, rounds = game.scenario, game.day.rounds[game.round_index :]
    orders, rewards, congestion = game.day.table[:, game.round_index :]
    # Counting every order as missed, serving one wins its penalty back.
    worth = rewards + scenario.missed_order_penalty
    forecast = Forecast(congestion[:-1], orders[1:, :, None], worth[1:, :, None])
    plan = best_plan(game.couriers, scenario.fares, scenario.max_repositions_per_round, forecast)
    settled = np.minimum(game.couriers, orders[0]) @ worth[0] - orders.sum() * scenario.missed_order_penalty
    targets = [*plan.targets, plan.targets[-1] if plan.targets else list(game.couriers)]
    couriers, reward = game.couriers, 0.0
    for today, target in zip(rounds, targets, strict=True):
        outcome = play_round(scenario, couriers, today, tuple(target), is_last=today is rounds[-1])
        couriers, reward = outcome.couriers, reward + outcome.reward
    return Solution(targets, reward, float(settled) + plan.bound)


class Reference(PrivilegedPolicy):
    def __init__(self, game: FleetGame) -> None:
        super().__init__(game)
        self._targets: list[list[int]] = []

    def __call__(self, observation: Observation) -> Dispatch:
        self._targets = self._targets or solve(self.game).targets
        return observation.dispatch(self._targets[-observation.remaining_rounds])
