from abc import ABC, abstractmethod
from functools import partial
from typing import Any, ClassVar, NamedTuple

from gymnasium.spaces import Discrete

from supplymind.harness.adapters.single_seat import ArrayView
from supplymind.harness.core.models import Action
from supplymind.harness.errors import FatalPolicyError
from supplymind_agents.learning.networks import Array, Network, flat_network


class Recipe(NamedTuple):
    """PPO's settings."""

    steps: int  # unless the user names a number
    envs: int
    twins: int  # envs that play the same case; above 1 only where all episodes are equally long
    rollout: int  # steps of each env between updates
    batch: int
    epochs: int
    learning_rate: float  # at the start; it falls to 0
    gamma: float
    gae_lambda: float
    clip: float = 0.2
    value_weight: float = 0.5
    entropy: float = 0.0
    noise: tuple[float, float] = (0.35, 0.12)  # a `Box` action's standard deviation, at the start and the end


class Seat(ABC):
    """It is given the scenario that the policy was trained on. All else comes from typed observations."""

    env_id: ClassVar[str]
    recipe: ClassVar[Recipe]
    network: Network  # for the scenario, and after `observe` for the observation
    features: int

    @abstractmethod
    def __init__(self, scenario: Any) -> None: ...

    @abstractmethod
    def observe(self, observation: Any) -> Array:
        """The very array that the Gymnasium env would show."""

    def mask(self) -> Array | None:
        """For the last observation, if actions are discrete."""
        return None

    @abstractmethod
    def decode(self, action: Any) -> Action:
        """For the last observation."""


class FlatSeat(Seat):
    """Its network fits only tasks of the shape that it was trained on."""

    def _use(self, view: ArrayView, centre: float, spread: float) -> None:
        """`centre` and `spread` say where the observation's numbers usually lie."""
        space: Any = view.action_space
        outputs = int(space.n) if isinstance(space, Discrete) else space.shape[0]
        self.network = partial(flat_network, outputs, centre, spread)
        self.features = view.observation_space.shape[0]


def check_fit(trained_on: str, task: str, **pairs: tuple[object, object]) -> None:
    """Each pair is what the policy was trained with, and what the task has."""
    for name, (trained, found) in pairs.items():
        if trained != found:
            raise FatalPolicyError(
                f"this policy was trained on {trained_on} and does not fit {task}:"
                f" {name.replace('_', ' ')} {found}, not {trained}"
            )
