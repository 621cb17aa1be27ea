"""The hindsight bound: a linear programme that every episode of a case solves. docs/bound.md says why."""

import numpy as np

from supplymind.bound.shared import Shared
from supplymind.bound.stock import Stock
from supplymind.game import Game
from supplymind.harness.errors import UsageError
from supplymind.rules.state import World

__all__ = ["hindsight_bound"]

MOST_VARIABLES = 2_000_000


def hindsight_bound(game: Game) -> float:
    """No orchestrator's total welfare on this case exceeds it, as long as the other seats are scripted.

    It covers the whole episode, however far the game has been played.
    """
    if not isinstance(game, Game):
        raise UsageError("hindsight_bound takes the game of a SupplyMind episode: episode.game")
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
