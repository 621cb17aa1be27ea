from abc import ABC, abstractmethod
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium.spaces import Discrete

from supplymind.harness.adapters.single_seat import ArrayView
from supplymind.harness.errors import FatalPolicyError
from supplymind_agents.learning.arenas import Arena, GymArena, Setup
from supplymind_agents.learning.heads import Gaussian, Head, Masked, Seen
from supplymind_agents.learning.networks import Array, Network, flat_network
from supplymind_agents.learning.recipes import Recipe


class Design(NamedTuple):
    """What a set of weights is for."""

    role: str
    network: str
    memory: bool


class Seat(ABC):
    """It is given the scenario that the policy was trained on. All else comes from observations."""

    recipe: ClassVar[Recipe]
    fine_tuning: ClassVar[dict[str, Any]] = {}  # changes to that, for a policy that already plays well
    takes_arrays = False  # and not typed observations
    network: Network  # these two are for the scenario, and after `observe` for the observation
    head: Head

    @abstractmethod
    def __init__(self, scenario: Any, design: Design) -> None: ...

    @abstractmethod
    def example(self) -> Array:
        """A batch of one observation, of the scenario's shape."""

    @abstractmethod
    def arena(self, setup: Setup) -> Arena:
        """For the scenario's task."""

    @abstractmethod
    def begins(self, observation: Any) -> bool:
        """Whether it is the first of an episode."""

    @abstractmethod
    def observe(self, observation: Any) -> Seen:
        """The very batch of one that the arena would show."""

    @abstractmethod
    def decode(self, actions: Array) -> Any:
        """From a batch of one, for the last observation."""


class FlatSeat(Seat):
    """The one seat of an environment. Its network fits only tasks of the shape that it was trained on."""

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

    def arena(self, setup: Setup) -> Arena:
        return GymArena(setup, self)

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
