"""The records of an evaluation: a row for each episode, and a summary for each policy on each task."""

import math
from typing import NamedTuple

from supplymind.harness.core.grading import LOWEST_SCORE, Anchors, grade

UNGRADABLE = "The case cannot be graded, as an anchor failed on it:"


class EvaluationWarning(UserWarning):
    """Episodes failed or are missing, or a policy could not be run as asked."""


class Ground(NamedTuple):
    """Where policies are compared: a task or a suite, and in cross-play a line-up."""

    task: str
    lineup: str | None = None

    def __str__(self) -> str:
        return self.task if self.lineup is None else f"{self.task} among {self.lineup}"


class Row(NamedTuple):
    """One episode. If it failed, it has an `error`, the lowest score, and the figures that it counts at."""

    task: str
    policy: str
    privileged: bool
    seed: int
    case: int  # the first seed of this run that led to the same case
    steps: int
    metrics: dict[str, float]
    usage: dict[str, float]
    reward: float = math.nan
    baseline_reward: float = math.nan
    target_reward: float = math.nan
    normalized: float = math.nan
    score: float = math.nan
    error: str | None = None
    lineup: str | None = None
    seat: str | None = None  # the graded one, if it is not the main seat
    partners: str | None = None  # in words
    failed_seat: str | None = None  # if the error is a partner's
    welfare_effect: float | None = None

    @property
    def ground(self) -> Ground:
        return Ground(self.task, self.lineup)

    @property
    def ungradable(self) -> bool:
        """Through no fault of the policy, and for all policies alike."""
        return (self.error or "").startswith(UNGRADABLE)

    def graded(self, result: float | None, anchors: Anchors | None, own_score: float | None = None) -> "Row":
        if result is None or anchors is None:
            return self._replace(score=LOWEST_SCORE)
        figures = grade(result, anchors, own_score)
        return self._replace(
            reward=figures.raw_reward,
            baseline_reward=figures.baseline_reward,
            target_reward=figures.target_reward,
            normalized=figures.normalized,
            score=min(figures.score, LOWEST_SCORE) if self.error else figures.score,
        )


class Summary(NamedTuple):
    """One policy on one task, or on a suite."""

    task: str
    policy: str
    privileged: bool
    episodes: int
    cases: int
    failed: int
    reward: float
    normalized: float
    normalized_ci: tuple[float, float]
    interquartile_mean: float
    worst_tenth: float
    score: float
    usage: dict[str, float]
    metrics: dict[str, float]
    versus: str | None  # the first policy, for every later one
    difference: float
    difference_ci: tuple[float, float]
    worst_task: str | None = None  # of a suite
    lineup: str | None = None
    seat: str | None = None
    partners: str | None = None
    welfare_effect: float | None = None
    welfare_effect_ci: tuple[float, float] | None = None


# Tables and files have these only where they apply.
OF_LINEUPS = ("lineup", "seat", "partners", "failed_seat", "welfare_effect", "welfare_effect_ci")
