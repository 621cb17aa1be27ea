"""Draws what is to come by analogy: each shelf goes on as it does in a drawn case that looks alike so far.

So a surge or an outage lasts as the scenario says, and the next orders fit the site's forecast and claims.
"""

from typing import Any

import numpy as np

from supplymind.game.rules.state import World
from supplymind.simulator.claims import Claim
from supplymind.simulator.particles import Particles

# What an error counts against a case, in this round and in the two before
FORECAST_WEIGHTS = np.array([5.5, 1.4, 0.5])  # squared, in the forecast's square root, whose noise is steady
WEATHER_WEIGHTS = np.array([1000, 0.5, 0.5])
CLAIM_WEIGHT = 10.0


class Futures:
    def __init__(self, particles: Particles) -> None:
        """Keeps the cases that the particles were drawn as, before any observation changes them."""
        tables = particles.tables
        self._outlook, self._weather = tables.outlook.copy(), tables.weather.copy()
        self._orders = np.zeros(self._outlook.shape, tables.orders.dtype)
        for dense, world in zip(self._orders, particles.worlds, strict=True):
            orders = world.orders[: world.hidden["orders"]]
            dense[orders["round"], orders["site"], orders["sku"]] = orders

    def redraw(self, world: World, claims: list[Claim], rng: np.random.Generator) -> None:
        by_shelf, by_site = self._misfits(world, claims)
        later, (sites, skus) = slice(world.clock["round"] + 1, None), np.indices(by_shelf.shape[1:])
        # With Gumbel noise, the least misfit is a draw by the chances that the misfits are the logs of.
        cases, weathers = (
            (each - rng.gumbel(size=each.shape)).argmin(axis=0) for each in (by_shelf, by_site)
        )
        world.weather[later] = self._weather[weathers, later, sites[:, 0]].T
        world.outlook[later] = self._outlook[cases, later, sites, skus].transpose(2, 0, 1)
        orders = self._orders[cases, later, sites, skus].transpose(2, 0, 1)
        orders = orders[orders["units"] > 0]
        world.orders[: len(orders)] = orders
        world.hidden["orders"], world.hidden["next_order"] = len(orders), 0

    def _misfits(self, world: World, claims: list[Claim]) -> tuple[Any, Any]:
        """Of each case: for the orders of each shelf, and for the weather of each site."""
        now = min(world.clock["round"], len(world.outlook) - 1)
        past = np.arange(now, -1, -1)[: len(FORECAST_WEIGHTS)]
        errors = np.sqrt(self._outlook["forecast"][:, past]) - np.sqrt(world.outlook["forecast"][past])
        by_shelf = np.tensordot(errors**2, FORECAST_WEIGHTS[: len(past)], (1, 0))
        drawn, seen = self._weather[:, past], world.weather[past]
        errors = sum((drawn[name] > 0) != (seen[name] > 0) for name in ("supplier_down", "absent_drivers"))
        by_site = np.tensordot(errors, WEATHER_WEIGHTS[: len(past)], (1, 0))
        for site, sku, is_outage, amount, first, last in claims:
            if is_outage and last < len(world.weather):
                by_site[:, site] += CLAIM_WEIGHT * ~self._weather["supplier_down"][:, last, site]
            elif not is_outage and first > now:  # of an older one, the part that is left is not known
                coming = self._outlook["demand"][:, first : last + 1, site, sku].sum(axis=1)
                by_shelf[:, site, sku] += CLAIM_WEIGHT * abs(coming - amount)
        return by_shelf, by_site
