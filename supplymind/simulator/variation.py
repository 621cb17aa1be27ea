"""Varies a world's traits within the scenario's ranges. Weeding alone would soon leave one value of each."""

from typing import Any

from supplymind.compiled.blocks import numbers
from supplymind.compiled.functions import entry, rule
from supplymind.compiled.random import restart, uniform, unit
from supplymind.game.characters import PATIENCE, draw_character
from supplymind.game.rules.behaviours import has_behaviours
from supplymind.game.rules.state import MOTIVES, TRAITS, World
from supplymind.game.talks.state import TalkWorld

PLAIN_TRAITS, TURN_AT = len(TRAITS), (MOTIVES.names or ()).index("turn_at")


@entry
def vary(world: World, seed: Any, reach: float) -> None:
    restart(world.hidden, seed, 0)
    for site in range(world.rules["warehouses"]):
        first = worn = world.characters[site]["personality"]
        if has_behaviours(world):
            face, later = world.behaviour_states[site]["face"], world.personalities[first]["turns_into"]
            worn = later if face else first
            _vary_motives(world, site, face, worn, reach)
            if worn != later:
                _redraw_turn(world, site, later)
        traits, ends = numbers(world.characters[site]), numbers(world.personalities[worn])
        for trait in range(PLAIN_TRAITS):
            traits[trait] = _nudged(world, traits[trait], ends[2 * trait], ends[2 * trait + 1], False, reach)
        if isinstance(world, TalkWorld):
            manner = numbers(world.manners[site])
            for trait, span in enumerate(world.manner_ranges[worn if world.customs["fickle"] else first]):
                whole = trait == PATIENCE
                manner[trait] = _nudged(world, manner[trait], span["low"], span["high"], whole, reach)


@rule
def _vary_motives(world: World, site: int, face: int, personality: int, reach: float) -> None:
    motives = numbers(world.motives[site, face])
    for trait, span in enumerate(world.behaviour_ranges[personality]):
        motives[trait] = _nudged(world, motives[trait], span["low"], span["high"], span["whole"], reach)


@rule
def _redraw_turn(world: World, site: int, into: int) -> None:
    """Nothing is known yet of its later face, nor of when it turns, except that this is still to come."""
    draw_character(world, world.faces[site, 1], into)
    _vary_motives(world, site, 1, into, 1.0)
    span = world.behaviour_ranges[world.characters[site]["personality"], TURN_AT]
    rounds, latest = world.rules["rounds"], span["high"]
    at = uniform(world.hidden, min(latest, max(span["low"], (world.clock["round"] + 1) / rounds)), latest)
    world.behaviour_states[site]["turns_in"] = int(at * rounds + 1e-9) if at < 1 else rounds + 1


@rule
def _nudged(world: World, value: float, low: float, high: float, whole: bool, reach: float) -> float:
    """Most steps are small. One beyond the range bounces back, so that values stay evenly spread over it."""
    if low == high:
        return value
    high, step = high + whole, uniform(world.hidden, -1.0, 1.0)
    value += whole * unit(world.hidden) + reach * step * step * step * (high - low)
    value = high - abs(high - value) if value > low else 2 * low - value
    return float(int(value)) if whole else value
