"""Plays a plan on the engine, from a snapshot of the round in which it first differs from the best."""

from supplymind.compiled.blocks import copy_run
from supplymind.compiled.functions import rule
from supplymind.game.reference import haggling
from supplymind.game.reference.plans import BEST, TRIAL, Search, propose_planned
from supplymind.game.round import play_until
from supplymind.game.rules.behaviours import has_behaviours, is_sulking
from supplymind.game.rules.codes import AT_PROPOSAL
from supplymind.game.rules.facts import book_price, givable
from supplymind.game.rules.scripts import most_it_gives, price_level
from supplymind.game.rules.state import World, board_of
from supplymind.game.talks.proposing import is_last_turn
from supplymind.game.talks.state import TalkWorld


@rule
def propose_turn(world: World, search: Search, plan: int) -> None:
    if isinstance(world, TalkWorld):
        haggling.propose_turn(world, search, plan)
    else:
        propose_planned(world, search, plan)


@rule
def _reach_last_turn(world: World, search: Search, plan: int) -> None:
    """Plays the round's earlier turns, and leaves the last one's proposal in the world."""
    while True:
        propose_turn(world, search, plan)
        if is_last_turn(world):
            return
        play_until(world, AT_PROPOSAL)


@rule
def save(world: World, search: Search) -> None:
    copy_run(world.state, search.snapshots[world.clock["round"]])


@rule
def rewind(world: World, search: Search, to_round: int) -> None:
    copy_run(search.snapshots[to_round], world.state)


@rule
def _standing(world: World) -> float:
    burden = haggling.burden_of_debts(world) if isinstance(world, TalkWorld) else 0.0
    return world.clock["total_welfare"] - burden


@rule
def _advantage(world: World, search: Search) -> float:
    """Over the best plan, after the round just played. Money counts, as it could buy something else."""
    best = search.tallies[world.clock["round"] - 1]
    saved = best["spent"] - world.clock["spent"]
    return _standing(world) - best["welfare"] + search.progress["money_weight"] * saved


@rule
def try_plan(world: World, search: Search) -> float:
    """The trial plan's advantage. One that has not paid off when it should is given up there."""
    progress = search.progress
    rewind(world, search, progress["first"])
    while True:
        _reach_last_turn(world, search, TRIAL)
        play_until(world, AT_PROPOSAL)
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
        _reach_last_turn(world, search, BEST)
        for holder in range(depot + 1):
            for good in range(world.rules["skus"] + 1):
                seen[holder, good]["left"] = world.signals[holder, good]["units_left"]
        play_until(world, AT_PROPOSAL)
        for site in range(depot):
            for sku in range(world.rules["skus"]):
                shelf = world.shelves[site, sku]
                seen[site, sku]["left"] -= shelf["served"]
                seen[site, sku]["lost"] = shelf["lost"]
        search.tallies[now]["welfare"] = _standing(world)
        search.tallies[now]["spent"] = world.clock["spent"]


@rule
def copy_rounds(search: Search, source: int, target: int) -> None:
    for now in range(search.progress["first"], search.progress["last"] + 1):
        search.counts[target, now] = search.counts[source, now]
        for index in range(search.counts[source, now]):
            search.actions[target, now, index] = search.actions[source, now, index]
