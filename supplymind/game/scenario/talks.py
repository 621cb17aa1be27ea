"""The settings of turns, messages, promises and pools. Each counts only when its switch is on."""

from typing import Literal

from pydantic import Field

from supplymind.game.scenario.ranges import FactorRange, RoundsRange, Share, ShareRange
from supplymind.harness.core.models import Settings
from supplymind.history.limits import MOST_MONEY

MOST_TALKING_WAREHOUSES = 60  # a message's addressees are the bits of one word


class Manner(Settings):
    """How a personality bargains, talks and allies."""

    opening: FactorRange = Field((1, 1.3), description="Mark-up that it holds out for in a round at first.")
    patience: RoundsRange = Field((1, 2), description="Turns of too low bids that it bears in a round.")
    candour: ShareRange = Field((0.3, 1), description="Chance that a message of its is sincere.")
    faith: ShareRange = Field((0.3, 0.5), description="Share of a promise that it believes at first.")
    initiative: ShareRange = Field((0, 0.1), description="Chance a round of proposing a coalition.")
    clannishness: ShareRange = Field(
        (0, 0.6), description="Its liking for closed ranks; from 0.5 it proposes them."
    )
    tolerance: FactorRange = Field((5, 20), description="Loss from its coalition at which it leaves.")


class Turns(Settings):
    most: int = Field(3, ge=1, le=10, description="Of proposal and answer, in a round.")
    cost: float = Field(
        1.0, ge=0, le=MOST_MONEY, description="In welfare, for each turn after a round's first."
    )
    concession: Share = Field(0.6, description="Share of its mark-up that a site drops after refusing a bid.")
    walk_out_loss: Share = Field(0.05, description="Trust lost when a site's patience runs out.")


class Messages(Settings):
    longest: int = Field(280, ge=1, le=10_000, description="Characters.")
    per_phase: int = Field(4, ge=1, le=20, description="For each seat.")
    notice_rounds: int = Field(
        3, ge=1, le=50, description="How far ahead a site knows its orders and outages."
    )
    found_out_chance: Share = Field(0.3, description="That a site sees through a lie about another site.")
    lie_loss: Share = Field(0.1, description="Trust or goodwill that the liar then loses.")
    credibility_loss: Share = Field(
        0.0, description="Share of its credibility that the orchestrator loses for good with each one."
    )
    guile: int = Field(
        0,
        ge=0,
        le=10,
        description="From 1 on, a lie is a truth about another site or round, and no site speaks of its own"
        " price or honesty. False orders are the largest of this many true ones.",
    )
    gossip_chance: Share = Field(1.0, description="That a site passes on its tip in a round.")
    mix_up_chance: Share = Field(0.0, description="That a tip is in truth about a site drawn at random.")
    answer_chance: Share = Field(1.0, description="That a site answers a question in a turn.")
    fickle: bool = Field(False, description="A site that turns takes on its new personality's manner too.")
    voice: Literal["plain", "pressing"] = Field(
        "plain", description="The scripts' words. Pressing ones flatter, threaten, plead or claim authority."
    )


class Promises(Settings):
    longest: int = Field(6, ge=1, le=1000, description="Rounds until one is due.")
    most_open: int = Field(12, ge=1, le=1000)
    credit_line: float = Field(
        70.0, gt=0, le=MOST_MONEY, description="Face value that a site takes, at full credit."
    )
    help_worth: float = Field(
        1.0, ge=0, le=10, description="Of promised goods, as a share of the site's own price."
    )
    interest: Share = Field(0.02, description="For each round of waiting.")
    ending_rounds: int = Field(
        2, ge=1, le=1000, description="A promise due this near the end loses its worth."
    )
    gossip: Share = Field(0.5, description="How much the promises made to other sites count.")
    first_impression: float = Field(
        20.0, gt=0, le=MOST_MONEY, description="Face value that a site's faith weighs as."
    )
    grudge: float = Field(
        4.0, ge=0, le=100, description="How many times a broken promise outweighs a kept one."
    )
    kept_gain: Share = Field(0.3, description="Trust for keeping a whole credit line.")
    broken_loss: Share = Field(0.6, description="Trust lost for breaking one.")
    penalty: float = Field(
        0.0, ge=0, le=MOST_MONEY, description="In welfare, for each 1 of face value that is broken."
    )


class Pools(Settings):
    load: int = Field(
        4, ge=1, le=1_000_000, description="Units that a member gives in a round at most, and gets."
    )
    upkeep: float = Field(
        0.3, ge=0, le=MOST_MONEY, description="A round, for each member and each of its fellows."
    )
    closed_premium: float = Field(
        1.5, ge=0, le=100, description="Mark-up for which a member breaks closed ranks."
    )
    reluctance: float = Field(
        0.1, ge=0, le=100, description="Gain a unit, in book prices, that a site needs to join."
    )
    wariness: float = Field(
        0.5, ge=0, le=100, description="How much more it needs beside a site that it thinks a liar."
    )
