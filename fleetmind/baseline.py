"""The simple policies. `reactive` is the grade's lower anchor."""

from zlib import crc32

from fleetmind.rules.shifts import apportion, toward
from fleetmind.views.typed import Dispatch, Observation
from supplymind.harness.core.rng import SplitMix64


def noop(observation: Observation) -> Dispatch:
    return observation.dispatch(zone.courier_count for zone in observation.zones)


def random(observation: Observation) -> Dispatch:
    """A legal shift, seeded by the observation so that an episode repeats."""
    rng = SplitMix64(crc32(observation.model_dump_json().encode()))
    info = observation.scenario_info
    cap = min(info.max_repositions_per_round, info.total_couriers)
    wishes = [rng.integer(-cap, cap) for _ in observation.zones]
    return observation.dispatch(toward([zone.courier_count for zone in observation.zones], wishes, cap))


def reactive(observation: Observation) -> Dispatch:
    """Heads for couriers in proportion to visible orders × reward ÷ congestion, as far as the cap allows."""
    zones, info = observation.zones, observation.scenario_info
    pull = [zone.visible_orders * zone.reward_per_order / zone.congestion_multiplier for zone in zones]
    if not any(pull):
        return noop(observation)
    weights = [round(1e9 * value / max(pull)) for value in pull]  # whole, so that equal pulls tie exactly
    couriers = [zone.courier_count for zone in zones]
    wishes = [
        ideal - present
        for ideal, present in zip(apportion(info.total_couriers, weights), couriers, strict=True)
    ]
    return observation.dispatch(toward(couriers, wishes, info.max_repositions_per_round))
