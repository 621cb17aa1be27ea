"""What a Caravan trace holds."""

from caravan.game import CaravanGame
from supplymind.harness.traces.lines import Json
from supplymind.harness.traces.recorder import Recorder

_LAYOUT = {"score", "metrics", "placed_items", "unplaced_items", "chassis"}


class LayoutRecorder(Recorder):
    @staticmethod
    def setting(game: CaravanGame) -> Json:
        scenario = game.scenario
        weights = {name: weight for name, weight in scenario.scoring.weights.items() if weight}
        return {
            "grid_width": scenario.grid_width,
            "grid_height": scenario.grid_height,
            "aisle": scenario.aisle_area._asdict() if "aisle_score" in weights else None,
            "weights": weights,
            "buyer": game.puzzle.brief,
        }

    @staticmethod
    def outcome(game: CaravanGame) -> Json:
        return game.observe().model_dump(include=_LAYOUT)
