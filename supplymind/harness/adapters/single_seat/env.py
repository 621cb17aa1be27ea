"""The Gymnasium env."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from supplymind.harness.adapters import seats
from supplymind.harness.adapters.single_seat.arrays import (
    ArrayView,
    Observation,
    checked_index,
    checked_vector,
    no_mask,
)
from supplymind.harness.core import registry
from supplymind.harness.core.driver import Driver
from supplymind.harness.core.environment import Game
from supplymind.harness.core.tasks import TaskLike, load_task
from supplymind.harness.traces.places import TracePlace

Info = dict[str, Any]


class SingleSeatEnv(seats.DrivenEnv, gymnasium.Env):
    """A subclass names its environment and its array view."""

    metadata: dict[str, Any] = {"render_modes": seats.RENDER_MODES, "render_fps": 2}  # noqa: RUF012
    environment: ClassVar[str]
    view_class: ClassVar[type[ArrayView]]

    def __init__(
        self,
        task: TaskLike | None = None,
        *,
        pool: str = "train",
        render_mode: str | None = None,
        trace: TracePlace = None,
    ) -> None:
        environment = registry.environment(self.environment)
        loaded = load_task(environment.default_task if task is None else task, environment=self.environment)
        super().__init__(loaded, pool, render_mode, trace)
        self._view = self.view_class(self.task.scenario)
        self.observation_space = self._view.observation_space
        self.action_space = self._view.action_space
        self._choices = int(self.action_space.n) if isinstance(self.action_space, Discrete) else None
        self._shape = self.action_space.shape

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        game = self._begin(seed).game
        super().reset(seed=None if seed is None else self._cases.seed)
        return self._show(game)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        """A malformed action raises `ActionError`. Neither it nor a step after the end changes anything."""
        driver = self.driver
        game, reward = driver.game, 0.0
        checked = (
            checked_index(action, self._choices) if self._choices else checked_vector(action, self._shape)
        )
        if not game.done:
            if driver.recorder:
                reward, _ = driver.step(self._view.decode(game, checked))
            else:
                reward = self._view.play(game, checked)
                driver.total_reward += reward
        if done := game.done:
            self._finished = driver
        observation, info = self._show(game)
        return observation, reward, done, False, info

    def _show(self, game: Game) -> tuple[Observation, Info]:
        if self.render_mode == "human":
            self.render()
        return self._view.observe(game), {"action_mask": self._view.mask(game)} if self._choices else {}

    def action_masks(self) -> NDArray[np.bool_]:
        """Under the name that MaskablePPO looks for."""
        if not self._choices:
            raise no_mask(self.task)
        return self._view.mask(self.game).view(np.bool_)

    def _figures_of(self, finished: Driver) -> dict[str, float]:
        return {
            "raw_reward": finished.result,
            "total_reward": finished.total_reward,
            **finished.game.metrics(),
        }
