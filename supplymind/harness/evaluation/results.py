"""What an evaluation found: a row per episode, and the statistics over them."""

import csv
import json
import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from itertools import combinations, product
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from supplymind.harness.core import statistics
from supplymind.harness.core.policies import marked
from supplymind.harness.core.statistics import Estimate
from supplymind.harness.display.console import as_cell, one_line
from supplymind.harness.errors import UsageError, check_format_version, unknown
from supplymind.harness.evaluation import display, format_1, store
from supplymind.harness.evaluation.jobs import JobKey, Outcome
from supplymind.harness.evaluation.rows import OF_LINEUPS, EvaluationWarning, Ground, Row, Summary
from supplymind.harness.evaluation.sheet import Sheet
from supplymind.harness.evaluation.store import RESULTS
from supplymind.harness.io.atomic import replace_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

FORMAT = 2
_GRADES = ("reward", "normalized", "score")


class Results:
    """Print it, or show it in a notebook, for the tables. Statistics are over cases, not over episodes."""

    def __init__(
        self,
        rows: list[Row],
        pool: str,
        keyed: bool = False,
        puzzles: Collection[str] = (),
        suites: Mapping[str, list[str]] | None = None,
        missing: int = 0,
        secret: str | None = None,
    ) -> None:
        self.secret = secret  # of a run in the fresh pool: as `key`, it leads to the same cases again
        self._rows, self._pool, self._keyed, self._puzzles = rows, pool, keyed, puzzles
        self._suites, self._missing = dict(suites or {}), missing
        self._groups: dict[Ground, dict[str, list[Row]]] = {}
        for row in rows:
            self._groups.setdefault(row.ground, {}).setdefault(row.policy, []).append(row)
        self._lineups = list(dict.fromkeys(row.lineup for row in rows))
        for suite, lineup in product(self._suites, self._lineups):
            if together := self._across(Ground(suite, lineup)):
                self._groups[Ground(suite, lineup)] = together

    @classmethod
    def _of(
        cls,
        sheets: list[Sheet],
        outcomes: Mapping[JobKey, Outcome],
        pool: str,
        keyed: bool,
        secret: str | None = None,
    ) -> "Results":
        rows = [row for sheet in sheets for row in sheet.rows(outcomes)]
        names = dict.fromkeys(name for sheet in sheets for name in sheet.suites)
        suites = {
            name: list(dict.fromkeys(each.task for each in sheets if name in each.suites)) for name in names
        }
        planned = sum(len(sheet.privileged) * len(sheet.cases) for sheet in sheets)
        puzzles = [sheet.task for sheet in sheets if sheet.is_puzzle]
        return cls(rows, pool, keyed, puzzles, suites, planned - len(rows), secret)

    @property
    def incomplete(self) -> bool:
        """Whether these come from a run that has not finished."""
        return self._missing > 0

    @property
    def failures(self) -> list[Row]:
        return [row for row in self._rows if row.error]

    @cached_property
    def episodes(self) -> "DataFrame":
        """A row per episode, with a column for each metric and usage figure."""
        return _frame(self._flat_rows())

    @cached_property
    def summary(self) -> "DataFrame":
        """A row per task and policy, and then per suite and policy. In cross-play, per line-up too."""
        return _frame(_flat(summary) for summary in self._summaries)

    @cached_property
    def differences(self) -> "DataFrame":
        """The paired difference in `normalized` for every two policies on every task."""
        records = (
            (
                ground.task,
                later,
                groups[later][0].privileged,
                earlier,
                groups[earlier][0].privileged,
                *self.compare(later, earlier, task=ground.task, lineup=ground.lineup),
                ground.lineup,
            )
            for ground, groups in self._groups.items()
            for earlier, later in combinations(groups, 2)
        )
        columns = ["task", "policy", "privileged", "versus", "versus_privileged", *Estimate._fields]
        return _frame(records, [*columns, "lineup"])[columns + ["lineup"] * any(self._lineups)]

    @cached_property
    def _summaries(self) -> list[Summary]:
        """`summary` without pandas."""
        return [self._summarize(ground, name) for ground, groups in self._groups.items() for name in groups]

    def matrix(self, task: str | None = None, figure: str = "normalized") -> "DataFrame":
        """Of cross-play: a column of `summary`, with a row for each policy and a column for each line-up."""
        if not any(self._lineups):
            raise UsageError("only the results of cross_play have line-ups to tabulate")
        if figure not in self.summary:
            raise UsageError(unknown("figure", figure, self.summary))
        rows = self.summary[self.summary["task"] == self._task_meant(task)]
        table = rows.pivot(index="policy", columns="lineup", values=figure)
        return table.loc[rows["policy"].unique(), rows["lineup"].unique()]

    def heatmap(self, task: str | None = None, figure: str = "normalized", ax: Any = None) -> "Axes":
        """`matrix` as a picture, with each cell's interval where it has one."""
        from supplymind.harness.evaluation.heatmap import draw

        means, task = self.matrix(task, figure), self._task_meant(task)
        intervals = self.matrix(task, f"{figure}_ci") if f"{figure}_ci" in self.summary else None
        privileged = {row.policy for row in self._rows if row.privileged}
        return draw(means, intervals, privileged, f"{figure} on {task}", ax)

    def _task_meant(self, task: str | None) -> str:
        tasks = dict.fromkeys(ground.task for ground in self._groups)
        wholes = [name for name in tasks if not any(name in parts for parts in self._suites.values())]
        if task is None and len(wholes) != 1:
            raise UsageError(f"name the task too, one of: {', '.join(tasks)}")
        if task is not None and task not in tasks:
            raise UsageError(unknown("task", task, tasks))
        return wholes[0] if task is None else task

    def compare(
        self, policy: str, versus: str, *, task: str | None = None, lineup: str | None = None
    ) -> Estimate:
        """The lead in `normalized` on the same cases, with a 95% interval. `task` may be a suite."""
        if lineup is None and len(self._lineups) > 1:
            raise UsageError(f"name the lineup too, one of: {', '.join(map(str, self._lineups))}")
        ground = Ground(self._task_meant(task), lineup or self._lineups[0])
        if ground not in self._groups:
            raise UsageError(unknown("line-up", lineup, filter(None, self._lineups)))
        groups = self._groups[ground]
        for label in (policy, versus):
            if label not in groups:
                raise UsageError(unknown("policy", label, groups))
        shared = {row.seed for row in groups[policy]} & {row.seed for row in groups[versus]}
        ours, theirs = (
            self._grades([row for row in groups[label] if row.seed in shared], "normalized")
            for label in (policy, versus)
        )
        return statistics.paired_difference(ours, theirs)

    def describe_failures(self) -> str:
        """How many episodes failed, with each policy's first traceback."""
        reports = []
        for ground, groups in self._groups.items():
            for policy, rows in groups.items():
                if ground.task not in self._suites and (failed := [row for row in rows if row.error]):
                    seats = {row.failed_seat for row in failed}
                    name = _whose_failure(marked(policy, failed[0].privileged), seats)
                    reports.append(
                        f"{name} failed {len(failed)} of {len(rows)} episodes of {ground}, "
                        f"first at seed {failed[0].seed}:"
                    )
                    reports += [f"  {line}" for line in str(failed[0].error).splitlines()]
        return "\n".join(map(one_line, reports))

    def to_json(self) -> str:
        """The summary as a list of objects. A figure that does not exist is null."""
        return json.dumps([_json_ready(_flat(summary)) for summary in self._summaries], indent=2)

    def to_csv(self, path: str | Path) -> None:
        """The episodes. Text that a spreadsheet would take for a formula gets an apostrophe in front."""
        rows = self._flat_rows()
        with (
            Path(path).expanduser().open("w", encoding="utf-8", errors="backslashreplace", newline="") as file
        ):
            writer = csv.writer(file)
            writer.writerow(map(_cell, rows[0] if rows else ()))
            writer.writerows(map(_cell, row.values()) for row in rows)

    def save(self, path: str | Path) -> None:
        """Everything, as JSON that `load` reads back."""
        stored: dict[str, Any] = {"format": "supplymind results", "format_version": FORMAT}
        stored |= {"pool": self._pool, "keyed": self._keyed, "puzzles": list(self._puzzles)}
        stored |= {"suites": self._suites, "missing": self._missing}
        stored |= {"secret": self.secret} if self.secret else {}
        stored["episodes"] = [_json_ready(_fields(row)) for row in self._rows]
        replace_file(Path(path).expanduser(), json.dumps(stored) + "\n")

    @classmethod
    def load(cls, path: str | Path) -> "Results":
        """From a file that `save` wrote, or the folder of a run, finished or not. No policy is needed."""
        file = Path(path).expanduser()
        if file.is_dir() and (file / RESULTS).exists():
            file /= RESULTS
        try:
            results, version = cls._from_journal(file) if file.is_dir() else cls._from_file(file)
        except OSError as error:
            raise UsageError(f"cannot read {error.filename or file}: {error.strerror}") from None
        except UsageError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise UsageError(f"{file} is damaged, or does not hold an evaluation's results") from None
        if version == 1:
            rows = format_1.with_failures_priced(results._rows, results._pool, results._keyed)
            results = cls(rows, results._pool, results._keyed, results._puzzles, missing=results._missing)
        if results.incomplete:
            warnings.warn(f"{path}: {results._notice()}", EvaluationWarning, stacklevel=2)
        return results

    @classmethod
    def _from_file(cls, file: Path) -> tuple["Results", int]:
        stored = {"suites": {}, "missing": 0, "secret": None} | json.loads(file.read_bytes())
        check_format_version(stored["format_version"], FORMAT, file)
        rows = TypeAdapter(list[Row]).validate_python(map(_restored, stored["episodes"]))
        settings = (stored[name] for name in ("pool", "keyed", "puzzles", "suites", "missing", "secret"))
        return cls(rows, *settings), stored["format_version"]

    @classmethod
    def _from_journal(cls, folder: Path) -> tuple["Results", int]:
        if not (settings := store.read_settings(folder)):
            raise UsageError(f"{folder} has no {RESULTS} and no {store.SETTINGS}: it is not a run's folder")
        outcomes = store.parse_journal((folder / store.JOURNAL).read_bytes(), folder)
        if settings["format_version"] == 1:
            sheets = list(format_1.sheets_of(settings, outcomes))
        else:
            sheets = TypeAdapter(list[Sheet]).validate_json((folder / store.SHEETS).read_bytes())
        results = cls._of(sheets, outcomes, settings["pool"], bool(settings["host's key"]))
        return results, settings["format_version"]

    def _notice(self) -> str:
        planned = len(self._rows) + self._missing
        return (
            f"This run is incomplete: {len(self._rows)} of its {planned} episodes are graded."
            * self.incomplete
        )

    def __repr__(self) -> str:
        return display.as_text(self._sections(), self._notice(), self._cross_tables())

    def _repr_html_(self) -> str:
        return display.as_html(
            self._sections(), self.describe_failures(), self._notice(), self._cross_tables()
        )

    def _cross_tables(self) -> list[display.Table]:
        tasks = dict.fromkeys(ground.task for ground in self._groups if ground.lineup)
        return [display.cross_table([each for each in self._summaries if each.task == t]) for t in tasks]

    def _sections(self) -> list[display.Section]:
        source = f"the {self._pool} pool" + " under a host's key" * self._keyed
        source += f", secret {self.secret}" if self.secret else ""
        return [
            display.section(
                [summary for summary in self._summaries if (summary.task, summary.lineup) == ground],
                source,
                ground.task in self._puzzles,
                self._suites.get(ground.task),
            )
            for ground in self._groups
        ]

    def _flat_rows(self) -> list[dict[str, Any]]:
        rows = [_flat(row) | {"failed": row.error is not None} for row in self._rows]
        figures = dict.fromkeys(name for row in rows for name in row if name not in ("failed", "error"))
        return [{name: row.get(name, math.nan) for name in (*figures, "failed", "error")} for row in rows]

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

    def _summarize(self, ground: Ground, policy: str) -> Summary:
        rows, first, task = self._groups[ground][policy], next(iter(self._groups[ground])), ground.task
        normalized = self._grades(rows, "normalized")
        lead = (
            Estimate(math.nan, math.nan, math.nan)
            if policy == first
            else self.compare(policy, first, task=task, lineup=ground.lineup)
        )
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
            task: self._groups[Ground(task, summary.lineup)][summary.policy]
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


def _whose_failure(policy: str, seats: set[str | None]) -> str:
    partners = [f"the partner in {seat}" for seat in sorted(filter(None, seats))]
    if not partners:
        return policy
    return " or ".join([policy, *partners]) if None in seats else f"Beside {policy}, {' or '.join(partners)}"


def _welfare_effect(row: Row) -> float:
    return math.nan if row.welfare_effect is None else row.welfare_effect


def _fields(record: Row | Summary) -> dict[str, Any]:
    fields = record._asdict().items()
    return {name: value for name, value in fields if value is not None or name not in OF_LINEUPS}


def _flat(record: Row | Summary) -> dict[str, Any]:
    """Metrics and usage become fields too, with a prefix only where the name is taken."""
    flat = {name: value for name, value in _fields(record).items() if name not in ("metrics", "usage")}
    for prefix, figures in (("metric_", record.metrics), ("usage_", record.usage)):
        for name, value in figures.items():
            while name in flat or name in Row._fields or name in Summary._fields:
                name = prefix + name
            flat[name] = value
    return flat


def _frame(records: Iterable[Any], columns: list[str] | None = None) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(list(records), columns=columns)


def _json_ready(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _json_ready(part) for name, part in value.items()}
    if isinstance(value, tuple):
        return [_json_ready(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _restored(row: dict[str, Any]) -> dict[str, Any]:
    return _with_nan(row) | {"error": row["error"]}


def _with_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_nan(part) for name, part in value.items()}
    return math.nan if value is None else value


def _cell(value: Any) -> Any:
    return as_cell(value) if isinstance(value, str) else _json_ready(value)
