"""One round: serve the orders, check the target, move the couriers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fleetmind.generator import Conditions
from fleetmind.scenario import FleetScenario
from supplymind.harness.errors import brief

INVALID_TARGET_PENALTY = 8.0
OVER_CAP_PENALTY = 6.0
MOST_MATCHED_SINGLY = 150  # beyond this many moves, routing whole zones is quicker than matching couriers

Fares = Sequence[Sequence[float]]


class Move(NamedTuple):
    origin: int
    destination: int
    couriers: int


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
    if fault := _fault(scenario, wanted):
        return Outcome(couriers, *service, invalid_penalty=INVALID_TARGET_PENALTY, refusal=fault)
    target = tuple(map(dict(wanted).__getitem__, scenario.zone_ids))
    changes = [after - before for before, after in zip(couriers, target, strict=True)]
    moved, cap = sum(map(abs, changes)) // 2, scenario.max_repositions_per_round
    if moved > cap:
        refusal = f"the target moves {moved} couriers, and the cap is {cap}"
        return Outcome(couriers, *service, invalid_penalty=OVER_CAP_PENALTY, refusal=refusal)
    moves = cheapest_moves(changes, scenario.fares, today.congestion)
    return Outcome(target, *service, moves, cost_of(moves, scenario.fares, today.congestion))


def _fault(scenario: FleetScenario, wanted: Sequence[tuple[str, int]]) -> str | None:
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
    if (total := sum(counts.values())) != scenario.total_couriers:
        return f"the counts add up to {brief(total)}, and the fleet has {scenario.total_couriers} couriers"
    return None


def cost_of(moves: Sequence[Move], fares: Fares, congestion: Sequence[float]) -> float:
    cost = 0.0
    for origin, destination, couriers in moves:
        cost += couriers * fares[origin][destination] * congestion[destination]
    return cost


def cheapest_moves(changes: Sequence[int], fares: Fares, congestion: Sequence[float]) -> list[Move]:
    """Couriers go straight from the zones that shrink to those that grow."""
    origins = [zone for zone, change in enumerate(changes) if change < 0]
    destinations = [zone for zone, change in enumerate(changes) if change > 0]
    if len(origins) <= 1:
        return [Move(origins[0], zone, changes[zone]) for zone in destinations]
    if len(destinations) == 1:
        return [Move(zone, destinations[0], -changes[zone]) for zone in origins]
    few = sum(map(abs, changes)) <= 2 * MOST_MATCHED_SINGLY
    return (_match_couriers if few else _route_zones)(origins, destinations, changes, fares, congestion)


def _match_couriers(
    origins: list[int],
    destinations: list[int],
    changes: Sequence[int],
    fares: Fares,
    congestion: Sequence[float],
) -> list[Move]:
    import scipy.optimize

    leaving = [zone for zone in origins for _ in range(-changes[zone])]
    arriving = [zone for zone in destinations for _ in range(changes[zone])]
    costs = [[fares[origin][zone] * congestion[zone] for zone in arriving] for origin in leaving]
    counts: dict[tuple[int, int], int] = {}
    for origin, place in zip(leaving, scipy.optimize.linear_sum_assignment(costs)[1].tolist(), strict=True):
        route = (origin, arriving[place])
        counts[route] = counts.get(route, 0) + 1
    return [Move(origin, destination, couriers) for (origin, destination), couriers in counts.items()]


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
    return [Move(*route, round(flow)) for route, flow in zip(routes, flows, strict=True) if flow > 0.5]
