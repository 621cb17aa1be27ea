"""The numbers and habits of bargaining, and the variants that the audit compares."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from supplymind.harness.errors import check_format_version
from supplymind_agents.planning.settings import Settings

TUNED = Path(__file__).with_name("tuned.json")
TUNED_FORMAT = 1


class Tactics(NamedTuple):
    """All are positive. A `doubt` is a standard deviation, of a price's log."""

    # Haggling
    usual_opening: float = 0.8  # the mark-up that it expects at first
    opening_doubt: float = 0.12  # of how far a site comes down
    probe: float = 0.45  # a bid that is meant to be refused, as a share of the price that it expects
    margin: float = 1.0  # a bid that is meant to be taken lies this many doubts above that price
    last_margin: float = 1.3  # the same, with no turn left
    least_doubt: float = 0.06
    turn_worth: float = 2.0  # how much a concession must save, in turn costs
    courtesy: float = 0.5  # welfare a unit, for a fair price
    # Promises
    usual_faith: float = 0.4
    cover: float = 0.7  # the most of a price that a promise pays
    line_share: float = 0.85  # of the credit that it thinks it has, the share that it uses
    help_cost: float = 0.3  # in welfare, of promising goods of book value 1
    debt_cost: float = 0.01  # what each 1 that it already owes the site adds to that
    payment_cost: float = 1.0  # of promising money, as a multiple of paying it now
    help_worth: float = 0.4  # in welfare, of delivering book value 1 that is due now
    help_fade: float = 0.7  # the share of that left for each round until it is due
    ending: float = 3.5  # rounds before the end from which it no longer keeps its word
    # Messages
    first_odds: float = 1.5  # that a stranger is sincere
    evidence: float = 1.0  # weight of a claim that was checked
    demand_weight: float = 1.0
    sureness: float = 1.0  # how much a claim that it believes lessens its doubt
    forecast_odds: float = 4.0  # the weight of a reported forecast, against 1 for the usual demand
    outage_weight: float = 0.8
    gossip_doubt: float = 0.15
    own_doubt: float = 0.04  # of the price that a sincere site names for itself
    price_lie: float = 0.65  # the log of what it thinks that a liar multiplies a price by
    asking_doubt: float = 0.08  # from which it asks a site for its price
    # Coalitions
    most_lie: float = 0.5  # the inflation up to which a site is welcome
    lie_doubt: float = 0.5  # how many of its doubts it adds to that
    split: float = 0.45
    takes_all: float = 1.5  # above 1, its coalitions pool all stock
    retry_rounds: float = 3.0  # before it asks again a site that declined or left
    pool_trust: float = 0.8  # share of the pool's coming flows that it counts on
    member_worth: float = 0.8  # how much a member's shortage counts, as the pool may relieve it


USUAL_WAYS = {
    "haggles": True,
    "promises": True,
    "keeps_word": True,
    "listens": True,
    "doubts": True,
    "has_a_say": True,
    "chooses_guests": True,
}
VARIANTS: dict[str, dict[str, bool]] = {
    "one_turn": {"haggles": False},
    "no_promises": {"promises": False},
    "breaks_promises": {"keeps_word": False},
    "deaf": {"listens": False},
    "believes_all": {"doubts": False},
    "no_say": {"has_a_say": False},
    "invites_everyone": {"chooses_guests": False},
}


@cache
def _tuned() -> dict[str, Any]:
    stored = json.loads(TUNED.read_text(encoding="utf-8"))
    check_format_version(stored["format_version"], TUNED_FORMAT)
    return stored["variants"]


def tuned_numbers(variant: str) -> dict[str, float]:
    """Tuned on `open_bargaining`. A variant's own numbers replace some of `adaptive`'s."""
    return Settings()._asdict() | Tactics()._asdict() | _tuned()["adaptive"] | _tuned().get(variant, {})
