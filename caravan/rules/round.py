"""One step: place an item, or say why not."""

from typing import Literal, NamedTuple

from caravan.floor import Floor
from caravan.generator import Place, Puzzle, place_at
from supplymind.harness.errors import brief

PLACEMENT_REWARD = 0.05
ZONE_BONUS = 0.02
MISFIT_PENALTY = 0.10
WRONG_ITEM_PENALTY = 0.05


class Outcome(NamedTuple):
    kind: Literal["placed", "invalid_reason", "warning"]  # the key in the step's info
    detail: str
    reward: float


def zone_of(floor: Floor, place: Place) -> str:
    return "front" if 2 * place.y + place.height < floor.height else "rear"


class Layout:
    def __init__(self, floor: Floor, puzzle: Puzzle) -> None:
        self.floor, self.puzzle = floor, puzzle
        self.placed: list[Place] = []
        self.unplaced = {item.id: item for item in puzzle.items}
        self._taken = puzzle.reserved

    def place(self, item_id: str, x: int, y: int, rotation: int) -> Outcome:
        item = self.unplaced.get(item_id)
        if item is None:
            return Outcome("warning", self._wrong_item(item_id), -WRONG_ITEM_PENALTY)
        floor = self.floor
        width, height = item.size(rotation)
        if x < 0 or y < 0 or x + width > floor.width or y + height > floor.height:
            return Outcome(
                "invalid_reason", f"{item_id} {self._crossing(x, y, width, height)}", -MISFIT_PENALTY
            )
        place = place_at(floor, item, x, y, rotation)
        if place.cells & self._taken:
            return Outcome("invalid_reason", f"{item_id} {self._overlap(place.cells)}", -MISFIT_PENALTY)
        self.placed.append(place)
        self._taken |= place.cells
        del self.unplaced[item_id]
        in_own_zone = item.zone_preference == zone_of(floor, place)
        return Outcome("placed", item_id, PLACEMENT_REWARD + ZONE_BONUS * in_own_zone)

    def _wrong_item(self, item_id: str) -> str:
        if any(place.item.id == item_id for place in self.placed):
            return f"{item_id} is already placed"
        return f"this task has no item {brief(item_id)}; still to place: {', '.join(self.unplaced)}"

    def _crossing(self, x: int, y: int, width: int, height: int) -> str:
        last_x, last_y = self.floor.width - width, self.floor.height - height
        crossed = {"left": x < 0, "right": x > last_x, "front": y < 0, "rear": y > last_y}
        walls = " and ".join([f"the {wall} wall" for wall in crossed if crossed[wall]])
        if last_x < 0 or last_y < 0:
            return f"is out of bounds: it crosses {walls}, and fits only with the other rotation"
        needs = f"at {width} × {height} it needs x from 0 to {last_x} and y from 0 to {last_y}"
        return f"is out of bounds: it crosses {walls}; {needs}"

    def _overlap(self, cells: int) -> str:
        obstacles = [place.item.id for place in self.placed if place.cells & cells]
        if fittings := self.puzzle.fittings:
            names = ("the doorway", "the left wheel arch", "the right wheel arch")
            fixtures = zip(names, (fittings.doorway, *fittings.arches), strict=True)
            obstacles += [name for name, area in fixtures if self.floor.cells(*area) & cells]
        x, y = self.floor.first(cells & self._taken)
        return f"overlaps {' and '.join(obstacles)}, first at x={x}, y={y}"
