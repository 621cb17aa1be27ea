import json
import os
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from supplymind import evaluate
from supplymind.harness.errors import EvaluationWarning, FatalPolicyError, UsageError
from supplymind.harness.evaluation.store import Store

POLICY = """
import os
from pathlib import Path

class Logged:
    def __init__(self):
        log = Path("log")
        log.write_text(log.read_text() + "x")
        if os.environ.get("TROUBLE_AT") == str(len(log.read_text())):
            raise KeyboardInterrupt if os.environ["TROUBLE"] == "interrupt" else OSError("offline")
    def __call__(self, observation):
        return {"units": observation.at_least + 1}
"""
JOURNAL = Path("run/journal.jsonl")


@pytest.fixture
def run(toy):
    Path("mine.py").write_text(POLICY)
    Path("mine.yaml").write_text("extends: toy_week\ndays: 4")
    Path("log").touch()
    return partial(evaluate, policy="mine.py:Logged", task="mine.yaml", episodes=6, out="run", workers=1)


def plays():
    return len(Path("log").read_text())


def test_an_interrupted_run_goes_on_and_repeats_nothing(run, monkeypatch):
    monkeypatch.setenv("TROUBLE_AT", "4")
    monkeypatch.setenv("TROUBLE", "interrupt")
    with pytest.raises(KeyboardInterrupt):
        run()
    with JOURNAL.open("a") as journal:
        journal.write('{"task": "mi')
    resumed = run()
    assert plays() == 6 + 1
    assert len([json.loads(line) for line in JOURNAL.read_text().splitlines()]) == 6 * 3  # with the anchors
    assert run(workers=2)._rows == resumed._rows and plays() == 7
    assert resumed._rows == run(out=None)._rows
    assert list(pd.read_csv("run/episodes.csv").reward) == list(resumed.episodes.reward)
    assert json.loads(Path("run/summary.json").read_text()) == json.loads(resumed.to_json())


def test_a_failed_episode_is_played_again_only_on_request(run, monkeypatch):
    monkeypatch.setenv("TROUBLE_AT", "2")
    monkeypatch.setenv("TROUBLE", "outage")
    for _ in range(2):
        with pytest.warns(EvaluationWarning, match="offline"):
            run()
    assert plays() == 6
    assert not run(retry_failed=True).failures and not run().failures and plays() == 7


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"episodes": 7}, "episodes was 6, not 7"),
        ({"seed": 1}, "seed was 0, not 1"),
        ({"pool": "eval"}, "pool was test, not eval"),
        ({"task": "toy_week"}, "tasks was"),
        ({"policy": "bold"}, "policies was"),
        ({"policy": {"mine.py:Logged": "bold"}}, "the policy mine.py:Logged on toy has changed"),
        ({"key": "sesame"}, "the host's key has changed"),
    ],
)
def test_other_settings_are_refused_and_nothing_is_lost(run, changes, message):
    run()
    before = {path: path.read_bytes() for path in Path("run").iterdir()}
    with pytest.raises(UsageError, match=message):
        run(**changes)
    assert {path: path.read_bytes() for path in Path("run").iterdir()} == before


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("mine.py", "+ 1", "+ 2", "the policy mine.py:Logged on toy has changed"),
        ("mine.yaml", "4", "5", "the scenario mine has changed"),
        ("run/settings.json", '"format_version": 3', '"format_version": 4', "4 needs a newer release"),
        ("run/settings.json", "{", "", "not an evaluation's settings"),
        ("run/journal.jsonl", '"seed": 1', "", "line 4 is damaged"),
    ],
)
def test_an_edited_file_is_refused(run, file, old, new, message):
    run()
    Path(file).write_text(Path(file).read_text().replace(old, new))
    with pytest.raises(UsageError, match=message):
        run()


def test_other_options_or_outside_settings_are_refused(run, monkeypatch):
    class Model:
        def __init__(self, units):
            self.units = units

        def settings(self):
            return {"model": os.environ["MODEL"]}

        def __call__(self, observation):
            return {"units": self.units}

    monkeypatch.setenv("MODEL", "small")
    assert run(policy=partial(Model, units=1))._rows == run(policy=partial(Model, units=1))._rows
    with pytest.raises(UsageError, match="has changed"):
        run(policy=partial(Model, units=2))
    monkeypatch.setenv("MODEL", "large")
    with pytest.raises(UsageError, match="has changed"):
        run(policy=partial(Model, units=1))


def test_a_run_that_stored_nothing_can_be_set_up_anew(run):
    def locked_out(_):
        raise FatalPolicyError("wrong key")

    with pytest.raises(FatalPolicyError):
        run(policy=locked_out)
    assert len(run()._rows) == 6


def test_a_folder_that_is_in_use_or_somebody_elses_is_refused(run):
    with (
        Store(Path("run")).opened({"supplymind": "0"}, [], None),
        pytest.raises(UsageError, match="another evaluation is running"),
    ):
        run()
    Path("episodes.csv").write_text("precious")
    with pytest.raises(UsageError, match="would be overwritten"):
        run(out=".")
    with pytest.raises(UsageError, match="not a folder"):
        run(out="episodes.csv")
    assert Path("episodes.csv").read_text() == "precious"
    Path("settings.json").write_text("{}")
    with pytest.raises(UsageError, match="not an evaluation's settings"):
        run(out=".")
    assert not Path("journal.jsonl").exists()


def test_a_finished_run_that_is_only_shown_again_says_so(run, capsys):
    run()
    assert "Nothing is played" not in capsys.readouterr().err
    run()
    assert "Nothing is played" in capsys.readouterr().err


def test_results_without_their_journal_are_not_taken_for_a_run_that_never_started(run):
    run()
    JOURNAL.unlink()
    with pytest.raises(UsageError, match="other settings"):
        run(policy="bold")


def test_results_replace_no_file_of_another_kind(run):
    results = run()
    for write, path in (results.to_csv, Path("orders.csv")), (results.save, Path("mine.json")):
        write(path)
        write(path)
        path.write_text("precious")
        with pytest.raises(UsageError, match="not overwritten"):
            write(path)
        assert path.read_text() == "precious"


def traces():
    return {path: path.read_bytes() for path in Path("tr").rglob("seed*")}


@pytest.mark.parametrize(
    "change", [{"episodes": 2}, {"policy": "bold"}, {"policy": {"mine.py:Logged": "bold"}}]
)
def test_a_folder_of_traces_is_refused_to_another_run(run, change):
    run(out=None, trace="tr")
    before = traces()
    with pytest.raises(UsageError, match="holds the traces of another run"):
        run(trace="tr", **change)
    assert traces() == before and len(before) == 6 and not Path("run").exists()


@pytest.mark.parametrize(("played", "left"), [(0, 6), (2, 3)])
def test_a_repeated_run_replaces_its_traces_once_it_has_played_an_episode(run, monkeypatch, played, left):
    run(out=None, trace="tr")
    before = traces()
    monkeypatch.setenv("TROUBLE_AT", str(6 + played + 1))
    monkeypatch.setenv("TROUBLE", "interrupt")
    with pytest.raises(KeyboardInterrupt):
        run(out=None, trace="tr")
    assert len(traces()) == left and (played or traces() == before)
