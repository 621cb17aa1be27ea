"""Fleetmind's `adaptive`: infers the hidden wave from what it has seen, and hedges over the likely ones."""

from functools import lru_cache
from itertools import permutations, product
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fleetmind.generator import Wave, outlooks, wave_areas
from fleetmind.reference.plans import Forecast, best_plan
from fleetmind.scenario import Demand, Fares
from fleetmind.views.typed import Dispatch, Observation

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Adaptive"]

SMALL_CITY_ZONES = 6
SMALL_CITY_HORIZON, LARGE_CITY_HORIZON = 10, 4
PLANNING_GAP = 0.002
MOST_TIERS = 16
UNLIKELY = 1e-4  # the least chance given to any sighting, so that one surprise rules nothing out
RECENCY = 0.7  # in a city with listed orders, the weight of a round against the one after it

Floats = NDArray[np.float64]


class Adaptive:
    """Plans a few rounds ahead on the chance of each order, makes the first move, and plans again.

    The nth courier in a zone is worth the chance of an nth order there, so the plan hedges by itself.
    """

    def __init__(self) -> None:
        self._seen: dict[int, list[tuple[float, float, float]]] = {}
        self._latest: Observation | None = None

    def __call__(self, observation: Observation) -> Dispatch:
        zones, info = observation.zones, observation.scenario_info
        couriers, self._latest = tuple(zone.courier_count for zone in zones), observation
        self._seen[observation.round_index] = [
            (zone.visible_orders, zone.reward_per_order, zone.congestion_multiplier) for zone in zones
        ]
        horizon = SMALL_CITY_HORIZON if len(zones) <= SMALL_CITY_ZONES else LARGE_CITY_HORIZON
        steps = min(horizon, observation.remaining_rounds - 1)
        if steps <= 0:
            return observation.dispatch(couriers)
        forecast = self._forecast(observation, steps)
        forecast.congestion[0] = [zone.congestion_multiplier for zone in zones]
        city = Fares.between([zone.position for zone in zones], info.move_cost_weight)
        plan = best_plan(couriers, city, info.max_repositions_per_round, forecast, PLANNING_GAP)
        return observation.dispatch(plan.targets[0])

    def beliefs(self) -> "pd.DataFrame":
        """A row for each zone, as of the latest round; none in the last round.

        `first` is what it expects one courier there to earn or save in the next round, and `all` what enough
        couriers would.
        """
        import pandas as pd

        seen, rows = self._latest, []
        if seen and seen.remaining_rounds > 1:
            _, sizes, worth = self._forecast(seen, 1)
            figures = zip(seen.zones, worth[0, :, 0], (sizes * worth)[0].sum(axis=1), strict=True)
            rows = [(seen.round_index, zone.zone_id, *each) for zone, *each in figures]
        return pd.DataFrame(rows, columns=["round", "zone", "first", "all"])

    def _forecast(self, observation: Observation, steps: int) -> Forecast:
        info, now = observation.scenario_info, observation.round_index
        seen = {index: np.array(sights) for index, sights in self._seen.items() if index <= now}
        if info.demand:
            return _from_waves(info.demand, seen, steps, info.missed_order_penalty)
        return _from_history(seen, steps, info.missed_order_penalty)


def _from_waves(demand: Demand, seen: dict[int, Floats], steps: int, penalty: float) -> Forecast:
    """Averages over every wave that the generator could have drawn, each by how well it explains `seen`."""
    now = max(seen)
    zones = len(seen[now])
    extra = max(demand.surge_orders, demand.decoy_orders, demand.sign_orders)
    sizes, levels = _tiers(demand.base_orders + extra + demand.noise)
    worth = np.zeros((steps + 1, zones, len(sizes)))
    congestion = np.ones((steps + 1, zones))
    for period, district in wave_areas(demand, zones):
        ahead = np.arange(max(now, period.start), min(now + steps + 1, period.stop))
        if len(ahead) == 0:
            continue
        waves = _every_wave(demand, len(period), len(district))
        sights = {index - period.start: seen[index][district] for index in period if index in seen}
        belief = _belief(demand, waves, sights)
        mean_orders, premium_chance, congestion_chance = waves[:, :, ahead - period.start]
        reward = demand.reward_per_order + premium_chance * (demand.premium_reward - demand.reward_per_order)
        gains = _at_least(levels, mean_orders[..., None], demand.noise) * (reward + penalty)[..., None]
        cells = np.ix_(ahead - now, np.array(district))
        worth[cells] = np.tensordot(belief, gains, 1)
        congestion[cells] += np.tensordot(belief, congestion_chance, 1) * (demand.congestion - 1)
    return Forecast(congestion[:-1], np.broadcast_to(sizes, worth[1:].shape), worth[1:])


@lru_cache(maxsize=16)
def _every_wave(demand: Demand, rounds: int, zones: int) -> Floats:
    """The fields of `Outlook` × waves × rounds × zones. All waves are equally likely."""
    onsets = range(demand.onset[0], demand.onset[1] + 1)
    choices = product(demand.patterns, permutations(range(zones), 2), onsets)
    return np.stack(
        [outlooks(demand, Wave(name, *pair, onset), rounds, zones) for name, pair, onset in choices], 1
    )


def _belief(demand: Demand, waves: Floats, sights: dict[int, Floats]) -> Floats:
    log_chance = np.zeros(waves.shape[1])
    for index, sight in sights.items():
        orders, reward, congestion = sight.T
        mean_orders, premium_chance, congestion_chance = waves[:, :, index]
        chances = [
            _at_least(orders, mean_orders, demand.noise) - _at_least(orders + 1, mean_orders, demand.noise)
        ]
        if demand.premium_reward != demand.reward_per_order:
            chances.append(np.where(reward == demand.premium_reward, premium_chance, 1 - premium_chance))
        if demand.congestion != 1:
            chances.append(
                np.where(congestion == demand.congestion, congestion_chance, 1 - congestion_chance)
            )
        log_chance += np.log(np.maximum(chances, UNLIKELY)).sum(axis=(0, 2))
    belief = np.exp(log_chance - log_chance.max())
    return belief / belief.sum()


def _at_least(orders: Floats, mean: Floats, noise: float) -> Floats:
    """The chance of that many orders or more, when triangular noise is added to the mean and rounded."""
    excess = np.clip((orders - 0.5 - mean - 1e-9) / max(noise, 1e-12), -1, 1)
    return np.where(orders <= 0, 1.0, np.where(excess > 0, (1 - excess) ** 2 / 2, 1 - (1 + excess) ** 2 / 2))


def _from_history(seen: dict[int, Floats], steps: int, penalty: float) -> Forecast:
    """With no model of the demand, expects each zone to repeat a round, most likely a recent one."""
    orders, reward, congestion = np.array(list(seen.values())).transpose(2, 1, 0)
    weights = RECENCY ** (max(seen) - np.array(list(seen)))
    weights /= weights.sum()
    sizes, levels = _tiers(orders.max())
    chances = (orders[:, None, :] >= levels[:, None]) @ weights
    worth = np.tile(chances * (reward @ weights + penalty)[:, None], (steps, 1, 1))
    return Forecast(np.tile(congestion @ weights, (steps, 1)), np.broadcast_to(sizes, worth.shape), worth)


def _tiers(most_orders: float) -> tuple[Floats, Floats]:
    """Each tier's size, and the order in the middle of it."""
    most = max(np.ceil(most_orders), 1)
    size = np.ceil(most / MOST_TIERS)
    firsts = np.arange(1, most + 1, size)
    return np.full(len(firsts), size), firsts + (size - 1) // 2
