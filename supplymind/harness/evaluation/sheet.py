"""Turns outcomes into graded rows. A run's folder keeps its sheets, so it can be read without its tasks."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from supplymind.harness.core.grading import Anchors, Standing, grade_among
from supplymind.harness.core.lineups import in_words
from supplymind.harness.evaluation.jobs import JobKey, Outcome
from supplymind.harness.evaluation.rows import UNGRADABLE, Ground, Row


class Sheet(BaseModel):
    """One task's part of an evaluation. It holds no case's own seed, which a host's key keeps secret."""

    task: str
    is_puzzle: bool
    suites: list[str]  # those that it was asked for as a part of
    privileged: dict[str, bool]  # for each policy
    anchor_policies: tuple[str, str]  # the labels under which the baseline and the reference play
    cases: dict[int, tuple[int, Anchors | None]]  # by seed: the first seed of that case, and a bank's anchors
    lineup: str | None = None  # its name, in cross-play
    seat: str | None = None
    partners: dict[str, str] = {}
    default_policy: str | None = None  # the label under which the seat's default player plays among them
    built_in: str | None = None  # the task's name, or else
    scenario: dict[str, Any] | None = None

    def rows(self, outcomes: Mapping[JobKey, Outcome]) -> Iterator[Row]:
        """Of the episodes that have been played, and whose anchors have."""
        ground, partners = str(Ground(self.task, self.lineup)), in_words(self.partners) or None
        for policy, privileged in self.privileged.items():
            for seed, (case, anchors) in self.cases.items():
                outcome = outcomes.get((ground, policy, seed))
                keys = [] if anchors else [(self.task, label, case) for label in self.anchor_policies]
                keys += [(ground, self.default_policy, case)] if self.default_policy else []
                yardsticks: Any = [outcomes.get(key) for key in keys]
                if outcome is None or not all(yardsticks):
                    continue
                row = Row(
                    *(
                        self.task,
                        policy,
                        privileged,
                        seed,
                        case,
                        outcome.steps,
                        outcome.metrics,
                        outcome.usage,
                    ),
                    error=outcome.error,
                    failed_seat=outcome.failed_seat,
                    lineup=self.lineup,
                    seat=self.seat,
                    partners=partners,
                )
                yield self._graded(row, outcome, anchors, yardsticks)

    def _graded(self, row: Row, outcome: Outcome, anchors: Anchors | None, yardsticks: list[Any]) -> Row:
        if failed := next((each for each in yardsticks if each.error), None):
            error = f"{UNGRADABLE}\n{failed.error}"
            return row._replace(error=error, failed_seat=failed.failed_seat).graded(None, None)
        anchors = anchors or Anchors(yardsticks[0].result, yardsticks[1].result)
        if self.default_policy and outcome.result is not None:
            played = Standing(outcome.result, outcome.welfare)
            default = Standing(yardsticks[-1].result, yardsticks[-1].welfare)
            among = grade_among(played, default, anchors)
            anchors = Anchors(among.baseline_reward, among.target_reward)
            row = row._replace(welfare_effect=getattr(among, "welfare_effect", None))
        return row.graded(outcome.result, anchors, outcome.own_score)
