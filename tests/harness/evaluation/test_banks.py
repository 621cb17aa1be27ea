import dataclasses

import pytest

from supplymind.harness.core.pools import uncurated_seed
from supplymind.harness.core.rng import SplitMix64
from supplymind.harness.core.tasks import bank_path, builtin_task, load_task
from supplymind.harness.errors import UsageError
from supplymind.harness.evaluation import banks
from supplymind.harness.workers import InProcess

pytestmark = pytest.mark.usefixtures("toy")


def by_hand(pool, size):
    """The baseline sells half of each day's demand, rounded down, and the reference all of it."""
    kept, tried = [], 0
    while len(kept) < size:
        rng = SplitMix64(seed := uncurated_seed(pool, tried))
        demands = [rng.integer(0, 9) for _ in range(3)]
        baseline, reference = sum(demand // 2 for demand in demands), sum(demands)
        kept += [(seed, baseline, reference)] * (reference - baseline >= 7)
        tried += 1
    return kept, tried


def test_a_bank_holds_the_first_kept_candidates_and_no_other_is_played(monkeypatch):
    played, compute = [], banks.compute_anchors
    monkeypatch.setattr(
        banks, "compute_anchors", lambda task, seed: played.append(seed) or compute(task, seed)
    )
    bank, count = banks.build_bank(load_task("toy_week"), InProcess())
    (in_eval, tried_eval), (in_test, tried_test) = by_hand("eval", 5), by_hand("test", 12)
    assert bank.pools == {"eval": in_eval, "test": in_test}
    assert len(played) == count == tried_eval + tried_test > 17


def test_the_command_writes_the_same_file_on_two_workers(command):
    path = bank_path(load_task("toy_week").scenario)
    from_one_process = path.read_bytes()
    path.unlink()
    assert command("banks", "--workers", 2).code == 0
    assert path.read_bytes() == from_one_process


def test_a_fixed_puzzle_is_not_curated():
    task = load_task("toy_puzzle")
    assert not task.environment.keeps_case(task.case(0, "test").anchors)
    assert task.case(0, "test").anchors == task.case(5, "eval").anchors == (6, 12)


def test_curation_that_keeps_almost_nothing_is_given_up(toy):
    toy.ENVIRONMENT = dataclasses.replace(toy.ENVIRONMENT, keeps_case=lambda anchors: False)
    with pytest.raises(UsageError, match="kept only 0 of the first 40 eval candidates"):
        banks.build_bank(load_task("toy_week"), InProcess())


def test_check_finds_a_drifted_anchor_and_writes_nothing(command):
    assert command("banks", "--check", 3, "--workers", 1).code == 0
    task = load_task("toy_week")
    seed, baseline, reference = task.bank.pools["test"][8]
    task.bank.pools["test"][8] = (seed, baseline, reference + 0.01)
    task.bank.save(bank_path(task.scenario))
    builtin_task.cache_clear()
    before = bank_path(task.scenario).read_bytes()
    result = command("banks", "toy_week", "--check", 3, "--workers", 1)
    assert result.code == 1 and "test seed 8" in result.out
    assert bank_path(task.scenario).read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version":1,"scenario_', '"format_version":2,"', "format_version 2 needs a newer release"),
        ('"pools"', '"puddles"', "is damaged (pools: Field required): delete it"),
        ("]}}", "", "is damaged (Expecting"),
    ],
)
def test_a_newer_or_damaged_bank_gets_a_clear_error(command, old, new, message):
    path = bank_path(load_task("toy_week").scenario)
    path.write_text(path.read_text().replace(old, new))
    builtin_task.cache_clear()
    result = command("run", "toy_week")
    assert result.code == 2 and str(path) in result.err and message in result.err


def test_check_finds_an_edited_scenario(toy, command):
    (toy.ENVIRONMENT.folder / "scenarios/toy_week.yaml").write_text("environment: toy\ndays: 4")
    builtin_task.cache_clear()
    result = command("banks", "--check", 1, "--workers", 1)
    assert result.code == 1 and "toy_week: no bank matches" in result.out
