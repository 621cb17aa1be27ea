"""What each role supplies: a `Seat` to play from, and a `VectorEnv` to train in."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from supplymind.harness.core.lineups import Partner
from supplymind.harness.core.tasks import Task
from supplymind.harness.errors import UsageError
from supplymind_agents.learning.heads import Head, Seen
from supplymind_agents.learning.hyperparameters import Hyperparameters
from supplymind_agents.learning.networks import Array, Network

MOST_ROLLOUT_BYTES = 2**31
MOST_STEPS_A_ROUND = 16
BROKER, TALKING_BROKER = "broker", "talking broker"  # networks; the second has layers for the talks


class Setup(NamedTuple):
    task: Task
    params: Hyperparameters
    seats: list[str]  # that the learner plays; none where the environment has only one
    partners: dict[str, Partner]
    reward: str
    teacher: Partner | None = None


class Design(NamedTuple):
    """What a set of weights is for."""

    role: str
    network: str
    memory: bool


class Seat(ABC):
    """It is given the scenario that the policy was trained on. All else comes from observations."""

    params: ClassVar[Hyperparameters]
    fine_tuning: ClassVar[dict[str, Any]] = {}  # changes to that, for a policy that already plays well
    vector_env: ClassVar[Any]  # in which it is trained
    takes_arrays = False  # and not typed observations
    network: Network  # these two are for the scenario, and after `observe` for the observation
    head: Head

    @abstractmethod
    def __init__(self, scenario: Any, design: Design) -> None: ...

    @abstractmethod
    def example(self) -> Array:
        """A batch of one observation, of the scenario's shape."""

    @abstractmethod
    def begins(self, observation: Any) -> bool:
        """Whether it is the first of an episode."""

    @abstractmethod
    def observe(self, observation: Any) -> Seen:
        """The very batch of one that its vector env would show."""

    @abstractmethod
    def decode(self, actions: Array) -> Any:
        """From a batch of one, for the last observation."""


class VectorEnv(ABC):
    """A batch of episodes that go on for ever, and perhaps a teacher to ask.

    A row is one of the learner's seats in one env. Neighbouring envs share a case, as common random numbers.
    Where rounds take more or fewer turns, an env whose episode has ended is `idle` until all have.
    """

    head: Head
    seen: Seen
    episodes_are_equal = True  # in rounds; only then may rewards be shifted

    def __init__(self, setup: Setup, seat: Seat, episode_steps: int) -> None:
        self.network = seat.network
        self.setup, self.agents = setup, max(1, len(setup.seats))
        self.rows, self.rollout = setup.params.envs * self.agents, setup.params.rollout or episode_steps
        self.shift, self.scale = 0.0, 1.0  # of a round's rewards, as `step` returns them
        self.totals: list[float] = []  # of the episodes that have ended
        if (size := seat.example().nbytes * self.rows * self.rollout) > MOST_ROLLOUT_BYTES:
            raise UsageError(
                f"an update on {self.setup.task.name} would hold {size / 2**30:,.1f} GB of observations,"
                f" and the limit is {MOST_ROLLOUT_BYTES // 2**30}: lower envs or rollout"
            )

    def reset(self, seed: int) -> None:
        self._rng, self._running, self.totals = np.random.default_rng(seed), np.zeros(self.rows), []
        self.idle, (self._rounds, self._steps) = np.zeros(self.rows, bool), np.zeros((2, self.rows), int)
        self._start()

    def moments(self) -> Array:
        """A number for each row, which twins share at the same step of the same round; -1 while idle."""
        envs, agents = np.divmod(np.arange(self.rows), self.agents)
        seats = envs // self.setup.params.twins * self.agents + agents
        return np.where(self.idle, -1, (self._rounds * MOST_STEPS_A_ROUND + self._steps) * self.rows + seats)

    def _seeds(self) -> Array:
        params = self.setup.params
        return self._rng.integers(2**63, size=params.envs // params.twins, dtype=np.uint64).repeat(
            params.twins
        )

    def step(self, actions: Array) -> tuple[Array, Array]:
        """Each row's reward, in parts, and whether its episode ended. If so, `seen` is of the next."""
        rewards, paid, ended = self._play(actions)
        rewards = rewards.reshape(self.rows, -1) * paid[:, None]
        self._rounds, self._steps = self._rounds + paid, (self._steps + 1) * ~(paid | ended)
        self._running += rewards.sum(axis=1)
        self.totals += self._running[paid & ended].tolist()
        self._running[ended] = 0
        shifted = rewards - paid[:, None] * self.shift / rewards.shape[1]
        return (shifted / self.scale).astype(np.float32), ended

    @abstractmethod
    def _start(self) -> None: ...

    @abstractmethod
    def _play(self, actions: Array) -> tuple[Array, Array, Array]:
        """By row: the last round's reward, whether that round has just ended, and whether the episode has."""

    @abstractmethod
    def advice(self) -> Array:
        """What the teacher would do now. It is asked once a step, and sees what the learner did instead."""
