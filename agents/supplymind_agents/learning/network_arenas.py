"""SupplyMind's arenas, for any seats among any partners."""

from abc import abstractmethod
from typing import Any

import numpy as np

from supplymind.envs.encodings import refuse_talks, written_action
from supplymind.envs.games import Cast, Games
from supplymind.envs.spaces import layout_of
from supplymind.game.network import network_of
from supplymind.game.phases import phases_of
from supplymind.game.rules.codes import Phase
from supplymind.game.rules.proposals import screen_proposal
from supplymind.harness.core.policies import SCRIPT
from supplymind.harness.core.pools import uncurated_seed
from supplymind_agents.learning.arenas import Arena, Setup
from supplymind_agents.learning.broker.player import Desks
from supplymind_agents.learning.heads import Gaussian, Seen
from supplymind_agents.learning.networks import Array, Network


class _NetworkArena(Arena):
    def __init__(self, setup: Setup, network: Network, example: Array) -> None:
        scenario: Any = setup.task.scenario
        refuse_talks(network_of(scenario), "Training")
        super().__init__(setup, scenario.rounds * phases_of(*setup.seats).bit_count())
        self.check_size(example)
        self.network = network
        self.games = Games.of(setup.task, setup.recipe.envs, setup.seats, setup.partners)
        agents = self.games.network.agents
        self._paid = [agents.index(seat) * (setup.reward == "local") for seat in setup.seats]

    def _start(self) -> None:
        games, teacher = self.games, self.setup.teacher
        seeds: Any = self._seeds()
        games.start(games.task.placed(uncurated_seed("train", seeds), "train", seeds))
        is_policy = teacher and teacher.label != SCRIPT
        self._teachers = Cast(
            games, dict.fromkeys(self.setup.seats, teacher) if teacher and is_policy else {}
        )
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


class BrokerArena(_NetworkArena):
    def __init__(self, setup: Setup, network: Network, example: Array, remembers: bool) -> None:
        super().__init__(setup, network, example)
        self.head = self._desks = Desks(self.games.worlds, self.rows, remembers)

    def _look(self) -> None:
        worlds = self.games.worlds
        self.seen = Seen(self._desks.look(worlds), hints=self._desks.hints(worlds))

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
        self._desks.write(self.games.worlds, actions)
        self.games.play()

    def advice(self) -> Array:
        self._teachers.act()
        if self._teachers.is_typed:  # its entries may be illegal
            for index in range(self.rows):
                screen_proposal(self.games.game(index).world)
        return self._desks.read(self.games.worlds)


class ArrayArena(_NetworkArena):
    """Through the arrays of `parallel_batch`."""

    def __init__(self, setup: Setup, network: Network, example: Array) -> None:
        super().__init__(setup, network, example)
        self.head, games = Gaussian(), self.games
        self._role = games.place_of(setup.seats[0])[0]
        self._places = [games.place_of(seat)[1] for seat in setup.seats]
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
