"""Inference's part of a turn."""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules import behaviours
from supplymind.game.rules.scripts import price_level, price_level_for
from supplymind.game.rules.state import Board, World
from supplymind_agents.planning.beliefs import learn_from_invitations, sites_like
from supplymind_agents.planning.inference.glance import glance_at
from supplymind_agents.planning.inference.honesty import portray_honesty, portray_keeping, read_service
from supplymind_agents.planning.inference.prices import (
    let_time_pass,
    normalise,
    read_asks,
    set_bid,
    work_out_bids,
)
from supplymind_agents.planning.inference.treatment import (
    account_for_treatment,
    expect_sulk,
    is_offering,
    read_answers,
    seems_open,
)
from supplymind_agents.planning.memory import Memory
from supplymind_agents.planning.strangers import CHANCES, URGENCIES


@rule
def infer(board: Board, memory: Memory) -> None:
    """Brings each site's portrait, standing and bids up to date."""
    habits, sites = memory.habits, board.rules["warehouses"]
    if not habits["forgets"]:
        read_answers(board, memory)
        learn_from_invitations(board, memory)
    for site in range(sites):
        if habits["forgets"]:
            glance_at(board, memory, site)
        elif board.clock["round"] > 0:
            account_for_treatment(board, memory, site)
            read_service(board, memory, site)
            let_time_pass(memory, site)
        if is_offering(board, site):
            seems_open(memory, site, board.clock["round"])
            read_asks(board, memory, site)
        normalise(memory, site)
        expect_sulk(board, memory, site)
        memory.standings[site]["asked"] = 0
        _normalise_joining(memory, site)
    for site in range(sites):
        if habits["pools"] and site > 0:
            _copy_first_site(memory, site)
            continue
        alike = sites_like(board, memory, site)
        work_out_bids(memory, site, alike)
        portray_keeping(memory, site, alike)
        portray_honesty(memory, site, range(sites) if habits["doubts_alike"] else alike)


@rule
def _normalise_joining(memory: Memory, site: int) -> None:
    total = 0.0
    for hypothesis in memory.hypotheses[site]:
        total += hypothesis["chance"]
    for hypothesis in memory.hypotheses[site]:
        hypothesis["chance"] /= total


@rule
def _copy_first_site(memory: Memory, site: int) -> None:
    memory.portraits[site] = memory.portraits[0]
    for urgency in range(URGENCIES):
        for rung in range(len(CHANCES)):
            memory.bids[site, urgency, rung] = memory.bids[0, urgency, rung]


@rule
def tell_motives(world: World, memory: Memory, site: int) -> None:
    """Privileged: adds the site's stance to its plain traits, which it has been told."""
    standing, truth, level = memory.standings[site], memory.hypotheses[site, 0], price_level(world, site)
    for urgency in range(URGENCIES):
        for rung in range(len(CHANCES)):
            set_bid(memory, site, urgency, rung, math.log(max(1e-3, level)))
    standing["trust"], standing["asked"] = world.minds[site]["trust"], 0
    memory.portraits[site]["candour"] = world.social["coalition_honesty"]
    if not behaviours.has_behaviours(world):
        return
    motives, stance = behaviours.motives_of(world, site), world.behaviour_states[site]
    truth["inflation"] += behaviours.own_distortion(world, site) * world.social["misreporting_on"]
    standing["reciprocates"], standing["touchy"] = (
        motives["reciprocate_generosity"],
        motives["reciprocate_sulk"] > 0,
    )
    standing["bluffs"], standing["bluff"], standing["waits"] = (
        motives["bluff_markup"] > 0,
        stance["bluff"],
        stance["waits"],
    )
    for other in range(world.rules["warehouses"]):
        memory.willing[site, other] = not behaviours.refuses(world, site, other)
        if behaviours.are_fellows(world, site, other):  # told as goodwill, which gives the same price
            share = (
                (1 - memory.settings["goodwill_discount"] * memory.goodwill[site, other])
                * price_level_for(world, site, other)
                / level
            )
            memory.goodwill[site, other] = (1 - max(0.01, share)) / memory.settings["goodwill_discount"]
