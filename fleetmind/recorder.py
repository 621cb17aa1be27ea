"""What a Fleetmind trace holds."""

from fleetmind.game import FleetGame
from fleetmind.generator import wave_areas
from fleetmind.rules.round import Outcome
from supplymind.harness.traces.lines import Json
from supplymind.harness.traces.recorder import Recorder

_FIGURES = ("served", "missed", "revenue", "missed_penalty", "move_cost", "invalid_penalty", "refusal")


class FleetRecorder(Recorder):
    @staticmethod
    def setting(game: FleetGame) -> Json:
        return {"positions": [zone.position for zone in game.scenario.zones]}

    @staticmethod
    def state(game: FleetGame) -> Json:
        return {"zones": [zone.model_dump(exclude={"position"}) for zone in game.observe().zones]}

    @staticmethod
    def outcome(game: FleetGame) -> Json:
        last = game.outcomes[-1] if game.outcomes else Outcome(game.couriers, 0, 0, 0.0, 0.0)
        names = game.scenario.zone_ids
        moves = [
            {"source": names[origin], "target": names[destination], "couriers": couriers}
            for (origin, destination), couriers in last.routes().items()
        ]
        return {"moves": moves} | {name: getattr(last, name) for name in _FIGURES}

    @staticmethod
    def hidden_state(game: FleetGame) -> Json:
        """The zones that are hot in this round's waves, or are going to be."""
        demand, names = game.scenario.demand, game.scenario.zone_ids
        waves = zip(wave_areas(demand, len(names)) if demand else [], game.day.waves, strict=True)
        return {
            "hot_zones": [
                names[zones[wave.hot]] for (rounds, zones), wave in waves if game.round_index in rounds
            ]
        }
