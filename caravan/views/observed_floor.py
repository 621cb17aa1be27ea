"""From a typed observation back to the rules' own state, for policies that use the rules."""

from caravan.floor import Floor, Rectangle
from caravan.generator import Fittings, Puzzle
from caravan.rules.round import Layout
from caravan.scenario import Chassis, Door, Item
from caravan.views.typed import ChassisView, Observation


def rebuilt_layout(seen: Observation) -> Layout:
    """It takes and refuses what the game would. It cannot be scored: `towing_tolerance` is not shown."""
    floor = Floor(seen.grid_width, seen.grid_height)
    views = [placed.item for placed in seen.placed_items] + seen.unplaced_items
    puzzle = Puzzle(tuple(Item.model_validate(dict(view)) for view in views))
    if seen.chassis:
        fittings = _fittings(seen.chassis, floor)
        puzzle = Puzzle(puzzle.items, fittings, fittings.arch_cells | floor.cells(*fittings.doorway))
    layout = Layout(floor, puzzle)
    for placed in seen.placed_items:
        layout.place(placed.item.id, placed.x, placed.y, placed.rotation)
    return layout


def _fittings(seen: ChassisView, floor: Floor) -> Fittings:
    doorway, left, right = (Rectangle(**dict(area)) for area in (seen.doorway, *seen.wheel_arches))
    offset = doorway.y if seen.door_wall in ("left", "right") else doorway.x
    return Fittings(
        Chassis.model_validate({"path_width": seen.path_width}),
        Door.model_validate({"wall": seen.door_wall, "offset": offset}),
        doorway,
        (left, right),
        floor.cells(*left) | floor.cells(*right),
        seen.axle_y,
        seen.towing_window,
    )
