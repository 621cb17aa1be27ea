"""The parts that a personality may add to its plain traits. `rules/behaviours.py` plays them.

A behaviour's trait does nothing at 0, and is then shown nowhere. So a trait that is added to a released
behaviour defaults to 0, and no stored case, trace or digest changes.
"""

from typing import Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from supplymind.game.scenario.ranges import CountRange, FactorRange, RoundsRange, ShareRange
from supplymind.harness.core.models import Settings


class Behaviour(Settings):
    model_config = ConfigDict(validate_default=True)  # only a range of whole numbers stays one of `int`


class Reciprocate(Behaviour):
    """Repays fair treatment, and stops dealing after a lowball or being drained."""

    generosity: ShareRange = Field((0.7, 0.9), description="Off its price, at full trust.")
    sulk: RoundsRange = Field((4, 8), description="Rounds in which it then refuses every deal.")


class Bluff(Behaviour):
    """Holds out for more than it would take, and comes down while a buyer that it refused stays away."""

    markup: FactorRange = Field((1.5, 2.5), description="On every price it names, and at first on its floor.")
    concession: ShareRange = Field((0.3, 0.5), description="Share of that dropped in a round of waiting.")
    nerve: ShareRange = Field((0.1, 0.2), description="Share of that regained with each sale.")


class Turn(Behaviour):
    """Takes on another personality, once, at whichever of its two moments comes first."""

    into: str
    at: ShareRange = Field((0.3, 0.6), description="Share of the episode that has passed; 1 is never.")
    after_units: CountRange = Field((0, 0), description="Units and drivers that it has given; 0 is never.")


class CryWolf(Behaviour):
    """Inflates its reports more whenever that has brought it stock."""

    step: FactorRange = Field((0.2, 0.4), description="Inflation at first, and after each such round more.")
    most: FactorRange = Field((2, 3), description="The most inflation that this adds.")
    retreat: FactorRange = Field((0, 0), description="Dropped in a round in which it asks and gets nothing.")


class Understate(Behaviour):
    """Reports less than it needs."""

    share: ShareRange = Field((0.3, 0.6), description="Share of its needs that it leaves out.")


class Collude(Behaviour):
    """All sites with this behaviour make one ring."""

    floor: FactorRange = Field((1.2, 1.8), description="Least price for outsiders: the highest in the ring.")
    backing: FactorRange = Field((0.5, 1), description="Inflation on a SKU of which a fellow is short.")
    favour: ShareRange = Field((0.3, 0.6), description="Off its own price, for a fellow.")

    @field_validator("floor")
    @classmethod
    def _above_zero(cls, floor: tuple[float, float]) -> tuple[float, float]:
        if floor[0] == 0:
            raise ValueError("a ring needs a floor above 0")
        return floor


class Feud(Behaviour):
    """Gives nothing to certain sites, at any price."""

    enemies: CountRange = Field((2, 3), description="How many; each case draws which.")


class Learn(Behaviour):
    """Tries three prices and two ways to report, a spell each, and then keeps to what has paid it best."""

    spell: RoundsRange = Field((3, 5), description="Rounds between its choices.")
    price_step: FactorRange = Field((0.5, 1), description="Its price is times or divided by 1 plus this.")
    lie: FactorRange = Field((1, 2), description="Inflation that it tries against the truth.")

    @field_validator("spell")
    @classmethod
    def _above_zero(cls, spell: tuple[int, int]) -> tuple[int, int]:
        if spell[0] == 0:
            raise ValueError("a spell lasts at least 1 round")
        return spell


CLASHES = {
    ("cry_wolf", "understate"): "one overstates its needs and the other understates them",
    ("learn", "cry_wolf"): "each decides how honest its reports are",
    ("learn", "understate"): "each decides how honest its reports are",
    ("collude", "feud"): "a ring's members favour each other, and a feud may be with any site",
}


class Behaviours(Settings):
    reciprocate: Reciprocate | None = None
    bluff: Bluff | None = None
    turn: Turn | None = None
    cry_wolf: CryWolf | None = None
    understate: Understate | None = None
    collude: Collude | None = None
    feud: Feud | None = None
    learn: Learn | None = None

    def behaviours(self) -> dict[str, Behaviour]:
        """Those that it has."""
        return {name: part for name in Behaviours.model_fields if (part := getattr(self, name)) is not None}

    def behaviour_traits(self) -> dict[str, tuple[float, float]]:
        """Their ranges, by names such as `bluff_markup`. A range of `int` gives whole numbers."""
        return {
            f"{name}_{trait}": span
            for name, part in self.behaviours().items()
            for trait, span in part
            if isinstance(span, tuple)
        }

    @model_validator(mode="after")
    def _refuse_clashes(self) -> Self:
        for (first, second), reason in CLASHES.items():
            if {first, second} <= self.behaviours().keys():
                raise ValueError(f"{first} and {second} cannot be combined: {reason}")
        return self
