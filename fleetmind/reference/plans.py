"""The best sequence of allocations for a given forecast.

A small city is solved by dynamic programming over every allocation, and a large one as an integer program.
"""

from functools import lru_cache
from itertools import combinations_with_replacement, permutations
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetmind.rules.shifts import all_shifts, has_few_shifts
from fleetmind.scenario import Fares

MOST_ALLOCATIONS = 500
MOST_SHIFTS = 600
MOST_TABULATED_MOVES = 4
MOST_NODES = 200  # a count and not a clock, so that a plan is the same on every machine

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


class Forecast(NamedTuple):
    """Step t is a move and then the round after it.

    A zone's demand is a few tiers, of falling worth. A known future needs only one.
    """

    congestion: Floats  # steps × zones, during the move
    orders: Floats  # steps × zones × tiers
    worth: Floats  # steps × zones × tiers: the gain from serving one such order


class Plan(NamedTuple):
    targets: list[list[int]]  # steps × zones
    bound: float  # no plan gains more than this, net of moving


def best_plan(
    couriers: tuple[int, ...], fares: Fares, cap: int, forecast: Forecast, gap: float = 0.0
) -> Plan:
    """A large city's search may stop once it is within `gap`, a share of the gain, of its bound."""
    zones, fleet = len(couriers), sum(couriers)
    cap = min(cap, fleet) if zones > 1 else 0
    if len(forecast.congestion) == 0:
        return Plan([], 0.0)
    few_allocations = comb(fleet + zones - 1, zones - 1) <= MOST_ALLOCATIONS
    if few_allocations and cap <= MOST_TABULATED_MOVES and has_few_shifts(zones, cap, MOST_SHIFTS):
        return dynamic_program(couriers, fares, cap, forecast)
    return integer_program(couriers, fares, cap, forecast, gap)


class _Tables(NamedTuple):
    allocations: Ints  # allocations × zones
    rows: dict[tuple[int, ...], int]
    successors: Ints  # allocations × shifts; -1 where a zone would fall below zero
    routings: Floats  # routings × origins × destinations: every way to make a shift, grouped by shift
    first_routing: Ints  # of each shift


@lru_cache(maxsize=8)
def _tables(zones: int, fleet: int, cap: int) -> _Tables:
    homes = combinations_with_replacement(range(zones), fleet)
    index = {tuple(map(home.count, range(zones))): row for row, home in enumerate(homes)}
    allocations, shifts = np.array(list(index)), all_shifts(zones, cap)
    reached = allocations[:, None] + shifts
    legal = (reached >= 0).all(axis=2)
    successors = np.full(legal.shape, -1)
    successors[legal] = [index[tuple(counts)] for counts in reached[legal].tolist()]
    routings: list[Floats] = []
    first_routing = []
    for shift in shifts.tolist():
        first_routing.append(len(routings))
        leaving = [zone for zone, change in enumerate(shift) for _ in range(-change)]
        arriving = [zone for zone, change in enumerate(shift) for _ in range(change)]
        for order in set(permutations(arriving)):
            routings.append(np.zeros((zones, zones)))
            for route in zip(leaving, order, strict=True):
                routings[-1][route] += 1
    return _Tables(allocations, index, successors, np.array(routings), np.array(first_routing))


def dynamic_program(couriers: tuple[int, ...], fares: Fares, cap: int, forecast: Forecast) -> Plan:
    tables = _tables(len(couriers), sum(couriers), cap)
    routing_costs = forecast.congestion @ (tables.routings * fares.array).sum(axis=1).T
    shift_costs = np.minimum.reduceat(routing_costs, tables.first_routing, axis=1)
    value = np.zeros(len(tables.allocations))
    choices = []
    for orders, worth, costs in zip(
        forecast.orders[::-1], forecast.worth[::-1], shift_costs[::-1], strict=True
    ):
        in_better_tiers = orders.cumsum(axis=1) - orders
        served = np.clip(tables.allocations[:, :, None] - in_better_tiers, 0, orders)
        on_arrival = np.append(value + (served * worth).sum(axis=(1, 2)), -np.inf)
        options = on_arrival[tables.successors] - costs
        choices.append(options.argmax(axis=1))
        value = options.max(axis=1)
    here = tables.rows[couriers]
    plan = Plan([], float(value[here]))
    for choice in reversed(choices):
        here = tables.successors[here, choice[here]]
        plan.targets.append(tables.allocations[here].tolist())
    return plan


def integer_program(
    couriers: tuple[int, ...], fares: Fares, cap: int, forecast: Forecast, gap: float
) -> Plan:
    """The variables, in blocks: moves by route, couriers by zone, orders served by tier, and who gives.

    A zone either gives or receives in a step. Without that, a relay through a quiet zone would undercut
    the direct trip into a congested one, which the rules charge.
    """
    from scipy import sparse
    from scipy.optimize import Bounds, LinearConstraint, milp

    steps, zones, tiers = forecast.orders.shape
    cells = steps * zones
    each_cell = sparse.eye(cells)
    leaving = sparse.kron(each_cell, np.ones((1, zones)))
    arriving = sparse.kron(sparse.eye(steps), sparse.kron(np.ones((1, zones)), sparse.eye(zones)))
    start = np.append(couriers, np.zeros(cells - zones))
    zero = np.zeros(cells)
    conservation = [leaving - arriving, each_cell - sparse.eye(cells, k=-zones), None, None]
    one_order_a_courier = [None, -each_cell, sparse.kron(each_cell, np.ones((1, tiers))), None]
    only_givers_give = [leaving, None, None, -cap * each_cell]
    givers_get_none = [arriving, None, None, cap * each_cell]
    within_cap = [sparse.kron(sparse.eye(steps), np.ones((1, zones**2))), None, None, None]
    rows = [conservation, one_order_a_courier, only_givers_give, givers_get_none, within_cap]
    upper = np.concatenate([start, zero, zero, zero + cap, np.full(steps, cap)])
    lower = np.append(start, np.full(len(upper) - cells, -np.inf))
    move_costs = fares.array * forecast.congestion[:, None, :]
    most_moves = np.tile(cap * (1 - np.eye(zones)).ravel(), steps)
    result = milp(
        np.concatenate([move_costs.ravel(), zero, -forecast.worth.ravel(), zero]),
        constraints=LinearConstraint(sparse.bmat(rows), lower, upper),
        # Whole counts make the cheapest moves whole by themselves.
        integrality=np.repeat([0, 1, 0, 1], [cells * zones, cells, cells * tiers, cells]),
        bounds=Bounds(
            0, np.concatenate([most_moves, zero + sum(couriers), forecast.orders.ravel(), zero + 1])
        ),
        options={"mip_rel_gap": gap, "node_limit": MOST_NODES},
    )
    if result.x is None:
        return Plan([list(couriers)] * steps, float((forecast.orders * forecast.worth).sum()))
    counts = result.x[cells * zones : cells * (zones + 1)]
    return Plan(np.rint(counts).astype(int).reshape(steps, zones).tolist(), -result.mip_dual_bound)
