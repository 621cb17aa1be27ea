"""Inference's part of a turn, and what `informed` is told in its place."""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules import behaviours
from supplymind.game.rules.scripts import price_level, price_level_for
from supplymind.game.rules.state import Board, World
from supplymind_agents.planning.inference.glance import glance_at
from supplymind_agents.planning.inference.honesty import read_service, summarise_honesty, summarise_keeping
from supplymind_agents.planning.inference.joining import normalise_joining, read_invitations
from supplymind_agents.planning.inference.prices import (
    let_time_pass,
    normalise,
    read_asks,
    set_price,
    work_out_prices,
)
from supplymind_agents.planning.inference.treatment import (
    account_for_treatment,
    expect_sulk,
    is_offering,
    read_answers,
    seems_open,
)
from supplymind_agents.planning.memory import CHANCES, URGENCIES, Memory


@rule
def infer(board: Board, memory: Memory) -> None:
    """Brings each site's posterior summary, standing and prices up to date."""
    flags, sites = memory.flags, board.rules["warehouses"]
    if not flags["forgets"]:
        read_answers(board, memory)
        read_invitations(board, memory)
    for site in range(sites):
        if flags["forgets"]:
            glance_at(board, memory, site)
        elif board.clock["round"] > 0:
            account_for_treatment(board, memory, site)
            read_service(board, memory, site)
            let_time_pass(memory, site)
        if is_offering(board, site):
            seems_open(memory, site, board.clock["round"])
            read_asks(board, memory, site)
        normalise(memory, site)
        normalise_joining(memory, site)
        expect_sulk(board, memory, site)
        memory.standings[site]["asked"] = 0
    for site in range(sites):
        if flags["pools"] and site > 0:
            _copy_first_site(memory, site)
            continue
        alike = sites_like(board, memory, site)
        work_out_prices(memory, site, alike)
        summarise_keeping(memory, site, alike)
        summarise_honesty(memory, site, range(sites) if flags["doubts_alike"] else alike)


@rule
def sites_like(board: Board, memory: Memory, site: int) -> range:
    """The sites whose evidence counts for this one."""
    return range(board.rules["warehouses"]) if memory.flags["pools"] else range(site, site + 1)


@rule
def _copy_first_site(memory: Memory, site: int) -> None:
    memory.posteriors[site] = memory.posteriors[0]
    for urgency in range(URGENCIES):
        for rung in range(len(CHANCES)):
            memory.prices[site, urgency, rung] = memory.prices[0, urgency, rung]


@rule
def tell_about(world: World, memory: Memory, site: int) -> None:
    """Privileged: replaces the beliefs by the site's true traits, present price and goodwill."""
    truth, standing, character = memory.posteriors[site], memory.standings[site], world.characters[site]
    level, lies = max(1e-3, price_level(world, site)), world.social["misreporting_on"]
    truth["level"], truth["candour"] = math.log(level), world.social["coalition_honesty"]
    truth["inflation"] = character["inflation"] * lies
    truth["scarce_inflation"] = character["scarce_inflation"] * lies
    truth["keep"], truth["dig_premium"] = character["keep"], character["dig_premium"]
    truth["urgency_premium"] = character["urgency_premium"]
    truth["safety_rounds"] = character["safety_rounds"]
    standing["trust"], standing["asked"] = world.minds[site]["trust"], 0
    memory.joining[site][:] = 0.0
    memory.joining[site, character["joins"]] = 1.0
    for urgency in range(URGENCIES):
        for rung in range(len(CHANCES)):
            set_price(memory, site, urgency, rung, truth["level"])
    memory.market["goodwill_discount"] = 1.0  # so that goodwill can stand for the whole discount
    for other in range(world.rules["warehouses"]):
        share = 1 - world.social["goodwill_discount"] * world.goodwill[site, other]
        memory.goodwill[site, other] = 1 - max(0.01, share * price_level_for(world, site, other) / level)
        memory.willing[site, other] = not behaviours.refuses(world, site, other)
    if behaviours.has_behaviours(world):
        motives, state = behaviours.motives_of(world, site), world.behaviour_states[site]
        truth["inflation"] = max(-0.9, truth["inflation"] + behaviours.own_distortion(world, site) * lies)
        standing["reciprocates"] = motives["reciprocate_generosity"]
        standing["touchy"] = motives["reciprocate_sulk"] > 0
        standing["bluffs"] = motives["bluff_markup"] > 0
        standing["bluff"], standing["waits"] = state["bluff"], state["waits"]
