"""On the toy puzzle's n days, `noop` earns 0, the baseline 2 n, `three` 3 n and the reference 4 n."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx

import supplymind
from supplymind import Episode, Results, UsageError, load_task
from supplymind.harness.core.statistics import paired_difference

sweep = partial(supplymind.sweep, workers=1, progress=False)


def three(observation):
    return {"units": 3}


def test_a_row_for_each_policy_and_value_with_paired_rewards(toy):
    results = sweep(["noop", three], "toy_puzzle", {"days": np.array([3, 1, 5])}, 2)
    columns = ["days", "policy", "reward", "normalized", "reward_difference", "reward_change"]
    assert results.summary[columns].to_numpy().tolist() == [
        [3, "noop", 0, -1, 0, 0],
        [3, "three", 9, 0.5, 9, 0],
        [1, "noop", 0, -1, 0, 0],
        [1, "three", 3, 0.5, 3, -6],
        [5, "noop", 0, -1, 0, 0],
        [5, "three", 15, 0.5, 15, 6],
    ]
    assert list(results.episodes.days.unique()) == list(results.differences.days) == [3, 1, 5]
    assert results.compare("three", "noop", at=5).mean == 1.5
    assert results.compare("three", "three", at=5, versus_at=1, figure="reward").mean == 12
    assert "from days=3" in repr(results) and "reward change" in results._repr_html_()
    with pytest.raises(UsageError, match=r"4 is not among the values that were played \(3, 1, 5\)"):
        results.compare("three", "noop", at=4)


@pytest.mark.parametrize("pool", ["test", "train", "fresh"])
def test_values_meet_the_same_cases(toy, pool):
    """A longer week starts with the same days, and the reference earns each day's demand, of 0 to 9."""
    episodes = sweep("reference", "toy_week", {"days": [3, 4]}, 12, pool=pool).episodes
    short, long = (list(episodes[episodes.days == days].reward) for days in (3, 4))
    assert all(0 <= more - less <= 9 for less, more in zip(short, long, strict=True)) and len(set(short)) > 3
    if pool != "fresh":
        assert short == [Episode("toy_week", seed, pool=pool).play("reference").result for seed in range(12)]


def test_two_settings_change_along_the_first_and_are_stored_resumed_and_plotted(toy, capsys):
    run = partial(sweep, ["noop", "bold"], "toy_week", episodes=6, out="run", trace="traces")
    results = run({"most": [20, 5], "days": [2, 4]})
    week = load_task("toy_week").scenario
    rewards = {
        most: [Episode(week.changed(most=most, days=4), seed).play("bold").result for seed in range(6)]
        for most in (20, 5)
    }
    row = results.summary.set_index(["policy", "most", "days"]).loc["bold", 5, 4]
    assert (row.reward_change, *row.reward_change_ci) == approx(paired_difference(rewards[5], rewards[20]))
    assert len(supplymind.load_traces("traces")) == 2 * 4 * 6

    journal = Path("run/journal.jsonl")
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:30]))
    Path("run/results.json").unlink()
    with pytest.warns(UserWarning, match="incomplete"):
        assert "incomplete" in repr(Results.load("run"))
    assert run({"most": [20, 5], "days": [2, 4]}).to_json() == results.to_json()
    assert "Going on" in capsys.readouterr().err
    with pytest.raises(UsageError, match="another run"):
        run({"most": [20, 6], "days": [2, 4]})

    ax = Results.load("run").plot("reward", Figure().subplots())
    assert [text.get_text() for text in ax.get_legend().get_texts()][-1] == "bold, 4"
    assert ax.lines[-1].get_xydata().flatten() == approx([5, np.mean(rewards[5]), 20, np.mean(rewards[20])])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "one or two settings"),
        ({"days": [1], "most": [1], "fixed": [True]}, "one or two settings"),
        ({"days": 3}, "give a list of values"),
        ({"days": []}, "at least one value"),
        ({"days": [2, 2.0]}, "none twice"),
        ({"days": range(10**12)}, "at most 1,000"),
        ({"days.": [1]}, "named by its path"),
        ({"dayz": [1]}, "(?s)dayz=1.*days"),
        ({"days": [1, "many"]}, r"toy_week \(days=many\): days"),
    ],
)
def test_mistakes_are_named_before_anything_is_played(toy, settings, message):
    with pytest.raises(UsageError, match=message):
        sweep("noop", "toy_week", settings, out="run")
    assert not Path("run").exists()


@pytest.mark.filterwarnings("ignore::supplymind.ScenarioWarning")
@pytest.mark.integration
def test_a_mix_and_a_mechanism_can_be_swept():
    base = load_task("cooperative_restock").scenario.changed(rounds=8)
    settings = {"mix.selfish": [0, 50], "mechanisms.open_market": {"off": None, "on": {}}}
    summary = sweep("noop", base, settings, 1).summary.set_index(list(settings))
    for share in (0, 50):
        for label, mechanisms in ("off", {}), ("on", {"open_market": {}}):
            grade = Episode(base.changed(mix={"selfish": share}, mechanisms=mechanisms)).play("noop").grade()
            row = summary.loc[share, label]
            assert (row.reward, row.normalized) == approx((grade.raw_reward, grade.normalized))
    assert summary.reward.nunique() > 2
    taxed = sweep("reactive", base, {"mechanisms.transfer_tax.rate": [0.1]}, 1)
    assert list(taxed.summary["mechanisms.transfer_tax.rate"]) == [0.1]
