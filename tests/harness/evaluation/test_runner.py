import itertools
import os
import threading
from functools import partial
from pathlib import Path

import pytest

from supplymind import Episode
from supplymind import evaluate as evaluate_anywhere
from supplymind.harness.core.tasks import load_task
from supplymind.harness.errors import EvaluationWarning, FatalPolicyError, UsageError

pytestmark = pytest.mark.usefixtures("toy")
evaluate = partial(evaluate_anywhere, workers=1, progress=False)


@pytest.mark.parametrize("pool", ["test", "train"])
def test_rows_are_the_episodes_that_a_user_would_play(pool):
    results = evaluate(["bold", "noop"], ["toy_week", "toy_puzzle"], 4, seed=3, pool=pool)
    keys = itertools.product(["toy_week", "toy_puzzle"], ["bold", "noop"], range(3, 7))
    for row, (task, policy, seed) in zip(results.episodes.itertuples(), keys, strict=True):
        episode = Episode(task, seed, pool=pool).play(policy)
        assert (row.task, row.policy, row.seed) == (task, policy, seed)
        grade = row.reward, row.baseline_reward, row.target_reward, row.normalized, row.score
        assert grade == tuple(episode.grade().model_dump().values())
        assert row.fill_rate == episode.game.metrics()["fill_rate"]


def test_policies_and_tasks_of_one_name_stay_apart():
    week = load_task("toy_week").scenario
    policies = [lambda _: {"units": 1}, lambda _: {"units": 0}, "noop", "noop"]
    summary = evaluate(policies, [week, week.changed(days=1), "toy_week"], 1).summary
    assert list(summary.policy) == ["<lambda>", "<lambda> #2", "noop"] * 2
    assert list(summary.task.unique()) == ["toy_week", "toy_week #2"]


@pytest.mark.parametrize(
    ("policies", "task", "pool", "plays"),
    [
        (["bold", "noop", "random"], "toy_week", "train", 4),
        (["bold", "reference"], "toy_week", "train", 4),
        ({"reference": "bold"}, "toy_week", "train", 4),
        (["bold", "noop"], "toy_week", "test", 0),
        (["bold", "noop"], "toy_puzzle", "train", 1),
    ],
)
def test_the_reference_plays_each_case_at_most_once(toy, monkeypatch, policies, task, pool, plays):
    games = []
    monkeypatch.setattr(
        toy.Reference, "__init__", lambda self, game: games.append(game) or vars(self).update(game=game)
    )
    evaluate(policies, task, 4, pool=pool)
    assert len(games) == plays


def test_a_raising_policy_is_a_failed_episode_with_its_traceback():
    def fussy(observation):
        return {"units": 4 // observation.at_least}

    with pytest.warns(EvaluationWarning, match="fussy failed . of 12 episodes"):
        results = evaluate(fussy, "toy_week", 12)
    rows, (summary,) = results.episodes, results.summary.itertuples()
    expected = [min(Episode("toy_week", seed).game.demands) < 2 for seed in range(12)]
    assert list(rows.failed) == expected and 0 < summary.failed == sum(expected) < 12
    assert all("in fussy" in error and "ZeroDivisionError" in error for error in rows.error[rows.failed])
    assert "jobs.py" not in results.describe_failures()
    assert (rows.normalized[rows.failed] <= 0).all() and (rows.score[rows.failed] == 0.0001).all()
    assert summary.score == pytest.approx(rows.score.mean())


@pytest.mark.parametrize(
    ("policy", "error"), [(lambda _: None, "malformed action"), (lambda _: exit(3), "SystemExit: 3")]
)
def test_other_ways_to_fail(policy, error):
    with pytest.warns(EvaluationWarning, match=error):
        (summary,) = evaluate(policy, "toy_week", 2).summary.itertuples()
    assert summary.failed == 2 and summary.reward == 0


def test_a_failing_reference_fails_the_episode_that_it_should_grade(toy, monkeypatch):
    monkeypatch.setattr(toy.Reference, "__call__", lambda self, observation: 1 / 0)
    with pytest.warns(EvaluationWarning, match="an anchor failed"):
        assert len(evaluate("bold", "toy_week", 2, pool="train").failures) == 2


def test_a_crashed_worker_costs_only_its_episode():
    doomed = Episode("toy_week", 1).case.seed

    class Crasher:
        privileged = True

        def __init__(self, game):
            if game.case_seed == doomed:
                os._exit(9)

        def __call__(self, observation):
            return {}

    with pytest.warns(EvaluationWarning, match="exited with code 9"):
        results = evaluate(Crasher, "toy_week", 6, workers=2)
    assert [row.seed for row in results.failures] == [1]


def test_a_fatal_error_in_a_worker_stops_the_run():
    def locked_out(_):
        with Path("calls").open("a") as file:
            file.write("x")
        raise FatalPolicyError("wrong key")

    with pytest.raises(FatalPolicyError, match="wrong key"):
        evaluate(locked_out, "toy_week", 50, workers=2)
    assert len(Path("calls").read_text()) <= 4


def test_a_policy_that_cannot_be_set_up_stops_the_run():
    class Unconfigured:
        def __init__(self):
            raise UsageError("set MODEL_NAME")

    with pytest.raises(FatalPolicyError, match="set MODEL_NAME"):
        evaluate(Unconfigured, "toy_week")


def test_policies_that_wait_run_side_by_side_up_to_the_limit():
    meeting, threads = threading.Barrier(3, timeout=30), set()

    class Remote:
        waits_on_network = True

        def __init__(self, units):
            self.units, self.calls = units, 0

        def __call__(self, observation):
            threads.add(threading.get_ident())
            meeting.wait()
            self.calls += 1
            return {"units": self.units}

        def usage(self):
            return {"calls": self.calls, "score": 2 * self.calls}

    results = evaluate(partial(Remote, units=3), "toy_puzzle", 6, concurrency=3)
    assert len(threads) == 3
    for table in (results.episodes, results.summary):
        assert (table[["normalized", "calls", "usage_score"]] == [0.5, 3, 6]).all(axis=None)


def test_a_fatal_error_stops_the_other_threads_too():
    order, lock, release, calls = itertools.count(), threading.Lock(), threading.Event(), []

    class Remote:
        waits_on_network = True

        def __call__(self, observation):
            with lock:
                calls.append(threading.current_thread())
                if next(order) == 1:
                    raise FatalPolicyError("no such model")
            release.wait(30)
            return {}

    with pytest.raises(FatalPolicyError, match="no such model"):
        evaluate(Remote, "toy_week", 50, concurrency=2)
    assert calls[0].is_alive()  # the run did not wait for it
    release.set()
    calls[0].join(30)
    assert len(calls) == 2


def test_under_a_key_workers_get_the_same_cases_and_no_secret_gets_out(monkeypatch, capfd):
    monkeypatch.setenv("SUPPLYMIND_KEY", "sesame-42")

    class Blabber:
        privileged = True

        def __init__(self, game):
            raise RuntimeError(f"{game.case_seed} {game.case_seed:#x} {os.environ['SUPPLYMIND_KEY']}")

    with pytest.warns(EvaluationWarning) as warned:
        results = evaluate(["bold", Blabber], "toy_week", 14, workers=2, out="run", progress=True)
    episodes = [Episode("toy_week", seed).play("bold") for seed in range(14)]
    assert [row.normalized for row in results._rows[:14]] == [each.grade().normalized for each in episodes]
    assert results.summary.iloc[0].cases == 14
    outputs = [
        repr(results),
        results._repr_html_(),
        repr(results._rows),
        str(warned[0].message),
        *capfd.readouterr(),
    ]
    everything = "".join(outputs + [path.read_text() for path in Path("run").iterdir()])
    assert "RuntimeError: [case seed]" in everything and "under a host's key" in everything
    for secret in ("sesame-42", *(f"{each.case.seed:{base}}" for each in episodes for base in "dx")):
        assert secret not in everything


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"episodes": 0}, "episodes must be"),
        ({"episodes": 10**9}, "episodes must be"),
        ({"seed": 2**64 - 1}, "last episode's seed"),
        ({"pool": "dev"}, "unknown pool"),
        ({"policy": []}, "at least one policy"),
        ({"policy": {1: "noop"}}, "a label is"),
        ({"policy": ["noop", "nope"]}, "unknown toy policy"),
        ({"task": []}, "at least one task"),
        ({"concurrency": 0}, "concurrency must be"),
        ({"out": 3}, "out must be"),
        ({"key": 1234}, "key must be text"),
    ],
)
def test_bad_arguments_are_refused(changes, message):
    with pytest.raises(UsageError, match=message):
        evaluate(**{"policy": "noop", "task": "toy_week"} | changes)
