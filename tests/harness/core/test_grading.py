import pytest

from supplymind.harness.core.grading import Anchors, grade


@pytest.mark.parametrize(
    ("raw", "normalized", "score"),
    [
        (150, 0.5, 0.52495),
        (50, -0.5, 0.02505),
        (260, 1.6, 0.9999),
        (100, 0, 0.05),
        (200, 1, 0.9999),
        (0, -1, 0.0001),
        (-500, -6, 0.0001),
    ],
)
def test_between_a_baseline_of_100_and_a_reference_of_200(raw, normalized, score):
    graded = grade(raw, Anchors(100, 200))
    assert (graded.normalized, graded.score) == pytest.approx((normalized, score))
    assert (graded.raw_reward, graded.baseline_reward, graded.target_reward) == (raw, 100, 200)


@pytest.mark.parametrize("reference", [100, 80])
@pytest.mark.parametrize(("raw", "expected"), [(100, (1, 0.9999)), (130, (1, 0.9999)), (99, (0, 0.05))])
def test_without_headroom_the_baseline_is_the_target(reference, raw, expected):
    graded = grade(raw, Anchors(100, reference))
    assert (graded.normalized, graded.score) == expected and graded.target_reward == 100


def test_rounding_is_not_headroom():
    assert grade(0.3, Anchors(0.3, 0.1 + 0.2)).normalized == 1


def test_an_anchor_summed_in_another_order_grades_exactly_as_the_anchor():
    assert (grade(0.3, Anchors(0, 0.1 + 0.2)).normalized, grade(0.3, Anchors(0, 0.1 + 0.2)).score) == (
        1,
        0.9999,
    )
    assert (grade(0.3, Anchors(0.1 + 0.2, 1)).normalized, grade(0.3, Anchors(0.1 + 0.2, 1)).score) == (
        0,
        0.05,
    )


def test_negative_rewards_grade_alike():
    assert grade(-150, Anchors(-200, -100)).score == pytest.approx(0.52495)


def test_a_tasks_own_score_is_kept():
    graded = grade(0.7, Anchors(0.6, 0.8), own_score=0.7)
    assert (graded.score, graded.normalized) == pytest.approx((0.7, 0.5))
