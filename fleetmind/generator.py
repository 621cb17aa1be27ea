"""Draws a case: the start, and each round's orders, rewards and congestion.

Demand comes in waves. In each, one zone of a district turns hot at a hidden round, and another may be
a decoy.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetmind.scenario import USUAL_REWARD, Demand, FleetScenario, Pattern
from supplymind.harness.rng import FIRST_MULTIPLIER, GAMMA, SECOND_MULTIPLIER, SplitMix64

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
    waves = []
    expected = np.empty((len(Outlook._fields), demand.total_rounds, len(start)))
    for period, district in wave_areas(demand, len(start)):
        waves.append(_draw_wave(demand, len(district), rng))
        block = outlooks(demand, waves[-1], len(period), len(district))
        expected[:, period.start : period.stop, district.start : district.stop] = block
    return Day(tuple(start), _with_noise(expected, demand, rng.bits()), waves)


@lru_cache(maxsize=64)
def wave_areas(demand: Demand, zones: int) -> list[tuple[range, range]]:
    """The rounds and the zones of each wave. Zones that are left over make some districts larger."""
    total, length = demand.total_rounds, demand.wave_rounds or demand.total_rounds
    count = max(1, zones // demand.district_zones)
    return [
        (
            range(first, min(first + length, total)),
            range(zones * index // count, zones * (index + 1) // count),
        )
        for first in range(0, total, length)
        for index in range(count)
    ]


@lru_cache(maxsize=2048)
def outlooks(demand: Demand, wave: Wave, rounds: int, zones: int) -> NDArray[np.float64]:
    """The fields of `Outlook` × rounds × zones."""
    quiet = Outlook(demand.base_orders, demand.false_sign_chance, demand.false_sign_chance)
    decoy = quiet._replace(mean_orders=demand.base_orders + demand.decoy_orders)
    table = [[quiet] * zones for _ in range(rounds)]
    for index, row in enumerate(table):
        row[wave.hot] = _hot_outlook(demand, wave.pattern, index - wave.onset, quiet)
        if wave.pattern != "ramp" and index < wave.onset + (wave.pattern == "premium_surge"):
            row[wave.decoy] = decoy
    return np.array(table).transpose(2, 0, 1)


def _hot_outlook(demand: Demand, pattern: Pattern, since_turn: int, quiet: Outlook) -> Outlook:
    if pattern == "ramp":
        grown = min(max(1 + since_turn / (demand.sign_rounds + 1), 0), 1)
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


def _with_noise(expected: NDArray[np.float64], demand: Demand, seed: int) -> list[Conditions]:
    """The difference of two uniform draws makes the orders' noise triangular."""
    mean_orders, premium_chance, congestion_chance = expected
    draws = _sixteen_bit_draws(seed, mean_orders.size).T.reshape(4, *mean_orders.shape) / 2**16
    orders = np.maximum(mean_orders + (demand.noise * (draws[0] - draws[1]) + 0.5), 0).astype(int)
    rewards = np.where(draws[2] < premium_chance, demand.premium_reward, demand.reward_per_order)
    congestion = np.where(draws[3] < congestion_chance, demand.congestion, 1.0)
    return list(map(Conditions, orders.tolist(), rewards.tolist(), congestion.tolist()))


def _sixteen_bit_draws(seed: int, count: int) -> NDArray[np.uint16]:
    """The first outputs of `SplitMix64(seed)` all at once, each cut in four."""
    bits = np.arange(1, count + 1, dtype=np.uint64) * GAMMA + seed
    bits = (bits ^ bits >> 30) * FIRST_MULTIPLIER
    bits = (bits ^ bits >> 27) * SECOND_MULTIPLIER
    return (bits ^ bits >> 31).astype("<u8", copy=False).view("<u2").reshape(count, 4)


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
