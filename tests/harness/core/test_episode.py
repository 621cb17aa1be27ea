import copy
import pickle

import numpy as np
import pytest

from supplymind import Episode
from supplymind.harness.errors import ActionError, UsageError

pytestmark = pytest.mark.usefixtures("toy")


@pytest.mark.parametrize("pool", ["test", "train"])
def test_a_grade_by_hand(pool):
    # Demand is 4 on each of 3 days. The baseline stocks 2, so earns 6; the reference 4, so earns 12.
    graded = Episode("toy_puzzle", pool=pool).play(lambda _: {"units": 3}).grade()
    assert graded.model_dump() == pytest.approx(
        {"raw_reward": 9, "baseline_reward": 6, "target_reward": 12, "normalized": 0.5, "score": 0.52495}
    )


def test_a_case_from_a_bank_is_graded_without_playing_the_reference(toy, monkeypatch):
    monkeypatch.delattr(toy.Reference, "__call__")
    assert Episode("toy_week", 3).play("reactive").grade().normalized == 0


@pytest.mark.parametrize("action", [{"unit": 1}, {"units": "1"}, {"units": 1.5}, {"units": True}, None, [1]])
def test_a_malformed_action_changes_nothing(action):
    episode = Episode("toy_puzzle")
    with pytest.raises(ActionError, match="malformed action"):
        episode.step(action)
    assert episode.steps == episode.game.day == 0
    assert episode.step({"units": np.int64(4)}).reward == 4


def test_a_step_after_the_end_changes_nothing():
    episode = Episode("toy_puzzle").play("reference")
    step = episode.step({"units": 1})
    assert (step.reward, step.done, episode.total_reward, episode.steps) == (0, True, 12, 3)
    assert "over" in step.info["error"]


def test_there_is_no_grade_before_the_end():
    with pytest.raises(UsageError, match="once it is done"):
        Episode("toy_week").grade()


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))]
)
def test_a_copy_goes_on_alike_and_apart(duplicate):
    episode = Episode("toy_week", 5)
    episode.step({"units": 2})
    other = duplicate(episode).play("bold")
    assert episode.game.day == 1
    assert episode.play("bold").grade() == other.grade()


def test_rendering():
    episode = Episode("toy_week")
    assert episode.render() == "day 0" and episode.render("rgb_array").shape == (2, 2, 3)
    with pytest.raises(UsageError, match="unknown render mode"):
        episode.render("svg")
