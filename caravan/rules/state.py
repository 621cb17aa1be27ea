"""One caravan, being furnished."""

from caravan.generator import Puzzle, generate
from caravan.rules import metrics
from caravan.rules.round import Layout, Outcome
from caravan.scenario import Scenario
from supplymind.harness.core.environment import Game

DECIMALS = 4


class CaravanState(Game):
    """What the views and the rendering read. `CaravanGame` adds those."""

    scenario: Scenario

    def __init__(self, scenario: Scenario, case_seed: int, puzzle: Puzzle | None = None) -> None:
        super().__init__(scenario, case_seed)
        self.puzzle = puzzle or generate(scenario, case_seed)
        self.layout = Layout(scenario.floor, self.puzzle)
        self.step_count = 0
        self._last: Outcome | None = None
        self._measured: dict[str, float] | None = None

    @property
    def done(self) -> bool:
        return not self.layout.unplaced or self.step_count == self.scenario.max_steps

    def own_score(self) -> float:
        return round(metrics.score(self.scenario.scoring, self._measure()), DECIMALS)

    def layout_metrics(self) -> dict[str, float]:
        rounded = {name: round(value, DECIMALS) for name, value in self._measure().items()}
        return {
            **rounded,
            "items_placed": len(self.layout.placed),
            "items_remaining": len(self.layout.unplaced),
        }

    def metrics(self) -> dict[str, float]:
        return {**self.layout_metrics(), "illegal_entries": self.step_count - len(self.layout.placed)}

    def _measure(self) -> dict[str, float]:
        if self._measured is None:
            self._measured = metrics.measure(self.scenario, self.puzzle, self.layout.placed)
        return self._measured

    def narrate(self) -> list[str]:
        if self._last is None:
            return []
        if self._last.kind != "placed":
            return [f"Refused: {self._last.detail}."]
        place = self.layout.placed[-1]
        turned = ", rotated" if place.rotation else ""
        return [f"Placed {place.item.id} at x={place.x}, y={place.y}{turned}."]
