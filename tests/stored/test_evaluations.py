"""Evaluation folders as each format stored them. Never write them anew."""

import json
import math
import shutil
from pathlib import Path

import pytest

from supplymind import Episode, Results
from supplymind.harness.errors import EvaluationWarning

STORED = Path(__file__).parent


def normalized(seed, policy):
    return Episode("easy_dispatch", seed).play(policy).grade().normalized


def test_a_failure_that_format_1_left_out_counts_at_noop():
    results = Results.load(STORED / "format_1/evaluation_with_failures")
    assert [row.seed for row in results.failures] == [0]
    expected = sum(normalized(seed, "noop") for seed in range(4)) / 4  # the policy moves no courier either
    assert results.summary.normalized[1] == pytest.approx(expected)
    assert results.compare("quitter", "reactive").mean == pytest.approx(expected)


@pytest.mark.parametrize("change", [('"keyed": false', '"keyed": true'), ("easy_dispatch", "hard_dispatch")])
def test_where_its_case_cannot_be_made_again_the_mean_is_unknown(tmp_path, change):
    stored = (STORED / "format_1/evaluation_with_failures/results.json").read_text()
    (tmp_path / "results.json").write_text(stored.replace(*change))
    with pytest.warns(EvaluationWarning, match="are unknown"):
        results = Results.load(tmp_path)
    assert results.summary.normalized[0] == 0 and math.isnan(results.summary.normalized[1])


def test_an_interrupted_run_of_format_1_gives_its_episodes():
    with pytest.warns(EvaluationWarning, match="incomplete: 5 of its 8"):
        results = Results.load(STORED / "format_1/evaluation_interrupted")
    assert results.incomplete and results.episodes.privileged.tolist() == [True] * 3 + [False] * 2
    expected = [1, 1, 1, normalized(0, "noop"), normalized(1, "noop")]
    assert results.episodes.normalized.tolist() == pytest.approx(expected)


@pytest.mark.parametrize("finished", [True, False])
def test_format_2_loads_from_its_results_or_its_journal(tmp_path, finished):
    folder = shutil.copytree(STORED / "format_2/evaluation", tmp_path / "run")
    if not finished:
        (folder / "results.json").unlink()
    reported = [row["normalized"] for row in json.loads((folder / "summary.json").read_text())]
    assert Results.load(folder).summary.normalized.tolist() == pytest.approx(reported)


@pytest.mark.parametrize("finished", [True, False])
def test_a_models_run_in_a_warehouse_keeps_its_grade(tmp_path, finished):
    folder = shutil.copytree(STORED / "format_2/evaluation_of_a_model", tmp_path / "run")
    if not finished:
        (folder / "results.json").unlink()
    row, room = Results.load(folder).summary.iloc[0], 179.9 - 165.9  # from the journal, as are the rest
    assert (row.normalized, row.welfare_effect) == pytest.approx((-21.39 / room, (80.55 - 175.5) / room))


@pytest.mark.parametrize("finished", [True, False])
def test_format_3_keeps_a_sweeps_values(tmp_path, finished):
    folder = shutil.copytree(STORED / "format_3/sweep", tmp_path / "run")
    if not finished:
        (folder / "results.json").unlink()
    summary = Results.load(folder).summary.set_index(["policy", "missed_order_penalty"])
    assert summary.reward_change["noop", 8] == (28 - 24) / 2 - (88 + 60) / 2  # from the journal


def test_a_run_of_an_extension_with_cases_of_its_own_still_replays(command, tmp_path):
    folder = STORED / "format_2/evaluation_of_an_extension"
    assert command("leaderboard", folder, "-o", tmp_path, "--workers", 1).code == 0
    (entry,) = json.loads((tmp_path / "leaderboard.json").read_text())["tables"][0]["entries"]
    assert entry["normalized"] == pytest.approx(Results.load(folder).summary.normalized[0])
