import math
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import ClassVar

import numpy as np

from supplymind.compiled.blocks import nth
from supplymind.compiled.functions import entry
from supplymind.game.network import network_of
from supplymind.game.rules.proposals import screen_proposal
from supplymind.game.rules.state import Board
from supplymind.game.scenario import Scenario
from supplymind.game.talks.state import TalkBoard, public_part
from supplymind.game.views.acting import read_proposal
from supplymind.game.views.arrays.actions import decode_proposal
from supplymind.game.views.arrays.flows import LEVERS
from supplymind.game.views.arrays.observations import FEATURES, orchestrator_features
from supplymind.game.views.observed_board import RebuiltBoard, rebuilt
from supplymind.game.views.typed import Observation
from supplymind.game.views.typed_actions import Proposal
from supplymind_agents.learning.broker.features import new_features
from supplymind_agents.learning.broker.network import broker_network
from supplymind_agents.learning.broker.player import BrokerHead
from supplymind_agents.learning.heads import Gaussian, Seen
from supplymind_agents.learning.hyperparameters import Hyperparameters
from supplymind_agents.learning.networks import Array, shelf_network
from supplymind_agents.learning.seats.base import TALKING_BROKER, Design, Seat, Setup
from supplymind_agents.learning.seats.partner import ArrayVectorEnv, NetworkVectorEnv


def _moment_of(observation: Observation) -> tuple[int, int]:
    return observation.round, observation.talks.turn if observation.talks else 0


class _Orchestrator(Seat):
    """It rebuilds the board from typed observations."""

    _moment: tuple[float, int] = math.inf, 0
    _rebuilt: Callable[[Observation], RebuiltBoard]

    def begins(self, observation: Observation) -> bool:
        return _moment_of(observation) <= self._moment

    def observe(self, observation: Observation) -> Seen:
        if self.begins(observation):
            self._seen = self._rebuilt(observation)
            self._start(self._seen.board)
        else:
            self._seen.show(observation)
        self._moment = _moment_of(observation)
        return self._look(self._seen.board)

    def decode(self, actions: Array) -> Proposal:
        self._write(self._seen.board, actions)
        return read_proposal(self._seen, self._seen.board)

    @abstractmethod
    def _start(self, board: Board) -> None: ...

    @abstractmethod
    def _look(self, board: Board) -> Seen: ...

    @abstractmethod
    def _write(self, board: Board, actions: Array) -> None: ...


class BrokerVectorEnv(NetworkVectorEnv):
    def __init__(self, setup: Setup, seat: "Broker") -> None:
        super().__init__(setup, seat)
        self._boards = public_part(self.games.worlds)
        self.head = self._broker = seat.head_for(self._boards, self.rows)

    def _start(self) -> None:
        super()._start()
        if isinstance(self._boards, TalkBoard):  # the broker makes no promises, so its teacher may not
            for index in range(self.rows):
                nth(self._boards, index).talk_rules["promises_on"] = False

    def _look(self) -> None:
        with self.games.poolings_kept():
            self.seen = Seen(self._broker.look(self._boards), hints=self._broker.hints(self.games.worlds))

    def _rewards(self) -> Array:
        """Cell by cell, which gives the critic many lessons a round. The last cell takes the rest."""
        games, shelves = self.games, self.games.table("shelves")
        skus, cells = games.worlds.skus, np.zeros((self.rows, shelves.shape[1], shelves.shape[2] + 1))
        cells[..., :-1] = shelves["served"] * (skus["value"] - games.worlds.rules["delivery_cost"])
        cells[..., :-1] -= (
            shelves["lost"] * skus["stockout_penalty"] + shelves["units"] * skus["holding_cost"]
        )
        cells[:, -1, -1] = super()._rewards() - cells.sum(axis=(1, 2))
        return cells

    def _act(self, actions: Array) -> None:
        self._broker.write(self._boards, actions)
        self.games.play()

    def advice(self) -> Array:
        self._teachers.act()
        if self._teachers.is_typed:  # its entries may be illegal
            for index in range(self.rows):
                screen_proposal(nth(self._boards, index))
        return self._broker.read(self._boards)


class Broker(_Orchestrator):
    vector_env, _rebuilt = BrokerVectorEnv, staticmethod(rebuilt)
    params = Hyperparameters(
        steps=1_000_000,
        envs=64,
        rollout=0,
        batch=480,
        learning_rate=1e-3,
        gamma=1.0,
        gae_lambda=0.95,  # with less it grows short-sighted: it stops procuring, and defers too much
        value_weight=2.0,
        noise=1.0,
        imitation_steps=200_000,
    )
    fine_tuning: ClassVar = {"learning_rate": 6e-5, "noise": 0.5}

    def __init__(self, scenario: Scenario, design: Design) -> None:
        self._scenario = scenario
        self._remembers = design.memory
        self._talks = design.network == TALKING_BROKER
        self.network = partial(broker_network, self._remembers, self._talks)

    def example(self) -> Array:
        return new_features(network_of(self._scenario).new_world(), self._talks).words[None]

    def head_for(self, boards: Board, count: int) -> BrokerHead:
        return BrokerHead(boards, count, self._remembers, self._talks)

    def _start(self, board: Board) -> None:
        self.head = self._broker = self.head_for(board, 1)

    def _look(self, board: Board) -> Seen:
        return Seen(self._broker.look(board))

    def _write(self, board: Board, actions: Array) -> None:
        self._broker.write(board, actions)


@entry
def observe_board(board: Board, out: Array) -> None:
    orchestrator_features(board, out, 0)


@entry
def decode_on_board(board: Board, action: Array, scratch: Array) -> None:
    decode_proposal(board, action, scratch)


class Shelves(_Orchestrator):
    """The network of `learned`, on the arrays of the Gymnasium env."""

    vector_env, _rebuilt = ArrayVectorEnv, RebuiltBoard
    params = Hyperparameters(
        steps=4_000_000,
        envs=256,
        rollout=10,
        batch=640,
        learning_rate=1.2e-3,
        gamma=0.93,
        gae_lambda=0.7,
        value_weight=20.0,
        noise=0.3,
        clip=0.5,  # it bounds the joint change of all the numbers, and the usual 0.2 lets each barely move
    )

    def __init__(self, scenario: Scenario, design: Design) -> None:
        self.head = Gaussian()
        self._resize(len(scenario.warehouses), len(scenario.skus))

    def _resize(self, sites: int, skus: int) -> None:
        self.network = partial(shelf_network, sites, skus, FEATURES, LEVERS)
        self._features = FEATURES.size(sites, skus)
        self._scratch = np.zeros(2 * sites * (skus + 1), np.int64)

    def example(self) -> Array:
        return np.zeros((1, self._features), np.float32)

    def _start(self, board: Board) -> None:
        self._resize(len(self._seen.warehouses), len(self._seen.skus))

    def _look(self, board: Board) -> Seen:
        observe_board(board, (features := self.example())[0])
        return Seen(features)

    def _write(self, board: Board, actions: Array) -> None:
        decode_on_board(board, actions[0], self._scratch)
