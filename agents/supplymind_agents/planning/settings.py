"""The planner's numbers, and the variants of it that the audit compares."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from supplymind.harness.errors import check_format_version

TUNED = Path(__file__).with_name("tuned.json")
TUNED_FORMAT = 1
FALLBACK_TASK = "scarcity_negotiation"


class Settings(NamedTuple):
    """All are positive, and all are tuned. A `doubt` is a standard deviation."""

    # What money and capacity are worth, in welfare
    money_worth: float = 2.0
    saving_rounds: float = 5.0  # a budget of this many rounds' income makes money e times less dear
    capacity_worth: float = 0.5
    # Demand
    foresight: float = 0.85  # how much a receiver's shortage counts for each round that it lies ahead
    caution: float = 0.9  # the same for a giver's
    persistence: float = 0.75  # how much of a shock is left after a round
    forecast_doubt: float = 0.25
    burstiness: float = 1.0
    patience: float = 0.5  # rounds that a new order can wait
    lateness: float = 0.5  # weight of the late penalty
    suspicion: float = 1.0  # multiplies the exaggeration that it believes in
    # Bargaining
    price_factor: float = 1.0
    price_doubt: float = 0.07
    price_drift: float = 0.05  # how far a price may move in a round
    spare_doubt: float = 0.7
    spare_hope: float = 0.5  # units that a site may give beyond the estimate
    fairness_gain: float = 0.5  # the trust that a fair price buys, a unit
    curiosity: float = 1.0  # what it is worth to learn a price
    refusal_cost: float = 1.0
    driver_worth: float = 0.5  # share of the cheapest stake that a delivery saves
    driver_blame: float = 0.5  # how much less stock is worth where drivers are short
    # The other levers
    depot_reach: float = 0.9  # chance that the depot's first unit fills an order
    depot_share: float = 0.5  # share of coming stockouts that the depot can be in time for
    depot_thrift: float = 0.7  # how much of that later use it counts against shipping now
    restock_hope: float = 0.68  # chance that a procured unit fills an order, when the network is empty
    restock_rounds: float = 2.3  # rounds of demand in the network's stock that halve that chance
    restock_margin: float = 8.0  # rounds before the end from which procuring is ever less likely to pay
    restock_thrift: float = 0.5  # how much of the cost of replacing a unit it counts against shipping it
    deferral_cost: float = 1.0
    least_join_chance: float = 0.3
    quorum: float = 0.5  # share of all sites that must be expected to join


# How each variant departs from `memory.USUAL_HABITS`. The last three differ in their world, and so in tuning.
HABITS: dict[str, dict[str, bool]] = {
    "planner": {"pools": True},
    "adaptive": {},
    "informed": {"is_told": True},
    "depot_only": {"trades": False, "invites": False},
    "no_loans": {"borrows": False},
    "no_deferrals": {"defers": False},
    "no_coalitions": {"invites": False},
    "no_procurement": {"procures": False},
    "always_invites": {"always_invites": True},
    "always_defers": {"always_defers": True},
    "all_cooperative": {},
    "all_selfish": {},
    "frozen_relationships": {},
}


@cache
def _tuned() -> dict[str, Any]:
    stored = json.loads(TUNED.read_text(encoding="utf-8"))
    check_format_version(stored["format_version"], TUNED_FORMAT)
    return stored["tasks"]


def tuned_settings(task: str, variant: str) -> Settings:
    """A task that was not tuned for gets the default task's.

    There an ablation gets `adaptive`'s, so that dropping a lever which does nothing changes nothing.
    """
    tuned = _tuned()
    form = variant if variant in ("planner", "informed") else "adaptive"
    own = tuned.get(task, {})
    return Settings(**(own.get(variant) or own.get(form) or tuned[FALLBACK_TASK][form]))
