"""One round: serve the orders, check the target, move the couriers."""

from array import array
from collections import Counter
from collections.abc import Sequence
from operator import sub
from typing import NamedTuple

import numpy as np

from fleetmind.generator import Conditions
from fleetmind.scenario import FleetScenario
from supplymind.harness.errors import brief

INVALID_TARGET_PENALTY = 8.0
OVER_CAP_PENALTY = 6.0
MOST_MATCHED_SINGLY = 150  # beyond this many moves, routing whole zones is quicker than matching couriers

Fares = Sequence[Sequence[float]]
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
    scenario: FleetScenario,
    couriers: tuple[int, ...],
    today: Conditions,
    wanted: Sequence[tuple[str, int]],
    is_last: bool,
) -> Outcome:
    served, revenue = 0, 0.0
    for present, orders, reward in zip(couriers, today.orders, today.reward_per_order, strict=True):
        filled = present if present < orders else orders
        served += filled
        revenue += filled * reward
    missed = sum(today.orders) - served
    service = (served, missed, revenue, missed * scenario.missed_order_penalty)
    if is_last:
        return Outcome(couriers, *service)
    counts = dict(wanted)
    target = tuple([counts.get(zone_id, -1) for zone_id in scenario.zone_ids])
    if len(wanted) != len(target) or min(target) < 0 or sum(target) != scenario.total_couriers:
        return Outcome(
            couriers, *service, invalid_penalty=INVALID_TARGET_PENALTY, refusal=_fault(scenario, wanted)
        )
    changes = list(map(sub, target, couriers))
    moved, cap = sum(map(abs, changes)) // 2, scenario.max_repositions_per_round
    if moved > cap:
        refusal = f"the target moves {moved} couriers, and the cap is {cap}"
        return Outcome(couriers, *service, invalid_penalty=OVER_CAP_PENALTY, refusal=refusal)
    moves = cheapest_moves(changes, scenario.fares, today.congestion)
    return Outcome(target, *service, moves, cost_of(moves, scenario.fares, today.congestion))


def _fault(scenario: FleetScenario, wanted: Sequence[tuple[str, int]]) -> str:
    known = scenario.zone_ids
    counts: dict[str, int] = {}
    for zone_id, count in wanted:
        if zone_id not in known:
            return f"there is no zone {brief(zone_id)}"
        if zone_id in counts:
            return f"zone {zone_id!r} is named twice"
        if count < 0:
            return f"zone {zone_id!r} would have {brief(count)} couriers"
        counts[zone_id] = count
    if len(counts) < len(known):
        return f"zone {next(zone_id for zone_id in known if zone_id not in counts)!r} is missing"
    total = brief(sum(counts.values()))
    return f"the counts add up to {total}, and the fleet has {scenario.total_couriers} couriers"


def cost_of(moves: Sequence[Move], fares: Fares, congestion: Sequence[float]) -> float:
    cost = 0.0
    for origin, destination, couriers in moves:
        cost += couriers * fares[origin][destination] * congestion[destination]
    return cost


def cheapest_moves(changes: Sequence[int], fares: Fares, congestion: Sequence[float]) -> list[Move]:
    """Couriers go straight from the zones that shrink to those that grow."""
    origins, destinations, moved = [], [], 0
    for zone, change in enumerate(changes):
        if change < 0:
            origins.append(zone)
        elif change:
            destinations.append(zone)
            moved += change
    if len(origins) <= 1:
        return [(origins[0], zone, changes[zone]) for zone in destinations]
    if len(destinations) == 1:
        return [(zone, destinations[0], -changes[zone]) for zone in origins]
    solve = _match_couriers if moved <= MOST_MATCHED_SINGLY else _route_zones
    return solve(origins, destinations, changes, fares, congestion)


def _match_couriers(
    origins: list[int],
    destinations: list[int],
    changes: Sequence[int],
    fares: Fares,
    congestion: Sequence[float],
) -> list[Move]:
    """One move a courier."""
    import scipy.optimize

    arriving: list[int] = []
    for zone in destinations:
        arriving += [zone] * changes[zone]
    leaving: list[int] = []
    costs = array("d")
    for origin in origins:
        leaving += [origin] * -changes[origin]
        from_here = fares[origin]
        costs.fromlist([from_here[zone] * congestion[zone] for zone in arriving] * -changes[origin])
    _, places = scipy.optimize.linear_sum_assignment(np.ndarray((len(leaving), len(arriving)), buffer=costs))
    return [(origin, arriving[place], 1) for origin, place in zip(leaving, places.tolist(), strict=True)]


def _route_zones(
    origins: list[int],
    destinations: list[int],
    changes: Sequence[int],
    fares: Fares,
    congestion: Sequence[float],
) -> list[Move]:
    """A transportation problem, whose corner solutions are whole numbers."""
    from scipy.optimize import linprog

    routes = [(origin, destination) for origin in origins for destination in destinations]
    zones = origins + destinations
    flows = linprog(
        [fares[origin][destination] * congestion[destination] for origin, destination in routes],
        A_eq=(np.array(routes) == np.array(zones)[:, None, None]).any(axis=2),
        b_eq=[abs(changes[zone]) for zone in zones],
        method="highs-ds",
    ).x
    return [(*route, round(flow)) for route, flow in zip(routes, flows, strict=True) if flow > 0.5]
