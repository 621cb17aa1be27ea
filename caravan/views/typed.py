"""The designer's observation and action as they travel on the wire."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from caravan.generator import Fittings, centre_of_mass_y
from caravan.rendering import grid_marks
from caravan.rules import metrics
from caravan.rules.round import MISFIT_PENALTY, PLACEMENT_REWARD, WRONG_ITEM_PENALTY, ZONE_BONUS, Layout
from caravan.rules.state import CaravanState
from caravan.scenario import ARCH_MARK, CELL_CM, DOOR_MARK, Scenario
from supplymind.harness.core.models import Action, View, Whole


def _not_false(value: object) -> object:
    """False equals 0, so it would pass for a rotation."""
    return str(value) if isinstance(value, bool) else value


class Placement(Action):
    """Puts an item down with its top-left cell at (x, y)."""

    item_id: str
    x: Whole
    y: Whole
    rotation: Annotated[Literal[0, 90], BeforeValidator(_not_false)] = Field(
        0, description="90 swaps the item's width and height."
    )


# The rules have no way to pass, so this spends a step on an item that no task has.
PASS = Placement(item_id="", x=0, y=0)


class ItemView(View):
    id: str
    item_type: str
    width: int
    height: int
    weight_kg: float
    zone_preference: str
    accessibility_priority: int


class PlacedItem(View):
    item: ItemView
    x: int
    y: int
    rotation: int


class Area(View):
    x: int
    y: int
    width: int
    height: int


class ChassisView(View):
    door_wall: str
    doorway: Area
    wheel_arches: list[Area]
    path_width: int
    axle_y: float
    towing_window: tuple[float, float] = Field(description="Where centre_of_mass_y should lie.")
    centre_of_mass_y: float | None
    unreachable_items: list[str]


class Observation(View):
    task_id: str
    grid_width: int
    grid_height: int
    step_count: int
    done: bool
    score: float
    metrics: dict[str, float]
    placed_items: list[PlacedItem]
    unplaced_items: list[ItemView]
    grid_snapshot: list[list[str]]
    max_steps: int
    used_seed: int | None
    feedback: str = Field(description="What came of the last step.")
    rules_brief: str
    buyer: str | None
    chassis: ChassisView | None


def observe(game: CaravanState, brief: str) -> Observation:
    scenario, layout, fittings = game.scenario, game.layout, game.puzzle.fittings
    return Observation(
        task_id=scenario.name,
        grid_width=scenario.grid_width,
        grid_height=scenario.grid_height,
        step_count=game.step_count,
        done=game.done,
        score=game.own_score(),
        metrics=game.layout_metrics(),
        placed_items=[
            {"item": vars(place.item), "x": place.x, "y": place.y, "rotation": place.rotation}
            for place in layout.placed
        ],
        unplaced_items=[vars(item) for item in layout.unplaced.values()],
        grid_snapshot=grid_marks(game),
        max_steps=scenario.max_steps,
        used_seed=game.public_seed,
        feedback=" ".join(game.narrate()),
        rules_brief=brief,
        buyer=game.puzzle.brief,
        chassis=_chassis(layout, fittings) if fittings else None,
    )


def _chassis(layout: Layout, fittings: Fittings) -> ChassisView:
    return ChassisView(
        door_wall=fittings.door.wall,
        doorway=fittings.doorway._asdict(),
        wheel_arches=[arch._asdict() for arch in fittings.arches],
        path_width=fittings.chassis.path_width,
        axle_y=fittings.axle_y,
        towing_window=fittings.window,
        centre_of_mass_y=round(centre_of_mass_y(layout.placed), 4) if layout.placed else None,
        unreachable_items=[
            place.item.id for place in metrics.unreachable(layout.floor, fittings, layout.placed)
        ],
    )


_METRIC_NOTES = {
    "feasibility": "the share of items placed",
    "weight_balance": "equal weight left and right, and front and rear",
    "space_utilisation": f"the share of the floor filled, best at {metrics.IDEAL_FILL:.0%}",
    "zone_coherence": "the share of placed items in their preferred half, with storage at the rear",
    "aisle_score": "the free share of columns {aisle.x} to {last_column}",
    "accessibility": "the share of placed items with a free cell beside them, priority 1 counting most",
    "reachability": "the share of items beside a path from the doorway, path_width cells wide throughout",
    "towing_balance": "1 when centre_of_mass_y is within towing_window, falling to 0 soon outside it",
}


def rules_brief(scenario: Scenario) -> str:
    aisle = scenario.aisle_area
    notes = "; ".join(
        f"{name} is {_METRIC_NOTES[name]}" for name, weight in scenario.scoring.weights.items() if weight
    )
    fixtures = ""
    if scenario.chassis:
        fixtures = f" Keep off the doorway ({DOOR_MARK}) and the wheel arches ({ARCH_MARK})."
    return (
        f"Place one item a step, within {scenario.max_steps} steps, on {scenario.grid_width} columns (x) by"
        f" {scenario.grid_height} rows (y) of {CELL_CM} cm cells. Give its top-left cell; rotation 90 swaps"
        f" its width and height. A placed item stays where it is.{fixtures} An item is left if its centre has"
        f" x < {scenario.grid_width / 2:g}, and front if it has y < {scenario.grid_height / 2:g}."
        f" A placement earns {PLACEMENT_REWARD:g}, and {ZONE_BONUS:g} more in the item's"
        f" preferred half. An overlap or crossing a wall costs {MISFIT_PENALTY:g}, and an unknown or"
        f" placed item {WRONG_ITEM_PENALTY:g}. The final score is graded: {scenario.scoring.formula()}."
        f" Here {notes.format(aisle=aisle, last_column=aisle.x + aisle.width - 1)}."
    )
