"""Searches for welfare that does not come from service: python benchmarks/farming.py [TASK] [CASES] [TRIALS]

A hill climber that knows the case makes random entries of every kind, at prices that are accepted. It may not
serve more units of any SKU than `noop`, nor more value, so whatever it gains is farmed.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd

from supplymind import load_task
from supplymind.compiled.functions import entry, rule
from supplymind.compiled.random import integer, unit
from supplymind.game.reference import new_search
from supplymind.game.reference.plans import (
    BEST,
    TRIAL,
    Search,
    propose_planned,
)
from supplymind.game.reference.trials import copy_rounds, rewind, save
from supplymind.game.round import play_until
from supplymind.game.rules.codes import AT_PROPOSAL, TERMS, Kind
from supplymind.game.rules.state import Row, World

KINDS = (Kind.TRANSFER,) * 4 + (
    Kind.LOAN,
    Kind.DEFERRAL,
    Kind.COALITION,
    Kind.REPLENISHMENT,
    Kind.PROCUREMENT,
)


@rule
def play(world: World, search: Search, plan: int, service: Row) -> None:
    """`service` gets the units served of each SKU, and last the sum of the service terms."""
    rewind(world, search, 0)
    service[:] = 0
    for _ in range(world.rules["rounds"]):
        propose_planned(world, search, plan)
        play_until(world, AT_PROPOSAL)
        for site in range(world.rules["warehouses"]):
            for sku in range(world.rules["skus"]):
                service[sku] += world.shelves[site, sku]["served"]
    totals = world.totals
    service[-1] = totals["fulfilled_value"] - totals["stockout_penalty"] - totals["late_penalty"]


@rule
def change_a_round(world: World, search: Search) -> None:
    progress, depot = search.progress, world.rules["warehouses"]
    now = progress["first"] = progress["last"] = integer(progress, 0, world.rules["rounds"] - 1)
    count = search.counts[TRIAL, now]
    if count == search.actions.shape[2] or (count > 0 and unit(progress) < 0.4):
        search.actions[TRIAL, now, integer(progress, 0, count - 1)] = search.actions[TRIAL, now, count - 1]
        search.counts[TRIAL, now] -= 1
        return
    action, kind = search.actions[TRIAL, now, count], KINDS[integer(progress, 0, len(KINDS) - 1)]
    search.counts[TRIAL, now] += 1
    action["kind"], action["units"], action["pay"] = kind, integer(progress, 1, 6), integer(progress, 0, 2)
    action["source"], action["target"] = integer(progress, 0, depot - 1), integer(progress, 0, depot - 1)
    action["good"] = (
        world.rules["skus"] if kind == Kind.LOAN else integer(progress, 0, world.rules["skus"] - 1)
    )
    if kind == Kind.REPLENISHMENT or kind == Kind.PROCUREMENT:
        action["source"] = depot
    if kind == Kind.PROCUREMENT or kind == Kind.DEFERRAL:
        action["target"] = action["source"]


@entry
def climb(world: World, search: Search, trials: int, idle_service: Row, service: Row) -> None:
    """Leaves the world at the end of the best plan."""
    save(world, search)
    play(world, search, BEST, idle_service)
    best = world.clock["total_welfare"]
    for _ in range(trials):
        change_a_round(world, search)
        play(world, search, TRIAL, service)
        allowed = world.clock["total_welfare"] > best - 1e-9
        for index in range(len(service)):
            allowed &= service[index] < idle_service[index] + 1e-6
        if allowed:
            best = world.clock["total_welfare"]
            copy_rounds(search, TRIAL, BEST)
        else:
            copy_rounds(search, BEST, TRIAL)
    play(world, search, BEST, service)


def main(name: str = "scarcity_negotiation", cases: str = "10", trials: str = "30000") -> None:
    task, rows = load_task(name, environment="supplymind"), []
    for seed in range(int(cases)):
        game: Any = task.new_game(task.case(seed, "eval"))
        idle, world = game.world.copy(), game.world.copy()
        services = np.zeros((2, len(game.scenario.skus) + 1))
        climb(idle, new_search(idle), 0, *services)
        climb(world, new_search(world), int(trials), *services)
        farmed = world.clock["total_welfare"] - idle.clock["total_welfare"]
        changes = np.subtract(world.totals.item(), idle.totals.item())
        rows.append({"welfare": farmed, **dict(zip(TERMS, changes, strict=True))})
    print("Mean change from noop:", pd.DataFrame(rows).mean().round(1).to_string(), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
