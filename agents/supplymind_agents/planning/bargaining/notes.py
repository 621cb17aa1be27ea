"""What the planner keeps about the talks, besides its usual memory."""

import math

from supplymind.compiled.blocks import Table, record
from supplymind.game.rules.state import FLAG, INT, REAL
from supplymind.game.talks.state import DEAL_TERMS, TalkBoard
from supplymind_agents.planning.bargaining.tactics import USUAL_WAYS, VARIANTS, Tactics
from supplymind_agents.planning.memory import Memory, new_memory
from supplymind_agents.planning.settings import Settings
from supplymind_agents.planning.variants import HABITS

PARTNER = record(
    opening=REAL,
    bears=INT,  # the most refusals in a round that it may still bear, for all that is known
    faith=REAL,
    sincerity=REAL,  # as log odds
    outage_from=INT,  # by its own warning; 0 if there is none
    shy_until=REAL,  # the round before which it is not invited again
    level=REAL,  # from here on, for this round: the log of its least price, and the variance of that
    variance=REAL,
    refusals=INT,
    probed=FLAG,  # in this turn
    owed=REAL,  # at face value, with this round's promises
    help_due=REAL,  # book value, and what delivering 1 of it is worth
    help_worth=REAL,
    topic=INT,  # the SKU to ask it about; drivers stand for its price
)
CLAIM = record(units=REAL, round=INT, to_check=REAL, checked_in=INT, seen=REAL)
BID = record(cash=REAL, payment=REAL, help=REAL, chance=REAL, cost=REAL, is_probe=FLAG)


class Notes(Memory):
    tactics = Table(record(**dict.fromkeys(Tactics._fields, REAL)))
    ways = Table(record(**dict.fromkeys(USUAL_WAYS, FLAG)))
    partners = Table(PARTNER, "warehouses")
    claims = Table(CLAIM, "warehouses", "skus")  # of demand: the latest, and one that is being checked
    # Scratch
    bid = Table(BID)
    chosen_bid = Table(BID)
    spare_rider = Table(DEAL_TERMS, "one")


def new_notes(board: TalkBoard, numbers: dict[str, float], variant: str) -> Notes:
    settings = Settings(*(numbers[name] for name in Settings._fields))
    notes = new_memory(board, settings, HABITS.get(variant, {}) | {"infers": True}, Notes)
    assert isinstance(notes, Notes)
    for name in Tactics._fields:
        notes.tactics[name] = numbers[name]
    for name, way in (USUAL_WAYS | VARIANTS.get(variant, {})).items():
        notes.ways[name] = way
    partners = notes.partners
    partners["opening"] = numbers["usual_opening"] * board.talk_rules["turns_on"]
    partners["bears"], partners["faith"] = board.talk_rules["most_turns"], min(1.0, numbers["usual_faith"])
    partners["sincerity"], notes.claims["round"] = math.log(numbers["first_odds"]), -1
    return notes
