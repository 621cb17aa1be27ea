"""The planner's numbers."""

from typing import NamedTuple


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
    # Goodwill between sites, as a scenario has it by default
    goodwill_discount: float = 0.3
    starting_goodwill: float = 0.3
    help_gain: float = 0.06
    refusal_loss: float = 0.05
    goodwill_fade: float = 0.05
    # The rest count only where it infers. What it expects of a stranger; `odds` are for to against:
    usual_price: float = 0.8
    usual_spread: float = 1.0
    loyal_price: float = 1.1
    loyal_spread: float = 0.5
    loyal_odds: float = 0.7
    bluff_odds: float = 0.2
    gouge_odds: float = 0.1
    change_odds: float = 0.015  # of a new character, each round
    gouge: float = 0.8  # mark-up for an urgent receiver
    usual_lie: float = 0.8
    scarce_lie: float = 0.1
    lie_drift: float = 0.04
    candour: float = 0.4
    usual_keep: float = 0.1
    usual_dig: float = 0.3
    usual_safety: float = 0.5
    # How it reads words, in logs of prices
    ask_markup: float = 1.0
    ask_doubt: float = 0.45
    ask_bias: float = 0.4  # the doubt that more asks in one round do not lessen
    ask_learning: float = 0.02
    list_price: float = 0.05
    least_markup: float = 0.05
    counter_markup: float = 0.8
    counter_doubt: float = 0.5
    # How it thinks that treatment acts
    generosity: float = 6.0  # a reciprocator's price at full trust is divided by 1 plus this
    plain_generosity: float = 0.15  # any other's
    trust_gain: float = 0.1  # for a fair unit that fills an order
    later_use: float = 0.6  # share of the units that no order waits for, and that fill one in time
    trust_fade: float = 0.03
    lowball_loss: float = 0.2
    drained_loss: float = 0.07
    sulk_rounds: float = 7.0
    bluff_markup: float = 3.0
    concession: float = 0.4
    nerve: float = 0.1
    shift_doubt: float = 0.6  # of a move that those predict, as a share of it
    # What treatment is worth, in welfare
    trust_worth: float = 15.0  # of a fair unit at a reciprocator
    trust_thrift: float = 1.0
    payback_rounds: float = 20.0  # before the end, from which the future counts ever less
    offence_cost: float = 60.0  # of a lowball at a reciprocator
    rudeness_cost: float = 0.3  # of any lowball
    drain_care: float = 0.5
    call_worth: float = 8.0  # of a refusal that starts a bluffer coming down
    impatience_cost: float = 4.0  # of asking it again too soon
    restock_reach: float = 0.5  # share of the coming stockouts that procured units can prevent
    bid_doubt: float = 0.02
    # How `memoryless` reads a track record
    accepted_factor: float = 0.95
    accepted_doubt: float = 0.6
    refused_factor: float = 1.0
    refused_doubt: float = 0.2
    accepters_price: float = 0.5
    refusers_markup: float = 1.0
    record_doubt: float = 1.0
    liking_gain: float = 0.02  # the others' goodwill toward a site, for each deal that it has accepted
    served_wait: float = 1.05  # rounds in which an order is reported
    lost_wait: float = 1.8
