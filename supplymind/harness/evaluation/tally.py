"""The statistics over an evaluation's rows. Their unit is the case, not the episode."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from itertools import product
from operator import attrgetter
from typing import Any

from supplymind.harness.core import statistics
from supplymind.harness.core.statistics import Estimate
from supplymind.harness.evaluation.rows import Ground, Row, Summary

_GRADES = ("reward", "normalized", "score")


class Tally:
    def __init__(self, rows: list[Row], puzzles: Collection[str], suites: Mapping[str, list[str]]) -> None:
        self._rows, self._puzzles, self._suites = rows, puzzles, suites
        self.groups: dict[Ground, dict[str, list[Row]]] = {}
        for row in rows:
            self.groups.setdefault(row.ground, {}).setdefault(row.policy, []).append(row)
        self.lineups = list(dict.fromkeys(row.lineup for row in rows))
        for suite, lineup in product(self._suites, self.lineups):
            if together := self._across(Ground(suite, lineup)):
                self.groups[Ground(suite, lineup)] = together

    def lead(self, ground: Ground, policy: str, versus: str) -> Estimate:
        """On the seeds that both played."""
        groups = self.groups[ground]
        shared = {row.seed for row in groups[policy]} & {row.seed for row in groups[versus]}
        ours, theirs = (
            self._grades([row for row in groups[label] if row.seed in shared], "normalized")
            for label in (policy, versus)
        )
        return statistics.paired_difference(ours, theirs)

    def _unit(self, row: Row) -> int:
        """Repeats of a case are not fresh evidence. On a fixed puzzle they are, as only the policy varies."""
        return row.seed if row.task in self._puzzles else row.case

    def _by_case(self, rows: list[Row], figure: Callable[[Row], float]) -> list[float]:
        repeats = defaultdict(list)
        for row in rows:
            repeats[self._unit(row)].append(figure(row))
        return [math.fsum(values) / len(values) for values in repeats.values()]

    def _grades(self, rows: list[Row], name: str) -> list[float]:
        """A failed episode is never left out: if what it counts at is not known, neither is the mean."""
        return self._by_case([row for row in rows if not row.ungradable], attrgetter(name))

    def _across(self, suite: Ground) -> dict[str, list[Row]]:
        """For each seed, the mean over a suite's tasks. They may share its luck, so they count as one."""
        tasks = self._suites[suite.task]
        by_seed: dict[tuple[str, int], list[Row]] = defaultdict(list)
        for row in self._rows:
            if row.task in tasks and row.lineup == suite.lineup and not row.ungradable:
                by_seed[row.policy, row.seed].append(row)
        together: dict[str, list[Row]] = {}
        for (policy, seed), rows in by_seed.items():
            if len(rows) == len(tasks):
                means: Any = {name: statistics.mean([getattr(row, name) for row in rows]) for name in _GRADES}
                if rows[0].seat:
                    means["welfare_effect"] = statistics.mean(list(map(_welfare_effect, rows)))
                case = min(map(self._unit, rows))
                row = Row(suite.task, policy, rows[0].privileged, seed, case, 0, {}, {}, **means)
                row = row._replace(lineup=suite.lineup, seat=rows[0].seat, partners=rows[0].partners)
                together.setdefault(policy, []).append(row)
        return together

    def _means(self, rows: list[Row], kind: str) -> dict[str, float]:
        def mean_of(name: str) -> float:
            known = [row for row in rows if math.isfinite(getattr(row, kind).get(name, math.nan))]
            return statistics.mean(self._by_case(known, lambda row: getattr(row, kind)[name]))

        return {
            name: mean_of(name) for name in dict.fromkeys(name for row in rows for name in getattr(row, kind))
        }

    def summarize(self, ground: Ground, policy: str) -> Summary:
        rows, first, task = self.groups[ground][policy], next(iter(self.groups[ground])), ground.task
        normalized = self._grades(rows, "normalized")
        lead = Estimate(math.nan, math.nan, math.nan) if policy == first else self.lead(ground, policy, first)
        summary = Summary(
            task=task,
            policy=policy,
            privileged=rows[0].privileged,
            episodes=len(rows),
            cases=len({row.case for row in rows}),
            failed=sum(row.error is not None for row in rows),
            reward=statistics.mean(self._grades(rows, "reward")),
            normalized=statistics.mean(normalized),
            normalized_ci=statistics.bootstrap_interval(normalized),
            interquartile_mean=statistics.interquartile_mean(normalized),
            worst_tenth=statistics.worst_tenth(normalized),
            score=statistics.mean(self._by_case(rows, lambda row: row.score)),
            usage=self._means(rows, "usage"),
            metrics=self._means(rows, "metrics"),
            versus=None if policy == first else first,
            difference=lead.mean,
            difference_ci=(lead.low, lead.high),
            lineup=ground.lineup,
            seat=rows[0].seat,
            partners=rows[0].partners,
        )
        if summary.seat:
            effects = self._by_case([row for row in rows if not row.ungradable], _welfare_effect)
            interval = statistics.bootstrap_interval(effects)
            summary = summary._replace(welfare_effect=statistics.mean(effects), welfare_effect_ci=interval)
        return self._with_parts(summary) if task in self._suites else summary

    def _with_parts(self, summary: Summary) -> Summary:
        """A suite's counts, metrics and tails are those of all its tasks' episodes."""
        parts = {
            task: self.groups[Ground(task, summary.lineup)][summary.policy]
            for task in self._suites[summary.task]
        }
        grades = {task: self._grades(rows, "normalized") for task, rows in parts.items()}
        pooled = [value for values in grades.values() for value in values]
        rows = [row for part in parts.values() for row in part]
        return summary._replace(
            episodes=len(rows),
            cases=len({(row.task, row.case) for row in rows}),
            failed=sum(row.error is not None for row in rows),
            interquartile_mean=statistics.interquartile_mean(pooled),
            worst_tenth=statistics.worst_tenth(pooled),
            usage=self._means(rows, "usage"),
            metrics=self._means(rows, "metrics"),
            worst_task=min(grades, key=lambda task: statistics.mean(grades[task])),
        )


def _welfare_effect(row: Row) -> float:
    return math.nan if row.welfare_effect is None else row.welfare_effect
