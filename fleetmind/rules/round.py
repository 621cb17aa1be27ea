"""One round: serve the orders, check the target, move the couriers.

The batch env plays by these rules too. It passes an array of cities wherever a zone has one number, which is
why `serve` and `penalty_for` use arithmetic in place of `min` and `if`.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import repeat
from operator import sub
from typing import Any, NamedTuple

import numpy as np

from fleetmind.generator import Conditions
from fleetmind.scenario import Fares, Scenario
from supplymind.harness.errors import brief

INVALID_TARGET_PENALTY = 8.0
OVER_CAP_PENALTY = 6.0
MOST_MATCHED_SINGLY = 150  # beyond this many moves, routing whole zones is quicker than matching couriers

ByZone = Iterable[Any]  # for each zone a number, or in a batch an array of them
Move = tuple[int, int, int]  # origin, destination, couriers


class Outcome(NamedTuple):
    couriers: tuple[int, ...]  # after the moves
    served: int
    missed: int
    revenue: float
    missed_penalty: float
    moves: Sequence[Move] = ()
    move_cost: float = 0.0
    invalid_penalty: float = 0.0
    refusal: str | None = None

    @property
    def reward(self) -> float:
        return self.revenue - self.missed_penalty - self.move_cost - self.invalid_penalty

    def routes(self) -> Counter[tuple[int, int]]:
        """The couriers moved, by origin and destination."""
        totals: Counter[tuple[int, int]] = Counter()
        for origin, destination, couriers in self.moves:
            totals[origin, destination] += couriers
        return totals


def play_round(
    scenario: Scenario,
    couriers: tuple[int, ...],
    today: Conditions,
    target: tuple[int, ...],
    is_last: bool,
    naming_fault: str | None = None,
) -> Outcome:
    service = serve(scenario, couriers, today)
    if is_last:
        return Outcome(couriers, *service)
    if naming_fault:
        return Outcome(couriers, *service, invalid_penalty=INVALID_TARGET_PENALTY, refusal=naming_fault)
    changes = list(map(sub, target, couriers))
    if penalty := penalty_for(scenario, target, changes):
        return Outcome(couriers, *service, invalid_penalty=penalty, refusal=_fault(scenario, target, changes))
    moves = cheapest_moves(changes, scenario.fares, today.congestion)
    return Outcome(target, *service, moves, cost_of(moves, scenario.fares, today.congestion))


def serve(scenario: Scenario, couriers: ByZone, today: Conditions) -> tuple[Any, Any, Any, Any]:
    """The orders served and missed, the revenue, and the penalty for those missed."""
    served, revenue = 0, 0.0
    for present, orders, reward in zip(couriers, today.orders, today.reward_per_order, strict=True):
        filled = present - (present > orders) * (present - orders)
        served += filled
        revenue += filled * reward
    missed = sum(today.orders) - served
    return served, missed, revenue, missed * scenario.missed_order_penalty


def penalty_for(scenario: Scenario, target: ByZone, changes: ByZone) -> Any:
    """0 for a target that is carried out."""
    fleet = scenario.total_couriers
    invalid = (sum(target) != fleet) | (sum(map(abs, target)) != fleet)  # they differ if a count is negative
    over_cap = _moved(changes) > scenario.max_repositions_per_round
    return INVALID_TARGET_PENALTY * invalid + OVER_CAP_PENALTY * (over_cap > invalid)


def _moved(changes: ByZone) -> Any:
    return sum(map(abs, changes)) // 2


def _fault(scenario: Scenario, target: Sequence[int], changes: Sequence[int]) -> str:
    for zone_id, count in zip(scenario.zone_ids, target, strict=True):
        if count < 0:
            return f"zone {zone_id!r} would have {brief(count)} couriers"
    if (total := sum(target)) != scenario.total_couriers:
        return f"the counts add up to {brief(total)}, and the fleet has {scenario.total_couriers} couriers"
    return f"the target moves {_moved(changes)} couriers, and the cap is {scenario.max_repositions_per_round}"


def naming_fault(scenario: Scenario, named: Sequence[str]) -> str | None:
    """An action must name each zone exactly once."""
    missing = dict.fromkeys(scenario.zone_ids)
    for zone_id in named:
        if zone_id not in scenario.zone_ids:
            return f"there is no zone {brief(zone_id)}"
        if zone_id not in missing:
            return f"zone {zone_id!r} is named twice"
        del missing[zone_id]
    return f"zone {next(iter(missing))!r} is missing" if missing else None


def cost_of(moves: Sequence[Move], fares: Fares, congestion: Sequence[float]) -> float:
    cost = 0.0
    for origin, destination, couriers in moves:
        cost += couriers * fares[origin][destination] * congestion[destination]
    return cost


def cheapest_moves(changes: Sequence[int], fares: Fares, congestion: Sequence[float]) -> list[Move]:
    """Couriers go straight from the zones that shrink to those that grow."""
    if _moved(changes) > MOST_MATCHED_SINGLY:
        return _route_zones(changes, fares, congestion)
    leaving: list[int] = []
    arriving: list[int] = []
    for zone, change in enumerate(changes):
        if change < 0:
            leaving += [zone] * -change
        elif change:
            arriving += [zone] * change
    if leaving and leaving[0] != leaving[-1] and arriving[0] != arriving[-1]:  # there is a choice
        costs = fares.under(congestion).take(leaving, 0).take(arriving, 1)
        arriving = [arriving[place] for place in _assignment_solver()(costs)[1].tolist()]
    return list(zip(leaving, arriving, repeat(1)))


@cache
def _assignment_solver() -> Any:
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment


def _route_zones(changes: Sequence[int], fares: Fares, congestion: Sequence[float]) -> list[Move]:
    """A transportation problem, whose corner solutions are whole numbers."""
    from scipy.optimize import linprog

    origins = [zone for zone, change in enumerate(changes) if change < 0]
    destinations = [zone for zone, change in enumerate(changes) if change > 0]
    routes = [(origin, destination) for origin in origins for destination in destinations]
    zones = origins + destinations
    flows = linprog(
        [fares[origin][destination] * congestion[destination] for origin, destination in routes],
        A_eq=(np.array(routes) == np.array(zones)[:, None, None]).any(axis=2),
        b_eq=[abs(changes[zone]) for zone in zones],
        method="highs-ds",
    ).x
    return [(*route, round(flow)) for route, flow in zip(routes, flows, strict=True) if flow > 0.5]
