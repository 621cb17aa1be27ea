"""Shows any change to Fleetmind's or Caravan's rules or cases as a diff.

To record anew: RECORD_PLAYTHROUGHS=1 pytest tests/test_recorded_play.py
"""

import json
import os
from pathlib import Path

import pytest

from supplymind import Episode
from supplymind.harness import registry

TASKS = [(name, task) for name in ("fleetmind", "caravan") for task in registry.environment(name).tasks]


@pytest.mark.parametrize(("environment", "task"), TASKS)
def test_the_baseline_plays_as_recorded(environment, task):
    episode = Episode(task, seed=1)
    lines = [episode.render()]
    for step in episode.rollout("reactive"):
        lines.append(f"\nreward {step.reward:.6f}")
        lines += episode.game.narrate()
    grade = {name: round(value, 6) for name, value in episode.grade().model_dump().items()}
    played = "\n".join([*lines, "", episode.render(), json.dumps(grade), ""])
    record = Path(__file__).parent / environment / "playthroughs" / f"{task}.txt"
    if os.environ.get("RECORD_PLAYTHROUGHS"):
        record.write_text(played, encoding="utf-8")
    assert played == record.read_text(encoding="utf-8")
