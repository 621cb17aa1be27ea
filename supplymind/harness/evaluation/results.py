"""What an evaluation found: a row per episode, and the statistics over them. Their unit is the case."""

import json
import math
import warnings
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, TypeAdapter

from supplymind.harness.core import statistics
from supplymind.harness.core.policies import marked
from supplymind.harness.core.statistics import Estimate
from supplymind.harness.display.console import as_cell, one_line
from supplymind.harness.errors import EvaluationWarning, UsageError, brief, check_format_version, unknown
from supplymind.harness.evaluation import migration, plots, store, tables
from supplymind.harness.evaluation.jobs import JobKey, Outcome
from supplymind.harness.evaluation.store import Condition, Manifest, Row
from supplymind.harness.io.atomic import check_replaceable, replace_file

MARK = "supplymind results"
_GRADES = ["reward", "normalized", "score", "welfare_effect"]
_OF_LINEUPS = ("lineup", "seat", "partners", "failed_seat", "welfare_effect")  # shown only where they apply
_OF_SUMMARIES = ("episodes", "cases", "failed", "versus", "difference", "worst_task")

Record = dict[str, Any]


class About(BaseModel):
    """What results hold besides their rows."""

    pool: str
    keyed: bool = False
    puzzles: list[str] = []
    suites: dict[str, list[str]] = {}
    missing: int = 0  # episodes that are planned and not graded
    secret: str | None = None
    in_sample: list[str] = []  # tasks whose pools all play the orders that they were sized from
    sweep: dict[str, dict[str, Any]] = {}  # by task: each setting's value there


class Results:
    """Print it, or show it in a notebook, for the tables. Statistics are over cases, not over episodes."""

    def __init__(self, rows: list[Row], pool: str, **about: Any) -> None:
        self._rows, self._about = rows, About(pool=pool, **about)
        self.secret = self._about.secret  # of a fresh run: as `key`, it leads to the same cases again
        self._lineups = list(dict.fromkeys(row.lineup for row in rows))
        frame = pd.DataFrame(rows, columns=Row._fields).astype({"welfare_effect": float})
        # Repeats of a case are not fresh evidence. On a fixed puzzle they are, as only the policy varies.
        frame["unit"] = [row.seed if row.task in self._about.puzzles else row.case for row in rows]
        frame["gradable"] = [not row.ungradable for row in rows]
        self._groups: dict[Condition, dict[str, pd.DataFrame]] = {}
        for (task, lineup, policy), group in frame.groupby(
            ["task", frame["lineup"].fillna(""), "policy"], sort=False
        ):
            self._groups.setdefault(Condition(task, lineup or None), {})[policy] = group
        for suite in map(Condition._make, product(self._about.suites, self._lineups)):
            for policy in frame["policy"].unique():
                if len(means := self._means_by_seed(suite, policy)):
                    self._groups.setdefault(suite, {})[policy] = means

    @classmethod
    def _of(
        cls,
        manifests: list[Manifest],
        outcomes: Mapping[JobKey, Outcome],
        pool: str,
        keyed: bool,
        secret: str | None = None,
    ) -> "Results":
        rows = [row for manifest in manifests for row in manifest.rows(outcomes)]
        tasks = {manifest.task: manifest for manifest in manifests}
        suites = dict.fromkeys(name for manifest in manifests for name in manifest.suites)
        return cls(
            rows,
            pool,
            keyed=keyed,
            puzzles=[task for task in tasks if tasks[task].is_puzzle],
            suites={name: [task for task in tasks if name in tasks[task].suites] for name in suites},
            missing=sum(len(each.privileged) * len(each.cases) for each in manifests) - len(rows),
            secret=secret,
            sweep={task: each.swept for task, each in tasks.items() if each.swept},
            in_sample=[task for task in tasks if tasks[task].in_sample],
        )

    @property
    def incomplete(self) -> bool:
        """Whether these come from a run that has not finished."""
        return self._about.missing > 0

    @property
    def failures(self) -> list[Row]:
        return [row for row in self._rows if row.error]

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """A row per episode, with a column for each metric and usage figure."""
        table = pd.DataFrame([_flat(self._placed(row.task) | _fields(row)) for row in self._rows])
        table = table.drop(columns="error", errors="ignore")
        errors = [row.error for row in self._rows]
        return table.assign(failed=[error is not None for error in errors], error=errors)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per task and policy, and then per suite and policy. In cross-play, per line-up too."""
        return pd.DataFrame(map(_flat, self._summaries))

    @cached_property
    def differences(self) -> pd.DataFrame:
        """The paired difference in `normalized` for every two policies on every task."""
        records = []
        for condition, groups in self._groups.items():
            privileged = {policy: rows["privileged"].iloc[0] for policy, rows in groups.items()}
            for earlier, later in combinations(groups, 2):
                names = condition.task, later, privileged[later], earlier, privileged[earlier]
                records.append((*names, *_lead(groups[later], groups[earlier]), condition.lineup))
        columns = ["task", "policy", "privileged", "versus", "versus_privileged", *Estimate._fields, "lineup"]
        table = pd.DataFrame(records, columns=columns)
        if not any(self._lineups):
            table = table.drop(columns="lineup")
        return (
            table.join(pd.DataFrame.from_dict(self._about.sweep, orient="index"), on="task")
            if self._about.sweep
            else table
        )

    def compare(
        self,
        policy: str,
        versus: str,
        *,
        task: str | None = None,
        lineup: str | None = None,
        at: Any = None,
        versus_at: Any = None,
        figure: str = "normalized",
    ) -> Estimate:
        """The lead on the same cases, with a 95% interval. `task` may be a suite.

        In a sweep, `at` is the setting's value, or a pair of values for two settings. `versus` plays at
        `versus_at`, which by default is the same. `figure` may also be "reward" or "score".
        """
        if figure not in _GRADES:
            raise UsageError(unknown("figure", figure, _GRADES))
        if lineup is None and len(self._lineups) > 1:
            raise UsageError(f"name the lineup too, one of: {', '.join(map(str, self._lineups))}")
        sides = []
        for label, values in (policy, at), (versus, at if versus_at is None else versus_at):
            name = self._task_meant(task) if values is None else self._task_at(values)
            condition = Condition(name, lineup or self._lineups[0])
            if condition not in self._groups:
                raise UsageError(unknown("line-up", lineup, filter(None, self._lineups)))
            if label not in self._groups[condition]:
                raise UsageError(unknown("policy", label, self._groups[condition]))
            sides.append(self._groups[condition][label])
        return _lead(sides[0], sides[1], figure)

    def plot(self, figure: str = "normalized", ax: Any = None) -> Any:
        """Of a sweep: a column of `summary` along the first setting, with its intervals. Returns its axes."""
        if not self._about.sweep:
            raise UsageError("only the results of sweep have a setting to plot along")
        if figure not in self.summary.select_dtypes("number"):
            raise UsageError(unknown("figure", figure, self.summary.select_dtypes("number")))
        settings = list(next(iter(self._about.sweep.values())))
        return plots.curves(self.summary, settings, figure, tables.names(self._summaries), ax)

    def matrix(self, task: str | None = None, figure: str = "normalized") -> pd.DataFrame:
        """Of cross-play: a column of `summary`, with a row for each policy and a column for each line-up."""
        if not any(self._lineups):
            raise UsageError("only the results of cross_play have line-ups to tabulate")
        if figure not in self.summary:
            raise UsageError(unknown("figure", figure, self.summary))
        rows = self.summary[self.summary["task"] == self._task_meant(task)]
        table = rows.pivot(index="policy", columns="lineup", values=figure)
        return table.loc[rows["policy"].unique(), rows["lineup"].unique()]

    def heatmap(self, task: str | None = None, figure: str = "normalized", ax: Any = None) -> Any:
        """`matrix` as a picture, with each cell's interval where it has one. Returns its axes."""
        means, task = self.matrix(task, figure), self._task_meant(task)
        intervals = self.matrix(task, f"{figure}_ci") if f"{figure}_ci" in self.summary else None
        return plots.heatmap(means, intervals, tables.names(self._summaries), f"{figure} on {task}", ax)

    def _task_meant(self, task: str | None) -> str:
        tasks = dict.fromkeys(condition.task for condition in self._groups)
        wholes = [name for name in tasks if not any(name in parts for parts in self._about.suites.values())]
        if task is None and len(wholes) != 1:
            if self._about.sweep:
                raise UsageError("name the setting's value too, with at=")
            raise UsageError(f"name the task too, one of: {', '.join(tasks)}")
        if task is not None and task not in tasks:
            raise UsageError(unknown("task", task, tasks))
        return wholes[0] if task is None else task

    def _task_at(self, values: Any) -> str:
        tasks = {tuple(each.values()): task for task, each in self._about.sweep.items()}
        wanted = tuple(values) if isinstance(values, tuple | list) else (values,)
        if wanted not in list(tasks):
            played = (
                ", ".join(repr(each if each[1:] else each[0]) for each in tasks) or "none: this is no sweep"
            )
            raise UsageError(f"{brief(values)} is not among the values that were played ({played})")
        return tasks[wanted]

    def _placed(self, task: str) -> Record:
        """The first columns of a table."""
        return {"task": task, **self._about.sweep.get(task, {})}

    # The statistics

    def _parts(self, condition: Condition, policy: str) -> dict[str, pd.DataFrame]:
        """The policy's episodes by task: of a suite's tasks, or of the one task."""
        tasks = self._about.suites.get(condition.task, [condition.task])
        groups = {task: self._groups.get(Condition(task, condition.lineup), {}) for task in tasks}
        return {task: group[policy] for task, group in groups.items() if policy in group}

    def _means_by_seed(self, suite: Condition, policy: str) -> pd.DataFrame:
        """Over a suite's tasks. They may share a seed's luck, so they count as one."""
        count, parts = len(self._about.suites[suite.task]), self._parts(suite, policy).values()
        if not parts:
            return pd.DataFrame()
        seeds = pd.concat(parts).query("gradable").groupby("seed", sort=False)
        means = (seeds[_GRADES].sum(min_count=count) / count).assign(unit=seeds["unit"].min(), gradable=True)
        means = means.join(seeds[["privileged", "seat", "partners"]].first())
        return means[seeds.size() == count].reset_index()

    @cached_property
    def _summaries(self) -> list[Record]:
        return [self._summarize(each, policy) for each, groups in self._groups.items() for policy in groups]

    def _summarize(self, condition: Condition, policy: str) -> Record:
        """A suite's counts, metrics and tails are those of all its tasks' episodes."""
        groups, parts = self._groups[condition], self._parts(condition, policy)
        rows, first, episodes = groups[policy], next(iter(groups)), pd.concat(parts.values())
        normalized = _grades(rows, "normalized")
        by_task = {task: _grades(part, "normalized") for task, part in parts.items()}
        pooled = np.concatenate(list(by_task.values()))
        lead = Estimate(math.nan, math.nan, math.nan) if policy == first else _lead(rows, groups[first])
        worst_task = min(by_task, key=lambda task: statistics.mean(by_task[task]))
        summary = {
            **self._placed(condition.task),
            "policy": policy,
            "privileged": bool(rows["privileged"].iloc[0]),
            "episodes": len(episodes),
            "cases": len(episodes.drop_duplicates(["task", "case"])),
            "failed": int(episodes["error"].notna().sum()),
            "reward": statistics.mean(_grades(rows, "reward")),
            "normalized": statistics.mean(normalized),
            "normalized_ci": statistics.bootstrap_interval(normalized),
            "interquartile_mean": statistics.interquartile_mean(pooled),
            "worst_tenth": statistics.worst_tenth(pooled),
            "score": statistics.mean(_by_case(rows, "score")),
            "versus": None if policy == first else first,
            "difference": lead.mean,
            "difference_ci": (lead.low, lead.high),
            "worst_task": worst_task if condition.task in self._about.suites else None,
            **episodes[["lineup", "seat", "partners"]].iloc[0].dropna(),
        }
        if self._about.sweep:
            summary |= self._sweep_figures(condition, policy)
        if self._about.in_sample:
            summary["in_sample"] = any(task in self._about.in_sample for task in parts)
        if "seat" in summary:
            effects = _grades(rows, "welfare_effect")
            summary["welfare_effect"] = statistics.mean(effects)
            summary["welfare_effect_ci"] = statistics.bootstrap_interval(effects)
        return summary | {kind: _known_means(episodes, kind) for kind in ("metrics", "usage")}

    def _sweep_figures(self, condition: Condition, policy: str) -> Record:
        """Each value has its own anchors, so a sweep pairs rewards too, and pairs values with the first."""
        groups, values = self._groups[condition], list(self._about.sweep[condition.task].values())
        first_value = next(iter(next(iter(self._about.sweep.values())).values()))
        start = Condition(self._task_at([first_value, *values[1:]]), condition.lineup)
        rows, first_policy = groups[policy], next(iter(groups.values()))
        at_start = self._groups.get(start, {}).get(policy, rows.iloc[:0])
        figures: Record = {"reward_ci": statistics.bootstrap_interval(_grades(rows, "reward"))}
        for name, other, figure in (
            ("reward_difference", first_policy, "reward"),
            ("reward_change", at_start, "reward"),
            ("normalized_change", at_start, "normalized"),
        ):
            mean, low, high = _lead(rows, other, figure)
            figures |= {name: mean, f"{name}_ci": (low, high)}
        return figures

    # Text and files

    def describe_failures(self) -> str:
        """How many episodes failed, with each policy's first traceback."""
        failures: dict[tuple[Condition, str], list[Row]] = {}
        for row in self.failures:
            failures.setdefault((Condition(row.task, row.lineup), row.policy), []).append(row)
        lines = []
        for (condition, policy), rows in failures.items():
            who = _whose_failure(marked(policy, rows[0].privileged), {row.failed_seat for row in rows})
            count = f"{len(rows)} of {len(self._groups[condition][policy])}"
            lines.append(f"{who} failed {count} episodes of {condition}, first at seed {rows[0].seed}:")
            lines += [f"  {line}" for line in str(rows[0].error).splitlines()]
        return "\n".join(map(one_line, lines))

    def to_json(self) -> str:
        """The summary as a list of objects. A figure that does not exist is null."""
        return json.dumps(_with_null([_flat(summary) for summary in self._summaries]), indent=2)

    def to_csv(self, path: str | Path) -> None:
        """The episodes. Text that a spreadsheet would take for a formula gets an apostrophe in front."""
        _write(path, self._as_csv(), "a table of episodes", "policy,privileged,seed")

    def save(self, path: str | Path) -> None:
        """Everything, as JSON that `load` reads back."""
        _write(path, self._as_stored(), "an evaluation's results", f'"{MARK}"')

    def _as_csv(self) -> str:
        cells = self.episodes.map(lambda cell: as_cell(cell) if isinstance(cell, str) else cell)
        return cells.rename(columns=as_cell).to_csv(index=False, lineterminator="\r\n")

    def _as_stored(self) -> str:
        stored = {"format": MARK, "format_version": store.FORMAT, **self._about.model_dump(exclude_none=True)}
        return json.dumps(stored | {"episodes": _with_null([_fields(row) for row in self._rows])}) + "\n"

    def _files(self) -> dict[str, str]:
        summary = self.to_json() + "\n"
        return {store.RESULTS: self._as_stored(), store.EPISODES: self._as_csv(), store.SUMMARY: summary}

    @classmethod
    def load(cls, path: str | Path) -> "Results":
        """From a file that `save` wrote, or the folder of a run, finished or not. No policy is needed."""
        file = Path(path).expanduser()
        if file.is_dir() and (file / store.RESULTS).exists():
            file /= store.RESULTS
        try:
            results, version = cls._from_journal(file) if file.is_dir() else cls._from_file(file)
        except OSError as error:
            raise UsageError(f"cannot read {error.filename or file}: {error.strerror}") from None
        except UsageError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise UsageError(f"{file} is damaged, or does not hold an evaluation's results") from None
        if version == 1:
            about = results._about
            results = cls(
                migration.with_failures_priced(results._rows, about.pool, about.keyed), **dict(about)
            )
        if results.incomplete:
            warnings.warn(f"{path}: {results._notice()}", EvaluationWarning, stacklevel=2)
        return results

    @classmethod
    def _from_file(cls, file: Path) -> tuple["Results", int]:
        stored = json.loads(file.read_bytes())
        check_format_version(stored["format_version"], store.FORMAT, file)
        rows = [_with_nan(row) | {"error": row["error"]} for row in stored.pop("episodes")]
        return cls(TypeAdapter(list[Row]).validate_python(rows), **stored), stored["format_version"]

    @classmethod
    def _from_journal(cls, folder: Path) -> tuple["Results", int]:
        if not (settings := store.read_settings(folder)):
            raise UsageError(f"{folder} has no {store.RESULTS} and no {store.SETTINGS}: it is not a run's")
        outcomes = store.parse_journal((folder / store.JOURNAL).read_bytes(), folder)
        version = settings["format_version"]
        manifests = (
            migration.manifests_of(settings, outcomes) if version == 1 else store.read_manifests(folder)
        )
        return cls._of(list(manifests), outcomes, settings["pool"], bool(settings["host's key"])), version

    def _notice(self) -> str:
        graded, missing = len(self._rows), self._about.missing
        return f"This run is incomplete: {graded} of its {graded + missing} episodes are graded."

    def _layout(self) -> Iterable[tables.Block]:
        if self.incomplete:
            yield tables.Title(self._notice())
        yield from tables.layout(self._summaries, self._about)

    def __repr__(self) -> str:
        return tables.as_text(self._layout())

    def _repr_html_(self) -> str:
        return tables.as_html(self._layout(), self.describe_failures())


def _by_case(rows: pd.DataFrame, figure: str) -> np.ndarray:
    """The mean of each case's repeats. If one of them is not known, neither is their mean."""
    cases, _ = pd.factorize(rows["unit"])
    return np.bincount(cases, rows[figure]) / np.bincount(cases)


def _grades(rows: pd.DataFrame, figure: str) -> np.ndarray:
    """A failed episode is never left out, but a case on which an anchor failed is."""
    return _by_case(rows[rows["gradable"]], figure)


def _lead(ours: pd.DataFrame, theirs: pd.DataFrame, figure: str = "normalized") -> Estimate:
    """On the seeds that both played."""
    pairs = ours[ours["gradable"]].merge(theirs[theirs["gradable"]], on="seed", suffixes=("", "_versus"))
    return statistics.paired_difference(_by_case(pairs, figure), _by_case(pairs, f"{figure}_versus"))


def _known_means(episodes: pd.DataFrame, kind: str) -> dict[str, float]:
    """Of each metric or usage figure, over the cases that have it."""
    figures = pd.DataFrame(list(episodes[kind]), dtype=float).replace([math.inf, -math.inf], math.nan)
    cases = [episodes["task"].to_numpy(), episodes["unit"].to_numpy()]
    return figures.groupby(cases).mean().mean().to_dict()


def _fields(row: Row) -> Record:
    return {name: part for name, part in row._asdict().items() if part is not None or name not in _OF_LINEUPS}


def _flat(record: Record) -> Record:
    """Metrics and usage become fields too, with a prefix only where the name is taken."""
    flat = {name: value for name, value in record.items() if name not in ("metrics", "usage")}
    for prefix, kind in (("metric_", "metrics"), ("usage_", "usage")):
        for name, value in record[kind].items():
            while name in flat or name in Row._fields or name in _OF_SUMMARIES:
                name = prefix + name
            flat[name] = value
    return flat


def _with_null(value: Any) -> Any:
    return json.loads(json.dumps(value), parse_constant=lambda _: None)


def _with_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_nan(part) for name, part in value.items()}
    return math.nan if value is None else value


def _whose_failure(policy: str, seats: set[str | None]) -> str:
    partners = [f"the partner in {seat}" for seat in sorted(filter(None, seats))]
    if not partners:
        return policy
    return " or ".join([policy, *partners]) if None in seats else f"Beside {policy}, {' or '.join(partners)}"


def _write(place: str | Path, text: str, kind: str, sign: str) -> None:
    """A file of this kind has the `sign` in its first bytes."""

    def is_of_kind(path: Path) -> bool:
        with path.open("rb") as file:
            return sign.encode() in file.read(1000)

    check_replaceable(path := Path(place).expanduser(), kind, is_of_kind)
    replace_file(path, text.encode(errors="backslashreplace"))
