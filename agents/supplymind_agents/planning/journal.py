"""What `adaptive` believed in each round, as a table."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from supplymind.game.scenario.personalities import PRESETS
from supplymind_agents.planning.memory import TRUST_DISCOUNT, TYPES, Memory

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["round", "warehouse", "price", "price_low", "price_high", "inflation", *TYPES]
STANDING = {"reciprocates": "reciprocates", "bluffs": "bluffs", "sulks": "shut", "trust": "trust"}


def rows(memory: Memory, round: int, warehouses: Sequence[str]) -> list[dict[str, Any]]:
    portraits = memory.portraits[["level", "level_doubt", "inflation"]].tolist()
    found = [
        {"round": round, "warehouse": name, "inflation": inflation}
        | {
            column: math.exp(level + z * doubt)
            for column, z in zip(COLUMNS[2:], (0, -1.96, 1.96), strict=False)
        }
        for name, (level, doubt, inflation) in zip(warehouses, portraits, strict=True)
    ]
    if memory.habits["infers"]:
        columns, figures = tuple(STANDING), memory.standings[list(STANDING.values())].tolist()
    else:
        chances = memory.hypotheses["chance"]
        columns, figures = TYPES, (chances / np.sum(chances, axis=1, keepdims=True)).tolist()
    return [row | dict(zip(columns, more, strict=True)) for row, more in zip(found, figures, strict=True)]


def table(journal: list[dict[str, Any]]) -> "pd.DataFrame":
    import pandas as pd

    infers = bool(journal) and "trust" in journal[0]
    beliefs = pd.DataFrame(journal, columns=COLUMNS + list(STANDING) * infers)
    if infers:
        beliefs[list(TYPES)] = _likeness_to_presets(beliefs)
    return beliefs


def _likeness_to_presets(beliefs: "pd.DataFrame") -> Any:
    """Inference has no types. These are each preset's chances, were the site one, by price and honesty."""
    from scipy.special import softmax
    from scipy.stats import norm

    level, doubt = np.log(beliefs.price), np.log(beliefs.price_high / beliefs.price) / 1.96
    fits = []
    for preset in PRESETS.values():
        prices = np.log(np.multiply(preset.greed, 1 - TRUST_DISCOUNT * np.mean(preset.starting_trust)))
        fit = norm.logpdf(level, prices.mean(), np.hypot(prices.std(), doubt))
        fits.append(
            fit + norm.logpdf(beliefs.inflation, np.mean(preset.inflation), np.std(preset.inflation) + 0.15)
        )
    return softmax(np.transpose(fits), axis=1)
