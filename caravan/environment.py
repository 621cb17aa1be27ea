"""Caravan, as the harness sees it."""

from pathlib import Path

from caravan import baseline
from caravan.game import CaravanGame
from caravan.recorder import LayoutRecorder
from caravan.reference import Reference
from caravan.scenario import Scenario
from caravan.views.typed import Observation, Placement
from supplymind.harness.core.environment import Environment

ENVIRONMENT = Environment(
    name="caravan",
    folder=Path(__file__).parent,
    tasks=("task_easy", "task_medium", "task_hard", "task_expert"),
    default_task="task_easy",
    scenario_model=Scenario,
    observation_model=Observation,
    action_model=Placement,
    game=CaravanGame,
    policies={
        "noop": baseline.noop,
        "random": baseline.random,
        "reactive": baseline.reactive,
        "reference": Reference,
    },
    bank_sizes=lambda scenario: (100, 200) if scenario.briefs else (1, 1),
    # The score is the task's own, so it needs no headroom; on task_easy the baseline is already perfect.
    keeps_case=lambda anchors: True,
    recorder=LayoutRecorder,
)
