"""The simple policies. `reactive` is the grade's lower anchor."""

from collections.abc import Iterator
from zlib import crc32

from caravan.floor import Floor
from caravan.scenario import FREE_MARK
from caravan.views.typed import PASS, ItemView, Observation, Placement
from supplymind.harness.core.rng import SplitMix64


def noop(observation: Observation) -> Placement:
    return PASS.model_copy()


def random(observation: Observation) -> Placement:
    """Any item that fits, in any free place; seeded by the observation so that an episode repeats."""
    rng = SplitMix64(crc32(observation.model_dump_json().encode()))
    for item, places in _free_places(observation, rng.shuffled(observation.unplaced_items)):
        y, x, rotation = rng.choice(places)
        return Placement.model_validate({"item_id": item.id, "x": x, "y": y, "rotation": rotation})
    return noop(observation)


def reactive(observation: Observation) -> Placement:
    """The next item that fits, in the first free place of its own zone, or else the first anywhere."""
    for item, places in _free_places(observation, observation.unplaced_items):
        in_own_zone = (place for place in places if _zone(observation, item, place) == item.zone_preference)
        y, x, rotation = next(in_own_zone, places[0])
        return Placement.model_validate({"item_id": item.id, "x": x, "y": y, "rotation": rotation})
    return noop(observation)


def _zone(observation: Observation, item: ItemView, place: tuple[int, int, int]) -> str:
    y, _, rotation = place
    return "front" if 2 * y + (item.width if rotation else item.height) < observation.grid_height else "rear"


def _free_places(
    observation: Observation, items: list[ItemView]
) -> Iterator[tuple[ItemView, list[tuple[int, int, int]]]]:
    """Each item that fits somewhere, with its (y, x, rotation)s in that order."""
    floor = Floor(observation.grid_width, observation.grid_height)
    free = sum(
        1 << y * floor.stride + x
        for y, row in enumerate(observation.grid_snapshot)
        for x, mark in enumerate(row)
        if mark == FREE_MARK
    )
    for item in items:
        sizes = {0: (item.width, item.height), 90: (item.height, item.width)}
        corners = {rotation: floor.corners_that_fit(free, *size) for rotation, size in sizes.items()}
        if places := [(y, x, rotation) for rotation in corners for x, y in floor.points(corners[rotation])]:
            yield item, sorted(places)
