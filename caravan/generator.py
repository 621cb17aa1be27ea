"""From a scenario and a seed to a puzzle.

A drawn puzzle is built from a solution: two rows of furniture along a corridor, a passage from there to
the door, and an axle just behind their centre of mass.
"""

from functools import lru_cache
from typing import NamedTuple

from caravan.floor import Floor, Rectangle
from caravan.scenario import Brief, Chassis, Door, Item, Scenario, Wall
from supplymind.harness.core.rng import SplitMix64
from supplymind.harness.errors import ScenarioError

ATTEMPTS = 500
DOOR_WALLS: tuple[Wall, ...] = ("left", "right", "rear")


class Place(NamedTuple):
    item: Item
    x: int
    y: int
    rotation: int
    width: int
    height: int
    cells: int


class Fittings(NamedTuple):
    """A chassis as it stands in one puzzle."""

    chassis: Chassis
    door: Door
    doorway: Rectangle
    arches: tuple[Rectangle, Rectangle]
    arch_cells: int
    axle_y: float
    window: tuple[float, float]  # the y of the centre of mass, from and to


class Puzzle(NamedTuple):
    items: tuple[Item, ...]
    fittings: Fittings | None = None
    reserved: int = 0  # the cells where no item may stand
    brief: str | None = None
    witness: tuple[Place, ...] = ()  # hidden from the player


def place_at(floor: Floor, item: Item, x: int, y: int, rotation: int) -> Place:
    width, height = item.size(rotation)
    return Place(item, x, y, rotation, width, height, floor.cells(x, y, width, height))


def centre_of_mass_y(placed: list[Place]) -> float:
    moment = sum([place.item.weight_kg * (place.y + place.height / 2) for place in placed])
    return moment / sum([place.item.weight_kg for place in placed])


def generate(scenario: Scenario, seed: int) -> Puzzle:
    chassis = scenario.chassis
    if chassis is None:
        return Puzzle(scenario.items)
    if scenario.briefs is None:
        assert chassis.door is not None and chassis.axle_y is not None
        return _fitted(scenario.items, chassis, chassis.door, chassis.axle_y, scenario.floor)
    rng = SplitMix64(seed)
    name = rng.choice(list(scenario.briefs))
    for _ in range(ATTEMPTS):
        if puzzle := _attempt(scenario, chassis, scenario.briefs[name], rng):
            return puzzle._replace(brief=name)
    raise ScenarioError(
        f"{scenario.name}: briefs.{name}: its items do not fit on both sides of a corridor, with a door and"
        " wheel arches. Make some of them extras, or the floor larger."
    )


def _fitted(items: tuple[Item, ...], chassis: Chassis, door: Door, axle_y: float, floor: Floor) -> Puzzle:
    doorway, arches = chassis.doorway(door, floor), chassis.arches(axle_y, floor)
    arch_cells = floor.cells(*arches[0]) | floor.cells(*arches[1])
    nearest, furthest = chassis.towing_window
    window = (round(axle_y - furthest, 6), round(axle_y - nearest, 6))
    fittings = Fittings(chassis, door, doorway, arches, arch_cells, axle_y, window)
    return Puzzle(items, fittings, arch_cells | floor.cells(*doorway))


class _Row:
    """The furniture on one side of the corridor, each piece with its narrowest side toward it."""

    def __init__(self, depth: int, length: int) -> None:
        self.depth, self.room = depth, length
        self.pieces: list[tuple[Item, int]] = []

    def take(self, item: Item) -> bool:
        for rotation in (0, 90) if item.width <= item.height else (90, 0):
            width, height = item.size(rotation)
            if width <= self.room and height <= self.depth:
                self.room -= width
                self.pieces.append((item, rotation))
                return True
        return False


@lru_cache(maxsize=1024)
def _loaded(item: Item, luggage_kg: int) -> Item:
    return item.model_copy(update={"weight_kg": item.weight_kg + luggage_kg})


def _attempt(scenario: Scenario, chassis: Chassis, brief: Brief, rng: SplitMix64) -> Puzzle | None:
    floor, path, margin = scenario.floor, chassis.path_width, chassis.arch_depth
    corridor_y = (floor.height - path) // 2 + rng.integer(-1, 1)
    wall = rng.choice(DOOR_WALLS)
    length = floor.width - 2 * margin
    front = _Row(corridor_y, length if wall == "rear" else length - path)
    rear = _Row(floor.height - corridor_y - path, length - path if wall == "rear" else length)
    if min(front.depth, rear.depth, front.room, rear.room) < 0:
        return None
    for item_id in [*brief.items, *rng.shuffled(brief.extras)]:
        item = scenario.item_by_id[item_id]
        own, other = (rear, front) if item.coherent_zone == "rear" else (front, rear)
        if not own.take(item) and not other.take(item) and item_id in brief.items:
            return None

    for row in front, rear:
        row.pieces = [
            (_loaded(item, rng.integer(0, brief.most_luggage_kg)), turn) for item, turn in row.pieces
        ]
    placed = []
    x = margin + path if wall == "left" else margin
    for item, rotation in front.pieces:
        placed.append(place_at(floor, item, x, corridor_y - item.size(rotation)[1], rotation))
        x += placed[-1].width
    before_door = rng.integer(0, len(rear.pieces)) if wall == "rear" else len(rear.pieces)
    x = door_x = margin + rng.integer(0, rear.room)
    for index, (item, rotation) in enumerate(rear.pieces):
        placed.append(
            place_at(floor, item, x + path if index >= before_door else x, corridor_y + path, rotation)
        )
        x += placed[-1].width
        door_x = x if index < before_door else door_x

    nearest, furthest = chassis.towing_window
    centre = centre_of_mass_y(placed)
    axle_y = round(centre + rng.uniform(nearest, furthest), 1)
    door = Door(wall=wall, offset=door_x if wall == "rear" else rng.integer(0, corridor_y // 2))
    behind_an_arch = wall != "rear" and door.offset > axle_y
    if not nearest <= axle_y - centre <= furthest or behind_an_arch or chassis.misfit(door, axle_y, floor):
        return None
    chosen = {place.item.id: place.item for place in placed}
    items = tuple([chosen[item_id] for item_id in scenario.item_by_id if item_id in chosen])
    return _fitted(items, chassis, door, axle_y, floor)._replace(witness=tuple(placed))
