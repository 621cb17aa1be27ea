"""Draws a case: the start, and each round's orders, rewards and congestion.

Demand comes in waves. In each, one zone of a district turns hot at a hidden round, and another may be
a decoy.
"""

from functools import lru_cache
from typing import NamedTuple

from fleetmind.scenario import USUAL_REWARD, Demand, FleetScenario, Pattern
from supplymind.harness.rng import SplitMix64

RAMP_ROUNDS = 3
CONGESTED_ROUNDS = 3


class Conditions(NamedTuple):
    """One round, with one value a zone in each field."""

    orders: list[int]
    reward_per_order: list[float]
    congestion: list[float]


class Wave(NamedTuple):
    """Zones count from the district's first, and rounds from the wave's first."""

    pattern: Pattern
    hot: int
    decoy: int
    onset: int


class Outlook(NamedTuple):
    """What a wave means for one zone in one round, before noise."""

    mean_orders: float
    premium_chance: float
    congestion_chance: float


class Day(NamedTuple):
    start: tuple[int, ...]
    rounds: list[Conditions]
    waves: list[Wave]  # by period, then by district; none if the rounds were listed


def generate(scenario: FleetScenario, seed: int) -> Day:
    start = [zone.couriers for zone in scenario.zones]
    demand = scenario.demand
    if demand is None:
        return Day(tuple(start), _listed_rounds(scenario), [])
    rng = SplitMix64(seed)
    if demand.shuffle_start:
        start = rng.shuffled(start)
    rounds = [Conditions([], [], []) for _ in range(demand.total_rounds)]
    waves = []
    for period in periods(demand):
        for district in districts(demand, len(start)):
            waves.append(_draw_wave(demand, len(district), rng))
            expected = outlooks(demand, waves[-1], len(period), len(district))
            _add_zones(rounds[period.start : period.stop], expected, demand, rng)
    return Day(tuple(start), rounds, waves)


def periods(demand: Demand) -> list[range]:
    """The rounds of each wave."""
    total, length = demand.total_rounds, demand.wave_rounds or demand.total_rounds
    return [range(first, min(first + length, total)) for first in range(0, total, length)]


def districts(demand: Demand, zones: int) -> list[range]:
    """Zones that are left over make some districts larger."""
    count = max(1, zones // demand.district_zones)
    return [range(zones * index // count, zones * (index + 1) // count) for index in range(count)]


@lru_cache(maxsize=2048)
def outlooks(demand: Demand, wave: Wave, rounds: int, zones: int) -> list[list[Outlook]]:
    """By round and zone."""
    quiet = Outlook(demand.base_orders, demand.false_sign_chance, demand.false_sign_chance)
    decoy = quiet._replace(mean_orders=demand.base_orders + demand.decoy_orders)
    table = [[quiet] * zones for _ in range(rounds)]
    for index, row in enumerate(table):
        row[wave.hot] = _hot_outlook(demand, wave.pattern, index - wave.onset, quiet)
        if wave.pattern != "ramp" and index < wave.onset + (wave.pattern == "premium_surge"):
            row[wave.decoy] = decoy
    return table


def _hot_outlook(demand: Demand, pattern: Pattern, since_turn: int, quiet: Outlook) -> Outlook:
    if pattern == "ramp":
        grown = min(max(1 + since_turn / RAMP_ROUNDS, 0), 1)
        return quiet._replace(mean_orders=demand.base_orders + demand.surge_orders * grown)
    if pattern == "premium_surge":
        since_turn -= 1  # the late one
    if since_turn < -demand.sign_rounds:
        return quiet
    turned = since_turn >= 0
    hot = quiet._replace(
        mean_orders=demand.base_orders + (demand.surge_orders if turned else demand.sign_orders)
    )
    chance = 1.0 if turned else demand.sign_chance
    if pattern == "premium_surge":
        return hot._replace(premium_chance=chance)
    if pattern == "congested_pivot" and since_turn < CONGESTED_ROUNDS:
        return hot._replace(congestion_chance=chance)
    return hot


def _draw_wave(demand: Demand, zones: int, rng: SplitMix64) -> Wave:
    hot = rng.integer(0, zones - 1)
    decoy = (hot + rng.integer(1, zones - 1)) % zones
    return Wave(rng.choice(demand.patterns), hot, decoy, rng.integer(*demand.onset))


def _add_zones(
    rounds: list[Conditions], expected: list[list[Outlook]], demand: Demand, rng: SplitMix64
) -> None:
    """Order noise is triangular. One draw is cut into four 16-bit numbers, since resets must be quick."""
    spread, usual, premium = demand.noise / 65536, demand.reward_per_order, demand.premium_reward
    congested = demand.congestion
    for (orders, rewards, congestion), row in zip(rounds, expected, strict=True):
        for mean, premium_chance, congestion_chance in row:
            bits = rng.bits()
            noisy = mean + 0.5 + spread * ((bits & 65535) - (bits >> 16 & 65535))
            orders.append(int(noisy) if noisy > 0 else 0)
            rewards.append(premium if bits >> 32 & 65535 < premium_chance * 65536 else usual)
            congestion.append(congested if bits >> 48 < congestion_chance * 65536 else 1.0)


def _listed_rounds(scenario: FleetScenario) -> list[Conditions]:
    zones = len(scenario.zones)
    return [
        Conditions(
            list(listed.orders),
            list(listed.reward_per_order or [USUAL_REWARD] * zones),
            list(listed.congestion or [1.0] * zones),
        )
        for listed in scenario.rounds or ()
    ]
