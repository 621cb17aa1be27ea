"""Draws who the warehouses are in a case: their personalities, traits and behaviours."""

from typing import Any

from supplymind.compiled.blocks import numbers
from supplymind.compiled.functions import large_rule, rule
from supplymind.compiled.random import integer, restart, uniform, unit
from supplymind.game.rules.codes import NOBODY
from supplymind.game.rules.state import Row, World
from supplymind.game.talks.state import MANNERS, TalkWorld

LATER_FACES, DISLIKES = 100, 101  # a random stream each
MANNER_STREAMS = 200  # one for each trait, from here on
PATIENCE = MANNERS.index("patience")


@rule
def within(world: World, span: Row) -> float:
    return uniform(world.hidden, span["low"], span["high"])


@rule
def deal_personalities(world: World) -> None:
    """Systematic sampling and then a shuffle, so that every case comes close to the scenario's mix."""
    characters, listed = world.characters, world.listed_personalities
    open_places = 0
    for personality in listed:
        open_places += personality == NOBODY
    offset, personality, covered = unit(world.hidden), 0, world.personalities[0]["share"]
    for place in range(open_places):
        while (place + offset) / open_places >= covered and personality < len(world.personalities) - 1:
            personality += 1
            covered += world.personalities[personality]["share"]
        other = integer(world.hidden, 0, place)
        characters[place]["personality"] = characters[other]["personality"]
        characters[other]["personality"] = personality
    for site in range(len(listed) - 1, -1, -1):
        open_places -= listed[site] == NOBODY
        dealt = characters[open_places]["personality"] if listed[site] == NOBODY else listed[site]
        characters[site]["personality"] = dealt


@large_rule
def draw_character(world: World, character: Row, personality: int) -> None:
    ranges = world.personalities[personality]
    character["joins"], character["leaves"] = ranges["joins"], ranges["leaves"]
    character["greed"] = within(world, ranges["greed"])
    character["keep"] = within(world, ranges["keep"])
    character["dig_premium"] = within(world, ranges["dig_premium"])
    character["urgency_premium"] = within(world, ranges["urgency_premium"])
    character["ratchet"] = within(world, ranges["ratchet"])
    character["inflation"] = within(world, ranges["inflation"])
    character["scarce_inflation"] = within(world, ranges["scarce_inflation"])
    character["offer_share"] = within(world, ranges["offer_share"])
    character["safety_rounds"] = within(world, ranges["safety_rounds"])
    character["starting_trust"] = within(world, ranges["starting_trust"])


@large_rule
def draw_behaviours(world: World, seed: Any) -> None:
    """A site has two faces: the one that it starts with, and the one that it shows if it turns."""
    restart(world.hidden, seed, LATER_FACES)
    for site in range(len(world.behaviour_states)):
        character = world.characters[site]
        world.faces[site, 0] = character
        world.faces[site, 1] = character
        if _worn(world, site, 1) != _worn(world, site, 0):
            draw_character(world, world.faces[site, 1], _worn(world, site, 1))
    for trait in range(len(world.trait_streams)):
        restart(world.hidden, seed, world.trait_streams[trait])
        for site in range(len(world.behaviour_states)):
            for face in range(2):
                span = world.behaviour_ranges[_worn(world, site, face), trait]
                drawn = span["low"] + (span["high"] + span["whole"] - span["low"]) * unit(world.hidden)
                numbers(world.motives[site, face])[trait] = int(drawn) if span["whole"] else drawn
    restart(world.hidden, seed, DISLIKES)
    for site in range(len(world.behaviour_states)):
        _draw_dislikes(world, site)
        state, rounds, at = (
            world.behaviour_states[site],
            world.rules["rounds"],
            world.motives[site, 0]["turn_at"],
        )
        turns = _worn(world, site, 1) != _worn(world, site, 0) and at < 1
        state["bluff"], state["turns_in"] = 1.0, int(at * rounds + 1e-9) if turns else rounds + 1


@rule
def _worn(world: World, site: int, face: int) -> int:
    """The personality behind a face."""
    first = world.characters[site]["personality"]
    return world.personalities[first]["turns_into"] if face else first


@rule
def _draw_dislikes(world: World, site: int) -> None:
    """Ranks the other sites at random, and itself last. A feud is with the first few."""
    ranks, last = world.dislikes[site], len(world.behaviour_states) - 1
    for place in range(last):
        other = integer(world.hidden, 0, place)
        ranks[place] = ranks[other]
        ranks[other] = place
    ranks[last] = ranks[site]
    ranks[site] = last


@rule
def draw_manners(world: TalkWorld, seed: Any) -> None:
    world.dice["seed"] = seed
    _draw_manners(world, NOBODY)


@rule
def turn_manners(world: TalkWorld) -> None:
    """Of the sites that turned as the last round ended."""
    for site in range(len(world.behaviour_states)):
        state = world.behaviour_states[site]
        if state["face"] == 1 and state["spells"] == 0 and state["since"] == world.clock["round"]:
            _draw_manners(world, site)


@large_rule
def _draw_manners(world: TalkWorld, turned: int) -> None:
    """That of the later personality for a site that has `turned`, or else the first of every site."""
    for trait in range(world.manner_ranges.shape[1]):
        restart(world.dice, world.dice["seed"], MANNER_STREAMS + trait)
        for site in range(world.rules["warehouses"]):
            span, whole = (
                world.manner_ranges[_worn(world, site, int(site == turned)), trait],
                trait == PATIENCE,
            )
            drawn = span["low"] + (span["high"] + whole - span["low"]) * unit(world.dice)
            if turned in (NOBODY, site):
                numbers(world.manners[site])[trait] = int(drawn) if whole else drawn
