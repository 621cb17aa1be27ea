"""Many guesses at the hidden world, played in step, and weighed site by site (a factored particle filter)."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from supplymind.compiled.blocks import Block, Use, nth
from supplymind.game.engine import play
from supplymind.game.network import Network
from supplymind.game.rules.codes import Phase
from supplymind.game.talks.state import TalkBoard
from supplymind.game.views.acting import SPARE_ENTRIES
from supplymind.harness.core.pools import uncurated_seed
from supplymind.simulator.variation import vary

STRANGERS = 0.25  # the share of the worlds that are never weeded out, so that a surprise can be explained
STRANGER_WEIGHT = 0.01  # of one, beside another world's
REACH = 0.15  # the most that a trait varies in a round, as a share of its range
BY_SITE = [("warehouses",), ("actors",), ("holders",)]  # first axes


class Particles:
    """`tables` has the engine's tables, with the worlds as a first axis. `likely` are the weeded worlds."""

    def __init__(self, network: Network, count: int, rng: np.random.Generator) -> None:
        self._rng, self._strangers = rng, int(count * STRANGERS) + 1
        count += self._strangers
        row = network.new_world(SPARE_ENTRIES).row(count)
        self.worlds = [nth(row, index) for index in range(count)]
        self.likely = self.worlds[self._strangers :]
        own = {name: row.across(name, count) for name, each in row.tables.items() if each.use != Use.FIXED}
        self.tables = SimpleNamespace(**{name: own[name] for name in own if name not in vars(Block)})
        self._of_a_site = [
            whole_rows(table)
            for name, table in own.items()
            if name not in TalkBoard.tables and table.size and row.tables[name].axes[:1] in BY_SITE
        ]
        waits = row.demand["due_within"]["high"] + row.demand["grace"]["high"] + row.rules["deferrals_on"]
        self.can_wait = waits > 0  # by SKU: whether an order may outlast its round
        self.batches = row.demand["batch"] if row.social["whole_batches"] else 1  # by which reports are bent
        self.weights = np.ones((count, len(network.holders)))  # of the evidence since the last weeding
        for world, seed in zip(self.worlds, rng.integers(2**62, size=count).tolist(), strict=True):
            play(world, 1 << Phase.DRAFT, True, np.uint64(uncurated_seed("train", seed)))

    def play_until(self, *phases: Phase) -> None:
        stops, no_seed = sum(1 << phase for phase in phases), np.uint64(0)
        for world in self.worlds:
            play(world, stops, False, no_seed)

    def weed(self) -> None:
        """Each site's secrets are drawn from the worlds by their weights (systematic resampling)."""
        first, weights = self._strangers, self.weights
        weights[:first] *= STRANGER_WEIGHT
        places = (np.arange(len(self.likely)) + self._rng.random()) / len(self.likely)
        picks = np.array([each.searchsorted(places * each[-1]) for each in weights.cumsum(axis=0).T]).T
        picks, sites = self._rng.permuted(picks, axis=0), np.arange(weights.shape[1] - 1)
        for table in self._of_a_site:
            table[first:, : len(sites)] = table[picks[:, :-1], sites]
        self.tables.hidden["depot_reserve"][first:] = self.tables.hidden["depot_reserve"][picks[:, -1]]
        weights[:] = 1.0

    def vary(self) -> None:
        seeds = self._rng.integers(2**63, size=len(self.worlds), dtype=np.uint64)
        for index, (world, seed) in enumerate(zip(self.worlds, seeds, strict=True)):
            vary(world, seed, 1.0 if index < self._strangers else REACH)


def whole_rows(table: Any) -> Any:
    """NumPy copies records a field at a time, and plain bytes many times faster."""
    return table.view(f"V{table.itemsize}")
