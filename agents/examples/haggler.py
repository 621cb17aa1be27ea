"""An orchestrator with a memory: supplymind run --policy agents/examples/haggler.py:Haggler"""

from collections import defaultdict
from typing import Any

from supplymind import Observation, reactive

FIRST_BID = 0.5  # times the book price
DEAREST_BID = 1.2


class Haggler:
    """Learns each warehouse's price, and asks the cheapest. It is made afresh for each episode."""

    def __init__(self) -> None:
        self.bids: defaultdict[str, float] = defaultdict(lambda: FIRST_BID)

    def __call__(self, obs: Observation) -> dict[str, Any]:
        self.learn(obs)
        depot_trips = reactive(obs)["central_replenishments"]
        return {"central_replenishments": depot_trips, "inventory_transfers": self.transfers(obs)}

    def learn(self, obs: Observation) -> None:
        for answer in obs.feedback.answers:
            if answer.kind == "transfer" and answer.source is not None:
                if answer.status == "accepted":
                    self.bids[answer.source] *= 0.95
                elif answer.reason == "price_too_low":
                    self.bids[answer.source] *= 1.5

    def transfers(self, obs: Observation) -> list[dict[str, Any]]:
        rules = obs.rules
        transfers: list[dict[str, Any]] = []
        budget, capacity = float("inf") if obs.budget is None else obs.budget, rules.transfer_capacity
        for sku in sorted(rules.skus, key=lambda sku: -rules.skus[sku].stockout_penalty):
            shelves = {name: site.stock[sku] for name, site in obs.warehouses.items()}
            spare = {name: shelf.units - shelf.reported_waiting for name, shelf in shelves.items()}
            needy = min(spare, key=spare.__getitem__)
            givers = [name for name in spare if spare[name] >= 4 and self.bids[name] <= DEAREST_BID]
            if not givers or len(transfers) == rules.deals_per_round:
                continue
            giver = min(givers, key=self.bids.__getitem__)
            unit_price = self.bids[giver] * rules.skus[sku].book_price
            units = int(min(-spare[needy], spare[giver] / 2, capacity, budget / unit_price))
            if units > 0:
                budget, capacity = budget - units * unit_price, capacity - units
                ends = {"from_warehouse": giver, "to_warehouse": needy}
                transfers.append({**ends, "sku": sku, "units": units, "compensation": units * unit_price})
        return transfers
