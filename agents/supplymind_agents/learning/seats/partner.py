from abc import abstractmethod
from functools import partial
from typing import Any

import numpy as np

from supplymind.envs.encodings import refuse_talks, written_action
from supplymind.envs.games import BatchLineUp, Games
from supplymind.envs.spaces import layout_of
from supplymind.game.network import network_of
from supplymind.game.phases import phases_of
from supplymind.game.rules.codes import Phase
from supplymind.game.scenario import Scenario
from supplymind.harness.core.policies import SCRIPT
from supplymind.harness.core.pools import uncurated_seed
from supplymind.harness.errors import FatalPolicyError
from supplymind_agents.learning.heads import Gaussian, Seen
from supplymind_agents.learning.hyperparameters import Hyperparameters
from supplymind_agents.learning.networks import Array, flat_network
from supplymind_agents.learning.seats.base import Design, Seat, Setup, VectorEnv

PUBLISHING, ROUNDS_LEFT = 1, 3  # places in every array observation


class NetworkVectorEnv(VectorEnv):
    """For any of SupplyMind's seats, among any partners."""

    def __init__(self, setup: Setup, seat: Seat) -> None:
        scenario: Any = setup.task.scenario
        refuse_talks(network_of(scenario), "Training")
        super().__init__(setup, seat, scenario.rounds * phases_of(*setup.seats).bit_count())
        self.games = Games(setup.task, setup.params.envs, setup.seats, setup.partners)
        agents = self.games.network.agents
        self._paid = [agents.index(each) if setup.reward == "local" else 0 for each in setup.seats]

    def _start(self) -> None:
        games, teacher = self.games, self.setup.teacher
        seeds: Any = self._seeds()
        games.start(games.task.placed(uncurated_seed("train", seeds), "train", seeds))
        teachers = dict.fromkeys(self.setup.seats, teacher) if teacher and teacher.label != SCRIPT else {}
        self._teachers = BatchLineUp(games, teachers)
        self._look()

    def _play(self, actions: Array) -> tuple[Array, Array]:
        games, round_before = self.games, self.games.round
        self._act(actions)
        rewards = self._rewards() * (games.round > round_before)
        if ended := games.phase == Phase.OVER:
            self._start()
        else:
            self._look()
        return rewards, np.full(self.rows, ended)

    def _rewards(self) -> Array:
        return self.games.utilities("last")[:, self._paid].ravel()

    @abstractmethod
    def _look(self) -> None: ...

    @abstractmethod
    def _act(self, actions: Array) -> None: ...


class ArrayVectorEnv(NetworkVectorEnv):
    """Through the arrays of `parallel_batch`."""

    def __init__(self, setup: Setup, seat: Seat) -> None:
        super().__init__(setup, seat)
        self.head, games = Gaussian(), self.games
        self._role = games.place_of(setup.seats[0])[0]
        self._places = [games.place_of(each)[1] for each in setup.seats]
        self._actions = layout_of(games.network).actions.new_arrays(games.network, games.count)

    def _look(self) -> None:
        self.seen = Seen(
            self.games.observe(self.setup.seats)[self._role][:, self._places].reshape(self.rows, -1)
        )

    def _act(self, actions: Array) -> None:
        self._actions[self._role][:, self._places] = actions.reshape(self.games.count, self.agents, -1)
        self.games.play(self.setup.seats, self._actions)

    def advice(self) -> Array:
        self._teachers.act()
        games = [self.games.game(index) for index in range(self.games.count)]
        return np.array(
            [written_action(game.network, game.world, seat)[0] for game in games for seat in self.setup.seats]
        )


class PartnerSeat(Seat):
    """A warehouse or the depot. It plays from arrays: one, or a row for each env of a batch."""

    takes_arrays = True
    vector_env = ArrayVectorEnv
    params = Hyperparameters(
        steps=500_000,
        envs=64,
        rollout=20,
        batch=320,
        learning_rate=5e-4,
        gamma=0.96,
        gae_lambda=0.85,
        clip=0.5,
        value_weight=5.0,
        noise=0.2,
        imitation_steps=40_000,
    )

    def __init__(self, scenario: Scenario, design: Design) -> None:
        layout, self._name, self._role = layout_of(network_of(scenario)), scenario.name, design.role
        self._features, self.head = getattr(layout.observations, design.role), Gaussian()
        self.network = partial(flat_network, getattr(layout.actions, design.role), 0.0, 1.0, design.memory)

    def example(self) -> Array:
        return np.zeros((1, self._features), np.float32)

    def begins(self, observation: Array) -> bool:
        first = observation.ravel()
        return first[ROUNDS_LEFT] == 1 and (self._role == "depot" or first[PUBLISHING] == 1)

    def observe(self, observation: Array) -> Seen:
        if observation.shape[-1] != self._features:
            raise FatalPolicyError(
                f"this policy was trained on {self._name}, where a {self._role} sees {self._features}"
                f" numbers, not {observation.shape[-1]}: it needs as many warehouses, SKUs, deals and trucks"
            )
        self._shape = observation.shape[:-1]
        return Seen(observation.reshape(-1, self._features))

    def decode(self, actions: Array) -> Array:
        return actions.reshape(*self._shape, -1)
