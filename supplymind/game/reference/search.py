"""Annealing over plans: aim a planned action at a stockout or alter one, and let the engine play it.

A change that loses a little is kept too, ever less so, which lets the search leave a local optimum.
"""

import math

from supplymind.compiled.functions import entry, rule
from supplymind.compiled.random import integer, unit
from supplymind.game.reference.alliances import choose_terms, start_with_coalitions
from supplymind.game.reference.plans import BEST, FAIR, LEAST, NO_LOWBALL, TRIAL, Search
from supplymind.game.reference.trials import (
    copy_rounds,
    propose_turn,
    rewind,
    save,
    try_plan,
    watch_best_plan,
)
from supplymind.game.rules.behaviours import has_behaviours, motives_of
from supplymind.game.rules.codes import NOBODY, Kind
from supplymind.game.rules.state import World
from supplymind.game.talks.state import TalkWorld

FIRST_MONEY_WEIGHT = 2.5  # it falls to 0, so that the best buys are made first
HEAT = 0.055  # of the mean stake: the loss that is tolerated at first, with one trial for each cell
LOOK_BACK = 6  # rounds before a stockout in which help for it is sought
CANDIDATES = 12
ATTEMPTS = 20  # at finding a change worth playing, for each trial


@entry
def plan_and_propose(world: World, search: Search, end: int, trials: int) -> None:
    """Improves the plan from now until round `end`, and writes this round's proposal into the world."""
    progress = search.progress
    progress["start"], progress["end"] = world.clock["round"], end
    if trials > 0:
        save(world, search)
        watch_best_plan(world, search, progress["start"])
        if isinstance(world, TalkWorld):
            start_with_coalitions(world, search)
        heat = _first_heat(world, end - progress["start"], trials)
        for trial in range(trials):
            left = 1 - trial / trials
            progress["money_weight"] = world.rules["budget_on"] * FIRST_MONEY_WEIGHT * left
            progress["bar"] = 1e-9 - 3 * heat * left * unit(progress) ** 2
            _try_a_change(world, search)
        rewind(world, search, progress["start"])
    propose_turn(world, search, BEST)


@rule
def _first_heat(world: World, rounds: int, trials: int) -> float:
    """A longer search can afford to stray further."""
    skus, stakes = world.rules["skus"], 0.0
    for sku in range(skus):
        stakes += _stake(world, sku)
    trials_per_cell = trials / (rounds * world.rules["warehouses"] * skus)
    return HEAT * stakes / skus * math.sqrt(min(trials_per_cell, 50.0))


@rule
def _try_a_change(world: World, search: Search) -> None:
    progress = search.progress
    progress["first"], progress["last"] = progress["end"], -1
    for _ in range(ATTEMPTS):
        progress["payoff"], luck = progress["end"], unit(progress)
        if luck < 0.42:
            _relieve_a_stockout(world, search)
        elif luck < 0.985:
            _alter_an_action(world, search)
        elif world.rules["coalitions_on"]:
            _call_a_coalition(world, search)
        if progress["last"] >= 0:
            advantage = try_plan(world, search)
            if advantage > progress["bar"] and (advantage != 0 or _drops_an_action(search)):
                copy_rounds(search, TRIAL, BEST)
                watch_best_plan(world, search, progress["first"])
            else:
                copy_rounds(search, BEST, TRIAL)
            return


@rule
def _drops_an_action(search: Search) -> bool:
    """Only such a change is kept when it has no effect, or idle planned actions would pile up."""
    now = search.progress["first"]
    return now == search.progress["last"] and search.counts[TRIAL, now] < search.counts[BEST, now]


@rule
def _call_a_coalition(world: World, search: Search) -> None:
    sites, rounds = world.rules["warehouses"], world.rules["longest_coalition"]
    left_out = integer(search.progress, -sites, sites - 1)
    _add(world, search, _any_round(search), Kind.COALITION, left_out, 0, 0, rounds)


@rule
def _any_round(search: Search) -> int:
    return integer(search.progress, search.progress["start"], search.progress["end"] - 1)


@rule
def _any_site(world: World, search: Search) -> int:
    return integer(search.progress, 0, world.rules["warehouses"] - 1)


@rule
def _touch(search: Search, now: int) -> None:
    search.progress["first"] = min(search.progress["first"], now)
    search.progress["last"] = max(search.progress["last"], now)


@rule
def _is_deal(kind: int) -> bool:
    return kind == Kind.TRANSFER or kind == Kind.LOAN


@rule
def _deals_in(search: Search, now: int) -> int:
    deals = 0
    for index in range(search.counts[TRIAL, now]):
        deals += _is_deal(search.actions[TRIAL, now, index]["kind"])
    return deals


@rule
def _add(
    world: World, search: Search, now: int, kind: int, source: int, target: int, good: int, units: int
) -> None:
    """Joins a like action if the round has one, and takes another's place if the round is full."""
    actions, count = search.actions[TRIAL, now], search.counts[TRIAL, now]
    _touch(search, now)
    for index in range(count):
        action = actions[index]
        alike = action["source"] == source and action["target"] == target and action["good"] == good
        if action["kind"] == kind and alike and kind != Kind.COALITION:
            action["units"] += units
            return
    place = count
    no_deal_left = _is_deal(kind) and 0 < world.rules["deals_per_round"] <= _deals_in(search, now)
    while place == len(actions) or (
        no_deal_left and (place == count or not _is_deal(actions[place]["kind"]))
    ):
        place = integer(search.progress, 0, count - 1)
    search.counts[TRIAL, now] += place == count
    action = actions[place]
    action["kind"], action["source"], action["target"] = kind, source, target
    action["good"], action["units"] = good, units
    action["pay"] = NO_LOWBALL if unit(search.progress) < 0.3 else LEAST
    if _is_deal(kind) and has_behaviours(world) and motives_of(world, source)["reciprocate_generosity"] > 0:
        action["pay"] = FAIR if unit(search.progress) * world.rules["rounds"] > 2 * now else LEAST
    if isinstance(world, TalkWorld):
        choose_terms(world, search, action, now)


@rule
def _remove(search: Search, now: int, index: int) -> None:
    _touch(search, now)
    search.counts[TRIAL, now] -= 1
    for later in range(index, search.counts[TRIAL, now]):
        search.actions[TRIAL, now, later] = search.actions[TRIAL, now, later + 1]


@rule
def _alter_an_action(world: World, search: Search) -> None:
    progress, now = search.progress, _any_round(search)
    if search.counts[TRIAL, now] == 0:
        return
    index = integer(progress, 0, search.counts[TRIAL, now] - 1)
    action, luck = search.actions[TRIAL, now, index], unit(progress)
    kind, source, target = action["kind"], action["source"], action["target"]
    good, units = action["good"], action["units"]
    if luck < 0.2 or kind == Kind.DEFERRAL:
        _remove(search, now, index)
    elif luck < 0.5:
        _touch(search, now)
        action["units"] = max(1, units + 2 * integer(progress, 0, 1) - 1)
    elif luck < 0.75 or kind == Kind.PROCUREMENT or kind == Kind.COALITION:
        then = now + integer(progress, -3, 3)
        if then != now and progress["start"] <= then < search.progress["end"]:
            _remove(search, now, index)
            _add(world, search, then, kind, source, target, good, units)
    elif luck < 0.82 and _is_deal(kind):
        _touch(search, now)
        action["pay"] = (action["pay"] + integer(progress, 1, FAIR)) % (FAIR + 1)
        if isinstance(world, TalkWorld):
            choose_terms(world, search, action, now)
    elif luck < 0.93 and _is_deal(kind):
        giver = _any_site(world, search)
        if giver != source and giver != target and search.seen[now, giver, good]["spare"] > 0:
            _touch(search, now)
            action["source"] = giver
    else:
        _touch(search, now)
        action["target"] = _any_site(world, search)


@rule
def _stake(world: World, sku: int) -> float:
    return world.skus[sku]["value"] + world.skus[sku]["stockout_penalty"]


@rule
def _relieve_a_stockout(world: World, search: Search) -> None:
    progress, rules = search.progress, world.rules
    when = site = sku = 0
    heaviest = 0.0
    for _ in range(CANDIDATES):
        now, where = _any_round(search), _any_site(world, search)
        what = integer(progress, 0, rules["skus"] - 1)
        weight = math.sqrt(search.seen[now, where, what]["lost"]) * _stake(world, what) * unit(progress)
        if weight > heaviest:
            when, site, sku, heaviest = now, where, what, weight
    if heaviest == 0:
        return
    units = 0
    for now in range(when, min(progress["end"], when + integer(progress, 1, 5))):
        units += search.seen[now, site, sku]["lost"]
    progress["payoff"] = when + 2
    luck = unit(progress)
    if luck < 0.1:
        before_the_end = when + 1 < progress["end"]
        if rules["deferrals_on"] and before_the_end and search.seen[when + 1, site, sku]["lost"] == 0:
            _add(world, search, when, Kind.DEFERRAL, site, site, sku, 0)
    elif search.seen[when, site, sku]["left"] > 0 and luck < 0.7:  # it had the stock, so it lacked drivers
        _borrow_drivers(world, search, when, site)
    elif luck < 0.25:
        _use_depot(world, search, when, site, sku, units)
    else:
        _transfer_stock(world, search, when, site, sku, units)


@rule
def _never_missed(world: World, search: Search, holder: int, sku: int, now: int, most: int) -> int:
    """Units that the holder has left in every round from now until they would spoil."""
    life = world.skus[sku]["shelf_life"]
    end = search.progress["end"]
    for later in range(now, min(end, now + max(1, life - 2)) if life else end):
        most = min(most, search.seen[later, holder, sku]["left"])
    return most


@rule
def _transfer_stock(world: World, search: Search, when: int, site: int, sku: int, wanted: int) -> None:
    progress, life = search.progress, world.skus[sku]["shelf_life"]
    best_round = best_giver = best_units = NOBODY
    best_gain = 0.0
    for _ in range(CANDIDATES + world.rules["warehouses"]):
        giver = _any_site(world, search)
        route = world.routes[giver, site]
        now = when - route["rounds"] - int(unit(progress) ** 2 * (min(2, life) if life else LOOK_BACK))
        if giver == site or now < progress["start"] or search.seen[now, giver, sku]["spare"] <= 0:
            continue
        units = min(wanted, search.seen[now, giver, sku]["spare"], world.rules["transfer_capacity"])
        free = _never_missed(world, search, giver, sku, now, units)
        gain = _stake(world, sku) - route["unit_cost"]
        gain -= progress["money_weight"] * search.seen[now, giver, sku]["price"]
        gain *= (free + 0.1) * (0.5 + unit(progress))
        gain *= 0.3 if _deals_in(search, now) >= world.rules["deals_per_round"] else 1.0
        if gain > best_gain:
            best_round, best_giver, best_units, best_gain = now, giver, free if free > 0 else units, gain
    if best_gain > 0:
        _add(world, search, best_round, Kind.TRANSFER, best_giver, site, sku, best_units)


@rule
def _borrow_drivers(world: World, search: Search, when: int, site: int) -> None:
    progress, drivers, giver = search.progress, world.rules["skus"], _any_site(world, search)
    now = when - world.routes[giver, site]["rounds"] - integer(progress, 0, 1)
    if world.rules["loans_on"] and giver != site and now >= progress["start"]:
        spare = search.seen[now, giver, drivers]["spare"]
        if spare > 0:
            _add(world, search, now, Kind.LOAN, giver, site, drivers, integer(progress, 1, spare))


@rule
def _use_depot(world: World, search: Search, when: int, site: int, sku: int, wanted: int) -> None:
    """Procures, over as many rounds as the cap needs, what the depot does not have to spare."""
    progress, rules, depot = search.progress, world.rules, world.rules["warehouses"]
    now = when - world.routes[depot, site]["rounds"] - integer(progress, 0, 2)
    if now < progress["start"] or len(world.trucks) == 0:
        return
    units = min(wanted, rules["truck_load"])
    free = _never_missed(world, search, depot, sku, now, units)
    ordered = now - rules["procurement_rounds"] - integer(progress, 0, 2)
    buying = rules["procurement_on"] and rules["procurement_cap"] > 0 and (free == 0 or unit(progress) < 0.5)
    while buying and free < units and ordered >= progress["start"]:
        bought = min(units - free, rules["procurement_cap"] - _procured_in(search, ordered))
        if bought > 0:
            _add(world, search, ordered, Kind.PROCUREMENT, depot, depot, sku, bought)
            free += bought
        ordered -= 1
    if free > 0:
        _add(world, search, now, Kind.REPLENISHMENT, depot, site, sku, free)


@rule
def _procured_in(search: Search, now: int) -> int:
    units = 0
    for index in range(search.counts[TRIAL, now]):
        action = search.actions[TRIAL, now, index]
        units += action["units"] * (action["kind"] == Kind.PROCUREMENT)
    return units
