"""The hindsight bound: a linear programme that every episode solves. See docs/reference/analysis.md."""

import numpy as np

from supplymind.game.bound.shared import Shared
from supplymind.game.bound.stock import Stock
from supplymind.game.case import Game
from supplymind.game.rules.state import World
from supplymind.harness.episode import Episode
from supplymind.harness.errors import UsageError, brief

MOST_VARIABLES = 2_000_000


def hindsight_bound(episode: Episode) -> float:
    """No orchestrator's total welfare on the episode's case exceeds it, with the other seats scripted.

    It covers the whole episode, however far that has been played.
    """
    if not isinstance(episode, Episode) or not isinstance(game := episode.game, Game):
        raise UsageError(f"hindsight_bound takes an Episode of SupplyMind, not {brief(episode)}")
    if game.scenario.has_talks:
        raise UsageError(
            f"{game.scenario.name}: the hindsight bound does not cover turns, messages, promises or "
            "pools, which get goods moving without the budget, deals and prices that it counts on"
        )
    for place in game.scenario.plugins():
        raise UsageError(f"{game.scenario.name}: the hindsight bound cannot see the Python at {place}")
    if (size := _variables(game.world)) > MOST_VARIABLES:
        raise UsageError(
            f"{game.scenario.name}: the hindsight bound would need about {size:,} variables, "
            f"over the limit of {MOST_VARIABLES:,}. Use fewer rounds or warehouses"
        )
    shared = Shared(game.world)
    for sku in range(game.world.rules["skus"]):
        Stock(shared, sku)
    return shared.programme.upper_bound()


def _variables(world: World) -> int:
    rounds, lives = world.rules["rounds"], world.skus["shelf_life"]
    ages = np.where((lives > 0) & (lives <= rounds), lives, 1).sum()
    orders = world.orders[: world.hidden["orders"]]
    chances_to_serve = (np.minimum(orders["expiry"] + 2, rounds) - orders["round"]).sum()
    return int(rounds * (world.rules["warehouses"] + 1) ** 2 * (ages + 1) + chances_to_serve)
