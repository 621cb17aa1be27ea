import csv
import json

import pytest

from supplymind import Results, evaluate
from supplymind.harness.errors import UsageError
from supplymind.harness.evaluation.store import Row


def rows_of(policy, normalized, cases=None, **fields):
    base = Row("task", policy, False, 0, 0, 1, {}, {}, reward=0.0, score=0.0)._replace(**fields)
    pairs = enumerate(zip(normalized, cases or range(len(normalized)), strict=True))
    return [base._replace(seed=seed, case=case, normalized=value) for seed, (value, case) in pairs]


def test_repeats_of_a_case_add_neither_weight_nor_precision(toy):
    once, often = (evaluate(["noop", "bold"], "toy_week", count, workers=1) for count in (12, 53))
    assert (often.summary.iloc[1].episodes, often.summary.iloc[1].cases) == (53, 12)
    for figure in ("normalized", "normalized_ci", "worst_tenth", "difference_ci"):
        assert getattr(often.summary.iloc[1], figure) == pytest.approx(getattr(once.summary.iloc[1], figure))
    assert "only 12 cases" in repr(often) and "only 12 cases" not in repr(once)


def test_one_case_gives_an_interval_only_on_a_fixed_puzzle():
    rows = rows_of("a", [0, 1, 0, 1], cases=[0] * 4)
    assert json.loads(Results(rows, "test").to_json())[0]["normalized_ci"] == [None, None]
    low, high = Results(rows, "test", puzzles=["task"]).summary.iloc[0].normalized_ci
    assert low < 0.5 < high


def test_differences_pair_the_episodes_of_the_same_seeds():
    rows = rows_of("a", [0, 10, 20]) + rows_of("b", [1, 11, 99]) + rows_of("c", [3, 13, 23], privileged=True)
    del rows[5]
    results = Results(rows, "test")
    assert results.compare("a", "b") == (-1, -1, -1)
    table = results.differences[["policy", "privileged", "versus", "mean"]]
    assert table.to_numpy().tolist() == [["b", False, "a", 1], ["c", True, "a", 3], ["c", True, "b", 2]]
    with pytest.raises(UsageError, match="unknown policy 'd'"):
        results.compare("a", "d")


def test_one_policy_has_no_differences_but_their_columns():
    assert Results(rows_of("a", [0]), "test").differences["mean"].empty


def test_a_comparison_among_several_tasks_needs_one_named():
    results = Results(rows_of("a", [0]) + rows_of("a", [0], task="other"), "test")
    assert results.compare("a", "a", task="other").mean == 0
    with pytest.raises(UsageError, match="name the task"):
        results.compare("a", "a")


def test_displays_mark_privilege_and_show_even_rare_usage_beside_the_score():
    results = Results(rows_of("seer", [0, 1], privileged=True, usage={"fallbacks": 0.001}), "test")
    assert "score  fallbacks" in repr(results)
    for shown in (repr(results), results._repr_html_()):
        assert "seer (privileged) (with fallback)" in shown and "0.001" in shown
    assert json.loads(results.to_json())[0]["fallbacks"] == 0.001


def test_tables_keep_only_the_folders_that_tell_files_apart():
    shown = {
        "/home/me/work/mine.py:act": "mine.py:act",
        "/runs/a/best/policy.npz": "a/best/policy.npz",
        "/runs/b/best/policy.npz": "b/best/policy.npz",
        "old/yours.py:act": "old/yours.py:act",
        "yours.py:act": "yours.py:act",
        "org/model": "org/model",
    }
    results = Results([row for label in shown for row in rows_of(label, [0])], "test")
    assert [line.split()[0] for line in repr(results).splitlines()[3:9]] == list(shown.values())
    assert "/home" not in repr(results) + results._repr_html_()
    assert list(results.summary.policy) == list(shown)


def test_text_stays_text(tmp_path):
    label = '=1+1<img src="x">\x1b[2J'
    rows = rows_of(label, [-0.5], metrics={"@cmd": -2.0}) + rows_of("b", [0], error="\t-<b>\nline\x1b[2J")
    results = Results(rows, "test")
    assert "\x1b" not in repr(results) + results.describe_failures()
    assert "<img" not in results._repr_html_() and "-<b>" not in results._repr_html_()
    results.to_csv(tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        first, second = csv.DictReader(file)
    assert first["policy"].startswith("'=1+1") and second["error"] == "' -<b>\nline [2J"
    assert (first["normalized"], first["'@cmd"], second["'@cmd"]) == ("-0.5", "-2.0", "")


def test_saved_results_load_whole(tmp_path):
    rows = rows_of("a", [0.5, 1, 2], metrics={"rate": float("nan"), "error": 1.0}, usage={"tokens": 7.0})
    rows += rows_of("b\n", [float("nan")] * 3, cases=[0, 0, 2**64 - 1], privileged=True, error="boom")
    results = Results(rows, "eval", keyed=True, puzzles=["task"])
    results.save(tmp_path / "results.json")
    for place in tmp_path, tmp_path / "results.json":
        loaded = Results.load(place)
        assert loaded.episodes.equals(results.episodes)
        assert (repr(loaded), loaded.describe_failures()) == (repr(results), results.describe_failures())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "has no results.json"),
        ("", "is damaged"),
        ("[]", "is damaged"),
        ('{"format_version": 1, "episodes": [{"task": 3}]}', "is damaged"),
        ('{"format_version": 4}', "needs a newer release"),
    ],
)
def test_other_files_are_refused(tmp_path, text, message):
    if text is not None:
        (tmp_path / "results.json").write_text(text)
    with pytest.raises(UsageError, match=message):
        Results.load(tmp_path)
    with pytest.raises(UsageError, match="cannot read"):
        Results.load(tmp_path / "missing.json")
