"""Gymnasium and PettingZoo envs for any game that has one seat."""

import math
import operator
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

import gymnasium
import numpy as np
import pettingzoo
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray
from pettingzoo.utils.conversions import parallel_to_aec_wrapper
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from supplymind.harness import registry, seats
from supplymind.harness.environment import Game
from supplymind.harness.episode import TracePlace, compute_anchors
from supplymind.harness.errors import ActionError, UsageError, brief, unknown
from supplymind.harness.grading import Grade, grade
from supplymind.harness.models import Action
from supplymind.harness.pools import Case
from supplymind.harness.tasks import Task, TaskLike, load_task

if TYPE_CHECKING:
    from supplymind.harness.traces.trace import Trace

Observation = NDArray[np.float32]
Info = dict[str, Any]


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


class _Played:
    """A game, with what is needed to grade it."""

    def __init__(self, game: Game, case: Case) -> None:
        self.game, self.case = game, case
        self.reward = 0.0

    @property
    def result(self) -> float:
        own_score = self.game.own_score()
        return self.reward if own_score is None else own_score


class SingleSeatEnv(seats.Traced, gymnasium.Env):
    """A subclass names its environment and its array view."""

    metadata: dict[str, Any] = {"render_modes": seats.RENDER_MODES, "render_fps": 2}  # noqa: RUF012
    environment: ClassVar[str]
    view_class: ClassVar[type[ArrayView]]

    def __init__(
        self,
        task: TaskLike | None = None,
        pool: str = "train",
        render_mode: str | None = None,
        trace: TracePlace = None,
    ) -> None:
        environment = registry.environment(self.environment)
        self.task = load_task(environment.default_task if task is None else task, self.environment)
        self.render_mode = seats.check_render_mode(render_mode)
        self._cases = seats.CaseStream(self.task, pool)
        self._new_game = environment.game
        self._view = self.view_class(self.task.scenario)
        self.observation_space = self._view.observation_space
        self.action_space = self._view.action_space
        self._choices = int(self.action_space.n) if isinstance(self.action_space, Discrete) else None
        self._shape = self.action_space.shape
        self._current: _Played | None = None
        self._finished: _Played | None = None
        self._record(trace)

    @property
    def game(self) -> Game:
        return self._started().game

    def _started(self) -> _Played:
        if self._current is None:
            raise UsageError("call reset() first")
        return self._current

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        case = self._cases.next(seed)
        super().reset(seed=None if seed is None else self._cases.seed)
        game = self._new_game(self.task.scenario, case.seed)
        game.public_seed = self._cases.seed
        self._current = _Played(game, case)
        if self._recording:
            self._recording.start(game, case, self._cases)
        return self._show(game)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        """A malformed action raises `ActionError`. Neither it nor a step after the end changes anything."""
        played = self._started()
        game, reward = played.game, 0.0
        checked = _checked_index(action, self._choices) if self._choices else self._checked_vector(action)
        if not game.done:
            if self._recording:
                reward, _ = self._recording.recorder.step(self._view.decode(game, checked))
            else:
                reward = self._view.play(game, checked)
            played.reward += reward
        if done := game.done:
            self._finished = played
        observation, info = self._show(game)
        return observation, reward, done, False, info

    def _checked_vector(self, action: Any) -> list[float]:
        shape = self._shape
        try:
            values = np.asarray(action)
        except ValueError:  # ragged
            values = np.empty(0)
        numbers = values.tolist()
        if values.shape != shape or values.dtype.kind not in "fiu" or not all(map(math.isfinite, numbers)):
            raise ActionError(
                f"malformed action: expected finite numbers of shape {shape}, not {brief(action)}"
            )
        return [-1.0 if value < -1.0 else 1.0 if value > 1.0 else value for value in numbers]

    def _show(self, game: Game) -> tuple[Observation, Info]:
        if self.render_mode == "human":
            self.render()
        return self._view.observe(game), {"action_mask": self._view.mask(game)} if self._choices else {}

    def action_masks(self) -> NDArray[np.bool_]:
        """Under the name that MaskablePPO looks for."""
        if not self._choices:
            raise no_mask(self.task)
        return self._view.mask(self.game).view(np.bool_)

    def render(self) -> Any:
        return seats.render(self.game, self.render_mode)

    @property
    def last_result(self) -> dict[str, float] | None:
        """The figures of the last episode that ended. A reset leaves them in place."""
        if self._finished is None:
            return None
        played = self._finished
        return {"raw_reward": played.result, "total_reward": played.reward, **played.game.metrics()}

    def grade(self) -> Grade:
        """Of the last episode that ended. Outside a bank, the baseline and the reference play it first."""
        played = self._finished
        if played is None or not played.game.done:
            raise UsageError("an episode can be graded once it has been played to its end")
        anchors = played.case.anchors or compute_anchors(self.task, played.case.seed)
        played.case = Case(played.case.seed, anchors)
        return grade(played.result, anchors, played.game.own_score())

    def _abandon(self) -> None:
        """Counts the current episode as ended where it stands, for `last_result`."""
        self._finished = self._started()
        self._end_trace()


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


class SingleSeatParallelEnv(pettingzoo.ParallelEnv):
    """A subclass names its Gymnasium env and its agent."""

    seat_class: ClassVar[type[SingleSeatEnv]]
    agent: ClassVar[str]

    def __init__(
        self,
        task: TaskLike | None = None,
        pool: str = "train",
        render_mode: str | None = None,
        max_cycles: int | None = None,
        trace: TracePlace = None,
    ) -> None:
        self._seat = self.seat_class(task, pool, render_mode, trace)
        self.metadata = {
            **self._seat.metadata,
            "name": f"{self._seat.environment}_v0",
            "is_parallelizable": True,
        }
        self.task, self.render_mode = self._seat.task, render_mode
        self.max_cycles = seats.check_max_cycles(max_cycles)
        self.possible_agents = [self.agent]
        self.agents: list[str] = []
        self.observation_spaces = {self.agent: self._seat.observation_space}
        self.action_spaces = {self.agent: self._seat.action_space}
        self.state_space = self._seat.observation_space
        self._cycles = 0

    @classmethod
    def as_aec(cls, *arguments: Any, **options: Any) -> pettingzoo.AECEnv:
        """The turn-based form, with the same arguments."""
        return OrderEnforcingWrapper(_TakingTurns(cls(*arguments, **options)))

    def observation_space(self, agent: str) -> gymnasium.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[dict, dict]:
        observation, info = self._seat.reset(seed=seed)
        self.agents, self._cycles = [self.agent], 0
        return {self.agent: observation}, {self.agent: info}

    def step(self, actions: dict[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        self._seat._started()
        if not self.agents:
            return {}, {}, {}, {}, {}
        agent = self.agent
        if not isinstance(actions, dict) or not actions:
            raise ActionError(f"malformed action: expected {{{agent!r}: action}}, not {brief(actions)}")
        for name in actions.keys() - {agent}:
            raise ActionError(unknown("agent", name, [agent]))
        observation, reward, terminated, _, info = self._seat.step(actions[agent])
        self._cycles += 1
        truncated = not terminated and self.max_cycles is not None and bool(self._cycles >= self.max_cycles)
        if terminated or truncated:
            self.agents = []
            self._seat._abandon()
        return {agent: observation}, {agent: reward}, {agent: terminated}, {agent: truncated}, {agent: info}

    def state(self) -> Observation:
        """With one seat there is nothing to pool, so this is its observation."""
        return self._seat._view.observe(self.game)

    def render(self, *_: Any) -> Any:  # RLlib passes a mode
        return self._seat.render()

    def action_masks(self) -> NDArray[np.bool_]:
        return self._seat.action_masks()

    @property
    def game(self) -> Game:
        return self._seat.game

    @property
    def last_result(self) -> dict[str, float] | None:
        return self._seat.last_result

    def grade(self) -> Grade:
        return self._seat.grade()

    @property
    def trace(self) -> "Trace":
        return self._seat.trace

    def close(self) -> None:
        self._seat.close()


class _TakingTurns(parallel_to_aec_wrapper):
    """PettingZoo's conversion, passing on what the parallel env offers beyond PettingZoo's interface."""

    def __getattr__(self, name: str) -> Any:
        if name not in ("game", "grade", "last_result", "action_masks", "task", "max_cycles", "trace"):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return getattr(self.env, name)


def register(env_id: str, parallel_class: type[SingleSeatParallelEnv], batch: str | None = None) -> None:
    """`batch` is the entry point of a native batch env, if there is one."""
    seat_class = parallel_class.seat_class
    gymnasium.register(env_id, f"{seat_class.__module__}:{seat_class.__name__}", vector_entry_point=batch)
    pettingzoo.register("parallel", env_id, parallel_class)
    pettingzoo.register("aec", env_id, parallel_class.as_aec)
