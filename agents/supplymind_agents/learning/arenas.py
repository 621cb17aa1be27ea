"""Where a seat is trained: a batch of episodes that go on for ever, and perhaps a teacher to ask."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from supplymind.harness.core.lineups import Partner
from supplymind.harness.core.policies import start_policy
from supplymind.harness.core.tasks import Task
from supplymind.harness.errors import UsageError
from supplymind_agents.learning.heads import Head, Seen
from supplymind_agents.learning.networks import Array, Network
from supplymind_agents.learning.recipes import Recipe

if TYPE_CHECKING:
    from supplymind_agents.learning.seats.base import FlatSeat

MOST_ROLLOUT_BYTES = 2**31


class Setup(NamedTuple):
    task: Task
    recipe: Recipe
    seats: list[str]  # that the learner plays; none where the environment has only one
    partners: dict[str, Partner]
    reward: str
    teacher: Partner | None = None


class Arena(ABC):
    """A row is one of the learner's seats in one env. Twins are neighbouring envs."""

    head: Head
    network: Network
    seen: Seen
    episodes_are_equal = True  # in length; only then may rewards be shifted

    def __init__(self, setup: Setup, episode_steps: int) -> None:
        self.setup, self.agents = setup, max(1, len(setup.seats))
        self.rows, self.rollout = setup.recipe.envs * self.agents, setup.recipe.rollout or episode_steps
        self.shift, self.scale = 0.0, 1.0  # of the rewards that `step` returns
        self.totals: list[float] = []  # of the episodes that have ended

    def check_size(self, example: Array) -> None:
        if (size := example.nbytes * self.rows * self.rollout) > MOST_ROLLOUT_BYTES:
            raise UsageError(
                f"an update on {self.setup.task.name} would hold {size / 2**30:,.1f} GB of observations,"
                f" and the limit is {MOST_ROLLOUT_BYTES // 2**30}: lower envs or rollout"
            )

    def reset(self, seed: int) -> None:
        self._rng, self._running, self.totals = np.random.default_rng(seed), np.zeros(self.rows), []
        self._start()

    def _seeds(self) -> Array:
        recipe = self.setup.recipe
        return self._rng.integers(2**63, size=recipe.envs // recipe.twins, dtype=np.uint64).repeat(
            recipe.twins
        )

    def step(self, actions: Array) -> tuple[Array, Array]:
        """Each row's reward, in parts, and whether its episode ended. If so, `seen` is of the next."""
        rewards, ended = self._play(actions)
        rewards = rewards.reshape(self.rows, -1)
        self._running += rewards.sum(axis=1)
        self.totals += self._running[ended].tolist()
        self._running[ended] = 0
        return ((rewards - self.shift / rewards.shape[1]) / self.scale).astype(np.float32), ended

    @abstractmethod
    def _start(self) -> None: ...

    @abstractmethod
    def _play(self, actions: Array) -> tuple[Array, Array]: ...

    @abstractmethod
    def advice(self) -> Array:
        """What the teacher would do now. It is asked once a step, and sees what the learner did instead."""


class GymArena(Arena):
    """For the environments with one seat. A teacher needs whole games, which a native batch does not keep."""

    def __init__(self, setup: Setup, seat: "FlatSeat") -> None:
        super().__init__(setup, seat.episode_steps)
        self._seat, self.head, self.network = seat, seat.head, seat.network
        self.episodes_are_equal = seat.recipe.twins > 1
        self.check_size(seat.example())
        name = seat.env_id.rpartition(":")[2]
        same_step: dict[str, Any] = {"autoreset_mode": AutoresetMode.SAME_STEP}
        if setup.teacher or gymnasium.spec(name).vector_entry_point is None:
            same_step = {"vectorization_mode": "sync", "vector_kwargs": same_step}
        self._envs: Any = gymnasium.make_vec(name, setup.recipe.envs, task=setup.task, **same_step)

    def _start(self) -> None:
        self._teachers: dict[int, Any] = {}
        self._show(*self._envs.reset(seed=self._seeds().tolist()))

    def _show(self, observations: Array, infos: dict[str, Any]) -> None:
        self.seen = Seen(observations, infos.get("action_mask"))

    def _play(self, actions: Array) -> tuple[Array, Array]:
        observations, rewards, terminated, truncated, infos = self._envs.step(actions)
        self._show(observations, infos)
        for index in np.flatnonzero(ended := terminated | truncated).tolist():
            self._teachers.pop(index, None)
        return rewards, ended

    def advice(self) -> Array:
        assert self.setup.teacher
        actions = []
        for index, env in enumerate(self._envs.envs):
            game = env.unwrapped.game
            if index not in self._teachers:
                self._teachers[index] = start_policy(self.setup.teacher.fresh(), game)
            actions.append(self._seat.encode(game, self._teachers[index](game.observe()))[0])
        return np.array(actions)
