"""What an evaluation found: a row per episode, and the statistics over them."""

import csv
import json
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import TypeAdapter

from supplymind.harness.core import statistics
from supplymind.harness.core.policies import marked
from supplymind.harness.core.statistics import Estimate
from supplymind.harness.display.console import one_line
from supplymind.harness.errors import UsageError, check_format_version, unknown
from supplymind.harness.evaluation import display
from supplymind.harness.io.atomic import replace_file

if TYPE_CHECKING:
    from pandas import DataFrame

RESULTS, FORMAT = "results.json", 1
_FORMULA_STARTS = ("=", "+", "-", "@")


class Row(NamedTuple):
    """One episode. If it failed, it has an `error`, the lowest score, and no other grade."""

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


class Summary(NamedTuple):
    """One policy on one task."""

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


class Results:
    """Print it, or show it in a notebook, for the tables. Statistics are over cases, not over episodes."""

    def __init__(
        self, rows: list[Row], pool: str, keyed: bool = False, puzzles: Collection[str] = ()
    ) -> None:
        self._rows, self._pool, self._keyed, self._puzzles = rows, pool, keyed, puzzles
        self._groups: dict[str, dict[str, list[Row]]] = {}
        for row in rows:
            self._groups.setdefault(row.task, {}).setdefault(row.policy, []).append(row)

    @property
    def failures(self) -> list[Row]:
        return [row for row in self._rows if row.error]

    @cached_property
    def episodes(self) -> "DataFrame":
        """A row per episode, with a column for each metric and usage figure."""
        return _frame(self._flat_rows())

    @cached_property
    def summary(self) -> "DataFrame":
        """A row per task and policy."""
        return _frame(_flat(summary) for summary in self._summaries)

    @cached_property
    def differences(self) -> "DataFrame":
        """The paired difference in `normalized` for every two policies on every task."""
        records = (
            (
                task,
                later,
                groups[later][0].privileged,
                earlier,
                groups[earlier][0].privileged,
                *self.compare(later, earlier, task=task),
            )
            for task, groups in self._groups.items()
            for earlier, later in combinations(groups, 2)
        )
        return _frame(
            records, ["task", "policy", "privileged", "versus", "versus_privileged", *Estimate._fields]
        )

    @cached_property
    def _summaries(self) -> list[Summary]:
        """`summary` without pandas."""
        return [self._summarize(task, policy) for task, groups in self._groups.items() for policy in groups]

    def compare(self, policy: str, versus: str, *, task: str | None = None) -> Estimate:
        """The lead in `normalized`, with a 95% interval, on the episodes that both policies finished."""
        if task is None and len(self._groups) > 1:
            raise UsageError(f"name the task too, one of: {', '.join(self._groups)}")
        task = next(iter(self._groups)) if task is None else task
        if task not in self._groups:
            raise UsageError(unknown("task", task, self._groups))
        groups = self._groups[task]
        for label in (policy, versus):
            if label not in groups:
                raise UsageError(unknown("policy", label, groups))
        pairs = [
            pair
            for pair in zip(groups[policy], groups[versus], strict=True)
            if not (pair[0].error or pair[1].error)
        ]
        ours, theirs = (
            self._by_case([pair[side] for pair in pairs], lambda row: row.normalized) for side in (0, 1)
        )
        return statistics.paired_difference(ours, theirs)

    def describe_failures(self) -> str:
        """How many episodes failed, with each policy's first traceback."""
        reports = []
        for task, groups in self._groups.items():
            for policy, rows in groups.items():
                if failed := [row for row in rows if row.error]:
                    name = marked(policy, failed[0].privileged)
                    reports.append(
                        f"{name} failed {len(failed)} of {len(rows)} episodes of {task}, "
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
            writer.writerow(map(_cell, rows[0]))
            writer.writerows(map(_cell, row.values()) for row in rows)

    def save(self, path: str | Path) -> None:
        """Everything, as JSON that `load` reads back."""
        stored: dict[str, Any] = {"format": "supplymind results", "format_version": FORMAT}
        stored |= {"pool": self._pool, "keyed": self._keyed, "puzzles": list(self._puzzles)}
        stored["episodes"] = [_json_ready(row._asdict()) for row in self._rows]
        replace_file(Path(path).expanduser(), json.dumps(stored) + "\n")

    @classmethod
    def load(cls, path: str | Path) -> "Results":
        """From a file that `save` wrote, or the folder of a finished run. No policy is needed."""
        file = Path(path).expanduser()
        if file.is_dir():
            file /= RESULTS
            if not file.exists():
                raise UsageError(f"{path} has no {RESULTS}: a run writes it when it finishes")
        try:
            stored = json.loads(file.read_bytes())
            check_format_version(stored["format_version"], FORMAT)
            rows = TypeAdapter(list[Row]).validate_python(map(_restored, stored["episodes"]))
            return cls(rows, stored["pool"], stored["keyed"], stored["puzzles"])
        except OSError as error:
            raise UsageError(f"cannot read {file}: {error.strerror}") from None
        except UsageError as error:
            raise UsageError(f"{file}: {error}") from None
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise UsageError(f"{file} is damaged, or is not an evaluation's {RESULTS}") from None

    def __repr__(self) -> str:
        return display.as_text(self._sections())

    def _repr_html_(self) -> str:
        return display.as_html(self._sections(), self.describe_failures())

    def _sections(self) -> list[display.Section]:
        source = f"the {self._pool} pool" + " under a host's key" * self._keyed
        return [
            display.section(
                [summary for summary in self._summaries if summary.task == task],
                source,
                task in self._puzzles,
            )
            for task in self._groups
        ]

    def _flat_rows(self) -> list[dict[str, Any]]:
        rows = [_flat(row) | {"failed": row.error is not None} for row in self._rows]
        figures = dict.fromkeys(name for row in rows for name in row if name not in ("failed", "error"))
        return [{name: row.get(name, math.nan) for name in (*figures, "failed", "error")} for row in rows]

    def _by_case(self, rows: list[Row], figure: Callable[[Row], float]) -> list[float]:
        """Repeats of a case are not fresh evidence. On a fixed puzzle they are, as only the policy varies."""
        repeats = defaultdict(list)
        for row in rows:
            if math.isfinite(value := figure(row)):
                repeats[row.seed if row.task in self._puzzles else row.case].append(value)
        return [math.fsum(values) / len(values) for values in repeats.values()]

    def _means(self, rows: list[Row], kind: str) -> dict[str, float]:
        def mean_of(name: str) -> float:
            return statistics.mean(self._by_case(rows, lambda row: getattr(row, kind).get(name, math.nan)))

        return {
            name: mean_of(name) for name in dict.fromkeys(name for row in rows for name in getattr(row, kind))
        }

    def _summarize(self, task: str, policy: str) -> Summary:
        rows, first = self._groups[task][policy], next(iter(self._groups[task]))
        normalized = self._by_case(rows, lambda row: row.normalized)
        lead = (
            Estimate(math.nan, math.nan, math.nan)
            if policy == first
            else self.compare(policy, first, task=task)
        )
        return Summary(
            task=task,
            policy=policy,
            privileged=rows[0].privileged,
            episodes=len(rows),
            cases=len({row.case for row in rows}),
            failed=sum(row.error is not None for row in rows),
            reward=statistics.mean(self._by_case(rows, lambda row: row.reward)),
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
        )


def _flat(record: Row | Summary) -> dict[str, Any]:
    """Metrics and usage become fields too, with a prefix only where the name is taken."""
    flat = {name: value for name, value in record._asdict().items() if name not in ("metrics", "usage")}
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
    if not isinstance(value, str):
        return _json_ready(value)
    text = "\n".join(map(one_line, value.splitlines()))
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text
