"""The broker at one or more boards: what it sees there, and how its outputs become entries."""

import numpy as np
from numpy.random import Generator

from supplymind.compiled.blocks import nth
from supplymind.game.rules.state import Board, World
from supplymind.game.talks.state import TalkBoard
from supplymind_agents.learning.broker.entries import read_entries, write_entries, write_hints
from supplymind_agents.learning.broker.features import Features, fill_features, new_features, sizes_of
from supplymind_agents.learning.broker.history_statistics import HistoryStatistics
from supplymind_agents.learning.broker.network import HINTS
from supplymind_agents.learning.broker.picks import Picks, Walk
from supplymind_agents.learning.broker.talks import fill_talk_features, read_talks, write_talks
from supplymind_agents.learning.broker.walk import DRAWN, LIKELIEST, RECORDED, draws_of, walk_picks
from supplymind_agents.learning.heads import Head, Seen
from supplymind_agents.learning.networks import Array


class BrokerHead(Head):
    """For `count` public boards in a row. Observations are words of `Features`, and actions of `Picks`."""

    def __init__(self, boards: Board, count: int, remembers: bool, talks: bool) -> None:
        self._count, self._remembers, self._talks, self._has_looked = count, remembers, talks, False
        self._sizes = sizes = sizes_of(boards, talks)
        self._batch = new_features(boards, talks).row(count)
        self._statistics = HistoryStatistics.allocate(sizes).row(count)
        self._no_picks, self._walk = Picks.allocate(sizes), Walk.allocate(sizes)

    def look(self, boards: Board) -> Array:
        """Once a turn, before anything is proposed."""
        if boards.clock["round"] == 0:
            self._furnish(boards)
        remembers, self._has_looked = self._remembers and self._has_looked, True
        turns = np.zeros(self._count, np.int64)
        if isinstance(boards, TalkBoard):
            turns[:] = boards.across("talks", self._count)["turn"]
        fill_features(Board(boards.words), turns, self._statistics, self._batch, remembers)
        if self._talks and isinstance(boards, TalkBoard):
            fill_talk_features(boards, self._count, self._statistics, self._batch)
        return self._batch.words.reshape(self._count, -1).copy()

    def _furnish(self, boards: Board) -> None:
        """Windows of a history differ in their typical stock, and so in their lots."""
        rows, made = self._batch.words.reshape(self._count, -1), {}
        for index in range(self._count):
            board = nth(boards, index)
            if (key := board.skus.tobytes()) not in made:
                made[key] = new_features(board, self._talks).words
            rows[index] = made[key]

    def hints(self, worlds: World) -> Array:
        hints = np.zeros((self._count, self._sizes["holders"], self._sizes["goods"], HINTS), np.float32)
        write_hints(worlds, self._batch, hints)
        return hints

    def write(self, boards: Board, actions: Array) -> None:
        write_entries(Board(boards.words), self._count, self._batch, picks := Picks(actions.reshape(-1)))
        if isinstance(boards, TalkBoard):
            write_talks(boards, self._count, picks)

    def read(self, boards: Board) -> Array:
        """The action that comes nearest to the entries on the boards."""
        picks = self._no_picks.row(self._count)
        read_entries(Board(boards.words), self._count, self._batch, picks)
        if self._talks and isinstance(boards, TalkBoard):
            read_talks(boards, self._count, self._batch, picks)
        return picks.words.reshape(self._count, -1)

    def likeliest(self, outputs: Array, seen: Seen) -> Array:
        return self._walked(outputs, seen, LIKELIEST, np.zeros((len(outputs), 0)))[0]

    def draw(self, outputs: Array, seen: Seen, rng: Generator) -> tuple[Array, Array]:
        return self._walked(outputs, seen, DRAWN, rng.random((len(outputs), draws_of(self._sizes))))[:2]

    def score(self, outputs: Array, seen: Seen, actions: Array) -> tuple[Array, Array]:
        return self._walked(outputs, seen, RECORDED, np.zeros((len(outputs), 0)), actions)[1:]

    def _walked(
        self, outputs: Array, seen: Seen, how: int, luck: Array, actions: Array = None
    ) -> tuple[Array, Array, Array]:
        count = len(outputs)
        picks = self._no_picks.row(count) if actions is None else Picks(actions.flatten())
        log_probs, gradients = np.zeros(count), np.zeros_like(outputs)
        batch = Features(seen.observations.reshape(-1))
        temperature = 1.0 if how == LIKELIEST else self.noise
        walk_picks(batch, outputs, how, temperature, luck, picks, self._walk, log_probs, gradients)
        return picks.words.reshape(count, -1), log_probs, gradients
