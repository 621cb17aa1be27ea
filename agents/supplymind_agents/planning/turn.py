"""The planner's turn, as the list of its steps."""

import math

from supplymind.compiled.functions import entry, rule
from supplymind.game.rules.proposals import propose_coalition, start_proposal
from supplymind.game.rules.scripts import price_level
from supplymind.game.rules.state import Board, World
from supplymind_agents.planning.beliefs import keep_accounts, learn_about_sites, portray
from supplymind_agents.planning.deals import make_deals
from supplymind_agents.planning.inference.steps import infer, tell_motives
from supplymind_agents.planning.levers import (
    choose_guests,
    count_network_stock,
    defer,
    learn_about_depot,
    procure,
    send_trucks,
)
from supplymind_agents.planning.memory import Memory
from supplymind_agents.planning.worth import count_shipments, learn_about_demand, look_at


@entry
def take_turn(board: Board, memory: Memory) -> None:
    """Reads the last round's answers from the board's entries, and replaces them with a proposal."""
    read_round(board, memory)
    start_proposal(board)
    plan_round(board, memory)


@rule
def read_round(board: Board, memory: Memory) -> None:
    habits = memory.habits
    if habits["infers"] and not habits["is_told"]:
        infer(board, memory)
    elif not habits["is_told"]:
        learn_about_sites(board, memory)
    if board.clock["round"] > 0:
        keep_accounts(board, memory)
        learn_about_demand(board, memory)
        learn_about_depot(board, memory)
    for site in range(board.rules["warehouses"]):
        if habits["is_told"] or not habits["infers"]:
            portray(board, memory, site)
        look_at(board, memory, site)
    count_shipments(board, memory)
    count_network_stock(board, memory)


@rule
def plan_round(board: Board, memory: Memory) -> None:
    """Adds to the proposal that has been started."""
    rules, habits = board.rules, memory.habits
    invitations = choose_guests(board, memory) if rules["coalitions_on"] and habits["invites"] else 0
    if habits["trades"]:
        board.unreserved["capacity"] -= invitations
        make_deals(board, memory)
        board.unreserved["capacity"] += invitations
    send_trucks(board, memory)
    if habits["procures"]:
        procure(board, memory)
    if habits["defers"]:
        defer(board, memory)
    _sort_by_kind(board, memory)
    if invitations:
        propose_coalition(board, memory.invited, rules["longest_coalition"])


@rule
def _sort_by_kind(board: Board, memory: Memory) -> None:
    """The order of a typed proposal, so that tuning on the engine's own board plays the very same game."""
    entries, moved = board.entries, memory.spare_entry
    for index in range(1, board.clock["entries"]):
        moved[0], place = entries[index], index
        while place > 0 and entries[place - 1]["kind"] > moved[0]["kind"]:
            entries[place] = entries[place - 1]
            place -= 1
        entries[place] = moved[0]


@entry
def tell(world: World, memory: Memory) -> None:
    """Privileged: replaces the beliefs by each site's true traits, present price and goodwill."""
    for site in range(world.rules["warehouses"]):
        for hypothesis in memory.hypotheses[site]:
            hypothesis["chance"] = hypothesis["level_variance"] = hypothesis["inflation_variance"] = 0.0
        truth, character = memory.hypotheses[site, 0], world.characters[site]
        lies = world.social["misreporting_on"]
        truth["chance"], truth["level"] = 1.0, math.log(max(1e-3, price_level(world, site)))
        truth["inflation"] = character["inflation"] * lies
        truth["scarce_inflation"] = character["scarce_inflation"] * lies
        truth["keep"], truth["dig_premium"] = character["keep"], character["dig_premium"]
        truth["urgency_premium"] = character["urgency_premium"]
        truth["safety_rounds"], truth["joins"] = character["safety_rounds"], character["joins"]
        for other in range(world.rules["warehouses"]):
            discount = world.social["goodwill_discount"] * world.goodwill[site, other]
            memory.goodwill[site, other] = min(0.99, discount) / memory.settings["goodwill_discount"]
        if memory.habits["infers"]:
            tell_motives(world, memory, site)
