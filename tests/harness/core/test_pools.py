from pathlib import Path

import numpy as np
import pytest

from supplymind.harness.core import pools
from supplymind.harness.core.tasks import load_task
from supplymind.harness.errors import UsageError


def test_no_two_pools_or_seeds_share_a_case():
    assert len({pools.uncurated_seed(pool, seed) for pool in pools.POOLS for seed in range(1000)}) == 3000


def test_consecutive_seeds_reach_every_case_before_any_repeats(toy):
    task = load_task("toy_week")
    cases = [task.case(seed, "test") for seed in range(7, 20)]
    assert len(set(cases[:12])) == 12 and cases[12] == cases[0]
    assert all(case.anchors for case in cases)


def test_train_is_endless_and_has_no_anchors(toy):
    cases = {load_task("toy_week").case(seed, "train") for seed in range(100)}
    assert len(cases) == 100 and not any(case.anchors for case in cases)


def test_a_key_leads_to_fresh_cases_of_its_own(toy, monkeypatch):
    task = load_task("toy_week")
    cases = {
        task.case(seed, pool, key) for seed in (0, 1) for pool in pools.POOLS for key in (None, "a", "b")
    }
    assert len(cases) == 18
    assert task.case(0, "test", "a").anchors is None
    assert task.case(0, "test", "a") != task.case(12, "test", "a")
    under_a, public = task.case(0, "test", "a"), task.case(0, "test")
    monkeypatch.setenv("SUPPLYMIND_KEY", "a")
    assert task.case(0, "test") == under_a
    monkeypatch.setenv("SUPPLYMIND_KEY", "")
    assert task.case(0, "test") == public


def test_a_key_is_text(toy):
    with pytest.raises(UsageError, match="key must be text"):
        load_task("toy_week").case(0, "test", 1234)


def test_keyed_cases_never_change():
    # printf test:7 | openssl dgst -sha256 -hmac secret
    assert pools.keyed_seed("secret", "test", 7) == 0xED00352E6DD37ECD


def test_unseeded_resets_walk_a_bank_in_order_but_jump_in_train():
    assert pools.following_seed("test", 4) == 5 and pools.following_seed("eval", 2**64 - 1) == 0
    assert pools.following_seed("train", 4) not in range(1000)


@pytest.mark.parametrize("seed", [-1, 2**64, 1.0, "1", True])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(UsageError, match="seed must be a whole number"):
        pools.check_seed(seed)


def test_a_numpy_seed_becomes_a_plain_one_and_none_a_random_one():
    assert type(pools.check_seed(np.uint64(3))) is int
    assert len({pools.check_seed(None) for _ in range(5)}) > 1


def test_a_mistyped_pool_gets_a_hint():
    with pytest.raises(UsageError, match="Did you mean 'test'"):
        pools.check_pool("tests")


@pytest.mark.parametrize("pool", ["train", "eval", "test"])
def test_a_scenario_that_extends_a_task_meets_its_cases_but_has_its_own_anchors(toy, pool):
    Path("mine.yaml").write_text("extends: toy_week\ndays: 5")
    week = load_task("toy_week")
    for task in load_task("mine.yaml"), load_task(week.scenario.changed(days=5, name="other")):
        assert [task.case(seed, pool) for seed in range(15)] == [
            (week.case(seed, pool).seed, None) for seed in range(15)
        ]


@pytest.mark.parametrize("line", ["format_version: 2", "cases_of: null"])
def test_an_earlier_file_or_one_that_asks_for_it_draws_its_own_cases(toy, line):
    Path("mine.yaml").write_text(f"extends: toy_week\n{line}")
    seeds = [load_task("mine.yaml").case(seed, "test").seed for seed in range(15)]
    assert seeds == [pools.uncurated_seed("test", seed) for seed in range(15)]
    assert seeds != [load_task("toy_week").case(seed, "test").seed for seed in range(15)]


def test_a_puzzle_made_random_has_more_than_one_case_and_a_source_must_exist(toy):
    puzzle = load_task("toy_puzzle").scenario
    assert len({load_task(puzzle.changed(fixed=False)).case(seed, "test") for seed in range(3)}) == 3
    with pytest.raises(UsageError, match="cases_of: unknown task 'toy_weak'"):
        load_task(puzzle.changed(cases_of="toy_weak"))
