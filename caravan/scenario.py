"""A floor, its items and how a layout is scored; optionally a chassis, and briefs to draw cases from."""

from collections import Counter
from functools import cached_property
from itertools import chain
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from caravan.floor import Floor, Rectangle
from supplymind.harness.core import models
from supplymind.harness.core.models import Real, Settings, Whole
from supplymind.harness.errors import unknown

CELL_CM = 20
LONGEST_SIDE = 100
MOST_ITEMS = 40
MOST_STEPS = 1000
USUAL_AISLE_WIDTH = 4
FREE_MARK, DOOR_MARK, ARCH_MARK = ".", "::", "##"

Metric = Literal[
    "feasibility",
    "weight_balance",
    "space_utilisation",
    "zone_coherence",
    "aisle_score",
    "accessibility",
    "reachability",
    "towing_balance",
]
Wall = Literal["front", "rear", "left", "right"]
Cells = Annotated[Whole, Field(ge=1, le=LONGEST_SIDE)]
Share = Annotated[Real, Field(ge=0, le=1)]
Index = Annotated[Whole, Field(ge=0, lt=LONGEST_SIDE)]
Distance = Annotated[Real, Field(ge=0, le=LONGEST_SIDE)]

HARD_WEIGHTS: dict[Metric, float] = {
    "feasibility": 0.22,
    "weight_balance": 0.18,
    "space_utilisation": 0.18,
    "zone_coherence": 0.16,
    "aisle_score": 0.12,
    "accessibility": 0.14,
}

# The catalogue: the items that a scenario can name by id alone.
_COLUMNS = "id item_type width height weight_kg zone_preference accessibility_priority mark"
_ROWS = [
    ("bed_main", "bed", 10, 5, 40, "rear", 1, "BM"),
    ("kitchen_unit", "kitchen", 6, 3, 30, "front", 1, "KU"),
    ("dining_table", "dining_table", 5, 4, 15, "front", 2, "DT"),
    ("storage_a", "storage", 4, 3, 20, "any", 3, "SA"),
    ("storage_b", "storage", 4, 3, 20, "any", 3, "SB"),
    ("bathroom", "bathroom", 5, 5, 50, "rear", 1, "BA"),
    ("sofa", "sofa", 7, 3, 25, "front", 2, "SF"),
    ("wardrobe", "wardrobe", 4, 2, 18, "rear", 3, "WD"),
    ("fridge", "fridge", 2, 3, 22, "front", 1, "FR"),
    ("bed_bunk", "bed", 8, 4, 35, "rear", 2, "BB"),
]
_ENTRIES = {row[0]: dict(zip(_COLUMNS.split(), row, strict=True)) for row in _ROWS}


class Item(Settings):
    # In a file, a catalogue id is enough.
    model_config = ConfigDict(json_schema_extra={"type": ["object", "string"], "required": ["id"]})

    id: str = Field(min_length=1, max_length=60)
    item_type: str = Field("furniture", max_length=60)
    width: Cells
    height: Cells
    weight_kg: Real = Field(ge=0.001, le=100_000)
    zone_preference: Literal["front", "rear", "any"] = "any"
    accessibility_priority: Whole = Field(2, ge=1, le=3)
    mark: str | None = Field(None, pattern=r"^\w{1,2}$", description="Stands for the item on the grid.")

    @model_validator(mode="before")
    @classmethod
    def _from_catalogue(cls, data: Any) -> Any:
        """A catalogue id is enough, and fields given with it replace the catalogue's."""
        if isinstance(data, str):
            if data not in _ENTRIES:
                raise ValueError(unknown("catalogue item", data, _ENTRIES))
            return _ENTRIES[data]
        if isinstance(data, dict) and isinstance(data.get("id"), str):
            return {**_ENTRIES.get(data["id"], {}), **data}
        return data

    @property
    def coherent_zone(self) -> str:
        """Storage earns no placement bonus anywhere, but `zone_coherence` wants it at the rear."""
        return (
            "rear" if self.zone_preference == "any" and self.item_type == "storage" else self.zone_preference
        )

    def size(self, rotation: int) -> tuple[int, int]:
        return (self.height, self.width) if rotation else (self.width, self.height)


CATALOGUE = {item_id: Item.model_validate(item_id) for item_id in _ENTRIES}


class Gate(Settings):
    """Under a feasibility of `below`, the score is only `factor` × feasibility."""

    below: Share
    factor: Share


class Scoring(Settings):
    weights: dict[Metric, Share] = HARD_WEIGHTS
    completion_bonus: Share = 0.0
    gate: Gate = Gate(below=0.3, factor=0.25)

    @model_validator(mode="after")
    def _weights_add_up(self) -> Self:
        if abs(sum(self.weights.values()) - 1) > 1e-6:
            total = sum(self.weights.values())
            raise ValueError(
                f"the weights must add up to 1, not {total:g}; set an inherited one to 0 to drop it"
            )
        return self

    def formula(self) -> str:
        text = " + ".join(f"{weight:g} × {metric}" for metric, weight in self.weights.items() if weight)
        if self.completion_bonus:
            text += f", plus {self.completion_bonus:g} if every item is placed, at most 1"
        if self.gate.below:
            text += f"; with feasibility below {self.gate.below:g}, only {self.gate.factor:g} × feasibility"
        return text


class Door(Settings):
    wall: Wall
    offset: Index = Field(
        description="Its first column in the front or rear wall, or its first row in a side."
    )


class Chassis(Settings):
    """Lengths are in cells. With briefs, the door and the axle are drawn for each case."""

    door: Door | None = None
    axle_y: Distance | None = None
    path_width: Cells = 3
    arch_depth: Index = 1
    arch_length: Cells = 4
    towing_window: tuple[Distance, Distance] = Field(
        (0.5, 1.0), description="From and to, ahead of the axle."
    )
    towing_tolerance: Distance = Field(
        0.5, gt=0, description="This far outside the window, the balance is 0."
    )

    def doorway(self, door: Door, floor: Floor) -> Rectangle:
        """The square inside the door, which stays clear."""
        side = self.path_width
        x = {"left": 0, "right": floor.width - side}.get(door.wall, door.offset)
        y = {"front": 0, "rear": floor.height - side}.get(door.wall, door.offset)
        return Rectangle(x, y, side, side)

    def arches(self, axle_y: float, floor: Floor) -> tuple[Rectangle, Rectangle]:
        """Left and right, on the rows nearest the axle."""
        left = Rectangle(
            0, int((axle_y - self.arch_length / 2 + 0.5) // 1), self.arch_depth, self.arch_length
        )
        return left, left._replace(x=floor.width - self.arch_depth)

    def misfit(self, door: Door, axle_y: float, floor: Floor) -> str | None:
        doorway, arches = self.doorway(door, floor), self.arches(axle_y, floor)
        for name, (x, y, width, height) in ("door", doorway), ("wheel arches", arches[0]):
            if min(x, y) < 0 or x + width > floor.width or y + height > floor.height:
                return f"the {name} would not be within the walls"
        if any(floor.cells(*doorway) & floor.cells(*arch) for arch in arches):
            return "a wheel arch would stand in the doorway"
        return None


class Brief(Settings):
    """A kind of buyer, who wants all of `items` and as many `extras` as a case finds room for."""

    items: tuple[str, ...] = Field(min_length=1, max_length=MOST_ITEMS)
    extras: tuple[str, ...] = Field((), max_length=MOST_ITEMS)
    most_luggage_kg: Whole = Field(
        0, ge=0, le=1000, description="Each item gets from 0 to this much heavier."
    )


class Scenario(models.Scenario):
    environment: Literal["caravan"]
    title: str = Field("", max_length=100)
    difficulty: str = Field("", max_length=100)
    grid_width: Cells = 30
    grid_height: Cells = 15
    aisle: tuple[Index, Index] | None = Field(
        None, description="First and last column. Default: the middle four."
    )
    items: tuple[Item, ...] = Field(min_length=1, max_length=MOST_ITEMS)
    max_steps: Whole = Field(60, ge=1, le=MOST_STEPS)
    scoring: Scoring = Scoring()
    chassis: Chassis | None = None
    briefs: dict[str, Brief] | None = Field(None, min_length=1, max_length=100)

    @model_validator(mode="after")
    def _items_are_placeable(self) -> Self:
        _refuse_repeats("items", [item.id for item in self.items])
        for item in self.items:
            if not any(
                self.floor.corners_that_fit(self.floor.everywhere, *item.size(turn)) for turn in (0, 90)
            ):
                raise ValueError(f"items: {item.id!r} is larger than the floor, either way round")
        _refuse_repeats("items: the mark", [item.mark for item in self.items if item.mark])
        lists = {name: brief.items + brief.extras for name, brief in (self.briefs or {}).items()}
        for name, item_ids in lists.items():
            _refuse_repeats(f"briefs.{name}", list(item_ids))
            for item_id in item_ids:
                if item_id not in self.item_by_id:
                    raise ValueError(f"briefs.{name}: {unknown('item', item_id, self.item_by_id)}")
        most_items = max(map(len, lists.values()), default=len(self.items))
        if self.max_steps < most_items:
            raise ValueError(f"max_steps: {self.max_steps} steps cannot place {most_items} items")
        return self

    @model_validator(mode="after")
    def _floor_is_buildable(self) -> Self:
        if self.aisle and not self.aisle[0] <= self.aisle[1] < self.grid_width:
            raise ValueError(f"aisle: give [first, last], both from 0 to {self.grid_width - 1}")
        chassis, weights = self.chassis, self.scoring.weights
        if chassis is None:
            if self.briefs or weights.get("reachability") or weights.get("towing_balance"):
                raise ValueError("briefs, reachability and towing_balance need a 'chassis'")
        elif chassis.towing_window[0] >= chassis.towing_window[1]:
            raise ValueError("chassis.towing_window: give [from, to], the smaller first")
        elif self.briefs:
            if chassis.door or chassis.axle_y is not None:
                raise ValueError("chassis: briefs draw the door and axle_y; 'briefs: null' lets you fix them")
        elif chassis.door is None or chassis.axle_y is None:
            raise ValueError("chassis: give a door and axle_y, or briefs to draw them for")
        elif misfit := chassis.misfit(chassis.door, chassis.axle_y, self.floor):
            raise ValueError(f"chassis: {misfit}")
        return self

    @cached_property
    def floor(self) -> Floor:
        return Floor(self.grid_width, self.grid_height)

    @cached_property
    def aisle_area(self) -> Rectangle:
        width = min(USUAL_AISLE_WIDTH, self.grid_width)
        first, last = self.aisle or ((self.grid_width - width) // 2, (self.grid_width + width) // 2 - 1)
        return Rectangle(first, 0, last - first + 1, self.grid_height)

    @cached_property
    def item_by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.items}

    @cached_property
    def marks(self) -> dict[str, str]:
        """By item id. An item without a mark gets the start of its id, or failing that a number."""
        marks = {item.id: item.mark for item in self.items if item.mark}
        for item in self.items:
            candidates = chain([item.id.upper()[:2]], map("{:02}".format, range(1, 100)))
            marks.setdefault(item.id, next(m for m in candidates if m.isalnum() and m not in marks.values()))
        return marks


def _refuse_repeats(place: str, names: list[str]) -> None:
    for name, times in Counter(names).items():
        if times > 1:
            raise ValueError(f"{place}: {name!r} is given twice")
