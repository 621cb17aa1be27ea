"""Gymnasium and PettingZoo envs for any game that has one seat."""

import math
import operator
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import gymnasium
import numpy as np
import pettingzoo
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from supplymind.harness.adapters import seats
from supplymind.harness.core import registry
from supplymind.harness.core.driver import Driver
from supplymind.harness.core.models import Action
from supplymind.harness.core.tasks import Task, TaskLike, load_task
from supplymind.harness.errors import ActionError, UsageError, brief, unknown
from supplymind.harness.traces.places import TracePlace

Info = dict[str, Any]
Observation = NDArray[np.float32]


class ArrayView(ABC):
    """Turns a scenario's games into arrays and back. One env owns it, so it may keep track of one game."""

    observation_space: Box
    action_space: Box | Discrete

    @abstractmethod
    def __init__(self, scenario: Any) -> None: ...

    @abstractmethod
    def observe(self, game: Any) -> Observation:
        """A new array on each call."""

    @abstractmethod
    def mask(self, game: Any) -> NDArray[np.int8]:
        """The legal actions of a `Discrete` space, as a new array on each call."""

    @abstractmethod
    def decode(self, game: Any, action: Any) -> Action:
        """From an index, or from a list of numbers between -1 and 1."""

    def play(self, game: Any, action: Any) -> float:
        """Returns the reward. A view may override this to save building the typed action."""
        return game.step(self.decode(game, action))[0]


def no_mask(task: Task) -> UsageError:
    return UsageError(f"{task.name} has a Box action space, all of which is legal, so it has no mask")


def _checked_index(action: Any, choices: int) -> int:
    if isinstance(action, np.ndarray) and action.size == 1:
        action = action.item()
    try:
        if 0 <= (index := operator.index(action)) < choices and not isinstance(action, bool):
            return index
    except TypeError:
        pass
    raise ActionError(f"malformed action: expected an integer from 0 to {choices - 1}, not {brief(action)}")


def _checked_vector(action: Any, shape: tuple[int, ...] | None) -> list[float]:
    """Clipped to the `Box`."""
    try:
        values = np.asarray(action)
    except ValueError:  # ragged
        values = np.empty(0)
    numbers = values.tolist()
    if values.shape != shape or values.dtype.kind not in "fiu" or not all(map(math.isfinite, numbers)):
        raise ActionError(f"malformed action: expected finite numbers of shape {shape}, not {brief(action)}")
    return [-1.0 if value < -1.0 else 1.0 if value > 1.0 else value for value in numbers]


class _Seat(seats.DrivenEnv):
    """Plays the seat through the array view that a Gymnasium env names, for either interface."""

    def __init__(
        self,
        kind: type["SingleSeatEnv"],
        task: TaskLike | None,
        pool: str,
        render_mode: str | None,
        trace: TracePlace,
    ) -> None:
        task = registry.environment(kind.environment).default_task if task is None else task
        super().__init__(load_task(task, environment=kind.environment), pool, render_mode, trace)
        self._view = kind.view_class(self.task.scenario)
        actions = self._view.action_space
        self._choices, self._shape = int(actions.n) if isinstance(actions, Discrete) else None, actions.shape

    def _play(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        """A malformed action raises `ActionError`. Neither it nor a step after the end changes anything."""
        driver = self.driver
        game, reward = driver.game, 0.0
        checked = (
            _checked_index(action, self._choices) if self._choices else _checked_vector(action, self._shape)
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

    def _show(self, game: Any) -> tuple[Observation, Info]:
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


class SingleSeatEnv(_Seat, gymnasium.Env):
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
        super().__init__(type(self), task, pool, render_mode, trace)
        self.observation_space, self.action_space = self._view.observation_space, self._view.action_space

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Observation, Info]:
        game = self._begin(seed).game
        super().reset(seed=None if seed is None else int(seed))
        return self._show(game)

    step = _Seat._play


class SingleSeatParallelEnv(_Seat, pettingzoo.ParallelEnv):
    """A subclass names its Gymnasium env and its agent."""

    seat_class: ClassVar[type[SingleSeatEnv]]
    agent: ClassVar[str]

    def __init__(
        self,
        task: TaskLike | None = None,
        *,
        pool: str = "train",
        render_mode: str | None = None,
        max_cycles: int | None = None,
        trace: TracePlace = None,
    ) -> None:
        kind = self.seat_class
        super().__init__(kind, task, pool, render_mode, trace)
        self.metadata = kind.metadata | {"name": f"{kind.environment}_v0", "is_parallelizable": True}
        self.max_cycles = seats.check_max_cycles(max_cycles)
        self.possible_agents = [self.agent]
        self.agents: list[str] = []
        self.observation_spaces = {self.agent: self._view.observation_space}
        self.action_spaces = {self.agent: self._view.action_space}
        self.state_space = self._view.observation_space
        self._cycles = 0

    @classmethod
    def as_aec(cls, *arguments: Any, **options: Any) -> pettingzoo.AECEnv:
        """The turn-based form, with the same arguments."""
        return seats.InOrder(seats.TakingTurns(cls(*arguments, **options)))

    def observation_space(self, agent: str) -> gymnasium.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict, dict]:
        observation, info = self._show(self._begin(seed).game)
        self.agents, self._cycles = [self.agent], 0
        return {self.agent: observation}, {self.agent: info}

    def step(self, actions: dict[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        if self.driver and not self.agents:  # before a reset, there is no driver and that raises
            return {}, {}, {}, {}, {}
        agent = self.agent
        if not isinstance(actions, dict) or not actions:
            raise ActionError(f"malformed action: expected {{{agent!r}: action}}, not {brief(actions)}")
        for name in actions:
            if name != agent:
                raise ActionError(unknown("agent", name, [agent]))
        observation, reward, terminated, _, info = self._play(actions[agent])
        self._cycles += 1
        truncated = not terminated and self.max_cycles is not None and bool(self._cycles >= self.max_cycles)
        if terminated or truncated:
            self.agents = []
            self._finish()
        return {agent: observation}, {agent: reward}, {agent: terminated}, {agent: truncated}, {agent: info}

    def state(self) -> Observation:
        """With one seat there is nothing to pool, so this is its observation."""
        return self._view.observe(self.game)


def register(env_id: str, parallel_class: type[SingleSeatParallelEnv], batch: str | None = None) -> None:
    """`batch` is the entry point of a native batch env, if there is one."""
    seat_class = parallel_class.seat_class
    # The env checks its own input and order. Gymnasium's wrappers for that would share the game with a copy.
    gymnasium.register(
        env_id,
        f"{seat_class.__module__}:{seat_class.__name__}",
        vector_entry_point=batch,
        order_enforce=False,
        disable_env_checker=True,
    )
    pettingzoo.register("parallel", env_id, parallel_class)
    pettingzoo.register("aec", env_id, parallel_class.as_aec)
