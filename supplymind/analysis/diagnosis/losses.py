"""Where the welfare went: the orders that were lost, the deals that would have saved them, and the costs.

A missed deal is gainful in hindsight, with all else as it was: the receiver lost those units, the giver would
have sold them, and it never came to need them itself. No unit, driver or truck is counted twice.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from supplymind.analysis.diagnosis.truth import Truth
from supplymind.analysis.records import BOUGHT

LEVERS: tuple[str, ...] = ("transfers", "loans", "depot", "deferrals", "coalitions", "illegal entries")
LEVERS += ("stranded stock", "shortage", "upkeep")  # which no one lever moves
UPKEEP = ("late_penalty", "holding_cost", "waste_penalty", "fairness_penalty")
NETWORK = "(network)"  # where a cost belongs to no one site


class Missed(NamedTuple):
    round: int  # in which it could have been made
    lever: str
    source: str
    target: str
    sku: str
    units: int
    price: float  # the least that the giver would have taken, in money
    gain: float  # in welfare
    obstacle: str | None  # "refused", "budget" or "capacity"


class Losses:
    """`amounts` sum to what serving every order at no other cost would have brought, less the welfare."""

    def __init__(self, truth: Truth) -> None:
        self.truth, self.names, self.world = truth, truth.network, truth.at(0)
        self.rules = self.world.rules
        self.amounts = defaultdict[tuple[int, str, str], float](float)  # by round, site and lever
        self.missed: list[Missed] = []
        self.spare = truth.left.clip(0)
        reserve = self.world.hidden["depot_reserve"] * self.world.supply[-1]["starting_units"]
        self.spare[:, -1] -= np.ceil(reserve).astype(int)
        self.room = truth.free_drivers * self.rules["driver_load"] - truth.served[:, :-1].sum(axis=2)
        self.idle_trucks = (truth.history("trucks")[1:] <= np.arange(truth.rounds)[:, None]).sum(axis=1)
        budgets = truth.history("clock")["budget"][:-1]
        self.money = budgets if self.rules["budget_on"] else np.full(truth.rounds, np.inf)
        made = [[move for move in truth.made[now] if move.kind in BOUGHT] for now in range(truth.rounds)]
        self.deals = [self.rules["deals_per_round"] - len(moves) for moves in made]
        loads = [sum(move.units for move in moves if move.good != truth.drivers) for moves in made]
        self.capacity = [self.rules["transfer_capacity"] - load for load in loads]
        # By round, giver and good: in the deals that were made, and in the missed ones found so far.
        self._given = truth.given.copy()
        self._unsaved: list[tuple[int, int, int, int, float]] = []
        for now in range(truth.rounds):
            for stake, site, sku in sorted(self._lost_orders(now), reverse=True):
                self._account_lost(now, site, sku, stake)
            self._account_costs(now)
        for unsaved in self._unsaved:
            self._account_unsaved(*unsaved)

    def _lost_orders(self, now: int) -> Iterator[tuple[float, int, int]]:
        """What a lost unit cost at each shelf: its cheapest expiring orders, scaled to the exact total."""
        truth, values = self.truth, {}
        world, last = truth.at(now), self.rules["rounds"] - 1
        for site, sku in np.argwhere(truth.lost[now]).tolist():
            queue = world.queues[site, : world.minds[site]["queued"]]
            is_expiring = (queue["sku"] == sku) & (np.minimum(queue["expiry"], last) <= now)
            orders = np.sort(queue[is_expiring], order="value")
            units = np.diff(np.minimum(orders["left"].cumsum(), truth.lost[now, site, sku]), prepend=0)
            values[site, sku] = float(units @ orders["value"])
        if not values:
            return
        orders = world.orders[: world.hidden["orders"]]
        arrived = orders[orders["round"] == now + 1]
        exact = self._waiting(now) + arrived["units"] @ arrived["value"] - self._waiting(now + 1)
        exact -= truth.trace.rounds[now]["public"]["terms"]["fulfilled_value"]
        for (site, sku), value in values.items():
            each = value * exact / (sum(values.values()) or 1) / truth.lost[now, site, sku]
            yield each - self.rules["delivery_cost"] + self.world.skus[sku]["stockout_penalty"], site, sku

    def _waiting(self, now: int) -> float:
        world = self.truth.at(now)
        is_open = np.arange(world.queues.shape[1]) < world.minds["queued"][:, None]
        return float((world.queues["left"] * world.queues["value"])[is_open].sum())

    def _account_lost(self, now: int, site: int, sku: int, stake: float) -> None:
        lost = int(self.truth.lost[now, site, sku])
        gain = stake - self.world.skus[sku]["late_penalty"]  # as they would have been served late, at worst
        undelivered = min(lost, int(self.truth.left[now, site, sku]))
        saved = {"loans": self._lend(now, site, sku, undelivered, gain), "transfers": 0, "depot": 0}
        for giver in np.argsort(self.names.km[:, site], kind="stable").tolist():
            wanted = min(lost - undelivered - saved["transfers"] - saved["depot"], int(self.room[now, site]))
            if wanted > 0 and giver != site:
                lever = "depot" if giver == self.truth.depot else "transfers"
                saved[lever] += self._send(now, giver, site, sku, wanted, gain)
        self._account_units(now, site, saved, stake)
        self._unsaved.append((now, site, sku, lost - sum(saved.values()), stake))

    def _account_unsaved(self, now: int, site: int, sku: int, lost: int, stake: float) -> None:
        """Stock is stranded where it is never needed, and no gainful deal could have fetched it."""
        wanted = lost
        for holder in range(self.truth.depot + 1):
            if wanted and (units := min(wanted, int((spare := self._unneeded(now, holder, sku)).min()))) > 0:
                spare -= units
                wanted -= units
        self._account_units(now, site, {"stranded stock": lost - wanted, "shortage": wanted}, stake)

    def _account_units(self, now: int, site: int, by_lever: dict[str, int], stake: float) -> None:
        for lever, units in by_lever.items():
            if units:
                self.amounts[now, self.names.warehouses[site], lever] += units * stake

    def _unneeded(self, start: int, holder: int, sku: int) -> np.ndarray:
        """The rounds in which a unit that is taken from the shelf would be missing there."""
        life = 1 if self.world.supply[holder, sku]["top_up_to"] else self.names.shelf_lives[sku]
        return self.spare[start : start + life if life else None, holder, sku]

    def _send(self, now: int, giver: int, site: int, sku: int, wanted: int, gain: float) -> int:
        route = self.world.routes[giver, site]
        if (start := now - int(route["rounds"])) < 0:
            return 0
        spare, cost = self._unneeded(start, giver, sku), 0.0
        if (units := min(wanted, int(spare.min()))) <= 0:
            return 0
        if giver == self.truth.depot:
            trucks = self.idle_trucks[start : start + 2 * route["rounds"]]
            cost = self.rules["truck_trip_cost"]
            units = min(units, self.rules["truck_load"]) if trucks.min() > 0 else 0
        else:
            willing = self._would_still_give(start, giver, site, sku)
            units = min(units, willing, self.rules["transfer_capacity"])
        if units <= 0 or (total := units * (gain - route["unit_cost"]) - cost) <= 0:
            return 0
        spare -= units
        self.room[now, site] -= units
        if giver == self.truth.depot:
            trucks -= 1
        self._note(start, giver, site, sku, int(units), total)
        return int(units)

    def _lend(self, now: int, site: int, sku: int, wanted: int, gain: float) -> int:
        load, drivers = int(self.rules["driver_load"]), self.truth.drivers
        unused = self._unneeded(now, site, sku)
        wanted = min(wanted, int(unused.min()))
        if wanted <= 0 or not self.rules["loans_on"]:
            return 0
        for giver in np.argsort(self.names.km[:-1, site], kind="stable").tolist():
            route = self.world.routes[giver, site]
            if giver == site or (start := now - int(route["rounds"])) < 0:
                continue
            room = self.room[start : now + self.rules["loan_rounds"], giver]
            willing = self._would_still_give(start, giver, site, drivers)
            count = min(-(-wanted // load), room.min() // load, willing)
            units = min(wanted, count * load)
            if count > 0 and (total := units * gain - count * route["driver_cost"]) > 0:
                room -= count * load
                unused -= units
                self._note(start, giver, site, drivers, int(count), total)
                return int(units)
        return 0

    def _would_still_give(self, now: int, giver: int, site: int, good: int) -> int:
        return self.truth.would_give(now, giver, site, good) - self._given[now, giver, good]

    def _note(self, now: int, giver: int, site: int, good: int, units: int, gain: float) -> None:
        truth, price, obstacle = self.truth, 0.0, None
        load = units * (good != truth.drivers)
        if giver != truth.depot:
            price = truth.price(now, giver, site, good, units, self._given[now, giver, good])
            self._given[now, giver, good] += units
        if any((move.receiver, move.good) == (site, good) for move in truth.refused[now]):
            obstacle = "refused"
        elif giver != truth.depot:
            if price > self.money[now]:
                obstacle = "budget"
            elif self.deals[now] < 1 or self.capacity[now] < load:
                obstacle = "capacity"
            else:
                self.money[now] -= price
                self.deals[now] -= 1
                self.capacity[now] -= load
        lever = "depot" if giver == truth.depot else "loans" if good == truth.drivers else "transfers"
        named = self.names.holders[giver], self.names.holders[site], self.names.goods[good]
        self.missed.append(Missed(now, lever, *named, units, price, float(gain), obstacle))

    def _account_costs(self, now: int) -> None:
        terms = self.truth.trace.rounds[now]["public"]["terms"]
        rest = {
            "transfers": terms["transfer_cost"],
            "depot": terms["central_replenishment_cost"],
            "coalitions": -terms["coalition_bonus"],
            "illegal entries": terms["invalid_action_penalty"],
            "upkeep": sum(terms[term] for term in UPKEEP),
        }
        for move in self.truth.made[now]:
            lever, cost = self._cost(move)
            self.amounts[now, move.target, lever] += cost
            rest["depot" if lever == "depot" else "transfers"] -= cost
        for site, cost in self._deferrals(now):
            self.amounts[now, site, "deferrals"] += cost
            rest["upkeep"] -= cost
        for lever, cost in rest.items():
            if abs(cost) > 1e-9:
                self.amounts[now, NETWORK, lever] += cost

    def _cost(self, move: Any) -> tuple[str, float]:
        route = self.world.routes[move.giver, move.receiver]
        if move.good == self.truth.drivers:
            return "loans", route["driver_cost"] * move.units
        if move.giver == self.truth.depot:
            return "depot", route["unit_cost"] * move.units + self.rules["truck_trip_cost"]
        return "transfers", route["unit_cost"] * move.units

    def _deferrals(self, now: int) -> Iterator[tuple[str, float]]:
        """An order that is marked as deferred in the next round was deferred in this one."""
        world = self.truth.at(now + 1)
        is_open = np.arange(world.queues.shape[1]) < world.minds["queued"][:, None]
        for site, place in np.argwhere(is_open & world.queues["deferred"]).tolist():
            order = world.queues[site, place]
            yield self.names.warehouses[site], float(order["left"] * world.skus[order["sku"]]["late_penalty"])
