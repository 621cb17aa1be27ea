"""The seat of an environment that has only one."""

from abc import abstractmethod
from functools import partial
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode

from supplymind.harness.adapters.single_seat import ArrayView
from supplymind.harness.core.policies import start_policy
from supplymind.harness.errors import FatalPolicyError
from supplymind_agents.learning.heads import Gaussian, Masked, Seen
from supplymind_agents.learning.networks import Array, flat_network
from supplymind_agents.learning.seats.base import Design, Seat, Setup, VectorEnv


class GymVectorEnv(VectorEnv):
    """A teacher needs whole games, which a native batch does not keep."""

    def __init__(self, setup: Setup, seat: "FlatSeat") -> None:
        super().__init__(setup, seat, seat.episode_steps)
        self._seat, self.head = seat, seat.head
        self.episodes_are_equal = seat.params.twins > 1
        name = seat.env_id.rpartition(":")[2]
        same_step: dict[str, Any] = {"autoreset_mode": AutoresetMode.SAME_STEP}
        if setup.teacher or gymnasium.spec(name).vector_entry_point is None:
            same_step = {"vectorization_mode": "sync", "vector_kwargs": same_step}
        self._envs: Any = gymnasium.make_vec(name, setup.params.envs, task=setup.task, **same_step)

    def _start(self) -> None:
        self._teachers: dict[int, Any] = {}
        self._show(*self._envs.reset(seed=self._seeds().tolist()))

    def _show(self, observations: Array, infos: dict[str, Any]) -> None:
        self.seen = Seen(observations, infos.get("action_mask"))

    def _play(self, actions: Array) -> tuple[Array, Array, Array]:
        observations, rewards, terminated, truncated, infos = self._envs.step(actions)
        self._show(observations, infos)
        for index in np.flatnonzero(ended := terminated | truncated).tolist():
            self._teachers.pop(index, None)
        return rewards, np.ones(self.rows, bool), ended

    def advice(self) -> Array:
        assert self.setup.teacher
        actions = []
        for index, env in enumerate(self._envs.envs):
            game = env.unwrapped.game
            if index not in self._teachers:
                self._teachers[index] = start_policy(self.setup.teacher.fresh(), game)
            actions.append(self._seat.encode(game, self._teachers[index](game.observe()))[0])
        return np.array(actions)


class FlatSeat(Seat):
    """The one seat of an environment. Its network fits only tasks of the shape that it was trained on."""

    vector_env = GymVectorEnv
    env_id: ClassVar[str]
    episode_steps: int

    def _use(self, view: ArrayView, design: Design, centre: float, spread: float) -> None:
        """`centre` and `spread` say where the observation's numbers usually lie."""
        space: Any = view.action_space
        is_discrete = isinstance(space, Discrete)
        self.head = Masked() if is_discrete else Gaussian()
        outputs = int(space.n) if is_discrete else space.shape[0]
        self.network = partial(flat_network, outputs, centre, spread, design.memory)
        self._features = view.observation_space.shape[0]

    def example(self) -> Array:
        return np.zeros((1, self._features), np.float32)

    @abstractmethod
    def encode(self, game: Any, action: Any) -> tuple[Array, bool]:
        """A typed action as the env's, and whether that is exact. No array says an illegal one."""


def check_fit(trained_on: str, task: str, **pairs: tuple[object, object]) -> None:
    """Each pair is what the policy was trained with, and what the task has."""
    for name, (trained, found) in pairs.items():
        if trained != found:
            raise FatalPolicyError(
                f"this policy was trained on {trained_on} and does not fit {task}:"
                f" {name.replace('_', ' ')} {found}, not {trained}"
            )
