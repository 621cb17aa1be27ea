"""Furniture: what describes an item, and the ten that a scenario can name by id alone."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, model_validator

from supplymind.harness.errors import unknown
from supplymind.harness.models import Real, Settings, Whole

CELL_CM = 20
LONGEST_SIDE = 100

Cells = Annotated[Whole, Field(ge=1, le=LONGEST_SIDE)]

_COLUMNS = (
    "id",
    "item_type",
    "width",
    "height",
    "weight_kg",
    "zone_preference",
    "accessibility_priority",
    "mark",
)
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
_ENTRIES = {row[0]: dict(zip(_COLUMNS, row, strict=True)) for row in _ROWS}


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
