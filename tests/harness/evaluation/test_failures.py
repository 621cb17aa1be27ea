"""The toy puzzle's demand is 4 on each of 3 days: `noop` earns 0, the baseline 6 and the reference 12."""

import os
import threading
import time
from functools import partial
from pathlib import Path

import pytest

from supplymind import Episode, Results, UsageError, evaluate
from supplymind.harness.errors import EvaluationWarning
from supplymind.harness.evaluation import dispatch

pytestmark = pytest.mark.usefixtures("toy")
evaluate = partial(evaluate, progress=False)


def failing_on_the_last_day(units, fail):
    return lambda observation: fail() if observation.day == 2 else {"units": units}


@pytest.mark.parametrize(
    ("fail", "options", "error"),
    [
        (lambda: 1 / 0, {"workers": 1}, "ZeroDivisionError"),
        (lambda: {"units": "many"}, {"workers": 1}, "malformed"),
        pytest.param(
            lambda: os._exit(1), {"workers": 2}, "code 1, in round 2", marks=pytest.mark.integration
        ),
        pytest.param(
            lambda: time.sleep(600),
            {"workers": 1, "timeout": 1},
            "over 1 s, in round 2",
            marks=pytest.mark.integration,
        ),
    ],
)
def test_a_failure_counts_as_the_worse_of_noop_throughout_and_noop_from_there(fail, options, error):
    policies = {"good": failing_on_the_last_day(4, fail), "wasteful": failing_on_the_last_day(20, fail)}
    with pytest.warns(EvaluationWarning, match=error):
        results = evaluate(policies, "toy_puzzle", 1, **options)
    figures = results.summary[["reward", "normalized", "fill_rate", "score"]].to_numpy().tolist()
    assert figures == [[0, -1, 0, 0.0001], [2 * (8 - 20), -5, 8 / 12, 0.0001]]
    assert results.compare("good", "wasteful").mean == 4


def test_failing_on_its_bad_cases_never_helps_a_policy():
    class Quitter:
        privileged = True

        def __init__(self, game):
            self.bad = sum(game.demands) < 15

        def __call__(self, observation):
            assert not (self.bad and observation.day == 2)
            return {"units": 8}

    def giving_up(seed):
        episode = Episode("toy_week", seed)
        for units in (8, 8, 0 if sum(episode.game.demands) < 15 else 8):
            episode.step({"units": units})
        return episode.grade().normalized

    with pytest.warns(EvaluationWarning):
        results = evaluate(Quitter, "toy_week", 12, workers=1)
    assert 0 < len(results.failures) < 12
    assert all(row.normalized <= giving_up(row.seed) for row in results.episodes.itertuples())
    assert results.summary.normalized[0] == pytest.approx(results.episodes.normalized.sum() / 12)


@pytest.mark.filterwarnings("ignore:.*cannot be copied")
@pytest.mark.parametrize("on_network", [True, False])
def test_a_policy_that_cannot_leave_this_process_is_timed_too(on_network):
    release = threading.Event()

    class Stuck:
        waits_on_network = on_network

        def __call__(self, observation):
            release.wait(30 * (observation.day == 1))
            return {"units": 20}

    with pytest.warns(EvaluationWarning, match="TimeoutError: the episode took over 0.3 s, in round 1"):
        results = evaluate(Stuck, "toy_puzzle", 1, timeout=0.3)
    release.set()
    assert results.summary.reward[0] == 8 - 20


@pytest.mark.integration
def test_the_time_that_a_worker_takes_to_start_is_not_the_episodes(command):
    arguments = ["toy_week", "--policy", "bold", "--episodes", 3, "--pool", "train", "--timeout", 0.3]
    assert command("eval", *arguments).code == 0


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), "5", True])
def test_a_bad_timeout_is_refused(timeout):
    with pytest.raises(UsageError, match="timeout must be"):
        evaluate("noop", "toy_week", timeout=timeout)


def test_a_long_wait_names_its_seed(monkeypatch, capsys):
    monkeypatch.setattr(dispatch, "PATIENCE", 0.05)
    evaluate({"slow": lambda _: time.sleep(0.15) or {}}, "toy_puzzle", 1, seed=7, workers=1)
    assert "Waiting for slow on toy_puzzle, seed 7. To limit" in capsys.readouterr().err


@pytest.mark.parametrize(("pool", "lines", "kept"), [("test", 5, 5), ("train", 9, 4), ("test", 0, 0)])
def test_a_half_finished_folder_loads_and_says_so(pool, lines, kept):
    whole = evaluate(["bold", "noop"], "toy_week", 6, pool=pool, workers=1, out="run")
    journal = Path("run/journal.jsonl")
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:lines]) + '{"task": "to')
    Path("run/results.json").unlink()
    with pytest.warns(EvaluationWarning, match=f"incomplete: {kept} of its 12 episodes"):
        half = Results.load("run")
        half.save("half.json")
        assert Results.load("half.json").incomplete
    assert half.incomplete and not whole.incomplete
    assert len(half.episodes) == kept and all(row in whole._rows for row in half._rows)
    assert "incomplete" in repr(half) and "incomplete" in half._repr_html_()
