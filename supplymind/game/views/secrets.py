"""What only a site knows, for its own view and for a trace's hidden parts."""

from typing import Any

from supplymind.game.names import Names
from supplymind.game.network import Network
from supplymind.game.rules import behaviours
from supplymind.game.rules.codes import NOBODY
from supplymind.game.rules.scripts import price_level
from supplymind.game.rules.state import MOTIVES, TRAITS, World
from supplymind.game.rules.truth import inflation_level
from supplymind.game.talks import messages, promises
from supplymind.game.talks.state import MANNERS, TalkWorld
from supplymind.game.views.typed import Need


def personality_of(network: Network, world: World, site: int) -> str:
    return list(network.scenario.personalities)[world.characters[site]["personality"]]


def goodwill_of(names: Names, world: World, site: int) -> dict[str, float]:
    levels = zip(names.warehouses, world.goodwill[site].tolist(), strict=True)
    return {other: level for other, level in levels if other != names.warehouses[site]}


def needs_of(names: Names, world: World, site: int) -> dict[str, Any]:
    rows = zip(names.skus, world.needs[site].tolist(), strict=False)
    return {sku: dict(zip(Need.model_fields, need, strict=False)) for sku, need in rows}  # its first fields


def open_orders(names: Names, world: World, site: int) -> list[dict[str, Any]]:
    return [
        {"sku": names.skus[sku], "units": units, "value": value, "due": due, "expiry": expiry}
        for units, value, _, sku, due, expiry, _ in world.queues[site, : world.minds[site]["queued"]].tolist()
    ]


def traits_of(world: World, site: int) -> dict[str, float]:
    """A behaviour's trait is left out at 0, so a site without behaviours has the ten plain traits."""
    traits = {trait: float(world.characters[site][trait]) for trait in TRAITS}
    if behaviours.has_behaviours(world):
        motives = zip(MOTIVES.names or (), behaviours.motives_of(world, site).item(), strict=True)
        traits |= {trait: size for trait, size in motives if size}
    return traits


def behaviour_states(names: Names, world: World) -> dict[str, Any]:
    """Where its behaviours have brought each site."""
    sites = list(enumerate(names.warehouses))
    return {
        name: {
            "price": float(price_level(world, site)),
            "inflation": float(inflation_level(world, site)),
            "sulking": bool(behaviours.is_sulking(world, site)),
            "turned": bool(world.behaviour_states[site]["face"]),
            "enemies": [enemy for other, enemy in sites if behaviours.is_enemy(world, site, other)],
        }
        for site, name in sites
    }


def manner_of(world: TalkWorld, site: int) -> dict[str, float]:
    return dict(zip(MANNERS, world.manners[site].item(), strict=True))


def insight(names: Names, world: TalkWorld, site: int) -> dict[str, Any]:
    is_member = int(world.sites[site]["coalition"]) != NOBODY
    opinions = zip(names.warehouses, world.opinions[site].tolist(), strict=True)
    return {
        "manner": manner_of(world, site),
        "credit": float(promises.credit(world, site)),
        "pool_gain": float(world.negotiations[site]["pool_gain"]) * is_member,
        "demand": {sku: int(messages.coming_demand(world, site, k)) for k, sku in enumerate(names.skus)},
        "outage_in": int(messages.outage_in(world, site)) or None,
        "tips": {
            name: {"price": price, "honesty": honesty}
            for name, (_, price, honesty, known) in opinions
            if known
        },
    }
