"""The compiled calls behind the envs. Each plays the worlds from `first` up to `end` of a row of copies."""

from typing import Any

import numpy as np

from supplymind.compiled.blocks import nth, numbers
from supplymind.compiled.functions import entry, rule
from supplymind.compiled.prefetch import fetch, keep_fetching, start_fetching
from supplymind.game.round import play_until, start_case
from supplymind.game.rules.codes import AT_PROPOSAL, NOBODY, TERMS, Phase
from supplymind.game.rules.state import World
from supplymind.game.talks.proposing import is_between_turns
from supplymind.game.talks.state import public_part
from supplymind.game.views.arrays import observations
from supplymind.game.views.arrays.actions import decode_depot, decode_proposal, decode_warehouse

FIGURES = ("welfare", "total_welfare", *TERMS)
NO_SEEDS, NO_ACTIONS = np.zeros(0, np.uint64), np.zeros((0, 0), np.float32)
FIRST_WAREHOUSE = 2  # among the agents, after the orchestrator and the depot
STAY, AT_EVERY_PHASE = 0, -1  # as `stops`: play nothing, or one phase
PHASES_IN_A_ROUND = len(Phase) - 1


@entry
def play_orchestrator(
    worlds: World, first: int, end: int, seeds: Any, actions: Any, scratch: Any, out: Any, figures: Any
) -> None:
    """Starts the worlds if there are seeds, plays a turn if there are actions, and in any case observes."""
    for index in range(first, end):
        world = nth(worlds, index)
        if index + 1 < end:
            start_fetching(world, 3 + PHASES_IN_A_ROUND)
        keep_fetching(world)
        if len(seeds) > 0:
            start_case(world, seeds[index])
        elif len(actions) > 0:
            _fetch_round(world)
            if actions.shape[1] > 0:  # otherwise the proposal is on the board already
                decode_proposal(public_part(world), actions[index], scratch)
        keep_fetching(world)
        if len(seeds) + len(actions) > 0:
            fetch(out[index])
            _play_and_fetch(world, AT_PROPOSAL)
        observations.orchestrator_features(public_part(world), out[index], 0)
        paid = not is_between_turns(world)
        figures[0, index] = world.clock["welfare"] if paid else 0.0
        figures[1, index] = world.clock["total_welfare"]
        for term, value in enumerate(numbers(world.terms)):
            figures[2 + term, index] = value if paid else 0.0


@entry
def play_seats(
    worlds: World,
    first: int,
    end: int,
    seeds: Any,
    given: Any,
    actions: Any,
    scratch: Any,
    stops: int,
    wanted: Any,
    out: Any,
) -> None:
    """Starts the worlds if there are seeds, decodes, plays on to one of `stops`, and observes.

    `given` and `wanted` say for each agent whether it has an action and gets an observation.
    `actions` and `out` hold an array for each role, of worlds × its agents × numbers.
    """
    for index in range(first, end):
        world = nth(worlds, index)
        if index + 1 < end:
            start_fetching(world, 2 + world.rules["warehouses"])
        keep_fetching(world)
        if len(seeds) > 0:
            start_case(world, seeds[index])
        elif world.clock["phase"] == Phase.RESPOND:
            _fetch_round(world)
        _decode(world, given, actions, index, scratch)
        keep_fetching(world)
        if stops != STAY:
            play_until(world, stops)
        _observe(world, wanted, out, index)


@rule
def _play_and_fetch(world: World, stops: int) -> None:
    """As `play_until`, with a helping of the next world after each phase."""
    while True:
        play_until(world, AT_EVERY_PHASE)
        keep_fetching(world)
        if world.clock["phase"] == Phase.OVER or stops >> world.clock["phase"] & 1:
            return


@rule
def _fetch_round(world: World) -> None:
    """What the long tables hold for this round and the next."""
    now, order = world.clock["round"], world.hidden["next_order"]
    fetch(world.orders[order : order + world.demand_rates.size])
    fetch(world.outlook[now : now + 2])
    fetch(world.weather[now : now + 2])


@rule
def _decode(world: World, given: Any, actions: Any, index: int, scratch: Any) -> None:
    if given[0] and world.clock["phase"] == Phase.PROPOSE:
        decode_proposal(public_part(world), actions[0][index, 0], scratch)
    if given[1]:
        decode_depot(world, actions[1][index, 0])
    for site in range(world.rules["warehouses"]):
        if given[FIRST_WAREHOUSE + site]:
            decode_warehouse(world, site, actions[2][index, site])


@rule
def _observe(world: World, wanted: Any, out: Any, index: int) -> None:
    if wanted[0]:
        observations.orchestrator_features(public_part(world), out[0][index, 0], 0)
    if wanted[1]:
        observations.depot_features(world, out[1][index, 0], 0)
    written = NOBODY
    for site in range(world.rules["warehouses"]):
        if wanted[FIRST_WAREHOUSE + site]:
            own = out[2][index, site]
            another = own[:0] if written == NOBODY else out[2][index, written]
            observations.warehouse_features(world, site, own, 0, another)
            written = site
        keep_fetching(world)


@entry
def write_states(worlds: World, out: Any) -> None:
    for index in range(len(out)):
        observations.state_features(nth(worlds, index), out[index], 0)
