"""The engine's tables.

Axes: *holders* are the warehouses and then the depot; *goods* are the SKUs and then drivers.
"""

from typing import Any

import numpy as np

from supplymind.compiled.blocks import Block, Table, Use, record, seen_as
from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import TERMS

Row = Any  # one record of a table; writing to it writes to the table

INT, REAL, FLAG = np.int64, np.float64, np.bool_
SMALL = np.int32  # for round numbers and indices, and in the long tables
RANGE = record(low=REAL, high=REAL)

RULES = record(
    rounds=INT,
    warehouses=INT,  # also the depot's index among the holders
    skus=INT,  # also the drivers' index among the goods
    forecast_rounds=INT,
    deals_per_round=INT,
    transfer_capacity=INT,
    invitation_load=INT,
    longest_coalition=INT,
    starting_budget=REAL,
    budget_income=REAL,
    truck_load=INT,
    truck_trip_cost=REAL,
    depot_storage=INT,
    procurement_cap=INT,
    procurement_rounds=INT,
    driver_load=INT,
    driver_book_price=REAL,
    loan_rounds=INT,
    delivery_cost=REAL,
    fairness_weight=REAL,
    drained_penalty=REAL,
    drained_rounds=INT,
    invalid_action_penalty=REAL,
    coalition_bonus=REAL,
    coalition_discount=REAL,
    fair_share=REAL,
    lowball_share=REAL,
    budget_on=FLAG,
    procurement_on=FLAG,
    loans_on=FLAG,
    deferrals_on=FLAG,
    coalitions_on=FLAG,
    report_totals=FLAG,
)
SKU = record(
    value=REAL,
    book_price=REAL,
    stockout_penalty=REAL,
    late_penalty=REAL,
    holding_cost=REAL,
    waste_penalty=REAL,
    procurement_cost=REAL,
    shelf_life=INT,  # 0 if it keeps
    typical_units=REAL,  # a site's stock in normal times, which scales the array views
)
ROUTE = record(unit_cost=REAL, driver_cost=REAL, rounds=INT)
SUPPLY = record(per_round=REAL, top_up_to=INT, starting_units=INT)

CLOCK = record(
    round=INT,
    phase=INT,
    budget=REAL,
    spent=REAL,
    welfare=REAL,  # of the last round
    total_welfare=REAL,
    entries=INT,  # these three count the rows in use
    shipments=INT,
    loans=INT,
    agreed=INT,  # the entries of the round's earlier turns
    coalitions_formed=INT,
    illegal_entries=INT,
    reserved=FLAG,  # the entries were checked as they were added, and have their reservations
)
UNRESERVED = record(budget=REAL, deals=INT, capacity=INT, trucks=INT, procurement=INT)
WELFARE = record(**dict.fromkeys(TERMS, REAL))
SITE = record(
    free_drivers=INT,  # own - lent - absent + borrowed
    absent_drivers=INT,
    lent_drivers=INT,
    borrowed_drivers=INT,
    coalition=SMALL,
    coalition_last_round=SMALL,
    membership=SMALL,
    membership_of=SMALL,  # the coalition that `membership` speaks of
    supplier_down=FLAG,
)
TRACK_RECORD = record(
    served=INT,
    lost=INT,
    reported_waiting=INT,
    asked=INT,
    accepted=INT,
    invited=INT,
    joined=INT,
    accepted_price=REAL,  # the latest of each, a unit, as a multiple of the book price; 0 before the first
    refused_price=REAL,
    quoted_price=REAL,  # an ask or a counter price
)
SHELF = record(
    units=INT,
    inbound=INT,
    lots=INT,
    supply_soon=INT,  # standing deliveries over the forecast's rounds
    waiting=INT,  # these three are the site's report
    expiring=INT,
    expected=INT,
    served=INT,  # in the last round
    lost=INT,
    given=INT,  # given away lately, and not yet regretted
    drained_until=SMALL,  # the first round in which that no longer counts
    helped=FLAG,  # was sent some in this round
    deferred=FLAG,
    mixed=FLAG,  # may hold a lot from another holder
)
SIGNAL = record(offer=INT, ask=REAL, request=INT, units_left=INT, offer_left=INT, request_left=INT)
LOT = record(units=INT, born=SMALL, origin=np.int16, marks=np.int16)  # origin: a holder, or NOBODY
SHIPMENT = record(units=INT, born=SMALL, origin=SMALL, target=SMALL, sku=SMALL, arrives=SMALL, marks=SMALL)
LOAN = record(drivers=INT, source=SMALL, target=SMALL, arrives=SMALL, returns=SMALL)
ENTRY = record(
    units=INT,  # a coalition's rounds
    price=REAL,  # for the whole entry
    counter=REAL,  # 0 if none was named
    source=SMALL,  # who gives, or is invited
    target=SMALL,  # who receives, or defers
    good=SMALL,  # for a coalition, how many invitations follow
    kind=np.int8,
    status=np.int8,
    reason=np.int8,
    marks=np.int8,
)


class Board(Block):
    """All that the orchestrator may know. Its views and its planners are given nothing else."""

    rules = Table(RULES, use=Use.FIXED)
    skus = Table(SKU, "skus", use=Use.FIXED)
    routes = Table(ROUTE, "holders", "holders", use=Use.FIXED)
    supply = Table(SUPPLY, "holders", "skus", use=Use.FIXED)
    own_drivers = Table(INT, "warehouses", use=Use.FIXED)

    clock = Table(CLOCK)
    terms = Table(WELFARE)  # of the last round
    sites = Table(SITE, "warehouses")
    records = Table(TRACK_RECORD, "warehouses")
    shelves = Table(SHELF, "holders", "skus")
    lots = Table(LOT, "holders", "skus", "lots")  # oldest first
    signals = Table(SIGNAL, "holders", "goods")
    trucks = Table(INT, "trucks")  # the round in which each is free again
    shipments = Table(SHIPMENT, "shipments")
    loans = Table(LOAN, "loans")
    unreserved = Table(UNRESERVED)
    entries = Table(ENTRY, "entries", use=Use.BUFFER)  # the orchestrator's action, and then what came of it


SOCIAL = record(
    trust_discount=REAL,
    goodwill_discount=REAL,
    starting_goodwill=REAL,
    fade=REAL,
    fair_deal_gain=REAL,
    answered_request_gain=REAL,
    lowball_loss=REAL,
    ignored_request_loss=REAL,
    drained_loss=REAL,
    help_gain=REAL,
    refusal_loss=REAL,
    defection_loss=REAL,
    coalition_honesty=REAL,
    counter_chance=REAL,
    ask_margin=RANGE,
    counter_margin=RANGE,
    report_noise=REAL,
    panic_share=REAL,
    list_price=REAL,
    misreporting_on=FLAG,
    fleeting_prices=FLAG,
    whole_batches=FLAG,
)
# Every site has these, and traces and views list them. A new trait goes in `MOTIVES` instead.
TRAITS = (
    "greed",
    "keep",
    "dig_premium",
    "urgency_premium",
    "ratchet",
    "inflation",
    "scarce_inflation",
    "offer_share",
    "safety_rounds",
    "starting_trust",
)
CHARACTER = record(**dict.fromkeys(TRAITS, REAL), personality=SMALL, joins=SMALL, leaves=SMALL)
# The traits of a site's behaviours, each named after its behaviour and its field in `scenario/behaviours.py`
MOTIVES = record(
    reciprocate_generosity=REAL,
    reciprocate_sulk=REAL,
    bluff_markup=REAL,
    bluff_concession=REAL,
    bluff_nerve=REAL,
    turn_at=REAL,
    turn_after_units=REAL,
    cry_wolf_step=REAL,
    cry_wolf_most=REAL,
    cry_wolf_retreat=REAL,
    understate_share=REAL,
    collude_floor=REAL,
    collude_backing=REAL,
    collude_favour=REAL,
    feud_enemies=REAL,
    learn_spell=REAL,
    learn_price_step=REAL,
    learn_lie=REAL,
)
PRICE_ARMS, REPORT_ARMS = (
    3,
    2,
)  # a learner's choices: its own price, a higher and a lower; the truth and a lie
BEHAVIOUR_STATE = record(
    bluff=REAL,  # the share of its mark-up that it still holds out for
    wolf=REAL,  # the inflation that success has added
    takings=REAL,  # what it was paid in this spell of learning
    utility_before=REAL,  # that spell
    given=INT,
    sulks_until=SMALL,
    turns_in=SMALL,
    since=SMALL,  # the spell's first round
    spells=SMALL,
    face=np.int8,  # 1 once it has turned
    price_arm=np.int8,
    report_arm=np.int8,
    waits=FLAG,  # has refused a price since its last sale
    approached=FLAG,  # was asked in this round
)
MIND = record(
    trust=REAL,
    overpaid=REAL,
    gain=REAL,  # from dealing lately, with goods at book price
    net_given=REAL,  # since it joined its coalition, at book price
    queued=INT,
    leaving=FLAG,  # part of its action
)
NEED = record(
    waiting=INT,  # for drivers: those needed for the orders that stock allows
    expiring=INT,
    forecast=INT,
    safety=INT,
    cushion=INT,  # what it wants to hold beyond `waiting`
    spare=INT,  # beyond `waiting` and `cushion`; below 0 if it is short
    promised=INT,  # by its answers in this round
)
QUEUED = record(left=INT, value=REAL, priority=REAL, sku=SMALL, due=SMALL, expiry=SMALL, deferred=FLAG)
DRAFT = record(waiting=INT, expiring=INT, expected=INT, offer=INT, ask=REAL, request=INT)
ANSWER = record(counter=REAL, reservation=REAL, reason=INT)  # no reason means yes
UTILITY = record(last=REAL, total=REAL)
HIDDEN = record(bits=np.uint64, orders=INT, next_order=INT, depot_reserve=REAL)

ORDER = record(value=REAL, round=SMALL, site=SMALL, sku=SMALL, units=SMALL, due=SMALL, expiry=SMALL)
OUTLOOK = record(forecast=SMALL, demand=SMALL, report_luck=np.uint16, price_luck=np.uint16)
WEATHER = record(absent_drivers=SMALL, supplier_down=FLAG, driver_price_luck=np.uint16)
LUCK_STEPS = 2**16

RECIPE = record(listed_orders=INT, forecast_noise=REAL, guarded_chance=REAL, reserve=RANGE)  # -1: none listed
DEMAND = record(value_spread=REAL, batch=INT, due_within=RANGE, grace=RANGE)
SHOCK = record(chance=REAL, rounds=RANGE, factor=RANGE)
LISTED_SHOCK = record(kind=INT, site=INT, first=INT, last=INT, share=REAL)
PERSONALITY = record(**dict.fromkeys(TRAITS, RANGE), joins=SMALL, leaves=SMALL, turns_into=SMALL, share=REAL)
TRAIT_RANGE = record(low=REAL, high=REAL, whole=FLAG)
SPELL = record(factor=REAL, until=INT, coming=INT, mean=REAL, chance_of_none=REAL)


class World(Board):
    """The board and all that is hidden from it: the sites' minds, the case, and how cases are drawn."""

    social = Table(SOCIAL, use=Use.FIXED)

    hidden = Table(HIDDEN)
    totals = Table(WELFARE)
    characters = Table(CHARACTER, "warehouses")
    minds = Table(MIND, "warehouses")
    goodwill = Table(REAL, "warehouses", "warehouses")  # of the first toward the second
    panics = Table(FLAG, "goods")  # over the last round's requests
    needs = Table(NEED, "warehouses", "goods")
    queues = Table(QUEUED, "warehouses", "queue")  # the last slot is scratch for sorting
    utilities = Table(UTILITY, "holders")
    drafts = Table(DRAFT, "warehouses", "goods")  # the warehouses' action when publishing
    answers = Table(ANSWER, "entries", use=Use.BUFFER)  # theirs and the depot's when responding

    orders = Table(ORDER, "orders", use=Use.LONG)  # by round
    outlook = Table(OUTLOOK, "rounds", "warehouses", "skus", use=Use.LONG)
    weather = Table(WEATHER, "rounds", "warehouses", use=Use.LONG)

    recipe = Table(RECIPE, use=Use.FIXED)
    demand = Table(DEMAND, "skus", use=Use.FIXED)
    demand_rates = Table(REAL, "warehouses", "skus", use=Use.FIXED)
    shocks = Table(SHOCK, "shock_kinds", use=Use.FIXED)
    listed_shocks = Table(LISTED_SHOCK, "listed_shocks", use=Use.FIXED)
    personalities = Table(PERSONALITY, "personalities", use=Use.FIXED)
    listed_personalities = Table(INT, "warehouses", use=Use.FIXED)
    spells = Table(SPELL, "warehouses", "skus", use=Use.LONG)  # scratch for drawing demand

    # `actors` are the warehouses if any personality has a behaviour. Otherwise these tables are empty.
    behaviour_states = Table(BEHAVIOUR_STATE, "actors")
    payoffs = Table(REAL, "actors", "arms")  # what a learner thinks of each choice
    motives = Table(MOTIVES, "actors", "faces", use=Use.LONG)
    faces = Table(CHARACTER, "actors", "faces", use=Use.LONG)
    dislikes = Table(np.int16, "actors", "actors", use=Use.LONG)  # the second's rank with the first
    behaviour_ranges = Table(TRAIT_RANGE, "personalities", "behaviour_traits", use=Use.FIXED)
    trait_streams = Table(INT, "behaviour_traits", use=Use.FIXED)


@rule
def board_of(world: World) -> Board:
    return seen_as(world, Board)
