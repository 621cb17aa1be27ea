"""What an evaluation found: a row per episode, and the statistics over them."""

import csv
import io
import json
import math
import warnings
from collections.abc import Collection, Mapping
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from supplymind.harness.core.policies import marked
from supplymind.harness.core.statistics import Estimate
from supplymind.harness.display.console import one_line
from supplymind.harness.errors import UsageError, check_format_version, unknown
from supplymind.harness.evaluation import display, format_1, store
from supplymind.harness.evaluation.jobs import JobKey, Outcome
from supplymind.harness.evaluation.records import (
    as_frame,
    csv_cell,
    fields_of,
    flattened,
    json_ready,
    restored,
)
from supplymind.harness.evaluation.rows import EvaluationWarning, Ground, Row, Summary
from supplymind.harness.evaluation.sheet import Sheet
from supplymind.harness.evaluation.store import RESULTS
from supplymind.harness.evaluation.tally import Tally
from supplymind.harness.io.atomic import check_replaceable, replace_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

FORMAT = 2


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
        self._tally = Tally(rows, puzzles, self._suites)
        self._groups, self._lineups = self._tally.groups, self._tally.lineups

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
        return as_frame(self._flat_rows())

    @cached_property
    def summary(self) -> "DataFrame":
        """A row per task and policy, and then per suite and policy. In cross-play, per line-up too."""
        return as_frame(flattened(summary) for summary in self._summaries)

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
        return as_frame(records, [*columns, "lineup"])[columns + ["lineup"] * any(self._lineups)]

    @cached_property
    def _summaries(self) -> list[Summary]:
        """`summary` without pandas."""
        return [
            self._tally.summarize(ground, name) for ground, groups in self._groups.items() for name in groups
        ]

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
        return self._tally.lead(ground, policy, versus)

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
        return json.dumps([json_ready(flattened(summary)) for summary in self._summaries], indent=2)

    def to_csv(self, path: str | Path) -> None:
        """The episodes. Text that a spreadsheet would take for a formula gets an apostrophe in front."""
        rows = self._flat_rows()
        writer = csv.writer(text := io.StringIO())
        writer.writerow(map(csv_cell, rows[0] if rows else ()))
        writer.writerows(map(csv_cell, row.values()) for row in rows)
        _write(path, text.getvalue(), "a table of episodes", b"task,policy,")

    def save(self, path: str | Path) -> None:
        """Everything, as JSON that `load` reads back."""
        stored: dict[str, Any] = {"format": "supplymind results", "format_version": FORMAT}
        stored |= {"pool": self._pool, "keyed": self._keyed, "puzzles": list(self._puzzles)}
        stored |= {"suites": self._suites, "missing": self._missing}
        stored |= {"secret": self.secret} if self.secret else {}
        stored["episodes"] = [json_ready(fields_of(row)) for row in self._rows]
        _write(path, json.dumps(stored) + "\n", "an evaluation's results", b'"supplymind results"')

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
        rows = TypeAdapter(list[Row]).validate_python(map(restored, stored["episodes"]))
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
        members = {task for tasks in self._suites.values() for task in tasks}
        sections = [
            section.without_metrics() if ground.task in members else section
            for ground, section in zip(self._groups, self._sections(), strict=True)
        ]
        return display.as_text(sections, self._notice(), self._cross_tables())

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
        rows = [flattened(row) | {"failed": row.error is not None} for row in self._rows]
        figures = dict.fromkeys(name for row in rows for name in row if name not in ("failed", "error"))
        return [{name: row.get(name, math.nan) for name in (*figures, "failed", "error")} for row in rows]


def _whose_failure(policy: str, seats: set[str | None]) -> str:
    partners = [f"the partner in {seat}" for seat in sorted(filter(None, seats))]
    if not partners:
        return policy
    return " or ".join([policy, *partners]) if None in seats else f"Beside {policy}, {' or '.join(partners)}"


def _write(place: str | Path, text: str, kind: str, sign: bytes) -> None:
    """A file of this kind has the `sign` in its first bytes."""

    def is_of_kind(path: Path) -> bool:
        with path.open("rb") as file:
            return sign in file.read(100)

    check_replaceable(path := Path(place).expanduser(), kind, is_of_kind)
    replace_file(path, text.encode(errors="backslashreplace"))
