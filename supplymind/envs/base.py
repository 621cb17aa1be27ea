"""What the envs that play one game at a time share."""

from typing import cast

from supplymind.environment import ENVIRONMENT
from supplymind.game.network import network_of
from supplymind.game.scenario import Scenario
from supplymind.harness.adapters.seats import DrivenEnv
from supplymind.harness.core.driver import Driver
from supplymind.harness.core.episode import TracePlace
from supplymind.harness.core.tasks import TaskLike, load_task
from supplymind.harness.errors import UsageError, unknown

REWARDS = ("global", "local")


def check_reward(reward: str) -> str:
    if reward not in REWARDS:
        raise UsageError(unknown("reward", reward, REWARDS))
    return reward


class NetworkEnv(DrivenEnv):
    def __init__(self, task: TaskLike, pool: str, render_mode: str | None, trace: TracePlace) -> None:
        super().__init__(load_task(task, environment=ENVIRONMENT.name), pool, render_mode, trace)
        self.scenario = cast(Scenario, self.task.scenario)
        self.network = network_of(self.scenario)

    def _running(self) -> Driver:
        driver = self.driver
        if driver is self._finished:
            raise UsageError("the episode is over: call reset() before step()")
        return driver
