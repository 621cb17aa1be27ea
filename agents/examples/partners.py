"""Partners to copy: supplymind run --policy adaptive --partner warehouses=agents/examples/partners.py:liar

An action may leave anything out, and the seat's script then fills it in.
"""

from typing import Any

from supplymind import DepotObservation, WarehouseObservation

EXAGGERATION = 3
FAIR_PRICE = 0.8  # times the book price
ROUNDS_OF_GRUDGE = 4


def liar(obs: WarehouseObservation) -> dict[str, Any]:
    """Reports three times its needs, and requests stock to match."""
    if obs.phase != "publish":
        return {}
    reports, requests = {}, []
    for sku, need in obs.needs.items():
        waiting = EXAGGERATION * need.waiting
        reports[sku] = {
            "waiting": waiting,
            "expiring": EXAGGERATION * need.expiring,
            "expected": round(EXAGGERATION * need.forecast),
        }
        if (lacking := waiting - obs.warehouses[obs.agent].stock[sku].units) > 0:
            requests.append({"sku": sku, "units": lacking})
    return {"reports": reports, "requests": requests}


def miser(obs: WarehouseObservation) -> dict[str, Any]:
    """Offers nothing, and refuses everything."""
    if obs.phase == "publish":
        return {"offers": []}
    return {"replies": [{"proposal_id": each.proposal_id, "accept": False} for each in obs.proposals]}


class GrudgeBearer:
    """Sells what it can spare at a fair price. After a lower bid it refuses all deals for a while."""

    def __init__(self) -> None:
        self.deals_again_in = 0  # a round

    def __call__(self, obs: WarehouseObservation) -> dict[str, Any]:
        if obs.phase == "publish":
            return {"offers": []}
        spare = {
            sku: obs.warehouses[obs.agent].stock[sku].units - need.waiting for sku, need in obs.needs.items()
        }
        replies = []
        for asked in obs.proposals:
            reply: dict[str, Any] = {"proposal_id": asked.proposal_id, "accept": False}
            if asked.kind == "transfer" and asked.sku and obs.round >= self.deals_again_in:
                price = FAIR_PRICE * asked.units * obs.rules.skus[asked.sku].book_price
                if (asked.compensation or 0.0) < price:
                    self.deals_again_in = obs.round + 1 + ROUNDS_OF_GRUDGE
                    reply |= {"reason": "price_too_low", "counter_price": price}
                elif asked.units > spare[asked.sku]:
                    reply["reason"] = "needed_here"
                else:
                    spare[asked.sku] -= asked.units
                    reply["accept"] = True
            replies.append(reply)
        return {"replies": replies}


def obliging_depot(obs: DepotObservation) -> dict[str, Any]:
    """Ships and buys whatever it is asked to."""
    return {"replies": [{"proposal_id": each.proposal_id, "accept": True} for each in obs.proposals]}
