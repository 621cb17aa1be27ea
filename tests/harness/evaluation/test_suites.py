import json

import pytest

from supplymind import Episode, Results, UsageError, evaluate, load_tasks
from supplymind.harness.core.statistics import bootstrap_interval
from supplymind.testing import assert_beats

pytestmark = pytest.mark.usefixtures("toy")


def test_a_suite_stands_for_its_tasks():
    assert [task.name for task in load_tasks(["toy_puzzle", "toy_box"])] == ["toy_puzzle", "toy_week"]
    with pytest.raises(UsageError, match="Name one of its tasks: toy_week, toy_puzzle"):
        Episode("toy_box")
    with pytest.raises(UsageError, match="Did you mean 'toy_box'"):
        load_tasks("toy_bx")


def test_a_suites_row_has_the_mean_its_interval_and_the_worst_task():
    results = evaluate(["reactive", "bold"], "toy_box", 12, workers=1, out="run")
    week = [Episode("toy_week", seed).play("bold").grade().normalized for seed in range(12)]
    by_seed = [(value + 1) / 2 for value in week]  # on the puzzle, `bold` is perfect
    row = results.summary.set_index(["task", "policy"]).loc["toy_box", "bold"]
    assert row.normalized == pytest.approx(sum(by_seed) / 12)
    assert row.normalized_ci == pytest.approx(bootstrap_interval(by_seed))
    assert (row.worst_task, row.episodes, row.cases) == ("toy_week", 24, 13)
    assert results.compare("bold", "reactive").mean == pytest.approx(row.normalized)
    assert set(results.episodes.task) == {"toy_week", "toy_puzzle"}
    assert "worst task" in repr(results) and repr(Results.load("run")) == repr(results)
    assert repr(results).count("mean per episode") == 1  # the suite's, and not each task's too


def test_the_commands_and_assertions_take_a_suite(command):
    assert "toy_box (suite)" in command("tasks").out
    assert command("banks", "toy_box", "--check", 1, "--workers", 1).out.count("the sample matches") == 2
    rows = json.loads(
        command("eval", "toy_box", "--policy", "bold", "--episodes", 2, "--workers", 1, "--json").out
    )
    assert [row["task"] for row in rows] == ["toy_week", "toy_puzzle", "toy_box"]
    assert assert_beats("reference", "reactive", "toy_box", 3, workers=1).mean == 1
