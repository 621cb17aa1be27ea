from abc import abstractmethod
from functools import partial
from typing import Any

import numpy as np

from supplymind.compiled.blocks import nth
from supplymind.envs.encodings import written_action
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
        further_turns = scenario.turns.most - 1 if scenario.switches.turns else 0
        super().__init__(setup, seat, scenario.rounds * (phases_of(*setup.seats).bit_count() + further_turns))
        self.games = Games(setup.task, setup.params.envs, setup.seats, setup.partners)
        agents = self.games.network.agents
        self._paid = [agents.index(each) if setup.reward == "local" else 0 for each in setup.seats]
        teacher = setup.teacher if setup.teacher and setup.teacher.label != SCRIPT else None
        self._teachers = BatchLineUp(self.games, dict.fromkeys(setup.seats, teacher) if teacher else {})

    def _start(self) -> None:
        seeds: Any = self._seeds()
        self.games.start(self.games.task.placed(uncurated_seed("train", seeds), "train", seeds))
        self._teachers.start(np.arange(self.games.count))
        self._look()

    def _play(self, actions: Array) -> tuple[Array, Array, Array]:
        rounds = self.games.table("clock")["round"]
        before = rounds.copy()
        self._act(actions)
        rewards, paid = self._rewards(), (rounds > before).repeat(self.agents)
        ended = (self.games.phases == Phase.OVER).repeat(self.agents)
        self.idle = ended & ~ended.all()
        if ended.all():
            self._start()
        else:
            self._look()
        return rewards, paid, ended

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
        self._actions[self._role][:] = 0  # `learned` has no levers for the talks

    def _look(self) -> None:
        of_the_role = self.games.observe(self.setup.seats)[self._role]
        self.seen = Seen(of_the_role[:, self._places].reshape(self.rows, -1))

    def _act(self, actions: Array) -> None:
        rows = actions.reshape(self.games.count, self.agents, -1)
        self._actions[self._role][:, self._places, : rows.shape[2]] = rows
        self.games.play(self.setup.seats, self._actions)

    def advice(self) -> Array:
        self._teachers.act()
        games, seats = self.games, self.setup.seats
        worlds = [nth(games.worlds, index) for index in range(games.count)]
        return np.array([written_action(games.network, each, seat)[0] for each in worlds for seat in seats])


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
        self._has_turns, self._was_first = scenario.switches.turns, False
        self.network = partial(flat_network, getattr(layout.actions, design.role), 0.0, 1.0, design.memory)

    def example(self) -> Array:
        return np.zeros((1, self._features), np.float32)

    def begins(self, observation: Array) -> bool:
        first = observation.ravel()
        if self._role == "depot":  # which may answer several turns of the first round
            return first[ROUNDS_LEFT] == 1 and not (self._has_turns and self._was_first)
        return first[ROUNDS_LEFT] == 1 and first[PUBLISHING] == 1

    def observe(self, observation: Array) -> Seen:
        if observation.shape[-1] != self._features:
            raise FatalPolicyError(
                f"this policy was trained on {self._name}, where a {self._role} sees {self._features}"
                f" numbers, not {observation.shape[-1]}: it needs as many warehouses, SKUs, deals and trucks,"
                " and the same talks"
            )
        self._shape, self._was_first = observation.shape[:-1], observation.flat[ROUNDS_LEFT] == 1
        return Seen(observation.reshape(-1, self._features))

    def decode(self, actions: Array) -> Array:
        return actions.reshape(*self._shape, -1)
