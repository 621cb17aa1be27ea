import pytest

from caravan.scenario import Scenario
from supplymind import Episode


@pytest.fixture
def van():
    """Builds a scenario from its size and items as {id: (width, height, kg)}."""

    def build(width, height, items, **rest):
        described = [
            {"id": name, "width": w, "height": h, "weight_kg": kg} for name, (w, h, kg) in items.items()
        ]
        grid = {"environment": "caravan", "grid_width": width, "grid_height": height}
        return Scenario.parse({**grid, "items": described, **rest})

    return build


@pytest.fixture
def play():
    """Makes moves given as (item, x, y) or (item, x, y, rotation), and returns their steps."""

    def run(task, *moves):
        episode = Episode(task)
        return [episode.step(dict(zip(("item_id", "x", "y", "rotation"), m, strict=False))) for m in moves]

    return run
