"""A round, as the list of its steps.

Before each phase the scripts write their moves into the action buffers (`drafts`, `answers`, priorities),
where an open seat may overwrite them. The phases read only those, so a script has no power that a user lacks.
"""

from supplymind.compiled.blocks import numbers
from supplymind.compiled.functions import large_rule, rule
from supplymind.compiled.prefetch import keep_fetching
from supplymind.game.rules.arrivals import (
    count_needs,
    publish_reports,
    receive_orders,
    receive_supplies,
    return_drivers,
    withdraw_reports,
)
from supplymind.game.rules.behaviours import change_stances, has_behaviours
from supplymind.game.rules.codes import Membership, Phase
from supplymind.game.rules.deals import (
    approve_offer_matches,
    hear_warehouses,
    move_goods,
    procure,
    ship_from_depot,
)
from supplymind.game.rules.proposals import screen_proposal
from supplymind.game.rules.relationships import end_coalitions, fade_relationships, settle_coalitions
from supplymind.game.rules.scripts import script_answers, script_publication
from supplymind.game.rules.service import (
    account_entries,
    account_fairness,
    account_stock,
    account_stockouts,
    lose_expired_orders,
    serve_orders,
    welfare,
)
from supplymind.game.rules.state import World, board_of
from supplymind.game.rules.stock import receive_shipments


@large_rule
def open_round(world: World) -> None:
    return_drivers(world)  # 1
    receive_shipments(board_of(world))
    receive_supplies(world)
    receive_orders(world)
    for site in range(world.rules["warehouses"]):
        count_needs(world, site)
        keep_fetching(world)
    for site in range(world.rules["warehouses"]):
        script_publication(world, site)
        keep_fetching(world)
    world.clock["phase"] = Phase.PUBLISH


@rule
def publish(world: World) -> None:
    publish_reports(world)  # 2
    world.clock["phase"] = Phase.PROPOSE


@rule
def submit(world: World) -> None:
    screen_proposal(board_of(world))  # 3
    script_answers(world)
    world.clock["phase"] = Phase.RESPOND


@rule
def respond(world: World) -> None:
    clear_last_round(world)
    ship_from_depot(world)  # 4
    procure(world)
    approve_offer_matches(world)  # 5
    hear_warehouses(world)  # 6
    settle_coalitions(world)
    move_goods(world)  # 7
    serve_and_account(world)
    advance(world)  # 11


@rule
def serve_and_account(world: World) -> None:
    for site in range(world.rules["warehouses"]):
        serve_orders(world, site)  # 8
        lose_expired_orders(world, site)  # 9
        account_stockouts(world, site)  # 10
        keep_fetching(world)
    account_stock(world)
    account_fairness(world)
    account_entries(world)


@rule
def clear_last_round(world: World) -> None:
    numbers(world.terms)[:] = 0.0
    for holder in range(world.rules["warehouses"] + 1):
        world.utilities[holder]["last"] = 0.0
    for site in range(world.rules["warehouses"]):
        world.sites[site]["membership"] = Membership.UNCHANGED
    if world.social["fleeting_prices"]:
        for record in world.records:
            record["accepted_price"] = record["refused_price"] = record["quoted_price"] = 0.0
    for shelf in world.shelves.flat:
        shelf["served"], shelf["lost"], shelf["helped"] = 0, 0, False


@rule
def advance(world: World) -> None:
    clock, terms, totals = world.clock, numbers(world.terms), numbers(world.totals)
    clock["welfare"] = welfare(world.terms)
    clock["total_welfare"] += clock["welfare"]
    for term in range(len(terms)):
        totals[term] += terms[term]
    for utility in world.utilities:
        utility["total"] += utility["last"]
    if has_behaviours(world):
        change_stances(world)
    fade_relationships(world)
    end_coalitions(world)
    withdraw_reports(world)
    clock["round"] += 1
    if clock["round"] == world.rules["rounds"]:
        clock["phase"] = Phase.OVER
    else:
        clock["budget"] += world.rules["budget_income"] * world.rules["budget_on"]
        open_round(world)


@large_rule
def play_until(world: World, stops: int) -> None:
    """Plays the current phase, and goes on until one whose bit is set in `stops`, or the end."""
    while True:
        if world.clock["phase"] == Phase.PUBLISH:
            publish(world)
        elif world.clock["phase"] == Phase.PROPOSE:
            submit(world)
        elif world.clock["phase"] == Phase.RESPOND:
            respond(world)
        if world.clock["phase"] == Phase.OVER or stops >> world.clock["phase"] & 1:
            return


AT_PROPOSAL = 1 << Phase.PROPOSE


@rule
def play_round(world: World) -> None:
    """From one proposal to the moment of the next, with every other seat scripted."""
    play_until(world, AT_PROPOSAL)
