"""The part of the programme that follows one SKU through time.

Arrays are indexed by round first, then by holder (the giver before the receiver), and last by age.
"""

from typing import Any

import numpy as np

from supplymind.game.bound.prices import can_be_allies
from supplymind.game.bound.programme import ABSENT, Indices
from supplymind.game.bound.shared import Shared


class Stock:
    """Adds itself to the programme. Stock that keeps, or outlasts the episode, has a single age."""

    def __init__(self, shared: Shared, sku: int) -> None:
        self.shared, self.sku, self.lp = shared, sku, shared.programme
        world = shared.world
        self.row = world.skus[sku]
        self.spoils = 0 < self.row["shelf_life"] <= shared.rounds
        self.ages = np.arange(self.row["shelf_life"] if self.spoils else 1)
        self.top_up = world.supply[:-1, sku]["top_up_to"] * ~world.weather["supplier_down"]
        self.fate = self._cost_if_never_used()
        fresh = np.zeros((shared.rounds, shared.sites + 1, len(self.ages)))
        fresh[:, :-1, 0] = shared.deliveries[:, :, sku]
        fresh[0, :, 0] += world.supply[:, sku]["starting_units"]
        self.lp.constant -= (fresh * self.fate[:, None]).sum()
        self.plenty = fresh.sum() + self.top_up.sum() + shared.rounds * shared.rules["procurement_cap"]
        self.balance = self.lp.equal_to(fresh)  # what goes out or is left = what comes in
        self._add_shelves()
        self._add_transfers()
        self._add_depot()
        self._add_top_ups()

    def _cost_if_never_used(self) -> Any:
        """[round, age]. Holding and waste are the same everywhere, so a unit's path does not matter."""
        rounds_left = (self.shared.rounds - self.shared.now)[:, None]
        until_spoilt = self.ages[::-1] if self.spoils else rounds_left
        held, wasted = np.minimum(until_spoilt, rounds_left), until_spoilt < rounds_left
        return self.row["holding_cost"] * held + self.row["waste_penalty"] * wasted

    def _balance_after(self, delay: Any, holder: Any) -> Indices:
        """[round, *shape of the arguments, age]: the row that stock enters `delay` rounds later, if any."""
        delay, holder = (array[..., None] for array in np.broadcast_arrays(delay, holder))
        when = self.shared.now.reshape(-1, *[1] * delay.ndim) + delay
        age = self.ages + delay * self.spoils
        usable = (when < self.shared.rounds) & (age < len(self.ages))
        return np.where(usable, self.balance[when * usable, holder, age * usable], ABSENT)

    def _add_shelves(self) -> None:
        lp, shared = self.lp, self.shared
        self.left = lp.variables(np.zeros(self.balance.shape), self.plenty)
        self.used = lp.variables(self.fate[:, None], shared.most_waiting[:, :, self.sku, None])
        lp.add(self.balance, self.left)
        lp.add(self.balance[:, :-1], self.used)
        lp.add(shared.serving[:, :, self.sku, None], self.used)
        lp.add(self._balance_after(1, np.arange(shared.sites + 1)), self.left, -1)

    def _add_transfers(self) -> None:
        lp, shared, rules = self.lp, self.shared, self.shared.rules
        routes = shared.world.routes[:-1, :-1]
        arrival = self._balance_after(routes["rounds"], np.arange(shared.sites))
        # A load that spoils or is still on the road at the end can do nothing but bring on a top-up.
        useful = (arrival != ABSENT) | self.top_up.any()
        gain = rules["coalition_bonus"] * can_be_allies(shared.world) - routes["unit_cost"]
        self.sent = lp.variables(
            gain[..., None], rules["transfer_capacity"] * (useful & shared.others[..., None])
        )
        lp.add(self.balance[:, :-1, None], self.sent)
        lp.add(arrival, self.sent, -1)
        self.at_once = np.where(routes["rounds"][..., None] == 0, self.sent, ABSENT)
        not_passed_on = lp.at_most(np.zeros(self.used.shape))
        lp.add(not_passed_on[:, None], self.at_once)
        lp.add(not_passed_on, self.left[:, :-1], -1)
        lp.add(not_passed_on, self.used, -1)
        each_round = np.s_[:, None, None, None]
        lp.add(shared.capacity[each_round], self.sent)
        lp.add(shared.budget[each_round], self.sent, self.row["book_price"] * shared.price_levels[..., None])

    def _add_depot(self) -> None:
        lp, shared, rules, routes = self.lp, self.shared, self.shared.rules, self.shared.world.routes[-1, :-1]
        arrival = self._balance_after(routes["rounds"], np.arange(shared.sites))
        load = max(1, rules["truck_load"])
        cost = routes["unit_cost"] + rules["truck_trip_cost"] / load
        shipped = lp.variables(
            -cost[:, None], len(shared.world.trucks) * rules["truck_load"] * (arrival != ABSENT)
        )
        lp.add(self.balance[:, -1:], shipped)
        lp.add(arrival, shipped, -1)
        for since in range(min(shared.rounds, 2 * routes["rounds"].max())):
            busy = (since < 2 * routes["rounds"])[:, None]
            lp.add(shared.trucks[since:, None, None], shipped[: shared.rounds - since], busy / load)
        arrives = np.s_[rules["procurement_rounds"] : -1]
        cost = self.row["procurement_cost"] + self.fate[arrives, 0]
        bought = lp.variables(-cost, rules["procurement_cap"] * rules["procurement_on"])
        lp.add(self.balance[arrives, -1, 0], bought, -1)
        lp.add(shared.procurement[: len(bought)], bought)

    def _add_top_ups(self) -> None:
        """On top of the standing delivery: enough to reach the level, and no more than went out."""
        lp, level = self.lp, self.top_up
        most = np.maximum(0, level - self.shared.deliveries[:, :, self.sku])
        most[0] = np.maximum(0, most[0] - self.shared.world.supply[:-1, self.sku]["starting_units"])
        added = lp.variables(-self.fate[:, :1], most)
        lp.add(self.balance[:, :-1, 0], added, -1)
        enough = lp.at_most(-level, where=level > 0)
        lp.add(enough[..., None], self.left[:, :-1], -1)
        lp.add(enough[..., None], self.used, -1)
        lp.add(enough[:, None, :, None], self.at_once)
        lp.add(enough[..., None, None], self.sent, -1)
        replaced = lp.at_most(0, where=(level[1:] > 0) & (level[:-1] > 0))
        lp.add(replaced, added[1:])
        lp.add(replaced[..., None], self.used[:-1], -1)
        lp.add(replaced[..., None, None], self.sent[:-1], -1)
        lp.add(replaced, self.left[:-1, :-1, -1], -1.0 * self.spoils)
