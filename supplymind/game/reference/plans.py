"""A plan is a list of actions for each round. Playing it turns them into entries that get accepted."""

import numpy as np

from supplymind.compiled.blocks import Block, Table, record
from supplymind.compiled.functions import rule
from supplymind.game.rules.behaviours import has_behaviours, motives_of, refuses
from supplymind.game.rules.codes import NOBODY, Kind
from supplymind.game.rules.facts import cents_above, fair_price, givable, is_drivers, is_lowball
from supplymind.game.rules.proposals import propose, propose_coalition, start_proposal
from supplymind.game.rules.scripts import most_it_gives, reservation_price, wants_to_join
from supplymind.game.rules.state import INT, REAL, SMALL, Row, World, board_of

BEST, TRIAL = 0, 1
LEAST, NO_LOWBALL, FAIR = range(3)  # how well a planned action pays, since paying more can buy trust

# With talks, `terms` is how a deal is financed, or a coalition's guests as bits; its `pay` is then its split.
PLANNED_ACTION = record(kind=SMALL, source=SMALL, target=SMALL, good=SMALL, units=SMALL, pay=SMALL, terms=INT)
SEEN = record(spare=SMALL, left=SMALL, lost=SMALL, price=REAL)
TALLY = record(welfare=REAL, spent=REAL)
PROGRESS = record(
    bits=np.uint64,
    start=INT,  # the rounds being planned, without `end`
    end=INT,
    first=INT,  # the rounds that a trial changes
    last=INT,
    payoff=INT,  # by which it should have gained
    money_weight=REAL,
    bar=REAL,  # the advantage that it must exceed
)


class Search(Block):
    progress = Table(PROGRESS)
    actions = Table(PLANNED_ACTION, "plans", "rounds", "actions")
    counts = Table(INT, "plans", "rounds")
    # What happens under the best plan:
    snapshots = Table(INT, "rounds", "world_words")  # at each round's proposal
    seen = Table(SEEN, "rounds", "holders", "goods")
    tallies = Table(TALLY, "rounds")  # after each round
    invited = Table(INT, "warehouses")  # these two are scratch
    errand = Table(PLANNED_ACTION)


@rule
def propose_planned(world: World, search: Search, plan: int) -> None:
    board, now = board_of(world), world.clock["round"]
    start_proposal(board)
    for index in range(search.counts[plan, now]):
        action = search.actions[plan, now, index]
        if action["kind"] == Kind.TRANSFER or action["kind"] == Kind.LOAN:
            _propose_deal(world, action)
        elif action["kind"] == Kind.COALITION:
            for site in range(world.rules["warehouses"]):
                free = world.sites[site]["coalition"] == NOBODY
                search.invited[site] = free and site != action["source"] and wants_to_join(world, site)
            propose_coalition(board, search.invited, action["units"])
        else:
            propose_unpaid(world, action)
    if has_behaviours(world):
        _call_bluffs(world)


@rule
def propose_unpaid(world: World, action: Row) -> None:
    """A replenishment, a procurement or a deferral."""
    units = action["units"]
    if action["kind"] == Kind.REPLENISHMENT:
        units = min(
            units, world.rules["truck_load"], world.signals[action["source"], action["good"]]["units_left"]
        )
    propose(board_of(world), action["kind"], action["source"], action["target"], action["good"], units, 0.0)


@rule
def _call_bluffs(world: World) -> None:
    """With the deals that are left, has each bluffer refuse a price, so that it starts to come down."""
    board, sites = board_of(world), world.rules["warehouses"]
    for giver in range(sites):
        state, receiver = world.behaviour_states[giver], (giver + 1) % sites
        if motives_of(world, giver)["bluff_markup"] * state["bluff"] == 0 or state["waits"]:
            continue
        for sku in range(world.rules["skus"]):
            promised = world.shelves[giver, sku]["units"] - world.signals[giver, sku]["units_left"]
            if most_it_gives(world, giver, sku) > promised:
                price = 0.9 * reservation_price(world, giver, receiver, sku, 1, promised)
                if not (is_touchy(world, giver) and is_lowball(board, giver, sku, 1, price)):
                    propose(board, Kind.TRANSFER, giver, receiver, sku, 1, price)
                break


@rule
def is_touchy(world: World, site: int) -> bool:
    return has_behaviours(world) and motives_of(world, site)["reciprocate_sulk"] > 0


@rule
def _propose_deal(world: World, action: Row) -> None:
    """As many of the units as the giver will part with and the budget can pay for."""
    board, giver, good = board_of(world), action["source"], action["good"]
    if refuses(world, giver, action["target"]):
        return
    left = world.signals[giver, good]["units_left"]
    promised = givable(board, giver, good) - left
    units = min(action["units"], left, most_it_gives(world, giver, good) - promised)
    if not is_drivers(board, good):
        units = min(units, world.unreserved["capacity"])
    while units > 0:
        price = reservation_price(world, giver, action["target"], good, units, promised)
        if action["pay"] != LEAST or is_touchy(world, giver):
            share = 1.0 if action["pay"] == FAIR else world.rules["lowball_share"]
            price = max(price, share * fair_price(board, giver, good, units) + 1e-6)
        price = cents_above(price + 1e-8)
        if price <= world.unreserved["budget"]:
            propose(board, action["kind"], giver, action["target"], good, units, price)
            return
        units = min(units - 1, int(units * world.unreserved["budget"] / price) + 1)
