"""A city: its zones, fleet and costs, and its demand, either listed round by round or drawn per case."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from supplymind.harness.core import models
from supplymind.harness.core.models import Real, Settings, Whole

MOST_ZONES = 100
MOST_ROUNDS = 1000
MOST_COURIERS = 1_000_000
MOST_ROUTES = 100_000  # zones × zones × rounds: the size of the reference's program
USUAL_REWARD = 8.0

Pattern = Literal["ramp", "decoy_shift", "premium_surge", "congested_pivot"]
PATTERNS: tuple[Pattern, ...] = get_args(Pattern)

Count = Annotated[Whole, Field(ge=0, le=MOST_COURIERS)]
Amount = Annotated[Real, Field(ge=0, le=1e6)]
Multiplier = Annotated[Real, Field(ge=0.001, le=1000)]
Chance = Annotated[Real, Field(ge=0, le=1)]
Coordinate = Annotated[Real, Field(ge=-1e6, le=1e6)]
RoundIndex = Annotated[Whole, Field(ge=1, le=MOST_ROUNDS)]


class Fares(tuple[tuple[float, ...], ...]):
    """What one move costs without congestion, by origin and destination."""

    @classmethod
    def between(cls, places: list[tuple[float, float]], weight: float) -> Self:
        return cls(tuple(weight * (abs(x - u) + abs(y - v)) for u, v in places) for x, y in places)

    @cached_property
    def array(self) -> NDArray[np.float64]:
        return np.array(self)

    def under(self, congestion: Sequence[float]) -> NDArray[np.float64]:
        return self.array * np.fromiter(congestion, float)


class Zone(Settings):
    zone_id: str = Field(min_length=1, max_length=60)
    label: str = Field("", max_length=60)
    position: tuple[Coordinate, Coordinate]
    couriers: Count


class Round(Settings):
    """One value a zone, in the zones' order."""

    orders: tuple[Count, ...]
    reward_per_order: tuple[Amount, ...] | None = None
    congestion: tuple[Multiplier, ...] | None = None


class Demand(Settings):
    """How cases are drawn. Players are shown these numbers, but not what was drawn from them."""

    total_rounds: RoundIndex
    wave_rounds: RoundIndex | None = Field(None, description="A new wave starts this often. Default: never.")
    district_zones: Whole = Field(4, ge=2, le=6, description="This many listed zones in a row share a wave.")
    patterns: tuple[Pattern, ...] = Field(PATTERNS, min_length=1, max_length=20)
    onset: tuple[RoundIndex, RoundIndex] = Field(
        description="The earliest and latest round of a wave's turn."
    )
    base_orders: Amount = 1.0
    surge_orders: Amount = Field(3.0, description="What the hot zone gains.")
    decoy_orders: Amount = Field(2.0, description="What the decoy zone has on top until the turn.")
    noise: Amount = Field(1.0, description="Orders stray from their mean by up to this many.")
    sign_rounds: Whole = Field(2, ge=0, le=MOST_ROUNDS, description="Signs start this long before the turn.")
    sign_orders: Amount = Field(1.0, description="What the hot zone gains while the signs last.")
    sign_chance: Chance = Field(0.7, description="Of a premium or congestion that announces its window.")
    false_sign_chance: Chance = Field(0.05, description="Of a premium or congestion anywhere else.")
    reward_per_order: Amount = USUAL_REWARD
    premium_reward: Amount = 12.0
    congestion: Multiplier = 1.8
    shuffle_start: bool = Field(True, description="Deal the zones' starting counts out afresh in each case.")

    @model_validator(mode="after")
    def _turns_within_a_wave(self) -> Self:
        length = min(self.wave_rounds or self.total_rounds, self.total_rounds)
        if not self.onset[0] <= self.onset[1] < length:
            raise ValueError(
                f"onset must be [earliest, latest], both before round {length}, where a wave ends"
            )
        return self


class Scenario(models.Scenario):
    environment: Literal["fleetmind"]
    zones: tuple[Zone, ...] = Field(min_length=1, max_length=MOST_ZONES)
    max_repositions_per_round: Count
    missed_order_penalty: Amount = 5.0
    move_cost_weight: Amount = 1.0
    rounds: tuple[Round, ...] | None = Field(None, min_length=1, max_length=MOST_ROUNDS)
    demand: Demand | None = None

    @model_validator(mode="after")
    def _is_playable(self) -> Self:
        if self.rounds and self.demand:
            raise ValueError("give either 'rounds' or 'demand'; 'demand: null' drops an inherited one")
        if not self.rounds and not self.demand:
            raise ValueError("give 'rounds' (the orders, listed) or 'demand' (how to draw them)")
        zone_id, times = Counter(self.zone_ids).most_common(1)[0]
        if times > 1:
            raise ValueError(f"zones: {zone_id!r} is given twice")
        if not 1 <= self.total_couriers <= MOST_COURIERS:
            raise ValueError(f"zones: the city needs from 1 to {MOST_COURIERS:,} couriers in all")
        if self.demand and len(self.zones) < 2:
            raise ValueError("zones: drawn demand needs at least two")
        if len(self.zones) ** 2 * self.total_rounds > MOST_ROUTES:
            raise ValueError(f"zones × zones × rounds is above the limit of {MOST_ROUTES:,}")
        for index, listed in enumerate(self.rounds or ()):
            for field, values in listed:
                if values is not None and len(values) != len(self.zones):
                    raise ValueError(
                        f"rounds[{index}].{field}: {len(values)} values for {len(self.zones)} zones"
                    )
        return self

    @cached_property
    def zone_ids(self) -> tuple[str, ...]:
        return tuple(zone.zone_id for zone in self.zones)

    @cached_property
    def total_couriers(self) -> int:
        return sum(zone.couriers for zone in self.zones)

    @cached_property
    def total_rounds(self) -> int:
        return self.demand.total_rounds if self.demand else len(self.rounds or ())

    @cached_property
    def fares(self) -> Fares:
        return Fares.between([zone.position for zone in self.zones], self.move_cost_weight)
