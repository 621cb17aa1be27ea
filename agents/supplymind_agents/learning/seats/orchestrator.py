import math
from functools import partial

import numpy as np

from supplymind.compiled.functions import entry
from supplymind.game.rules.state import Board
from supplymind.game.scenario import Scenario
from supplymind.game.views.acting import read_proposal
from supplymind.game.views.array_proposal import LEVERS, decode_proposal
from supplymind.game.views.arrays import FEATURES, orchestrator_features
from supplymind.game.views.observed_board import RebuiltBoard
from supplymind.game.views.typed import Observation, Proposal
from supplymind_agents.learning.networks import Array, shelf_network
from supplymind_agents.learning.seats.base import Recipe, Seat


@entry
def observe_board(board: Board, out: Array) -> None:
    orchestrator_features(board, out, 0)


@entry
def decode_on_board(board: Board, action: Array, scratch: Array) -> None:
    decode_proposal(board, action, scratch)


class Orchestrator(Seat):
    env_id = "supplymind:SupplyMind-v0"
    recipe = Recipe(
        steps=4_000_000,
        envs=256,
        twins=8,
        rollout=10,
        batch=640,
        epochs=1,
        learning_rate=1.2e-3,
        gamma=0.93,
        gae_lambda=0.7,
        value_weight=20.0,
        noise=(0.3, 0.1),
        clip=0.5,  # it bounds the joint change of all the numbers, and the usual 0.2 lets each barely move
    )

    def __init__(self, scenario: Scenario) -> None:
        self._resize(len(scenario.warehouses), len(scenario.skus))
        self._round = math.inf

    def _resize(self, sites: int, skus: int) -> None:
        self.network = partial(shelf_network, sites, skus, FEATURES, LEVERS)
        self.features = FEATURES.size(sites, skus)
        self._scratch = np.zeros(2 * sites * (skus + 1), np.int64)

    def observe(self, observation: Observation) -> Array:
        if observation.round <= self._round:  # a new episode
            self._seen = RebuiltBoard(observation)
            self._resize(len(self._seen.warehouses), len(self._seen.skus))
        else:
            self._seen.show(observation)
        self._round = observation.round
        features = np.empty(self.features, np.float32)
        observe_board(self._seen.board, features)
        return features

    def decode(self, action: Array) -> Proposal:
        decode_on_board(self._seen.board, action, self._scratch)
        return read_proposal(self._seen, self._seen.board)
