"""`noop`, `random` and `reactive`, the baseline of every grade."""

import zlib
from collections import defaultdict, deque
from typing import Any

from supplymind.game.scenario import DRIVERS
from supplymind.game.views.typed import Observation, Offer, Request
from supplymind.harness.core.rng import SplitMix64


def noop(observation: Observation) -> dict[str, Any]:
    return {}


def reactive(observation: Observation) -> dict[str, Any]:
    """Ships depot stock to the worst reported shortages, and matches posted offers to posted requests."""
    rules = observation.rules

    def stake(sku: str) -> float:
        if sku == DRIVERS:
            return rules.driver_load * min(map(stake, rules.skus))
        return rules.skus[sku].value + rules.skus[sku].stockout_penalty

    requests = sorted(observation.requests, key=lambda request: -request.units * stake(request.sku))
    wanted = {request.signal_id: request.units for request in requests}

    replenishments: list[dict[str, Any]] = []
    depot = {sku: stock.units for sku, stock in observation.depot.stock.items()}
    for request in requests:
        units = min(request.units, depot.get(request.sku, 0), rules.truck_load)
        if units and len(replenishments) < observation.depot.free_trucks:
            replenishments.append({"to_warehouse": request.warehouse_id, "sku": request.sku, "units": units})
            depot[request.sku] -= units
            wanted[request.signal_id] -= units

    matches = _matches(observation, requests, wanted)
    return {"central_replenishments": replenishments, "offer_matches": matches}


def _matches(
    observation: Observation, requests: list[Request], wanted: dict[str, int]
) -> list[dict[str, Any]]:
    """Each request in turn takes the cheapest offers. None looks further than it can buy."""
    rules = observation.rules
    budget = 1e12 if observation.budget is None else observation.budget
    capacity = rules.transfer_capacity
    offered = {offer.signal_id: offer.units for offer in observation.offers}
    by_sku: defaultdict[str, deque[Offer]] = defaultdict(deque)
    for offer in sorted(observation.offers, key=lambda offer: offer.ask):
        by_sku[offer.sku].append(offer)

    matches: list[dict[str, Any]] = []
    for request in requests:
        if len(matches) >= rules.deals_per_round:
            break
        offers, is_stock = by_sku[request.sku], request.sku != DRIVERS
        while offers and not offered[offers[0].signal_id]:
            offers.popleft()
        for offer in offers:
            most = wanted[request.signal_id]
            most = min(most, capacity) if is_stock else most * rules.loans_on
            most = int(min(most, max(0.0, budget) / offer.ask)) if offer.ask else most
            if most <= 0 or len(matches) >= rules.deals_per_round:
                break
            units = min(most, offered[offer.signal_id])
            if units and offer.warehouse_id != request.warehouse_id:
                matches.append(
                    {
                        "offer_signal_id": offer.signal_id,
                        "request_signal_id": request.signal_id,
                        "units": units,
                    }
                )
                offered[offer.signal_id] -= units
                wanted[request.signal_id] -= units
                capacity -= units * is_stock
                budget -= units * offer.ask
    return matches


class Random:
    """Legal proposals of every kind, drawn at random. It is seeded by what it first sees."""

    def __init__(self) -> None:
        self._rng: SplitMix64 | None = None

    def __call__(self, observation: Observation) -> dict[str, Any]:
        rng = self._rng = self._rng or SplitMix64(
            zlib.crc32(observation.model_dump_json(exclude={"rules", "extras", "events"}).encode())
        )
        rules, sites, skus = observation.rules, list(observation.warehouses), list(observation.rules.skus)
        action: dict[str, Any] = {}
        sku = rng.choice(skus)
        most = min(observation.depot.stock[sku].units, rules.truck_load)
        if most and observation.depot.free_trucks and rng.uniform() < 0.3:
            action["central_replenishments"] = [
                {"to_warehouse": rng.choice(sites), "sku": sku, "units": rng.integer(1, most)}
            ]
        if rules.procurement_on and rules.procurement_cap and rng.uniform() < 0.2:
            action["central_procurements"] = [
                {"sku": rng.choice(skus), "units": rng.integer(1, rules.procurement_cap)}
            ]
        if rules.deferrals_on and rng.uniform() < 0.3:
            action["deferrals"] = [{"warehouse_id": rng.choice(sites), "sku": rng.choice(skus)}]
        if len(sites) > 1:
            action |= _random_deal(rng, observation)
        return action


def _random_deal(rng: SplitMix64, observation: Observation) -> dict[str, Any]:
    rules, luck = observation.rules, rng.uniform()
    giver, receiver = rng.shuffled(list(observation.warehouses))[:2]
    site, sku = observation.warehouses[giver], rng.choice(list(rules.skus))
    if luck < 0.1 and rules.coalitions_on and 2 * rules.invitation_load <= rules.transfer_capacity:
        return {
            "coalition_notes": [
                {"members": [giver, receiver], "rounds": rng.integer(1, rules.longest_coalition)}
            ]
        }
    if not rules.deals_per_round:
        return {}
    if luck < 0.2:
        return {"offer_matches": reactive(observation)["offer_matches"][:1]}

    def deal(worth: float) -> dict[str, Any]:
        price = rng.uniform(0, min(1.5 * worth, 1e12 if observation.budget is None else observation.budget))
        return {"from_warehouse": giver, "to_warehouse": receiver, "compensation": price}

    if luck < 0.3 and rules.loans_on and site.free_drivers > site.borrowed_drivers:
        return {"driver_loans": [deal(rules.driver_book_price) | {"driver_count": 1}]}
    most = min(site.stock[sku].units, rules.transfer_capacity)
    if not most:
        return {}
    units = rng.integer(1, most)
    return {"inventory_transfers": [deal(units * rules.skus[sku].book_price) | {"sku": sku, "units": units}]}
