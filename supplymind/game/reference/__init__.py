"""`reference`: a privileged planner that knows the whole case, and searches it with the engine."""

import warnings
from typing import Any

from supplymind.game.case import Game
from supplymind.game.reference.plans import Search
from supplymind.game.reference.search import plan_and_propose
from supplymind.game.rules.state import World
from supplymind.game.views.acting import read_proposal
from supplymind.game.views.typed_actions import Proposal
from supplymind.harness.core.environment import PrivilegedPolicy
from supplymind.harness.errors import UsageError

TRIALS_PER_CELL = 50  # for each round, warehouse and SKU
FEWEST_TRIALS = 2_000
MOST_WORK = 22_000_000  # trials × cells, which the time taken grows with
LARGE_CASE_CELLS, LARGE_CASE_WORK = 2_000, 160_000_000
LARGE_AND_LONG_CASE_WORK = 640_000_000  # for all its windows together
WINDOW = 60  # rounds planned at once. In a longer episode it plays half of them, and plans again.
SHORTEST_WINDOW, ENOUGH_TRIALS_PER_CELL, TOO_FEW_TRIALS_PER_CELL = 16, 10, 3
# With talks, any change upsets later coalitions and credit, so a long plan gets stuck on its own luck.
TALKS_HALF_WINDOW, TALKS_TRIALS_PER_CELL = 4, 40
MOST_SNAPSHOT_BYTES = 2**31


def new_search(world: World) -> Search:
    rules = world.rules
    if rules["rounds"] * world.state.nbytes > MOST_SNAPSHOT_BYTES:
        raise UsageError(
            "the scenario is too large for `reference` and a grade: its search would need over 2 GB"
        )
    sizes = {
        "plans": 2,
        "rounds": rules["rounds"],
        "actions": rules["deals_per_round"] + len(world.trucks) + rules["skus"] + rules["warehouses"] + 1,
        "world_words": len(world.state),
        "warehouses": rules["warehouses"],
        "holders": rules["warehouses"] + 1,
        "goods": rules["skus"] + 1,
    }
    return Search.allocate({name: int(size) for name, size in sizes.items()})


def window_for(game: Game) -> int:
    """In a long episode, a short window that is searched well beats a long one that is hardly searched."""
    rounds, shelves = game.scenario.rounds, game.world.supply[:-1].size
    slowest_help = game.scenario.depot.procurement_rounds + int(game.network.travel_rounds.max())
    if game.scenario.has_talks:
        return min(WINDOW, 2 * max(TALKS_HALF_WINDOW, (slowest_help + 2) // 2))
    if rounds <= WINDOW:
        return WINDOW
    shortest = min(WINDOW, max(SHORTEST_WINDOW, 2 * slowest_help + 8))
    for window in range(WINDOW, shortest, -2):
        if trials_for(game, window) >= ENOUGH_TRIALS_PER_CELL * window * shelves:
            return window
    return shortest


def trials_for(game: Game, window: int) -> int:
    """For one window: a fixed amount of search, never a clock, so that anchors are the same everywhere."""
    rounds, shelves = game.scenario.rounds, game.world.supply[:-1].size
    cells, windows = min(rounds, window) * shelves, max(1, 2 * rounds // window - 1)
    large_work = LARGE_CASE_WORK if rounds <= WINDOW else LARGE_AND_LONG_CASE_WORK
    work = MOST_WORK if rounds * shelves <= LARGE_CASE_CELLS else large_work
    per_cell = TALKS_TRIALS_PER_CELL if game.scenario.has_talks else TRIALS_PER_CELL
    return min(max(FEWEST_TRIALS, per_cell * cells), max(1, work // windows // cells))


class Reference(PrivilegedPolicy):
    """Plans on a copy of the world when first asked, and then plays the plan as legal proposals."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._window = window_for(game)
        self._trials = trials_for(game, self._window)
        cells = min(game.scenario.rounds, self._window) * game.world.supply[:-1].size
        if self._trials < TOO_FEW_TRIALS_PER_CELL * cells:
            warnings.warn(
                f"{game.scenario.name} is too large for `reference` to search well, so grades are lenient. "
                "Compare rewards, or use fewer rounds, warehouses or SKUs",
                stacklevel=1,
            )
        self._search: Search | None = None
        self._end = 0  # of the rounds planned so far

    def __call__(self, observation: Any) -> Proposal:
        world, trials = self.game.world.copy(), 0
        now, rounds = self.game.round, self.game.scenario.rounds
        if self._search is None:
            self._search = new_search(world)
        if self._end < rounds and now >= self._end - self._window // 2:
            self._end, trials = min(rounds, now + self._window), self._trials
        plan_and_propose(world, self._search, self._end, trials)
        return read_proposal(self.game.network, world)
