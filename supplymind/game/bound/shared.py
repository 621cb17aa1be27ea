"""The part of the programme that all SKUs share: orders, drivers, the round's limits and the budget.

Arrays are indexed by round first, and then by site, the giver before the receiver.
"""

from typing import Any

import numpy as np

from supplymind.game.bound.prices import lowest_price_levels
from supplymind.game.bound.programme import Programme
from supplymind.game.rules.state import World


class Shared:
    def __init__(self, world: World) -> None:
        self.world, self.rules = world, world.rules
        self.rounds, self.sites = int(self.rules["rounds"]), int(self.rules["warehouses"])
        self.now = np.arange(self.rounds)
        self.programme = Programme()
        self.others = ~np.eye(self.sites, dtype=bool) & (self.rules["deals_per_round"] > 0)
        self.deliveries = _standing_deliveries(world)
        self._add_limits()
        self._add_orders()
        self.price_levels = lowest_price_levels(world, self._most_help())
        self._add_budget()
        self._add_loans()

    def _add_limits(self) -> None:
        """The rows that all SKUs share in each round."""
        lp, rules, each_round = self.programme, self.rules, np.ones(self.rounds)
        self.deals = lp.at_most(each_round * rules["deals_per_round"])
        self.procurement = lp.at_most(each_round * rules["procurement_cap"])
        self.trucks = lp.at_most(each_round * len(self.world.trucks))
        self.capacity = lp.at_most(0 * each_round)
        share_used = lp.variables(0.0, each_round)
        lp.add(self.capacity, share_used, -rules["transfer_capacity"])
        lp.add(self.deals, share_used)
        self.at_work = np.maximum(0, self.world.own_drivers - self.world.weather["absent_drivers"])
        self.driving = lp.at_most(self.at_work)

    def _add_orders(self) -> None:
        """Every order is charged as a stockout, and serving a unit wins that back."""
        lp, orders = self.programme, self.world.orders[: self.world.hidden["orders"]]
        lp.constant -= self.world.skus["stockout_penalty"][orders["sku"]] @ orders["units"]
        last = np.minimum(orders["expiry"] + self.rules["deferrals_on"], self.rounds - 1)
        chances = last - orders["round"] + 1
        which = np.repeat(np.arange(len(orders)), chances)
        order, sku = orders[which], self.world.skus[orders["sku"][which]]
        when = order["round"] + np.arange(len(which)) - (chances.cumsum() - chances)[which]
        gain = order["value"] + sku["stockout_penalty"] - self.rules["delivery_cost"]
        gain -= sku["late_penalty"] * (when > order["due"]) + sku["late_penalty"] * (when > order["expiry"])
        served = lp.variables(gain, order["units"])
        lp.add(lp.at_most(orders["units"])[which], served)
        lp.add(self.driving[when, order["site"]], served, 1 / self.rules["driver_load"])
        self.most_waiting = np.zeros(self.deliveries.shape)
        np.add.at(self.most_waiting, (when, order["site"], order["sku"]), order["units"])
        self.serving = lp.equal_to(np.zeros(self.deliveries.shape))
        lp.add(self.serving[when, order["site"], order["sku"]], served, -1)

    def _most_help(self) -> Any:
        """Help is credited only beyond a site's own units, and the round's delivery is among those."""
        return np.maximum(0, self.most_waiting - self.deliveries).sum(axis=2)

    def _add_budget(self) -> None:
        """What is spent or saved in a round is at most its income and what was saved in the last."""
        income = np.where(self.now == 0, self.rules["starting_budget"], self.rules["budget_income"])
        self.budget = self.programme.at_most(income, where=self.rules["budget_on"])
        saved = self.programme.variables(0.0, income.cumsum())
        self.programme.add(self.budget, saved)
        self.programme.add(self.budget[1:], saved[:-1], -1)

    def _add_loans(self) -> None:
        lp, rules, routes = self.programme, self.rules, self.world.routes[:-1, :-1]
        most = self.at_work[:, :, None] * self.others * rules["loans_on"]
        lent = lp.variables(-routes["driver_cost"], most)
        lp.add(self.deals[:, None, None], lent, 1 / np.maximum(1, most))
        lp.add(self.budget[:, None, None], lent, rules["driver_book_price"] * self.price_levels)
        # A driver who is away cannot be absent, so a shortage takes fewer from a site that lent before it.
        missed = self.at_work / np.maximum(1, self.world.own_drivers)
        lendable = lp.at_most(self.at_work)
        for since in range(min(self.rounds, routes["rounds"].max() + rules["loan_rounds"])):
            started, running = lent[: self.rounds - since], since < routes["rounds"] + rules["loan_rounds"]
            for rows in (lendable, self.driving):
                lp.add(rows[since:, :, None], started, running * (missed[since:, :, None] if since else 1))
            lp.add(self.driving[since:, None, :], started, -1.0 * (running & (since >= routes["rounds"])))


def _standing_deliveries(world: World) -> Any:
    """[round, site, SKU]"""
    elapsed = np.arange(world.rules["rounds"] + 1)[:, None, None]
    owed = np.floor(world.supply[:-1]["per_round"] * elapsed + 1e-9)
    return np.diff(owed, axis=0) * ~world.weather["supplier_down"][..., None]
