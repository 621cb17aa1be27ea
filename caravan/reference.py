"""The grade's upper anchor: a search over whole layouts, with a fixed amount of effort and its own seed."""

from collections.abc import Sequence

from caravan.baseline import noop
from caravan.game import CaravanGame
from caravan.generator import Place, Puzzle, place_at
from caravan.rules import metrics
from caravan.scenario import Item, Scenario
from caravan.views.typed import Observation, Placement
from supplymind.harness.core.environment import PrivilegedPolicy
from supplymind.harness.core.rng import SplitMix64

PASSES = 6
TRIALS_A_PASS = 2000
FIRST_ALLOWANCE = 0.04  # how much worse a trial may score and still be kept; it falls to 0 in each pass
MOST_LIFTED = 3
PERFECT = 1 - 1e-9


class Search:
    """Threshold accepting: put a few items down elsewhere, and keep that unless it is much worse."""

    def __init__(self, scenario: Scenario, puzzle: Puzzle, fixed: Sequence[Place] = ()) -> None:
        self.scenario, self.puzzle, self.floor, self.fixed = scenario, puzzle, scenario.floor, list(fixed)
        self.open_floor = self.floor.everywhere ^ puzzle.reserved ^ sum(place.cells for place in fixed)
        self.items = [item for item in puzzle.items if all(item.id != place.item.id for place in fixed)]
        self.aisle = (
            self.floor.cells(*scenario.aisle_area) if scenario.scoring.weights.get("aisle_score") else 0
        )
        self.rng = SplitMix64(0)

    def run(self) -> list[Place]:
        """Where to put the items that are not fixed. A drawn puzzle's search starts from its witness."""
        best = [] if self.fixed else list(self.puzzle.witness)
        best_score = self._score(best)
        for _ in range(PASSES):
            layout, score = best, best_score
            for left in range(TRIALS_A_PASS, 0, -1):
                if best_score >= PERFECT:
                    return best
                trial = self._varied(layout)
                trial_score = self._score(trial)
                if trial_score >= score - FIRST_ALLOWANCE * (left / TRIALS_A_PASS) ** 2:
                    layout, score = trial, trial_score
                if score > best_score:
                    best, best_score = layout, score
        return best

    def _score(self, layout: list[Place]) -> float:
        return metrics.score(
            self.scenario.scoring, metrics.measure(self.scenario, self.puzzle, self.fixed + layout)
        )

    def _varied(self, layout: list[Place]) -> list[Place]:
        trial = list(layout)
        for _ in range(min(self.rng.integer(1, MOST_LIFTED), len(trial))):
            trial.pop(self.rng.integer(0, len(trial) - 1))
        free = self.open_floor ^ sum([place.cells for place in trial])
        standing = {place.item.id for place in trial}
        waiting = self.rng.shuffled([item for item in self.items if item.id not in standing])
        if len(waiting) > 1 and self.rng.integer(0, 15) == 0:
            waiting.pop()  # a crowded floor can score more with an item left out
        for item in waiting:
            if place := self._somewhere(item, free):
                trial.append(place)
                free ^= place.cells
        return trial

    def _somewhere(self, item: Item, free: int) -> Place | None:
        floor = self.floor
        bits = self.rng.bits()
        turned_first, snug, off_aisle, scan_from = bits & 1, bits & 2, bits & 12, bits >> 4
        for room in (free & ~self.aisle, free) if off_aisle and self.aisle else (free,):
            for rotation in (90, 0) if turned_first else (0, 90):
                corners = floor.corners_that_fit(room, *item.size(rotation))
                if snug:
                    corners &= ~(corners << 1 | corners << floor.stride)
                if corners:
                    skipped = scan_from % (floor.stride * floor.height)
                    return place_at(
                        floor, item, *floor.first(corners >> skipped << skipped or corners), rotation
                    )
        return None


class Reference(PrivilegedPolicy):
    game: CaravanGame
    _plan: list[Place] | None = None

    def __call__(self, observation: Observation) -> Placement:
        if self._plan is None:
            self._plan = Search(self.game.scenario, self.game.puzzle, self.game.layout.placed).run()
        for item, x, y, rotation, *_ in self._plan:
            if item.id in self.game.layout.unplaced:
                return Placement.model_validate({"item_id": item.id, "x": x, "y": y, "rotation": rotation})
        return noop(observation)
