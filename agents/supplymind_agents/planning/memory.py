"""What the planner keeps between turns, as tables that compiled code can use."""

import math

from supplymind.compiled.blocks import Block, Table, numbers, record
from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import Joins
from supplymind.game.rules.state import ENTRY, FLAG, INT, REAL, Board
from supplymind.game.talks.state import DEAL_TERMS, TalkBoard
from supplymind_agents.planning.settings import NAMES, Settings, for_board, tuned
from supplymind_agents.planning.variants import FORMS, USUAL_FLAGS, VARIANTS

HORIZON = 8  # rounds that it looks ahead, counting this one
GIVER = 2  # a site's role in a deal. A receiver's is the rounds that the goods take, if fewer.

# A belief about a price is a weight for each latent type and each cell of a grid. A cell is the log of the
# site's plain price, as a multiple of the book price: before trust, and before it comes down from a bluff.
CELLS, CELL, CHEAPEST = 48, 0.11, math.log(0.06)
RECIPROCATES, BLUFFS, GOUGES = 1, 2, 4  # a type's bits. One that gouges wants more for an urgent receiver.
LATENT_TYPES = 8
URGENCIES = 3  # 0, 0.5 and 1
# The chances of acceptance for which it works out a price, and the same in standard deviations
CHANCES = (0.03, 0.12, 0.25, 0.4, 0.55, 0.7, 0.82, 0.91, 0.97, 0.995)
DEVIATIONS = (-1.88, -1.17, -0.67, -0.25, 0.13, 0.52, 0.92, 1.34, 1.88, 2.58)
MEDIAN = 4

MARKET = record(
    judged=FLAG,
    dearness=REAL,  # from 0 to 1: the blend of its settings
    ask_markup=REAL,  # what it has learnt to add to the setting
    goodwill_evidence=REAL,  # that goodwill is strong, as log odds
    goodwill_discount=REAL,
)
# All that the planning knows of a site's character. `level` is the log of its price over the book price.
POSTERIOR = record(
    level=REAL,
    level_sd=REAL,
    inflation=REAL,
    inflation_sd=REAL,
    scarce_inflation=REAL,
    keep=REAL,
    keep_sd=REAL,
    dig_premium=REAL,
    urgency_premium=REAL,
    safety_rounds=REAL,
    candour=REAL,  # the share of its exaggeration that it drops in a coalition
)
STANDING = record(
    first_quote=REAL,
    trust=REAL,  # what fair deals have earned, were it to reciprocate
    bluff=REAL,  # the share of its mark-up that it holds out for, were it to bluff
    waits=FLAG,  # has refused a price since its last sale
    asked=INT,  # in this round
    offence=REAL,  # the chance that it was given cause to sulk
    offended_in=INT,
    shut=REAL,  # the chance that it refuses everything, for whatever cause
    reciprocates=REAL,  # these three are chances too
    touchy=REAL,
    bluffs=REAL,
)
HONESTY = record(
    inflation=REAL,
    scarce=REAL,
    inflation_variance=REAL,
    scarce_variance=REAL,
    covariance=REAL,
    keep=REAL,  # beyond the usual
    keep_variance=REAL,
)
DEALINGS = record(
    gain=REAL,
    coalition=INT,
    driver_room=INT,
    driver_shortage=REAL,
    invitation=REAL,
    relief=REAL,  # the share of its shortages that its pool is expected to cover
    help_due=REAL,  # book value that it was promised, and what delivering 1 of it is worth
    help_worth=REAL,
)
# One good at one site in this round. It is still there in the next, to be set against what came of it.
ESTIMATE = record(
    reported_waiting=INT,
    reported_expiring=INT,
    held=INT,
    urgency=REAL,
    short=FLAG,
    deferred=FLAG,
    said_spare=INT,  # by its report, which decides what is fair
    drained_until=INT,
    waiting=REAL,  # from here on, corrected for the site's exaggeration
    expiring=REAL,
    rate=REAL,  # demand a round, over the forecast
    spare=REAL,  # what it gives at its plain price
    cushion=REAL,
    sd=REAL,
    announced=REAL,  # the coming orders that it has told of, as far as it is believed
    planned=REAL,  # what this round's entries are expected to bring
    usual_rate=REAL,
    last_demand=REAL,
)
SHORTFALL = record(mean=REAL, sd=REAL)  # of units, by the end of a coming round
DEMAND = record(
    loss_rate=REAL,
    seen_loss_rate=REAL,  # the same, without the losses that it expects from the start
    jumps=REAL,
    demand=REAL,
    guarded_below=INT,
    network_stock=REAL,  # what all sites will have left after the forecast's rounds
    network_rate=REAL,
)
BID = record(gain=REAL, chance=REAL, cash=REAL, payment=REAL, help=REAL, cost=REAL, is_probe=FLAG)
DEAL = record(kind=INT, source=INT, target=INT, good=INT, units=INT)
WEIGHED, BEST = range(2)  # the rows of `bids`

PARTNER = record(
    opening=REAL,
    bears=INT,  # the most refusals in a round that it may still bear, for all that is known
    faith=REAL,
    sincerity=REAL,  # as log odds
    outage_from=INT,  # by its own warning; 0 if there is none
    spoke=INT,  # as bits, from this round back: those in which it told of its coming orders
    shy_until=REAL,  # the round before which it is not invited again
    level=REAL,  # from here on, for this round: the log of its least price, and the variance of that
    variance=REAL,
    refusals=INT,
    probed=FLAG,  # in this turn
    owed=REAL,  # at face value, with this round's promises
    need=REAL,  # the book value of its coming shortages
    topic=INT,  # the SKU to ask it about; drivers stand for its price
)
CLAIM = record(units=REAL, round=INT, to_check=REAL, checked_in=INT, seen=REAL)


class Memory(Block):
    flags = Table(record(**dict.fromkeys(USUAL_FLAGS, FLAG)))
    by_market = Table(REAL, "settings", "two")
    settings = Table(record(**dict.fromkeys(NAMES, REAL)))  # the blend of those
    # Beliefs
    market = Table(MARKET)
    prior = Table(REAL, "types", "cells")
    odds = Table(REAL, "warehouses", "types", "cells")
    shifts = Table(REAL, "warehouses", "types")  # of the log price, by trust and concessions
    standings = Table(STANDING, "warehouses")
    honesty = Table(HONESTY, "warehouses")
    joining = Table(REAL, "warehouses", "joins")  # the chance that it joins coalitions by each rule
    goodwill = Table(REAL, "warehouses", "warehouses")  # beyond that at the start
    willing = Table(REAL, "warehouses", "warehouses")  # the chance that the first would give to the second
    # What follows from them
    posteriors = Table(POSTERIOR, "warehouses")
    prices = Table(REAL, "warehouses", "urgencies", "chances")  # as multiples of the book price
    dealings = Table(DEALINGS, "warehouses")
    estimates = Table(ESTIMATE, "warehouses", "goods")
    shortfalls = Table(SHORTFALL, "warehouses", "skus", "horizon")
    demands = Table(DEMAND, "skus")
    # Scratch
    known = Table(REAL, "warehouses", "goods", "roles", "units")  # see `worth._needed`; below 0 if not yet
    promising = Table(FLAG, "goods", "warehouses", "warehouses")  # routes, by receiver and giver
    density = Table(REAL, "cells")
    bids = Table(BID, "two")
    best_deal = Table(DEAL)
    invited = Table(INT, "warehouses")
    spare_entry = Table(ENTRY, "one")


class TalkMemory(Memory):
    partners = Table(PARTNER, "warehouses")
    claims = Table(CLAIM, "warehouses", "skus")  # of demand: the latest, and one that is being checked
    debts = Table(record(money=REAL, help=REAL))  # to all sites, with this round's promises
    spare_terms = Table(DEAL_TERMS, "one")


@rule
def haggles(board: TalkBoard) -> bool:
    """Otherwise a deal gets a single bid."""
    return board.talk_rules["turns_on"] or board.talk_rules["promises_on"]


def new_memory(board: Board, variant: str, own_settings: Settings) -> Memory:
    """The beliefs that depend on the market are left to its first turn."""
    sites, skus = int(board.rules["warehouses"]), int(board.rules["skus"])
    memory = (TalkMemory if isinstance(board, TalkBoard) else Memory).allocate(
        {
            "warehouses": sites,
            "skus": skus,
            "goods": skus + 1,
            "settings": len(NAMES),
            "types": LATENT_TYPES,
            "cells": CELLS,
            "joins": len(Joins),
            "urgencies": URGENCIES,
            "chances": len(CHANCES),
            "horizon": HORIZON,
            "roles": GIVER + 1,
            "units": 16,
            "one": 1,
            "two": 2,
        }
    )
    for name, value in (USUAL_FLAGS | VARIANTS[variant]).items():
        memory.flags[name] = value
    form = variant if variant in FORMS else "memoryless" if memory.flags["forgets"] else "adaptive"
    settings = tuned(form, isinstance(board, TalkBoard) and haggles(board))
    memory.by_market[:] = for_board({**settings, **own_settings}, board)
    numbers(memory.settings)[:] = memory.by_market[:, 0]
    memory.prior[:] = memory.odds[:] = memory.willing[:] = memory.standings["bluff"] = 1.0
    memory.joining[:] = 0.05, 0.4, 0.2, 0.2, 0.15
    supply = board.supply[:sites]["per_round"]
    memory.estimates["usual_rate"][:, :skus] = supply
    memory.demands["loss_rate"] = 0.1 * supply.sum(axis=0)
    memory.demands["jumps"] = memory.demands["demand"] = 5.0
    if isinstance(memory, TalkMemory):
        memory.claims["round"] = -1
    return memory
