"""One seat of a game, seen and played through the arrays of the PettingZoo envs."""

import copy
from functools import partial
from typing import Any

import numpy as np

from supplymind.envs.encodings import is_in_entries, write_entries, written_action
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
        if self._seat == ORCHESTRATOR and is_in_entries(self._game.network, action):
            return partial(self._write_entries, check_array(action, np.shape(action)[-1:], "the action"))
        buffer = by_agent(self._actions)[self._row]
        buffer[:] = check_array(action, buffer.shape, f"{self._seat}'s action", self._usual)
        return self._write

    def array_for(self, action: Any) -> tuple[Floats, bool]:
        """The array nearest to a typed or array action, and whether that is exact. It is also written.

        The orchestrator's is in the `entries` encoding.
        """
        game, seat, is_array = self._game, self._seat, isinstance(action, np.ndarray)
        if seat == ORCHESTRATOR:
            (self.check(action) if is_array else game.check(seat, action))()
            array, left_out = written_action(game.network, game.world, seat)
            return array, not left_out
        if is_array:
            self.check(action)()
            return np.clip(by_agent(self._actions)[self._row], -1, 1), True
        meant = copy.deepcopy(game)  # an array would leave the typed action's messages standing
        meant.check(seat, action)()
        array = written_action(game.network, meant.world, seat)[0]
        self.check(array)()
        return array, meant.partner_action(seat) == game.partner_action(seat)

    def _write_entries(self, action: Floats) -> None:
        self._game.clear_proposal()
        write_entries(self._game.world, action[None])

    def _write(self) -> None:
        if self._seat == ORCHESTRATOR:
            self._game.clear_proposal()
        self._run(given=self._itself, wanted=self._nobody)

    def _run(self, given: Any, wanted: Any) -> None:
        world, out = self._game.world, self._observations
        play_seats(world, 0, 1, NO_SEEDS, given, self._actions, self._scratch, STAY, wanted, out)
