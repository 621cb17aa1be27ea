"""A plan is a list of wishes for each round. Playing it turns them into entries that get accepted."""

import numpy as np

from supplymind.compiled.blocks import Block, Table, record
from supplymind.compiled.functions import rule
from supplymind.game.rules.behaviours import has_behaviours, is_sulking, motives_of, refuses
from supplymind.game.rules.codes import NOBODY, Kind
from supplymind.game.rules.facts import book_price, cents_above, fair_price, givable, is_drivers, is_lowball
from supplymind.game.rules.proposals import propose, propose_coalition, start_proposal
from supplymind.game.rules.round import play_round
from supplymind.game.rules.scripts import most_it_gives, price_level, reservation_price, wants_to_join
from supplymind.game.rules.state import INT, REAL, SMALL, Row, World, board_of
from supplymind.harness.errors import UsageError

BEST, TRIAL = 0, 1
LEAST, NO_LOWBALL, FAIR = range(3)  # how well a wish pays, since paying more can buy trust
MOST_SNAPSHOT_BYTES = 2**31

WISH = record(kind=SMALL, source=SMALL, target=SMALL, good=SMALL, units=SMALL, pay=SMALL)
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
    wishes = Table(WISH, "plans", "rounds", "wishes")
    counts = Table(INT, "plans", "rounds")
    # What happens under the best plan:
    snapshots = Table(INT, "rounds", "world_words")  # at each round's proposal
    seen = Table(SEEN, "rounds", "holders", "goods")
    tallies = Table(TALLY, "rounds")  # after each round
    invited = Table(INT, "warehouses")  # scratch


def new_search(world: World) -> Search:
    rules = world.rules
    if rules["rounds"] * world.state.nbytes > MOST_SNAPSHOT_BYTES:
        raise UsageError(
            "the scenario is too large for `reference` and a grade: its search would need over 2 GB"
        )
    sizes = {
        "plans": 2,
        "rounds": rules["rounds"],
        "wishes": rules["deals_per_round"] + len(world.trucks) + rules["skus"] + rules["warehouses"] + 1,
        "world_words": len(world.state),
        "warehouses": rules["warehouses"],
        "holders": rules["warehouses"] + 1,
        "goods": rules["skus"] + 1,
    }
    return Search.allocate({name: int(size) for name, size in sizes.items()})


@rule
def propose_wishes(world: World, search: Search, plan: int) -> None:
    board, now = board_of(world), world.clock["round"]
    start_proposal(board)
    for index in range(search.counts[plan, now]):
        wish = search.wishes[plan, now, index]
        if wish["kind"] == Kind.TRANSFER or wish["kind"] == Kind.LOAN:
            _propose_deal(world, wish)
        elif wish["kind"] == Kind.COALITION:
            for site in range(world.rules["warehouses"]):
                free = world.sites[site]["coalition"] == NOBODY
                search.invited[site] = free and site != wish["source"] and wants_to_join(world, site)
            propose_coalition(board, search.invited, wish["units"])
        else:
            units = wish["units"]
            if wish["kind"] == Kind.REPLENISHMENT:
                left = world.signals[wish["source"], wish["good"]]["units_left"]
                units = min(units, world.rules["truck_load"], left)
            propose(board, wish["kind"], wish["source"], wish["target"], wish["good"], units, 0.0)
    if has_behaviours(world):
        _call_bluffs(world)


@rule
def _call_bluffs(world: World) -> None:
    """With the deals that are left, has each bluffer refuse a price, so that it starts to come down."""
    board, sites = board_of(world), world.rules["warehouses"]
    for giver in range(sites):
        stance, receiver = world.stances[giver], (giver + 1) % sites
        if motives_of(world, giver)["bluff_markup"] * stance["bluff"] == 0 or stance["waits"]:
            continue
        for sku in range(world.rules["skus"]):
            promised = world.shelves[giver, sku]["units"] - world.signals[giver, sku]["units_left"]
            if most_it_gives(world, giver, sku) > promised:
                price = 0.9 * reservation_price(world, giver, receiver, sku, 1, promised)
                if not (_is_touchy(world, giver) and is_lowball(board, giver, sku, 1, price)):
                    propose(board, Kind.TRANSFER, giver, receiver, sku, 1, price)
                break


@rule
def _is_touchy(world: World, site: int) -> bool:
    return has_behaviours(world) and motives_of(world, site)["reciprocate_sulk"] > 0


@rule
def _propose_deal(world: World, wish: Row) -> None:
    """As many of the units as the giver will part with and the budget can pay for."""
    board, giver, good = board_of(world), wish["source"], wish["good"]
    if refuses(world, giver, wish["target"]):
        return
    left = world.signals[giver, good]["units_left"]
    promised = givable(board, giver, good) - left
    units = min(wish["units"], left, most_it_gives(world, giver, good) - promised)
    if not is_drivers(board, good):
        units = min(units, world.unreserved["capacity"])
    while units > 0:
        price = reservation_price(world, giver, wish["target"], good, units, promised)
        if wish["pay"] != LEAST or _is_touchy(world, giver):
            share = 1.0 if wish["pay"] == FAIR else world.rules["lowball_share"]
            price = max(price, share * fair_price(board, giver, good, units) + 1e-6)
        price = cents_above(price + 1e-8)
        if price <= world.unreserved["budget"]:
            propose(board, wish["kind"], giver, wish["target"], good, units, price)
            return
        units = min(units - 1, int(units * world.unreserved["budget"] / price) + 1)


@rule
def _copy(source: Row, target: Row) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@rule
def save(world: World, search: Search) -> None:
    _copy(world.state, search.snapshots[world.clock["round"]])


@rule
def rewind(world: World, search: Search, to_round: int) -> None:
    _copy(search.snapshots[to_round], world.state)


@rule
def _advantage(world: World, search: Search) -> float:
    """Over the best plan, after the round just played. Money counts, as it could buy something else."""
    best = search.tallies[world.clock["round"] - 1]
    saved = best["spent"] - world.clock["spent"]
    return world.clock["total_welfare"] - best["welfare"] + search.progress["money_weight"] * saved


@rule
def try_plan(world: World, search: Search) -> float:
    """The trial plan's advantage. One that has not paid off when it should is given up there."""
    progress = search.progress
    rewind(world, search, progress["first"])
    while True:
        propose_wishes(world, search, TRIAL)
        play_round(world)
        advantage, now = _advantage(world, search), world.clock["round"]
        if now == progress["end"] or (now > progress["payoff"] and advantage <= progress["bar"]):
            return advantage


@rule
def watch_best_plan(world: World, search: Search, from_round: int) -> None:
    board, depot = board_of(world), world.rules["warehouses"]
    rewind(world, search, from_round)
    for now in range(from_round, search.progress["end"]):
        save(world, search)
        seen = search.seen[now]
        for site in range(depot):
            for good in range(world.rules["skus"] + 1):
                seen[site, good]["spare"] = min(most_it_gives(world, site, good), givable(board, site, good))
                seen[site, good]["spare"] *= not (has_behaviours(world) and is_sulking(world, site))
                seen[site, good]["price"] = book_price(board, good) * price_level(world, site)
        propose_wishes(world, search, BEST)
        for holder in range(depot + 1):
            for good in range(world.rules["skus"] + 1):
                seen[holder, good]["left"] = world.signals[holder, good]["units_left"]
        play_round(world)
        for site in range(depot):
            for sku in range(world.rules["skus"]):
                shelf = world.shelves[site, sku]
                seen[site, sku]["left"] -= shelf["served"]
                seen[site, sku]["lost"] = shelf["lost"]
        search.tallies[now]["welfare"] = world.clock["total_welfare"]
        search.tallies[now]["spent"] = world.clock["spent"]


@rule
def copy_rounds(search: Search, source: int, target: int) -> None:
    for now in range(search.progress["first"], search.progress["last"] + 1):
        search.counts[target, now] = search.counts[source, now]
        for index in range(search.counts[source, now]):
            search.wishes[target, now, index] = search.wishes[source, now, index]
