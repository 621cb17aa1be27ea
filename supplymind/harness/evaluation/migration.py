"""Brings what was stored in format 1 up to date. It had no manifests, and no figures for a failed episode."""

import math
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from supplymind.harness.core.driver import compute_anchors
from supplymind.harness.core.grading import Anchors
from supplymind.harness.core.policies import BASELINE, REFERENCE, find_policy, is_privileged, policy_names
from supplymind.harness.core.tasks import Task, builtin_task
from supplymind.harness.episode import episode_of_case
from supplymind.harness.errors import EvaluationWarning, UsageError
from supplymind.harness.evaluation.jobs import ANCHOR_PREFIX, IDLE, JobKey, Outcome
from supplymind.harness.evaluation.store import Manifest, Row


def manifests_of(settings: dict[str, Any], outcomes: Mapping[JobKey, Outcome]) -> Iterator[Manifest]:
    seeds = range(settings["seed"], settings["seed"] + settings["episodes"])
    for label in settings["tasks"]:
        task = _builtin(label)
        if task and task.scenario.fingerprint() != settings[f"scenario {label}"]:
            task = None
        cases: dict[int, tuple[int, Anchors | None]] = {seed: (seed, None) for seed in seeds}
        anchors = [_anchor_label(name, label, settings, outcomes) for name in (BASELINE, REFERENCE)]
        # The anchors of a fixed puzzle are played at the first seed alone.
        beyond_first = {
            policy for task_label, policy, seed in outcomes if task_label == label and seed > seeds[0] + 1
        }
        is_puzzle = task.is_fixed_puzzle if task else bool(beyond_first) and anchors[0] not in beyond_first
        if task and not settings["host's key"]:
            firsts: dict[int, int] = {}
            for seed in seeds:
                case = task.case_under(None, seeds[0] if is_puzzle else seed, settings["pool"])
                cases[seed] = firsts.setdefault(case.seed, seed), case.anchors
        elif is_puzzle:
            cases = dict.fromkeys(seeds, (seeds[0], None))
        yield Manifest(
            task=label,
            is_puzzle=is_puzzle,
            suites=[],
            privileged={policy: _is_privileged(policy, task) for policy in settings["policies"]},
            anchor_policies=anchors,
            cases=cases,
        )


def with_failures_priced(rows: list[Row], pool: str, keyed: bool) -> list[Row]:
    """At `noop`'s result on the case: from the run itself, or played now if the task is a built-in one."""
    unpriced = {index: row for index, row in enumerate(rows) if row.error and not row.ungradable}
    graded = {(row.task, row.case): row for row in rows if not row.error}
    idle = {(row.task, row.case): row for row in rows if row.policy == IDLE and not row.error}
    names = {row.task for row in unpriced.values()}
    tasks = {name: None if keyed else _task_played(name, rows, pool) for name in names}
    rows = list(rows)
    for index, row in unpriced.items():
        peer = graded.get((row.task, row.case))
        anchors = peer and Anchors(peer.baseline_reward, peer.target_reward)
        if task := tasks[row.task]:
            case = task.case_under(None, row.case, pool)
            episode = episode_of_case(task, case).play(IDLE)
            anchors = anchors or case.anchors or compute_anchors(task, case.seed)
            metrics = {name: float(value) for name, value in episode.game.metrics().items()}
            rows[index] = row._replace(metrics=metrics).graded(episode.result, anchors)
        elif stand_in := idle.get((row.task, row.case)):
            rows[index] = row._replace(metrics=stand_in.metrics).graded(stand_in.reward, anchors)
    if unknown := sum(math.isnan(rows[index].normalized) for index in unpriced):
        warnings.warn(
            f"{unknown} failed episodes count at the result of noop, which this run did not store and whose "
            "cases cannot be made again here. The means that they belong to are unknown: evaluate again",
            EvaluationWarning,
            stacklevel=3,
        )
    return rows


def _builtin(name: str) -> Task | None:
    with suppress(UsageError):
        return builtin_task(name)
    return None


def _task_played(name: str, rows: list[Row], pool: str) -> Task | None:
    """A changed scenario may bear a built-in task's name, and then its baseline gives it away."""
    task, sample = _builtin(name), next((row for row in rows if row.task == name and not row.error), None)
    if task and sample:
        baseline = episode_of_case(task, task.case_under(None, sample.case, pool)).play(BASELINE).result
        return task if math.isclose(baseline, sample.baseline_reward, abs_tol=1e-6) else None
    return task


def _anchor_label(name: str, task: str, settings: dict[str, Any], outcomes: Mapping[JobKey, Outcome]) -> str:
    played_apart = any(key[:2] == (task, ANCHOR_PREFIX + name) for key in outcomes)
    return name if name in settings["policies"] and not played_apart else ANCHOR_PREFIX + name


def _is_privileged(label: str, task: Task | None) -> bool:
    """Only an installed policy is looked at: no file of the user's is run."""
    with suppress(UsageError):
        if task and label in policy_names(task.environment):
            return is_privileged(find_policy(label, task.environment))
    return label == REFERENCE
