"""What the planner keeps between rounds, as tables that compiled code can use."""

import math

from supplymind.compiled.blocks import Block, Table, record
from supplymind.game.rules.codes import Joins
from supplymind.game.rules.state import ENTRY, FLAG, INT, REAL, Board, Row
from supplymind.game.scenario import Bargaining, Coalitions, Relationships
from supplymind.game.scenario.personalities import PRESETS, Personality
from supplymind_agents.planning.settings import Settings

HORIZON = 8  # rounds that it looks ahead, counting this one

# It expects the usual manners of the game, and the preset personalities in equal shares.
TYPES = tuple(PRESETS)
_BARGAINING, _RELATIONSHIPS = Bargaining(), Relationships()
ASK_MARGIN, COUNTER_MARGIN = _BARGAINING.ask_margin, _BARGAINING.counter_margin
REPORT_DOUBT = _BARGAINING.report_noise / math.sqrt(3)
MEMBERS_HONESTY = Coalitions().honesty
TRUST_DISCOUNT, GOODWILL_DISCOUNT = _RELATIONSHIPS.trust_discount, _RELATIONSHIPS.goodwill_discount
STARTING_GOODWILL, HELP_GAIN = _RELATIONSHIPS.starting_goodwill, _RELATIONSHIPS.help_gain
REFUSAL_LOSS, FADE = _RELATIONSHIPS.refusal_loss, _RELATIONSHIPS.fade

USUAL_HABITS = {
    "pools": False,  # treats all sites alike
    "is_told": False,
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
    markets = Table(MARKET, "skus")
    # Scratch
    best_deal = Table(DEAL)
    invited = Table(INT, "warehouses")
    spare_entry = Table(ENTRY, "one")


def new_memory(board: Board, settings: Settings, habits: dict[str, bool]) -> Memory:
    sites, skus = int(board.rules["warehouses"]), int(board.rules["skus"])
    memory = Memory.allocate(
        {
            "warehouses": sites,
            "types": len(TYPES),
            "skus": skus,
            "goods": skus + 1,
            "horizon": HORIZON,
            "one": 1,
        }
    )
    for name, value in zip(Settings._fields, settings, strict=True):
        memory.settings[name] = value
    for name, value in (USUAL_HABITS | habits).items():
        memory.habits[name] = value
    for index, personality in enumerate(PRESETS.values()):
        _expect(memory.hypotheses[:, index], personality)
    memory.goodwill[:] = STARTING_GOODWILL
    supply = board.supply[:sites]
    memory.sights["usual_rate"][:, :skus] = supply["per_round"]
    memory.markets["loss_rate"] = 0.1 * supply["per_round"].sum(axis=0)
    memory.markets["jumps"] = memory.markets["demand"] = 5.0
    return memory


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
