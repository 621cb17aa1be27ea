"""Turns outcomes into graded rows. A run's folder keeps its sheets, so it can be read without its tasks."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from supplymind.harness.core.grading import Anchors
from supplymind.harness.evaluation.jobs import JobKey, Outcome
from supplymind.harness.evaluation.rows import UNGRADABLE, Row


class Sheet(BaseModel):
    """One task's part of an evaluation. It holds no case's own seed, which a host's key keeps secret."""

    task: str
    is_puzzle: bool
    suites: list[str]  # those that it was asked for as a part of
    privileged: dict[str, bool]  # for each policy
    anchor_policies: tuple[str, str]  # the labels under which the baseline and the reference play
    cases: dict[int, tuple[int, Anchors | None]]  # by seed: the first seed of that case, and a bank's anchors

    def rows(self, outcomes: Mapping[JobKey, Outcome]) -> Iterator[Row]:
        """Of the episodes that have been played, and whose anchors have."""
        for policy, privileged in self.privileged.items():
            for seed, (case, anchors) in self.cases.items():
                outcome = outcomes.get((self.task, policy, seed))
                played: Any = [outcomes.get((self.task, label, case)) for label in self.anchor_policies]
                if outcome is None or not (anchors or all(played)):
                    continue
                figures = outcome.steps, outcome.metrics, outcome.usage
                row = Row(self.task, policy, privileged, seed, case, *figures, error=outcome.error)
                if not anchors and (fault := played[0].error or played[1].error):
                    yield row._replace(error=f"{UNGRADABLE}\n{fault}").graded(None, None)
                else:
                    anchors = anchors or Anchors(played[0].result, played[1].result)
                    yield row.graded(outcome.result, anchors, outcome.own_score)
