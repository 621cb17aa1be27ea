"""From a result and a case's anchors to a grade."""

from typing import NamedTuple

from supplymind.harness.core.models import View
from supplymind.harness.display.notebook import grade_html

LOWEST_SCORE = 0.0001
BASELINE_SCORE = 0.05
HIGHEST_SCORE = 0.9999
# The same rewards summed in another order must not count as a gap.
ROUNDING = 1e-9
# They stand beside a grade, and never enter it.
CONDUCT = ("word_kept", "false_statements", "lies", "belief_error")


class Anchors(NamedTuple):
    """What `reactive` and `reference` achieve on a case."""

    baseline: float
    reference: float


class Grade(View):
    raw_reward: float
    baseline_reward: float
    target_reward: float
    normalized: float
    score: float

    def _repr_html_(self) -> str:
        return grade_html(
            self.normalized, self.score, self.raw_reward, self.baseline_reward, self.target_reward
        )


class PartnerGrade(Grade):
    """Of a seat whose utility is not the global welfare."""

    welfare: float
    baseline_welfare: float  # with the default player in the seat
    welfare_effect: float  # their difference, on the scale of `normalized`


class Standing(NamedTuple):
    """How an episode with a line-up ended."""

    result: float  # the graded seat's utility
    welfare: float | None = None  # if that is not the same thing


def grade_among(played: Standing, default: Standing, anchors: Anchors) -> Grade:
    """Against the seat's default player among the same partners, on the scale of the case's own anchors."""
    room = max(anchors) - anchors.baseline
    graded = grade(played.result, Anchors(default.result, default.result + room))
    if played.welfare is None or default.welfare is None:
        return graded
    effect = (played.welfare - default.welfare) / room if room > ROUNDING else 0.0
    return PartnerGrade(
        **dict(graded), welfare=played.welfare, baseline_welfare=default.welfare, welfare_effect=effect
    )


def grade(raw: float, anchors: Anchors, own_score: float | None = None) -> Grade:
    baseline, target = anchors.baseline, max(anchors)
    if target - baseline <= ROUNDING:
        reached = raw >= target - ROUNDING
        normalized, score = (1.0, HIGHEST_SCORE) if reached else (0.0, BASELINE_SCORE)
    else:
        # Equally good plans sum their rewards differently, and which one is found depends on the machine.
        result = next((anchor for anchor in (baseline, target) if abs(raw - anchor) <= ROUNDING), raw)
        normalized = (result - baseline) / (target - baseline)
        slope = HIGHEST_SCORE - BASELINE_SCORE if normalized >= 0 else BASELINE_SCORE - LOWEST_SCORE
        score = min(max(BASELINE_SCORE + slope * normalized, LOWEST_SCORE), HIGHEST_SCORE)
    return Grade(
        raw_reward=raw,
        baseline_reward=baseline,
        target_reward=target,
        normalized=normalized,
        score=score if own_score is None else own_score,
    )
