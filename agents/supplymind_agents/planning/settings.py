"""The planner's numbers. All are positive, and `_sd` is a standard deviation.

Each has two values: for a cheap market and for a dear one. The planner blends them by the prices that it
meets (`inference/market.py`), and never by a scenario's name or rules.
"""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from supplymind.game.rules.state import Board
from supplymind.harness.errors import UsageError, unknown

TUNED = Path(__file__).with_name("tuned.json")

Settings = Mapping[str, float | Sequence[float]]  # by name: one value for both markets, or one for each

PLANNING = (
    # What money and capacity are worth
    "money_worth",
    "saving_rounds",  # a budget of this many rounds' income makes money e times less dear
    "capacity_worth",
    # Demand
    "foresight",  # how much a receiver's shortage counts for each round that it lies ahead
    "caution",  # the same for a giver's
    "persistence",  # how much of a shock is left after a round
    "forecast_sd",
    "burstiness",
    "patience",  # rounds that a new order can wait
    "lateness",  # weight of the late penalty
    "suspicion",  # multiplies the exaggeration that it believes in
    # Deals
    "price_factor",
    "bid_sd",
    "spare_sd",
    "spare_hope",  # units that a site may give beyond the estimate
    "driver_worth",  # share of the cheapest stake that a delivery saves
    "driver_blame",  # how much less stock is worth where drivers are short
    # What a bid is worth beyond its deal
    "curiosity",  # for learning a price
    "refusal_cost",
    "fairness_gain",  # of a fair unit at any site
    "trust_worth",  # of a fair unit at a reciprocator
    "trust_thrift",
    "goodwill_worth",  # of making a receiver cheap for the giver
    "payback_rounds",  # before the end, from which the future counts ever less
    "offence_cost",  # of a lowball at a reciprocator
    "rudeness_cost",  # of any lowball
    "drain_care",
    "call_worth",  # of a refusal that starts a bluffer coming down
    "impatience_cost",  # of asking it again too soon
    # The other levers
    "depot_reach",  # chance that the depot's first unit fills an order
    "depot_share",  # share of coming stockouts that the depot can be in time for
    "depot_thrift",  # how much of that later use it counts against shipping now
    "restock_hope",  # chance that a procured unit fills an order, when the network is empty
    "restock_rounds",  # rounds of demand in the network's stock that halve that chance
    "restock_margin",  # rounds before the end from which procuring is ever less likely to pay
    "restock_thrift",  # how much of the cost of replacing a unit it counts against shipping it
    "restock_reach",  # share of the coming stockouts that procured units can prevent
    "deferral_cost",
    "least_join_chance",
    "quorum",  # share of all sites that must be expected to join
)
# These pick the blend, so each has one value.
MARKET = (
    "dear_odds",  # before it has seen a price; odds are for to against
    "dear_quote",  # a site's first quote above this multiple of the book price speaks for a dear market
    "quote_weight",
    "lapse_weight",  # for `memoryless`: of a track record whose prices have lapsed
)
INFERENCE = (
    # What it expects of a stranger. Prices are multiples of the book price.
    "usual_price",
    "usual_spread",
    "loyal_price",
    "loyal_spread",
    "loyal_odds",
    "bluff_odds",
    "gouge_odds",
    "change_odds",  # of a new character, each round
    "gouge",  # mark-up for an urgent receiver
    "usual_lie",
    "scarce_lie",
    "lie_drift",
    "candour",  # the share of its exaggeration that a site drops in a coalition
    "usual_keep",
    "keep_sd",
    "usual_dig",
    "usual_safety",
    "liars_safety",  # what a site that inflates adds to those rounds
    # How it reads answers and quotes, in logs of prices
    "price_sd",
    "price_drift",  # how far a price may move in a round
    "ask_markup",
    "ask_sd",
    "ask_bias",  # the error that more asks in one round do not lessen
    "ask_learning",
    "list_price",
    "least_markup",
    "counter_markup",
    "counter_sd",
    # How it thinks that goodwill between sites acts
    "goodwill_discount",  # if it is strong
    "goodwill_odds",  # that it is
    "goodwill_evidence",  # the weight of an answer on that
    "help_gain",
    "refusal_loss",
    "goodwill_fade",
    # How it thinks that its own treatment of a site acts
    "generosity",  # a reciprocator's price at full trust is divided by 1 plus this
    "plain_generosity",  # any other's
    "trust_gain",  # for a fair unit that fills an order
    "later_use",  # share of the units that no order waits for, and that fill one in time
    "trust_fade",
    "lowball_loss",
    "drained_loss",
    "sulk_rounds",
    "bluff_markup",
    "concession",
    "nerve",
    "shift_sd",  # of a move that those predict, as a share of it
    # How `memoryless` reads a track record
    "accepted_factor",
    "accepted_sd",
    "refused_factor",
    "refused_sd",
    "accepters_price",
    "refusers_markup",
    "record_sd",
    "liking_gain",  # the others' goodwill toward a site, for each deal that it has accepted
    "served_wait",  # rounds in which an order is reported
    "lost_wait",
)
TALKS = (
    # Haggling
    "usual_opening",  # the mark-up that it expects at first
    "usual_patience",  # the refusals in a round that it expects a site to bear
    "opening_sd",  # of how far a site comes down
    "probe",  # a bid that is meant to be refused, as a share of the price that it expects
    "margin",  # a bid that is meant to be taken lies this many standard deviations above that price
    "last_margin",  # the same, with no turn left
    "eagerness",  # what it adds to that, for each factor of e by which a deal's gain exceeds its price
    "least_sd",
    "turn_worth",  # how much a concession must save, in turn costs
    "courtesy",  # what a fair price is worth, a unit
    # Promises
    "usual_faith",
    "help_liking",  # what it thinks that promised goods are worth to a site, as a share of its price
    "cover",  # the most of a price that a promise pays
    "line_share",  # of the credit that it thinks it has, the share that it uses
    "income_share",  # of its income until the due round, the most that it promises
    "help_price",  # the money that it sets aside to deliver goods of book value 1
    "help_cost",  # of promising goods of book value 1
    "debt_cost",  # what each 1 that it already owes the site adds to that
    "need_relief",  # how much the site's coming shortages lessen them
    "payment_cost",  # of promising money, as a multiple of paying it now
    "default_cost",  # the same, for money that it does not mean to pay
    "help_worth",  # of delivering book value 1 that is due now
    "help_fade",  # the share of that left for each round until it is due
    "load_cost",  # what each credit line of help that it must deliver a round adds
    "most_burden",  # the most that those come to
    "burden_share",  # how much of that it counts against a new promise
    "closing_worth",  # of delivering the last of it, in units
    "ending",  # rounds before the end from which a defaulter no longer keeps its word
    # Messages
    "sincere_odds",  # of a stranger
    "evidence",  # weight of a claim that was checked
    "surest",  # the log odds of sincerity beyond which it does not go, since a site may change
    "overclaim",  # by how many units a claim may exceed the orders that came, and still hold
    "underclaim",  # and fall short of them
    "telling_units",  # a smaller claim that holds counts for less
    "wolf_doubt",  # the log odds against a claim that is far above the forecast
    "stock_doubt",  # at a glance: the log odds against a site for each typical order of its idle stock
    "loss_doubt",  # and against one that has lost all its orders
    "silence_weight",  # the share of its demand that a sincere site's silence takes off
    "demand_weight",
    "sureness",  # how much a claim that it believes lessens its uncertainty
    "forecast_odds",  # the weight of a reported forecast, against 1 for the usual demand
    "outage_weight",
    "gossip_sd",
    "own_sd",  # of the price that a sincere site names for itself
    "price_lie",  # the log of what it thinks that a liar multiplies a price by
    "asking_sd",  # from which it asks a site for its price
    # Coalitions
    "most_lie",  # the inflation up to which a site is welcome
    "lie_sd",  # how many standard deviations it adds to a site's
    "remoteness",  # the inflation that it counts for each round between a site and its nearest neighbour
    "vouched_lie",  # the inflation up to which it vouches for a site
    "split",
    "retry_rounds",  # before it asks again a site that declined or left
    "pool_trust",  # share of the pool's coming flows that it counts on
    "member_worth",  # how much a member's shortage counts, as the pool may relieve it
    # Tricks
    "flattered_lie",  # a flatterer calls a site honest if it believes in no more inflation than this
    "slandered_lie",  # a slanderer calls it a liar if it believes in more than this
    "padding",  # a padder promises at least this share of the help that the site will need anyway
)
NAMES = (*PLANNING, *MARKET, *INFERENCE, *TALKS)

# Those that are welfare are given in the game's own units. A *stake* is what serving a unit gains.
IN_STAKES = ("capacity_worth", "fairness_gain", "courtesy")
IN_STAKES_PER_BOOK_PRICE = ("money_worth", "help_cost", "debt_cost", "help_worth", "load_cost", "most_burden")
IN_SHELVES = (  # the stakes of a typical shelf
    "curiosity",
    "refusal_cost",
    "trust_worth",
    "goodwill_worth",
    "offence_cost",
    "rudeness_cost",
    "call_worth",
    "impatience_cost",
)


@cache
def _stored() -> dict[str, dict[str, Settings]]:
    return json.loads(TUNED.read_text(encoding="utf-8"))


def tuned(form: str, haggles: bool) -> Settings:
    """For each way to bid. Those of the talks are tuned with haggling."""
    haggling = _stored()["haggling"][form]
    return haggling if haggles else {**haggling, **_stored()["single bid"][form]}


def checked(settings: Settings) -> Settings:
    for name, value in settings.items():
        if name not in NAMES:
            raise UsageError(unknown("setting", name, NAMES))
        values = value if isinstance(value, tuple | list) and len(value) == 2 else [value]
        if not all(isinstance(each, int | float | np.number) and 0 < each < math.inf for each in values):
            raise UsageError(f"the setting {name} must be a positive number or a pair of them, not {value!r}")
    return dict(settings)


def for_board(settings: Settings, board: Board) -> NDArray[np.float64]:
    """In the game's welfare: a row for each name, and a column for each market."""
    skus = board.skus
    stakes = np.maximum(1e-6, skus["value"] + skus["stockout_penalty"] - board.rules["delivery_cost"])
    scales = dict.fromkeys(IN_STAKES, stakes.mean())
    scales |= dict.fromkeys(IN_STAKES_PER_BOOK_PRICE, stakes.mean() / skus["book_price"].mean())
    scales |= dict.fromkeys(IN_SHELVES, (stakes * skus["typical_units"]).mean())
    # The fewer sites there are to take a surplus or to save stock for, the more procuring is a gamble.
    alone = float(board.rules["warehouses"]) ** -3
    scales |= {"restock_hope": 1 - alone, "depot_thrift": 1 - alone, "deferral_cost": 1 + 2 * alone}
    values = np.empty((len(NAMES), 2))
    for row, name in enumerate(NAMES):
        values[row] = settings[name]
    return values * np.array([[scales.get(name, 1.0)] for name in NAMES])
