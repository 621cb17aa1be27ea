"""Draws a case: the start, and each round's orders, rewards and congestion.

Demand comes in waves. In each, one zone of a district turns hot at a hidden round, and another may be
a decoy.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetmind.scenario import USUAL_REWARD, Demand, Pattern, Scenario
from supplymind.harness.core.rng import FIRST_MULTIPLIER, GAMMA, SECOND_MULTIPLIER, SplitMix64

CONGESTED_ROUNDS = 3

Table = NDArray[np.float64]  # the fields of `Conditions` × rounds × zones, and in a batch × cases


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
    table: Table  # `rounds` again


def generate(scenario: Scenario, seed: int) -> Day:
    start = [zone.couriers for zone in scenario.zones]
    demand, waves = scenario.demand, []
    if demand is None:
        table = _listed_rounds(scenario)
    else:
        rng = SplitMix64(seed)
        if demand.shuffle_start:
            start = rng.shuffled(start)
        expected = np.empty((len(Outlook._fields), demand.total_rounds, len(start)))
        for period, district in wave_areas(demand, len(start)):
            pattern, *rest = _draw_wave(demand, len(district), rng)
            waves.append(Wave(demand.patterns[pattern], *rest))
            block = outlooks(demand, waves[-1], len(period), len(district))
            expected[:, period.start : period.stop, district.start : district.stop] = block
        table = _with_noise(expected, demand, rng.bits())
    rounds = list(map(Conditions, table[0].astype(int).tolist(), *table[1:].tolist()))
    return Day(tuple(start), rounds, waves, table)


def generate_batch(scenario: Scenario, seeds: Any) -> tuple[NDArray[np.int64], Table]:
    """The start and the table that `generate` gives for each of an array of seeds, along a last axis."""
    counts = np.array([zone.couriers for zone in scenario.zones])
    start, demand = np.repeat(counts[:, None], len(seeds), axis=1), scenario.demand
    if demand is None:
        table = _listed_rounds(scenario)
        return start, np.broadcast_to(table[..., None], (*table.shape, len(seeds)))
    rng = SplitMix64(seeds)
    if demand.shuffle_start:
        start = counts[np.argsort([rng.bits() for _ in counts], axis=0, kind="stable")]
    expected = np.empty((len(Outlook._fields), demand.total_rounds, *start.shape))
    for period, district in wave_areas(demand, len(counts)):
        drawn = np.array(_draw_wave(demand, len(district), rng), np.int64)
        codes = np.ravel_multi_index(tuple(drawn), drawn.max(axis=1) + 1)
        _, firsts, kinds = np.unique(codes, return_index=True, return_inverse=True)
        blocks = [
            outlooks(demand, Wave(demand.patterns[pattern], *rest), len(period), len(district))
            for pattern, *rest in drawn[:, firsts].T.tolist()
        ]
        by_case = np.array(blocks).transpose(1, 2, 3, 0).take(kinds, axis=-1)
        expected[:, period.start : period.stop, district.start : district.stop] = by_case
    return start, _with_noise(expected, demand, rng.bits())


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


def _draw_wave(demand: Demand, zones: int, rng: SplitMix64) -> tuple[int, int, int, int]:
    """The fields of `Wave`, the pattern as an index. A generator seeded with an array draws arrays."""
    hot = rng.integer(0, zones - 1)
    decoy = (hot + rng.integer(1, zones - 1)) % zones
    return rng.integer(0, len(demand.patterns) - 1), hot, decoy, rng.integer(*demand.onset)


def _with_noise(expected: NDArray[np.float64], demand: Demand, seed: Any) -> Table:
    """The difference of two uniform draws makes the orders' noise triangular."""
    mean_orders, premium_chance, congestion_chance = expected
    rounds, zones = mean_orders.shape[:2]
    draws = _sixteen_bit_draws(seed, rounds * zones).T.astype(float, order="C")
    draws = draws.reshape(4, *mean_orders.shape) / 2**16
    orders = np.floor(np.maximum(mean_orders + (demand.noise * (draws[0] - draws[1]) + 0.5), 0))
    rewards = np.where(draws[2] < premium_chance, demand.premium_reward, demand.reward_per_order)
    congestion = np.where(draws[3] < congestion_chance, demand.congestion, 1.0)
    return np.array([orders, rewards, congestion])


def _sixteen_bit_draws(seed: Any, count: int) -> NDArray[np.uint16]:
    """The first outputs of `SplitMix64(seed)` all at once, each cut in four. An array's seeds take turns."""
    bits = np.add.outer(np.arange(1, count + 1, dtype=np.uint64) * GAMMA, np.asarray(seed, np.uint64))
    bits = (bits ^ bits >> 30) * FIRST_MULTIPLIER
    bits = (bits ^ bits >> 27) * SECOND_MULTIPLIER
    return (bits ^ bits >> 31).astype("<u8", copy=False).view("<u2").reshape(-1, 4)


def _listed_rounds(scenario: Scenario) -> Table:
    zones = len(scenario.zones)
    rounds = [
        (listed.orders, listed.reward_per_order or [USUAL_REWARD] * zones, listed.congestion or [1.0] * zones)
        for listed in scenario.rounds or ()
    ]
    return np.array(rounds, float).transpose(1, 0, 2)
