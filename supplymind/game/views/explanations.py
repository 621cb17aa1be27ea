"""Why an entry was rejected or illegal, in words that a person or a model can act on."""

from collections.abc import Mapping
from typing import Any

from supplymind.game.names import Names
from supplymind.game.rules.codes import Reason
from supplymind.game.rules.state import Row
from supplymind.game.scenario import DRIVERS
from supplymind.harness.errors import brief

_WORDS = {
    Reason.PRICE_TOO_LOW: "the price is too low",
    Reason.NEEDED_HERE: "it needs them itself",
    Reason.DECLINED: "it declined",
    Reason.ALREADY_A_MEMBER: "it was already in a coalition this round",
    Reason.TOO_FEW_JOINED: "fewer than two joined",
    Reason.RESERVE_GUARDED: "the depot keeps its reserve for orders that expire now",
    Reason.NO_USE_FOR_IT: "the depot has enough, or it would come too late",
    Reason.UNKNOWN_SIGNAL: "this round has no such offer and request for one and the same SKU",
    Reason.SAME_WAREHOUSE: "a warehouse cannot give to itself",
    Reason.COUNT_BELOW_ONE: "the count must be at least 1",
    Reason.NEGATIVE_PRICE: "compensation cannot be negative",
    Reason.SWITCHED_OFF: "this kind of entry is switched off in the scenario",
    Reason.NO_DEAL_LEFT: "all {0[deals_per_round]} deals of the round are taken",
    Reason.OVER_CAPACITY: "too little is left of the round's capacity of {0[transfer_capacity]}",
    Reason.OVER_BUDGET: "it costs more than the budget has left after earlier entries",
    Reason.OVER_STOCK: "the giver has fewer units than that, after earlier entries",
    Reason.OVER_DRIVERS: "the lender has fewer free drivers of its own than that, after earlier entries",
    Reason.OVER_SIGNAL: "it is more than is left of the offer or of the request",
    Reason.NO_TRUCK: "no truck is free",
    Reason.OVER_TRUCK_LOAD: "a truck carries at most {0[truck_load]} units",
    Reason.OVER_PROCUREMENT_CAP: "at most {0[procurement_cap]} units can be procured in a round",
    Reason.REPEATED: "it repeats a deferral or a member",
    Reason.TOO_FEW_INVITED: "a coalition needs at least two members",
    Reason.OUT_OF_PATIENCE: "it has run out of patience, and deals no more in this round",
    Reason.TOO_LONG: "a coalition lasts at most {0[longest_coalition]} rounds",
}


def explain(reason: Reason, entry: Mapping[str, Any], names: Names, rules: Row) -> str:
    if reason == Reason.UNKNOWN_SKU:
        hint = "; drivers are lent under driver_loans" if entry["sku"] == DRIVERS else ""
        return f"there is no SKU {brief(entry['sku'])}{hint}"
    if reason == Reason.UNKNOWN_WAREHOUSE:
        named = entry["members"] or [entry["target"], entry["source"]]
        return f"there is no warehouse {brief(next(name for name in named if name not in names.site_index))}"
    return _WORDS[reason].format(rules)
