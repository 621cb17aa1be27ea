"""The `eval` cases on which every checkpoint of a run is played."""

import math
from dataclasses import replace
from statistics import pstdev
from typing import Any, cast

from supplymind.harness.core.driver import Driver
from supplymind.harness.core.grading import Standing, grade_among
from supplymind.harness.core.lineups import LineUp, Partner
from supplymind.harness.core.policies import PolicyLike
from supplymind.harness.core.pools import Case
from supplymind_agents.learning.policy import Saved
from supplymind_agents.learning.seats.base import Setup


class Trial:
    """For one task. `default` has the results of the seat's default player among the same partners."""

    def __init__(self, setup: Setup, episodes: int) -> None:
        self._setup, task = setup, setup.task
        self._cases = list(dict.fromkeys(task.case(seed, "eval") for seed in range(episodes)))
        self._lineup = LineUp.of(task)
        if setup.seats:
            self._lineup = replace(
                self._lineup, seat=setup.seats[0], partners=setup.partners, fellows=tuple(setup.seats[1:])
            )
        rewards: list[float] = []
        self.default = [
            self._play(case, self._lineup, self._lineup.default_player, rewards) for case in self._cases
        ]
        rounds = len(self._cases) * cast(Any, task.scenario).rounds if setup.seats else len(rewards)
        self.usual_reward = sum(rewards) / rounds
        self.reward_spread = pstdev(rewards)  # of a step

    def _play(self, case: Case, lineup: LineUp, policy: PolicyLike, rewards: list[float]) -> float:
        """Of several seats, the mean."""
        setup = self._setup
        driver = Driver(setup.task, case, lineup=lineup).begin()
        player, is_global = driver.start(policy), setup.reward == "global" and not lineup.in_main_seat
        while not driver.game.done:
            reward = driver.step_by(player)[0]
            rewards.append(
                driver.game.payoff(lineup.seating.main)[0]
                if is_global and reward and lineup.seating
                else reward
            )
        standing = driver.standing()
        return standing.welfare if is_global and standing.welfare is not None else standing.result

    def play(self, saved: Saved) -> list[tuple[float, float]]:
        """Each case's result, and its normalised one; NaN if that needs a reference to play."""
        policy, played = saved.policy(), []
        fellows = dict.fromkeys(self._lineup.fellows, Partner("trained", lambda: policy))
        lineup = replace(self._lineup, partners={**self._lineup.partners, **fellows})
        for case, default in zip(self._cases, self.default, strict=True):
            result = self._play(case, lineup, policy, [])
            graded = case.anchors and grade_among(Standing(result), Standing(default), case.anchors)
            played.append((result, graded.normalized if graded else math.nan))
        return played
