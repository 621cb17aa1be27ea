"""What the planner believes of each site: as it states it, and as a table of all rounds."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from supplymind.game.scenario import Relationships
from supplymind.game.scenario.personalities import PRESETS
from supplymind.game.views.typed_actions import Belief
from supplymind_agents.planning.memory import Memory

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["round", "warehouse", "price", "price_low", "price_high", "inflation", *PRESETS]
STANDING = {"reciprocates": "reciprocates", "bluffs": "bluffs", "sulks": "shut", "trust": "trust"}
TRUST_DISCOUNT = Relationships().trust_discount


def stated(memory: Memory, warehouses: Sequence[str]) -> dict[str, Belief]:
    """Posterior means. A price's log is taken to be normal."""
    posteriors = memory.posteriors[["level", "level_sd", "inflation"]].tolist()
    return {
        name: Belief(
            price=round(min(1e6, math.exp(level + sd**2 / 2)), 2), inflation=round(min(1e6, inflation), 2)
        )
        for name, (level, sd, inflation) in zip(warehouses, posteriors, strict=True)
    }


def rows(memory: Memory, round: int, warehouses: Sequence[str]) -> list[dict[str, Any]]:
    posteriors = memory.posteriors[["level", "level_sd", "inflation"]].tolist()
    standings = memory.standings[list(STANDING.values())].tolist()
    return [
        {
            "round": round,
            "warehouse": name,
            "price": math.exp(level),
            "price_low": math.exp(level - 1.96 * sd),
            "price_high": math.exp(level + 1.96 * sd),
            "inflation": inflation,
            **dict(zip(STANDING, standing, strict=True)),
        }
        for name, (level, sd, inflation), standing in zip(warehouses, posteriors, standings, strict=True)
    ]


def table(journal: list[dict[str, Any]]) -> "pd.DataFrame":
    import pandas as pd

    beliefs = pd.DataFrame(journal, columns=[*COLUMNS, *STANDING])
    if journal:
        beliefs[list(PRESETS)] = _likeness_to_presets(beliefs)
    return beliefs


def _likeness_to_presets(beliefs: "pd.DataFrame") -> Any:
    """Inference has no types. These are each preset's chances, were the site one, by price and honesty."""
    from scipy.special import softmax
    from scipy.stats import norm

    level, sd = np.log(beliefs.price), np.log(beliefs.price_high / beliefs.price) / 1.96
    fits = []
    for preset in PRESETS.values():
        prices = np.log(np.multiply(preset.greed, 1 - TRUST_DISCOUNT * np.mean(preset.starting_trust)))
        fit = norm.logpdf(level, prices.mean(), np.hypot(prices.std(), sd))
        fits.append(
            fit + norm.logpdf(beliefs.inflation, np.mean(preset.inflation), np.std(preset.inflation) + 0.15)
        )
    return softmax(np.transpose(fits), axis=1)
