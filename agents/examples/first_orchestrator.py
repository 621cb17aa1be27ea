"""An orchestrator to copy: supplymind run --policy agents/examples/first_orchestrator.py:orchestrate"""

from typing import Any

from supplymind import Observation


def orchestrate(obs: Observation) -> dict[str, Any]:
    """For each SKU, asks the warehouse with most to spare to help the one that is shortest."""
    transfers: list[dict[str, Any]] = []
    budget = float("inf") if obs.budget is None else obs.budget
    for sku, facts in obs.rules.skus.items():
        shelves = {name: site.stock[sku] for name, site in obs.warehouses.items()}
        spare = {name: shelf.units - shelf.reported_waiting for name, shelf in shelves.items()}
        ranked = sorted(spare, key=spare.__getitem__)
        needy, giver = ranked[0], ranked[-1]
        units = min(-spare[needy], spare[giver] // 2, 5)
        price = 0.6 * facts.book_price * units
        if 0 < price <= budget and len(transfers) < obs.rules.deals_per_round:
            budget -= price
            ends = {"from_warehouse": giver, "to_warehouse": needy}
            transfers.append({**ends, "sku": sku, "units": units, "compensation": price})
    return {"inventory_transfers": transfers}
