import random

import pytest

from supplymind.harness.errors import UsageError
from supplymind.testing import assert_beats, check_policy
from tests.harness.conftest import toy  # noqa: F401

pytestmark = pytest.mark.usefixtures("toy")


class Counter:
    calls = 0

    def __call__(self, observation):
        self.calls += 1
        return {"units": self.calls}


def unseeded(observation):
    return {"units": random.getrandbits(40)}


def test_a_class_with_memory_passes_but_one_instance_of_it_does_not():
    check_policy(Counter, "toy_week")
    with pytest.raises(AssertionError, match="differently the second time, from round 0"):
        check_policy(Counter(), "toy_week")


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (
            lambda seen: {"units": 1 - seen.day},
            'seed 0 of the eval pool, round 2: .*illegal entry: {"units":-1}',
        ),
        (lambda seen: {"unit": 1}, "round 0: ActionError: malformed action: unit: unknown field"),
        (lambda seen: {"units": 1 // (1 - seen.day)}, "round 1: ZeroDivisionError"),
        (unseeded, "differently the second time"),
    ],
)
def test_a_fault_is_named_with_its_place(policy, message):
    with pytest.raises(AssertionError, match=message):
        check_policy(policy, "toy_week")


def test_a_policy_that_differs_between_processes_is_caught(monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "random")
    with pytest.raises(AssertionError, match="in another process"):
        check_policy(lambda _: {"units": abs(hash("north"))}, "toy_week")


def test_determinism_can_be_waived_but_legality_cannot():
    check_policy(unseeded, "toy_week", deterministic=False)
    with pytest.raises(AssertionError, match="illegal"):
        check_policy(lambda _: {"units": -1}, "toy_week", deterministic=False)


def test_beating_needs_the_whole_interval_above_the_margin():
    assert assert_beats("reference", "reactive", "toy_week", 5, margin=0.99, workers=1) == (1, 1, 1)
    for policy, margin in (("reference", 1), ("reactive", 0), ("noop", 0)):
        with pytest.raises(AssertionError, match=f"{policy} is not shown to beat reactive"):
            assert_beats(policy, "reactive", "toy_week", 5, margin=margin, workers=1)


def test_a_lead_that_may_be_luck_is_not_enough():
    def rarely_better(seen):
        return {"units": seen.at_least + (seen.day == 0 and seen.at_least == 4)}

    with pytest.raises(AssertionError, match=r"its lead is 0\.0[1-9]"):
        assert_beats(rarely_better, "reactive", "toy_week", 5, workers=1)


def test_a_failed_episode_or_a_single_one_proves_nothing():
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        assert_beats("reference", lambda _: 1 / 0, "toy_week", 5, workers=1)
    with pytest.raises(UsageError, match="at least 2"):
        assert_beats("reference", "noop", "toy_week", 1)
