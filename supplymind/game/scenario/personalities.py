"""A personality is a row of ranges, from which each case draws a warehouse's traits."""

import re
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from supplymind.game.scenario.behaviours import Behaviours
from supplymind.game.scenario.ranges import FactorRange, ShareRange
from supplymind.game.scenario.talks import Manner
from supplymind.harness.core.registry import PLUGIN_NAME


class Personality(Behaviours):
    """A site's *cushion* is its safety stock and forecast, less the deliveries due meanwhile."""

    greed: FactorRange = Field(
        (0.5, 0.5), description="Price of a spare unit, as a multiple of the book price."
    )
    keep: ShareRange = Field((0, 0), description="Share of its cushion that it gives at no price.")
    dig_premium: FactorRange = Field((0, 0), description="Mark-up on units from the rest of its cushion.")
    urgency_premium: FactorRange = Field((0, 0), description="Mark-up when the receiver is urgent.")
    ratchet: FactorRange = Field((0, 0), description="Mark-up after being overpaid.")
    inflation: FactorRange = Field((0, 0), description="What it adds to its reports: 0.5 is half again.")
    scarce_inflation: FactorRange = Field((0, 0), description="What it adds to that when it is short.")
    offer_share: ShareRange = Field((0, 0), description="Share of its spare goods that it offers in public.")
    safety_rounds: FactorRange = Field((0, 0), description="Safety stock, in rounds of normal demand.")
    starting_trust: ShareRange = (0.5, 0.5)
    joins: Literal["never", "always", "when_safe", "when_needy", "when_gaining"] = "always"
    leaves: Literal["never", "when_net_giver", "when_losing"] = "never"
    manner: Manner = Manner()
    policy: str | None = Field(
        None,
        exclude_if=lambda name: name is None,
        description="A registered policy that plays the site. The script plays what its actions leave out.",
    )

    @field_validator("policy")
    @classmethod
    def _refuse_a_path(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(PLUGIN_NAME, name):
            raise ValueError("a scenario runs no code: give a name from supplymind.register, not a path")
        return name

    @model_validator(mode="after")
    def _refuse_a_feud_with_offers(self) -> Self:
        if self.feud and self.offer_share[1] > 0:
            raise ValueError("feud and offer_share cannot be combined: an offer binds it to an enemy too")
        return self


PRESETS = {
    "cooperative": Personality(
        greed=(0.2, 0.5),
        dig_premium=(0.1, 0.4),
        offer_share=(0.1, 0.3),
        safety_rounds=(0.2, 0.6),
        starting_trust=(0.4, 0.7),
    ),
    "risk_averse": Personality(
        greed=(0.35, 0.9),
        keep=(1, 1),
        inflation=(0.2, 0.6),
        offer_share=(0.0, 0.2),
        safety_rounds=(1.0, 2.0),
        starting_trust=(0.3, 0.6),
        joins="when_safe",
    ),
    "selfish": Personality(
        greed=(1.3, 2.8),
        keep=(0.2, 0.5),
        dig_premium=(0.5, 1.0),
        inflation=(0.6, 1.5),
        offer_share=(0.1, 0.4),
        safety_rounds=(0.5, 1.0),
        starting_trust=(0.2, 0.5),
        joins="when_needy",
        leaves="when_net_giver",
    ),
    "opportunistic": Personality(
        greed=(0.45, 1.4),
        keep=(0.0, 0.3),
        dig_premium=(0.3, 0.8),
        urgency_premium=(0.5, 1.2),
        ratchet=(0.5, 1.0),
        inflation=(0.0, 0.2),
        scarce_inflation=(0.6, 1.3),
        offer_share=(0.1, 0.4),
        safety_rounds=(0.3, 0.8),
        starting_trust=(0.3, 0.6),
        joins="when_gaining",
        leaves="when_losing",
    ),
}
