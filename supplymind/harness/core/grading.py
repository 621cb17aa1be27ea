"""From a result and a case's anchors to a grade."""

from typing import NamedTuple

from supplymind.harness.core.models import View

LOWEST_SCORE = 0.0001
BASELINE_SCORE = 0.05
HIGHEST_SCORE = 0.9999
# The same rewards summed in another order must not count as a gap.
ROUNDING = 1e-9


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
        from supplymind.harness.display.notebook import grade_html

        return grade_html(self)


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
