"""Shows any change to an environment's rules or cases as a diff. `make playthroughs` records anew."""

import json
import os
from pathlib import Path

import pytest

from supplymind import Episode
from supplymind.harness.core import registry
from tests.tasks import WITH_TALKS, main_tasks

TASKS = [
    (environment.name, task)
    for environment in map(registry.environment, ("supplymind", "fleetmind", "caravan"))
    for task in main_tasks(environment)
]
TASKS += [("supplymind", task) for task in WITH_TALKS]
POLICIES = ("reactive", "random")  # the baseline leaves some levers alone
MOST_LINES_A_STEP, MOST_LINES_A_VIEW = 6, 40  # the rewards and the metrics stand for the rest
REWARDS_ONLY = {"national_network"}


def playthrough(task, policy):
    episode = Episode(task, seed=1)
    lines = [f"# {policy}", *episode.render().splitlines()[:MOST_LINES_A_VIEW]]
    for step in episode.rollout(policy):
        story = [] if task in REWARDS_ONLY else episode.game.narrate()[:MOST_LINES_A_STEP]
        lines += [f"\nreward {step.reward:z.6f}", *story]
    figures = episode.game.metrics() | (episode.grade().model_dump() if episode.case.anchors else {})
    rounded = {name: round(value, 6) + 0.0 for name, value in figures.items()}
    return "\n".join(
        [*lines, "", *episode.render().splitlines()[:MOST_LINES_A_VIEW], json.dumps(rounded), ""]
    )


@pytest.mark.parametrize(("environment", "task"), TASKS)
def test_play_is_as_recorded(environment, task, monkeypatch):
    monkeypatch.delenv("SUPPLYMIND_KEY", raising=False)
    played = "\n".join(playthrough(task, policy) for policy in POLICIES)
    record = Path(__file__).parent / environment / "playthroughs" / f"{task}.txt"
    if os.environ.get("RECORD_PLAYTHROUGHS"):
        record.parent.mkdir(exist_ok=True)
        record.write_text(played, encoding="utf-8")
    assert played == record.read_text(encoding="utf-8"), "if the change is meant, run: make playthroughs"
