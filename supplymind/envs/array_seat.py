"""One seat of a game, seen and played through the arrays of the PettingZoo envs."""

from typing import Any

import numpy as np

from supplymind.envs.kernels import NO_SEEDS, STAY, play_seats
from supplymind.envs.spaces import Floats, by_agent, check_array, layout_of, new_scratch
from supplymind.game.case import Game
from supplymind.game.scenario import ORCHESTRATOR
from supplymind.harness.core.environment import Write


class ArraySeat:
    def __init__(self, game: Game, seat: str) -> None:
        network = game.network
        self._game, self._seat, self._row = game, seat, network.agents.index(seat)
        self._itself = np.array([agent == seat for agent in network.agents])
        self._nobody = np.zeros_like(self._itself)
        layout = layout_of(network)
        self._actions = layout.actions.new_arrays(network, 1)
        self._observations = layout.observations.new_arrays(network, 1)
        self._usual = layout.usual_actions.by_agent(network)[self._row]
        self._scratch = new_scratch(network)

    def observe(self) -> Floats:
        self._run(given=self._nobody, wanted=self._itself)
        return by_agent(self._observations)[self._row].copy()

    def check(self, action: Any) -> Write:
        buffer = by_agent(self._actions)[self._row]
        buffer[:] = check_array(action, buffer.shape, f"{self._seat}'s action", self._usual)
        return self._write

    def _write(self) -> None:
        if self._seat == ORCHESTRATOR:
            self._game.clear_proposal()
        self._run(given=self._itself, wanted=self._nobody)

    def _run(self, given: Any, wanted: Any) -> None:
        world, out = self._game.world, self._observations
        play_seats(world, 0, 1, NO_SEEDS, given, self._actions, self._scratch, STAY, wanted, out)
