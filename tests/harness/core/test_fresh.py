import os

import pytest

from supplymind import Episode, Results, UsageError, evaluate, load_task
from supplymind.harness.errors import EvaluationWarning

QUIET = {"workers": 1, "progress": False}
TASK = "hard_dispatch"


class Memoriser:
    """Replays the best plan of the public case that has this seed, or of the one that it met last."""

    def __init__(self, **where):
        self.where = where

    def __call__(self, seen):
        if seen.round_index == 0:
            self.shadow = Episode(TASK, seen.scenario_info.used_seed, **self.where).rollout("reference")
        return seen.dispatch(zone.courier_count for zone in next(self.shadow).observation.zones)


class Outage(Exception):
    is_outage = True


def test_memorising_pays_on_test_and_not_on_fresh(monkeypatch):
    assert evaluate(Memoriser(), TASK, 10, **QUIET).episodes.normalized.min() == 1
    monkeypatch.setenv("SUPPLYMIND_KEY", "known")
    for where in ({}, {"pool": "fresh"}, {"pool": "fresh", "key": "known"}):
        assert evaluate(Memoriser(**where), TASK, 10, pool="fresh", **QUIET).episodes.normalized.mean() < 0.5


def test_a_run_shares_its_cases_keeps_their_secret_and_curates_them(tmp_path):
    first, other = (
        evaluate(["noop", "random"], TASK, 20, pool="fresh", out=tmp_path / n, **QUIET) for n in "ab"
    )
    anchors = first.episodes.groupby("policy").target_reward.apply(list)
    assert anchors["noop"] == anchors["random"] != list(other.episodes.target_reward[:20])
    assert (first.episodes.target_reward - first.episodes.baseline_reward).min() >= 20
    assert Results.load(tmp_path / "a").secret == first.secret != other.secret
    assert first.secret in repr(first)
    again = Episode(TASK, 7, pool="fresh", key=first.secret).play("noop").grade()
    assert (again.raw_reward, again.target_reward) == (first.episodes.reward[7], anchors["noop"][7])


def test_a_stored_run_goes_on_with_its_cases_and_repeats_only_what_an_outage_ended(tmp_path, monkeypatch):
    def flaky(seen):
        if fault := {"0": Outage, "1": ValueError}.get(
            str(seen.scenario_info.used_seed) * ("DOWN" in os.environ)
        ):
            raise fault
        return seen.dispatch(zone.courier_count for zone in seen.zones)

    monkeypatch.setenv("DOWN", "1")
    with pytest.warns(EvaluationWarning):
        first = evaluate(flaky, TASK, 3, pool="fresh", out=tmp_path, **QUIET)
    monkeypatch.delenv("DOWN")
    with pytest.warns(EvaluationWarning) as told:
        second = evaluate(flaky, TASK, 3, pool="fresh", out=tmp_path, retry_failed=True, **QUIET)
    assert "only after an outage" in str(told[0].message)
    assert (second.secret, list(second.episodes.failed)) == (first.secret, [False, True, False])


def test_an_episode_never_repeats_and_shows_its_player_no_secret():
    first, second = (Episode(TASK, 0, pool="fresh") for _ in range(2))
    assert first.case.seed != second.case.seed
    assert first.secret not in first.observation.model_dump_json()


def test_where_there_is_no_fresh_pool():
    with pytest.raises(UsageError, match="one case whatever the seed"):
        Episode("task_easy", pool="fresh")
    with pytest.raises(UsageError, match="is for Episode, evaluate and the server"):
        load_task(TASK).case(0, "fresh")
