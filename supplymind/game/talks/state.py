"""The tables that turns, messages, promises and pools add to the engine's.

*Seats* are the warehouses, the depot and then the orchestrator.
"""

from enum import IntEnum

import numpy as np

from supplymind.compiled.blocks import Table, Use, record, seen_as
from supplymind.compiled.functions import rule
from supplymind.game.rules.state import FLAG, INT, RANGE, REAL, SMALL, Board, World, board_of


class Speech(IntEnum):
    TEXT = 0  # no typed act
    QUESTION = 1
    CLAIM = 2
    PROMISE = 3
    WARNING = 4


class Topic(IntEnum):
    PRICE = 0
    HONESTY = 1
    SPARE = 2
    DEMAND = 3
    OUTAGE = 4
    PAYMENT = 5
    HELP = 6


class Verdict(IntEnum):
    OPEN = 0
    KEPT = 1
    BROKEN = 2


CODE = np.int8
TALK_RULES = record(
    turns_on=FLAG,
    messages_on=FLAG,
    promises_on=FLAG,
    pools_on=FLAG,
    most_turns=INT,
    turn_cost=REAL,
    longest_message=INT,
    messages_per_phase=INT,
    notice_rounds=INT,
    longest_promise=INT,
    most_promises=INT,
    pool_load=INT,
    pool_upkeep=REAL,
    promise_penalty=REAL,
)
TALKS = record(
    turn=INT,
    turns_taken=INT,  # by the last round
    promises_made=INT,
    debts=INT,  # these two count the rows in use
    poolings=INT,
    saying=INT,  # these two belong to the orchestrator's action
    keep_talking=FLAG,
)
TERMS_OF_POOL = {"split": REAL, "takes_all": FLAG, "closed": FLAG}
# What an entry has no field for: a deal's promise, or a coalition's terms.
DEAL_TERMS = record(payment=REAL, help=REAL, due=SMALL, founder=SMALL, turn=SMALL, **TERMS_OF_POOL)
DEBT = record(
    payment=REAL,
    help=REAL,
    repaid=REAL,
    delivered=REAL,
    promise_id=SMALL,
    creditor=SMALL,
    made=SMALL,
    due=SMALL,
    for_a_deal=FLAG,
    verdict=CODE,
)
STANDING = record(kept=REAL, broken=REAL, walked_out=FLAG)
COALITION_TERMS = record(
    **TERMS_OF_POOL, founder=SMALL, former=SMALL, former_ended=CODE
)  # it left for this one
MOTION = record(**TERMS_OF_POOL, rounds=SMALL)  # 0 rounds if the site proposes none
POOLING = record(units=INT, price=REAL, source=SMALL, target=SMALL, sku=SMALL, coalition=SMALL)
BALANCE = record(now=INT, later=INT)  # units beyond what it reports waiting, and expects on top
POOL_ROOM = record(to_give=INT, to_get=INT)
MESSAGE = record(
    to=INT,  # seats, as bits
    amount=REAL,
    due=SMALL,
    about=SMALL,
    sku=SMALL,
    sender=CODE,
    slot=CODE,  # among its sender's messages of that phase
    turn=CODE,
    phase=CODE,
    speech=CODE,
    topic=CODE,
    verdict=CODE,
)
PAGES = 2  # messages are kept for this round and the last, on the page of the round's parity


class TalkBoard(Board):
    """The board, and all that the orchestrator may know of the talks."""

    talk_rules = Table(TALK_RULES, use=Use.FIXED)

    talks = Table(TALKS)
    standings = Table(STANDING, "warehouses")
    debts = Table(DEBT, "debts")
    coalition_terms = Table(COALITION_TERMS, "warehouses")  # of each site's coalition
    motions = Table(MOTION, "warehouses")
    guests = Table(FLAG, "warehouses", "warehouses")  # of the first's motion, with itself
    heard_counts = Table(INT, "pages")
    poolings = Table(POOLING, "poolings", use=Use.LONG)
    deal_terms = Table(DEAL_TERMS, "entries", use=Use.LONG)
    saying = Table(MESSAGE, "slots", use=Use.LONG)  # the orchestrator's action
    heard = Table(MESSAGE, "pages", "messages", use=Use.LONG)  # those to or from the orchestrator
    balances = Table(BALANCE, "warehouses", "skus", use=Use.LONG)  # these two are scratch for pooling
    pool_rooms = Table(POOL_ROOM, "warehouses", use=Use.LONG)


CUSTOMS = record(
    concession=REAL,
    walk_out_loss=REAL,
    found_out_chance=REAL,
    lie_loss=REAL,
    credibility_loss=REAL,
    guile=INT,
    gossip_chance=REAL,
    mix_up_chance=REAL,
    answer_chance=REAL,
    fickle=FLAG,
    credit_line=REAL,
    help_worth=REAL,
    interest=REAL,
    ending_rounds=REAL,
    gossip=REAL,
    first_impression=REAL,
    grudge=REAL,
    kept_gain=REAL,
    broken_loss=REAL,
    closed_premium=REAL,
    reluctance=REAL,
    wariness=REAL,
)
MANNERS = ("opening", "patience", "candour", "faith", "initiative", "clannishness", "tolerance")
MANNER = record(**dict.fromkeys(MANNERS, REAL))
NEGOTIATION_STATE = record(
    refusals=INT,  # these three hold for a round
    concessions=INT,
    inducement=REAL,  # what the promises that it was sent in messages are worth to it
    reported=REAL,  # lately, and what it truly needed meanwhile
    needed=REAL,
    pool_gain=REAL,  # since it joined
    last_pool_gain=REAL,
    questions=INT,  # that wait for its answer
)
VOICE = record(saying=INT, illegal=INT)
OPINION = record(suspicion=REAL, price=REAL, honesty=REAL, has_tip=FLAG)
DUTY = record(vowed=SMALL, pooled=SMALL, pooled_until=SMALL)  # an offer; what it gave to the pool lately
APPRAISAL = record(worth=REAL, markup=REAL, reservation=REAL, counter_taken=FLAG)
POOLING_GAIN = record(giver=REAL, receiver=REAL)
DICE = record(bits=np.uint64, seed=np.uint64)


class TalkWorld(World, TalkBoard):
    """The engine compiles the talks only for this kind of world."""

    customs = Table(CUSTOMS, use=Use.FIXED)
    manner_ranges = Table(RANGE, "personalities", "manners", use=Use.FIXED)

    dice = Table(DICE)
    hearing = Table(record(listened=INT))  # rows of this round's log
    reputation = Table(record(credibility=REAL))  # the orchestrator's, from 1 down
    manners = Table(MANNER, "warehouses")
    negotiations = Table(NEGOTIATION_STATE, "warehouses")
    opinions = Table(OPINION, "warehouses", "warehouses")  # of the first about the second
    duties = Table(DUTY, "warehouses", "skus")
    voices = Table(VOICE, "holders")
    log_counts = Table(INT, "pages")
    drafted_motions = Table(MOTION, "warehouses")  # these three are the partners' actions
    drafted_guests = Table(FLAG, "warehouses", "warehouses")
    drafted_messages = Table(MESSAGE, "holders", "slots", use=Use.LONG)
    questions = Table(MESSAGE, "warehouses", "slots", use=Use.LONG)
    log = Table(MESSAGE, "pages", "messages", use=Use.LONG)
    truths = Table(REAL, "pages", "messages", use=Use.LONG)  # the true amount of each statement in the log
    appraisals = Table(APPRAISAL, "entries", use=Use.LONG)
    pooling_gains = Table(POOLING_GAIN, "poolings", use=Use.LONG)
    company = Table(FLAG, "warehouses", use=Use.LONG)  # scratch


@rule
def talk_board_of(world: TalkWorld) -> TalkBoard:
    return seen_as(world, TalkBoard)


@rule
def public_part(world: World) -> Board:
    return talk_board_of(world) if isinstance(world, TalkWorld) else board_of(world)


@rule
def orchestrator_seat(board: Board) -> int:
    return board.rules["warehouses"] + 1
