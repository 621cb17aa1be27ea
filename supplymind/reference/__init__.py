"""`reference`: a privileged planner that knows the whole case, and searches it with the engine."""

from typing import Any

from supplymind.game import Game
from supplymind.harness.environment import PrivilegedPolicy
from supplymind.reference.plans import Search, new_search
from supplymind.reference.search import plan_and_propose
from supplymind.views.acting import read_proposal
from supplymind.views.typed import Proposal

TRIALS_PER_CELL = 25  # for each round, warehouse and SKU
FEWEST_TRIALS = 2_000
MOST_WORK = 12_000_000  # trials × cells, which the time taken grows with
LARGE_NETWORK_WORK = 100_000_000


def trials_for(game: Game) -> int:
    """A fixed amount of search, never a clock, so that anchors are the same on every machine."""
    cells = (game.scenario.rounds - game.round) * game.world.supply[:-1].size
    work = MOST_WORK if cells <= 2_000 else LARGE_NETWORK_WORK
    return min(max(FEWEST_TRIALS, TRIALS_PER_CELL * cells), max(1, work // cells))


class Reference(PrivilegedPolicy):
    """Plans on a copy of the world when first asked, and then plays the plan as legal proposals."""

    def __init__(self, game: Game, trials: int | None = None) -> None:
        super().__init__(game)
        self._trials = trials
        self._search: Search | None = None

    def __call__(self, observation: Any) -> Proposal:
        world, trials = self.game.world.copy(), 0
        if self._search is None:
            self._search = new_search(world)
            trials = trials_for(self.game) if self._trials is None else self._trials
        plan_and_propose(world, self._search, trials)
        return read_proposal(self.game.network, world)
