"""The characters that a warehouse can take on, and the small changes that lead from one to the next."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, get_args

from supplymind.game.scenario import Scenario
from supplymind.game.scenario.behaviours import Behaviours
from supplymind.game.scenario.personalities import Personality

Character = dict[str, Any]  # a personality, as a scenario file has it
Move = tuple[str, Any]  # a field, and its new value
Ladders = Mapping[str, Sequence[float]]  # the values that are tried, by trait

RUNGS: Ladders = {
    "greed": (0.1, 0.25, 0.5, 0.8, 1.2, 1.8, 2.8, 5),
    "keep": (0, 0.5, 1),
    "dig_premium": (0, 0.5, 1.5, 4),
    "urgency_premium": (0, 0.5, 1.5, 4),
    "ratchet": (0, 1, 3),
    "inflation": (0, 0.5, 1.5, 3, 6),
    "scarce_inflation": (0, 1, 3, 6),
    "offer_share": (0, 0.3, 1),
    "safety_rounds": (0, 0.5, 1, 2, 4),
    "starting_trust": (0, 0.5, 1),
}
MANNER_RUNGS: Ladders = {  # where the scenario has talks
    "opening": (0, 0.5, 1, 2, 4),
    "patience": (0, 1, 2, 4),
    "candour": (0, 0.5, 1),
    "faith": (0.1, 0.4, 0.8),
    "initiative": (0, 0.1, 0.4),
    "clannishness": (0, 0.4, 0.8),
    "tolerance": (2, 10, 50),
}
CHOICES = ("joins", "leaves")


def characters_of(scenario: Scenario) -> list[Character]:
    """The scenario's own personalities, each at the rungs nearest to the middle of its ranges."""
    characters = []
    for personality in scenario.personalities.values():
        character = _on_rungs(personality.model_dump(mode="json", exclude_none=True), RUNGS)
        manner = _on_rungs(character.pop("manner"), MANNER_RUNGS)
        characters.append(character | {"manner": manner} if scenario.has_talks else character)
    return characters


def _on_rungs(traits: Character, ladders: Ladders) -> Character:
    return traits | {
        trait: min((abs(rung - fmean(traits[trait])), rung) for rung in rungs)[1]
        for trait, rungs in ladders.items()
    }


def _steps(traits: Character, ladders: Ladders) -> Iterator[Move]:
    for trait, rungs in ladders.items():
        place = rungs.index(traits[trait])
        yield from ((trait, rungs[near]) for near in (place - 1, place + 1) if 0 <= near < len(rungs))


def moves_from(character: Character, scenario: Scenario) -> Iterator[Move]:
    """A trait a rung up or down; another choice; a behaviour taken up, dropped, or scaled in one trait."""
    yield from _steps(character, RUNGS)
    if manner := character.get("manner"):
        yield from (("manner", manner | {trait: rung}) for trait, rung in _steps(manner, MANNER_RUNGS))
    for field in CHOICES:
        choices = get_args(Personality.model_fields[field].annotation)
        yield from ((field, choice) for choice in choices if choice != character[field])
    for name, described in Behaviours.model_fields.items():
        model = get_args(described.annotation)[0]
        if name in character:
            yield name, None
            yield from ((name, changed) for changed in _scaled(character[name]))
        elif "into" in model.model_fields:
            by_greed = sorted(scenario.personalities, key=lambda each: scenario.personalities[each].greed)
            plain = [each for each in by_greed if name not in scenario.personalities[each].behaviours()]
            for into in dict.fromkeys(plain[:1] + plain[-1:]):
                yield name, model(into=into).model_dump(mode="json")
        else:
            yield name, model().model_dump(mode="json")


def _scaled(behaviour: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for trait, span in behaviour.items():
        if isinstance(span, list) and any(span):
            for factor in (0.5, 2):
                yield behaviour | {trait: [type(end)(end * factor) for end in span]}


def moved(character: Character, moves: Iterable[Move]) -> Character:
    """Of several moves of one field, the first counts."""
    changes = dict(reversed(list(moves)))
    return {field: value for field, value in (character | changes).items() if value is not None}


def with_characters(scenario: Scenario, characters: dict[str, Character]) -> Scenario:
    """The other sites are dealt from the mix as before. Raises `ScenarioError` for what no file may say."""
    names = {site: f"reply_{list(scenario.warehouses).index(site)}" for site in characters}
    while set(names.values()) & set(scenario.personalities):  # a scenario that a search made
        names = {site: f"{name}_" for site, name in names.items()}
    return scenario.changed(
        personalities={names[site]: character for site, character in characters.items()},
        warehouses={site: {"personality": name} for site, name in names.items()},
    )
