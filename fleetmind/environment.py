"""Fleetmind, as the harness sees it."""

from pathlib import Path

from fleetmind import baseline
from fleetmind.game import FleetGame
from fleetmind.recorder import FleetRecorder
from fleetmind.reference import Reference
from fleetmind.scenario import Scenario
from fleetmind.views.typed import Dispatch, Observation
from supplymind.harness.core.environment import Environment
from supplymind.harness.core.grading import Anchors

LEAST_HEADROOM = 20.0  # on a narrower scale, one lucky order would decide the score


def _bank_sizes(scenario: Scenario) -> tuple[int, int]:
    if scenario.rounds:  # listed, so every seed gives the same day
        return 1, 1
    return (50, 50) if scenario.name == "metro_dispatch" else (100, 200)


def _keeps_case(anchors: Anchors) -> bool:
    return anchors.reference - anchors.baseline >= LEAST_HEADROOM


ENVIRONMENT = Environment(
    name="fleetmind",
    folder=Path(__file__).parent,
    tasks=("easy_dispatch", "medium_dispatch", "hard_dispatch", "metro_dispatch"),
    default_task="easy_dispatch",
    scenario_model=Scenario,
    observation_model=Observation,
    action_model=Dispatch,
    game=FleetGame,
    policies={
        "noop": baseline.noop,
        "random": baseline.random,
        "reactive": baseline.reactive,
        "reference": Reference,
    },
    ladder=("noop", "random", "reactive", "adaptive", "reference"),
    bank_sizes=_bank_sizes,
    keeps_case=_keeps_case,
    recorder=FleetRecorder,
)
