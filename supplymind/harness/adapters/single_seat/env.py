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
from supplymind.harness.core.environment import Game
from supplymind.harness.core.episode import TracePlace, compute_anchors
from supplymind.harness.core.grading import Grade, grade
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import TaskLike, load_task
from supplymind.harness.errors import UsageError

Info = dict[str, Any]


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
        *,
        pool: str = "train",
        render_mode: str | None = None,
        trace: TracePlace = None,
    ) -> None:
        environment = registry.environment(self.environment)
        self.task = load_task(
            environment.default_task if task is None else task, environment=self.environment
        )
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
            raise UsageError("there is no episode yet: call reset() first")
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
        checked = (
            checked_index(action, self._choices) if self._choices else checked_vector(action, self._shape)
        )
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
