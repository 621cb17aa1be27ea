"""What the planner keeps between rounds, as tables that compiled code can use."""

import math

import numpy as np

from supplymind.compiled.blocks import Block, Table, record
from supplymind.game.rules.codes import Joins
from supplymind.game.rules.state import ENTRY, FLAG, INT, REAL, Board, Row
from supplymind.game.scenario import Bargaining, Coalitions, Relationships
from supplymind.game.scenario.personalities import PRESETS, Personality
from supplymind_agents.planning.settings import Settings
from supplymind_agents.planning.strangers import (
    BLUFFS,
    CELL,
    CELLS,
    CHANCES,
    CHEAPEST,
    GOUGES,
    HONESTY,
    RECIPROCATES,
    STANDING,
    TALK,
    TEMPERS,
    URGENCIES,
)

HORIZON = 8  # rounds that it looks ahead, counting this one
GIVER = 2  # a site's role in a deal. A receiver's is the rounds that the goods take, if fewer.

# It expects the usual manners of the game and, unless it infers, the preset personalities in equal shares.
TYPES = tuple(PRESETS)
_BARGAINING = Bargaining()
ASK_MARGIN, COUNTER_MARGIN = _BARGAINING.ask_margin, _BARGAINING.counter_margin
REPORT_DOUBT = _BARGAINING.report_noise / math.sqrt(3)
MEMBERS_HONESTY = Coalitions().honesty
TRUST_DISCOUNT = Relationships().trust_discount

USUAL_HABITS = {
    "pools": False,  # treats all sites alike
    "infers": False,  # in place of looking a site up among the presets
    "forgets": False,
    "is_told": False,
    "minds_manners": True,
    "doubts_alike": False,
    "trades": True,
    "borrows": True,
    "defers": True,
    "invites": True,
    "procures": True,
    "always_invites": False,
    "always_defers": False,
}
TRAITS = ("keep", "dig_premium", "urgency_premium", "safety_rounds", "scarce_inflation")

# "If the site is of this type, then...". `level` is the log of its price, as a multiple of the book price.
HYPOTHESIS = record(
    chance=REAL,
    level=REAL,
    level_variance=REAL,
    inflation=REAL,
    inflation_variance=REAL,
    **dict.fromkeys(TRAITS, REAL),
    joins=INT,
)
# The hypotheses in one: all that the planning knows of a site's character.
PORTRAIT = record(
    level=REAL,
    level_doubt=REAL,
    inflation=REAL,
    inflation_doubt=REAL,
    **dict.fromkeys(TRAITS, REAL),
    keep_doubt=REAL,
    candour=REAL,  # the share of its exaggeration that it drops in a coalition
)
DEALINGS = record(gain=REAL, coalition=INT, driver_room=INT, driver_shortage=REAL, invitation=REAL)
# One good at one site in this round. It is still there in the next, to be set against what came of it.
SIGHT = record(
    reported_waiting=INT,
    reported_expiring=INT,
    held=INT,
    urgency=REAL,
    short=FLAG,
    deferred=FLAG,
    said_spare=INT,  # by its report, which decides what is fair
    drained_until=INT,
    waiting=REAL,  # from here on, estimates
    expiring=REAL,
    rate=REAL,  # demand a round, over the forecast
    spare=REAL,  # what it gives at its plain price
    cushion=REAL,
    doubt=REAL,
    planned=REAL,  # what this round's entries are expected to bring
    usual_rate=REAL,
    last_demand=REAL,
)
SHORTFALL = record(mean=REAL, doubt=REAL)  # of units, by the end of a coming round
MARKET = record(
    loss_rate=REAL,
    seen_loss_rate=REAL,  # the same, without the losses that it expects from the start
    jumps=REAL,
    demand=REAL,
    guarded_below=INT,
    network_stock=REAL,  # what all sites will have left after the forecast's rounds
    network_rate=REAL,
)
DEAL = record(gain=REAL, chance=REAL, price=REAL, kind=INT, source=INT, target=INT, good=INT, units=INT)


class Memory(Block):
    settings = Table(record(**dict.fromkeys(Settings._fields, REAL)))
    habits = Table(record(**dict.fromkeys(USUAL_HABITS, FLAG)))
    hypotheses = Table(HYPOTHESIS, "warehouses", "types")
    portraits = Table(PORTRAIT, "warehouses")
    goodwill = Table(REAL, "warehouses", "warehouses")
    dealings = Table(DEALINGS, "warehouses")
    sights = Table(SIGHT, "warehouses", "goods")
    shortfalls = Table(SHORTFALL, "warehouses", "skus", "horizon")
    known_chances = Table(REAL, "warehouses", "skus", "roles", "units")  # of shortages; below 0 if not yet
    markets = Table(MARKET, "skus")
    # Inference. Without it `strangers` and `tempers` are 0.
    odds = Table(REAL, "strangers", "tempers", "cells")
    first_odds = Table(REAL, "tempers", "cells")
    shifts = Table(REAL, "strangers", "tempers")  # of the log price, by trust and concessions
    bids = Table(REAL, "strangers", "urgencies", "chances")  # as multiples of the book price
    standings = Table(STANDING, "strangers")
    honesty = Table(HONESTY, "strangers")
    willing = Table(REAL, "strangers", "strangers")  # the chance that the first would give to the second
    talk = Table(TALK)
    # Scratch
    density = Table(REAL, "cells")
    best_deal = Table(DEAL)
    invited = Table(INT, "warehouses")
    spare_entry = Table(ENTRY, "one")


def new_memory(
    board: Board, settings: Settings, habits: dict[str, bool], kind: type[Memory] = Memory, **sizes: int
) -> Memory:
    """`kind` may be a subclass with more tables, whose new axes have the `sizes`."""
    sites, skus, infers = (
        int(board.rules["warehouses"]),
        int(board.rules["skus"]),
        habits.get("infers", False),
    )
    memory = kind.allocate(
        {
            "warehouses": sites,
            "types": len(Joins if infers else TYPES),
            "skus": skus,
            "goods": skus + 1,
            "horizon": HORIZON,
            "roles": GIVER + 1,
            "units": 16,
            "one": 1,
            "strangers": sites * infers,
            "tempers": TEMPERS * infers,
            "cells": CELLS,
            "urgencies": URGENCIES,
            "chances": len(CHANCES),
            **sizes,
        }
    )
    for name, value in zip(Settings._fields, settings, strict=True):
        memory.settings[name] = value
    for name, value in (USUAL_HABITS | habits).items():
        memory.habits[name] = value
    memory.portraits["candour"] = MEMBERS_HONESTY
    if infers:
        _expect_anything(memory, settings)
    else:
        for index, personality in enumerate(PRESETS.values()):
            _expect(memory.hypotheses[:, index], personality)
    memory.settings["goodwill_discount"] = min(0.95, settings.goodwill_discount)
    memory.goodwill[:] = memory.settings["starting_goodwill"] = min(1.0, settings.starting_goodwill)
    supply = board.supply[:sites]
    memory.sights["usual_rate"][:, :skus] = supply["per_round"]
    memory.markets["loss_rate"] = 0.1 * supply["per_round"].sum(axis=0)
    memory.markets["jumps"] = memory.markets["demand"] = 5.0
    return memory


def _expect_anything(memory: Memory, settings: Settings) -> None:
    """Tempers, prices, honesty and joining are independent, but loyalty has its own usual price."""
    levels = CHEAPEST + CELL * np.arange(CELLS)
    odds = {
        RECIPROCATES: settings.loyal_odds,
        BLUFFS: settings.bluff_odds,
        GOUGES: settings.gouge_odds,
    }
    for temper, weights in enumerate(memory.first_odds):
        loyal = temper & RECIPROCATES
        price, spread = (
            (settings.loyal_price, settings.loyal_spread)
            if loyal
            else (settings.usual_price, settings.usual_spread)
        )
        bell = (1 + ((levels - math.log(price)) / spread) ** 2 / 8) ** -4
        weights[:] = bell / bell.sum() * math.prod(odd if temper & bit else 1 for bit, odd in odds.items())
    memory.first_odds[:] /= memory.first_odds.sum()
    memory.odds[:] = memory.first_odds
    memory.willing[:] = memory.standings["bluff"] = 1.0
    memory.talk["markup"], memory.talk["variance"] = settings.ask_markup, settings.ask_doubt**2
    memory.honesty[:] = (
        settings.usual_lie,
        settings.scarce_lie,
        1.0,
        settings.scarce_lie,
        0.0,
        settings.usual_keep,
        0.08,
    )
    memory.hypotheses["joins"], memory.hypotheses["chance"] = list(Joins), (0.05, 0.4, 0.2, 0.2, 0.15)
    portraits = memory.portraits
    portraits["dig_premium"], portraits["safety_rounds"] = settings.usual_dig, settings.usual_safety
    portraits["candour"] = min(0.9, settings.candour)


def _expect(hypotheses: Row, personality: Personality) -> None:
    for trait in (*TRAITS, "inflation"):
        hypotheses[trait] = sum(getattr(personality, trait)) / 2
    cheapest, dearest = map(math.log, personality.greed)
    trust = sum(personality.starting_trust) / 2
    hypotheses["chance"] = 1 / len(TYPES)
    hypotheses["level"] = math.log(sum(personality.greed) / 2 * (1 - TRUST_DISCOUNT * trust))
    hypotheses["level_variance"] = (dearest - cheapest) ** 2 / 12
    hypotheses["inflation_variance"] = (personality.inflation[1] - personality.inflation[0]) ** 2 / 12 + 0.002
    hypotheses["joins"] = Joins[personality.joins.upper()]
