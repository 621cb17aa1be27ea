"""The least that a scripted giver can ever ask, whatever the orchestrator has done before."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from supplymind.game.rules.behaviours import has_behaviours
from supplymind.game.rules.codes import Joins
from supplymind.game.rules.state import World

Array = NDArray[np.float64]


def _faces(world: World) -> NDArray[Any]:
    """[site, face]: every character that it can have."""
    return world.faces if has_behaviours(world) else world.characters[:, None]


def can_be_allies(world: World) -> NDArray[np.bool_]:
    """[round, giver, receiver]. A coalition counts from the round after it forms."""
    rules = world.rules
    possible = rules["coalitions_on"] and 2 * rules["invitation_load"] <= rules["transfer_capacity"]
    joins = (_faces(world)["joins"] != Joins.NEVER).any(axis=1) & possible
    return (np.arange(rules["rounds"]) > 0)[:, None, None] & joins[:, None] & joins


def lowest_price_levels(world: World, most_help: Array) -> Array:
    """[round, giver, receiver], as multiples of the book price.

    `most_help` is [round, site]: no more units from elsewhere can be credited as help there and then.
    """
    social, faces = world.social, _faces(world)
    elsewhere = most_help.sum(axis=1, keepdims=True)
    trust_gains = social["answered_request_gain"] * most_help + social["fair_deal_gain"] * elsewhere
    trust = _highest(faces["starting_trust"].max(axis=1), trust_gains, social["fade"])[..., None]
    goodwill = _highest(social["starting_goodwill"], social["help_gain"] * most_help, social["fade"])
    level = faces["greed"] * (1 - social["trust_discount"] * trust)
    if has_behaviours(world):  # a bluff and a ring's floor only raise a price
        motives = world.motives
        level *= (1 - motives["reciprocate_generosity"] * trust) * (1 - motives["collude_favour"])
        level /= 1 + motives["learn_price_step"]
    level = level.min(axis=2)
    level *= 1 - social["goodwill_discount"] * goodwill
    return level[:, :, None] * (1 - world.rules["coalition_discount"] * can_be_allies(world))


def _highest(start: Array, gains: Array, fade: float) -> Array:
    """A relationship that makes every gain and suffers no loss, as each round opens."""
    levels = np.zeros(gains.shape) + start
    for now in range(1, len(levels)):
        raised = np.minimum(1, levels[now - 1] + gains[now - 1])
        levels[now] = raised + fade * (start - raised)
    return levels
