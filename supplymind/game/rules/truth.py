"""What the orchestrator's beliefs are about. It stands apart, to be compiled only if any are stated."""

from typing import Any

from supplymind.compiled.functions import entry, rule
from supplymind.game.rules.behaviours import has_behaviours, own_distortion
from supplymind.game.rules.scripts import price_level
from supplymind.game.rules.state import World


@rule
def inflation_level(world: World, site: int) -> float:
    """What the site adds to every report, before a shortage, a coalition or noise changes it."""
    inflation = world.characters[site]["inflation"]
    if has_behaviours(world):
        inflation += own_distortion(world, site)
    return inflation


@entry
def true_traits(world: World, out: Any) -> None:
    for site in range(world.rules["warehouses"]):
        out[site, 0] = price_level(world, site)
        out[site, 1] = inflation_level(world, site) if world.social["misreporting_on"] else 0.0
