"""`evaluate`: plans the episodes, has them played, and gathers the results."""

import hashlib
import numbers
import threading
import warnings
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from supplymind.harness.core import pools, registry
from supplymind.harness.core.fresh import secret_for
from supplymind.harness.core.grading import Anchors
from supplymind.harness.core.lineups import Partners, seat_in
from supplymind.harness.core.rng import MASK
from supplymind.harness.core.tasks import ScenarioWarning, Task, Tasks
from supplymind.harness.display.progress import ProgressBar, say
from supplymind.harness.errors import FatalPolicyError, UsageError, brief, check_count
from supplymind.harness.evaluation.casts import Cast
from supplymind.harness.evaluation.cluster import play_on_cluster
from supplymind.harness.evaluation.dispatch import play_locally
from supplymind.harness.evaluation.jobs import Job, JobKey, Outcome
from supplymind.harness.evaluation.plan import (
    ANCHOR_PREFIX,
    Policies,
    TaskPlan,
    cases_of,
    label_policies,
    label_tasks,
)
from supplymind.harness.evaluation.results import Results
from supplymind.harness.evaluation.rows import EvaluationWarning
from supplymind.harness.evaluation.sheet import Sheet
from supplymind.harness.evaluation.store import Store, secret_to_go_on
from supplymind.harness.evaluation.trace_folder import TraceFolder
from supplymind.harness.workers import MOST_WORKERS, count_workers

MOST_EPISODES = 100_000
DEFAULT_CONCURRENCY = 8


def evaluate(
    policy: Policies,
    task: Tasks,
    episodes: int = 100,
    *,
    pool: str = "test",
    seed: int = 0,
    workers: int | None = None,
    out: str | Path | None = None,
    scheduler: Any = None,
    progress: bool = True,
    concurrency: int = DEFAULT_CONCURRENCY,
    retry_failed: bool = False,
    key: str | None = None,
    trace: str | Path | None = None,
    timeout: float | None = None,
    partners: Partners | None = None,
    seat: str | None = None,
) -> Results:
    """Plays every policy on the same cases of every task: those of the seeds from `seed` upwards.

    Args:
        policy: A policy or its name, a list of them, or a mapping from labels to them.
        task: A task's or a suite's name, a scenario or its file's path, or a list of these.
        episodes: How many for each policy and task.
        pool: "train", "eval", "test", or "fresh" for cases from a secret that is drawn for this run.
        seed: The first episode's seed.
        workers: Processes to use; all cores by default. With 1, episodes run in this process.
        out: A folder that keeps each episode as it ends. The same call then goes on where it stopped.
        scheduler: A Dask scheduler's address, or a `distributed.Client`, to use instead of `workers`.
        progress: Whether to show a bar on standard error.
        concurrency: How many episodes run at once for a policy with `waits_on_network = True`.
        retry_failed: Whether to play again the failed episodes that are stored in `out`.
        key: A host's secret, under which seeds lead to other cases; SUPPLYMIND_KEY by default.
            In the fresh pool, an earlier run's `secret`, to meet its cases again.
        trace: A folder that gets each episode's trace, as TASK/POLICY/seedN.jsonl.
        timeout: Seconds after which one episode fails. No limit by default.
        partners: Policies for other seats, by seat. `"warehouses"` stands for every warehouse not named.
        seat: The seat that the policies play and are graded in; the orchestrator's by default.
    """
    first = pools.check_seed(seed)
    seeds = range(first, first + check_count("episodes", episodes, MOST_EPISODES))
    if seeds[-1] > MASK:
        raise UsageError("the last episode's seed would be past 2**64 - 1")
    if not isinstance(out, str | Path | None) or out == "":
        raise UsageError(f"out must be a folder's path, not {brief(out)}")
    processes, concurrency = count_workers(workers), check_count("concurrency", concurrency, MOST_WORKERS)
    is_fresh = pool == pools.FRESH
    key = key if is_fresh else pools.host_key(key)
    secret = secret_for(key or (secret_to_go_on(out) if out else None)) if is_fresh else None
    hidden = secret or key
    policies = label_policies(policy)
    tasks, suites = label_tasks(task)
    if isinstance(policy, Mapping):
        _refuse_seats_as_labels(policies, tasks.values())
    lineups: Any = partners.by_name if isinstance(partners, _LineUps) else {None: partners}
    cases = {label: cases_of(each, seeds, pool, hidden, processes, progress) for label, each in tasks.items()}
    plans = [
        TaskPlan.of(label, Cast.of(each, name, lineup, seat), policies, cases[label])
        for label, each in tasks.items()
        for name, lineup in lineups.items()
    ]
    sheets = [plan.sheet(suites) for plan in plans]
    timeout = _checked_timeout(timeout)
    jobs = list({job.key: job for plan in plans for job in plan.jobs(timeout)}.values())
    if scheduler is None:
        _warn_of_obstacles(plans)

    with ExitStack() as stack:
        store = None
        settings = _settings(plans, seeds, pool, key, secret) if out or trace is not None else {}
        traces = None if trace is None else TraceFolder(trace, plans, settings)
        if out:
            store = stack.enter_context(Store(out, settings, sheets, None if key else secret))
        outcomes: dict[JobKey, Outcome] = store.outcomes if store else {}
        failed = {each: outcome for each, outcome in outcomes.items() if retry_failed and outcome.error}
        if is_fresh and not all(outcome.outage for outcome in failed.values()):
            failed = {each: outcome for each, outcome in failed.items() if outcome.outage}
            message = "a fresh case is played again only after an outage, so the other failures stand"
            warnings.warn(message, EvaluationWarning, stacklevel=2)
        to_play = [
            replace(job, keeps_play=bool(store) and not job.player.label.startswith(ANCHOR_PREFIX))
            for job in jobs
            if job.key not in outcomes or job.key in failed
        ]
        if not to_play:
            say(f"{out} holds this run, finished. Nothing is played: these are its stored results.")
        elif outcomes:
            say(f"Going on with the run in {out}: {len(to_play)} of its {len(jobs)} episodes are left.")
        if traces:
            stack.enter_context(traces)
            to_play = [traces.assign(job, on_cluster=scheduler is not None) for job in to_play]
            if untraced := traces.count_missing(outcomes.keys() - {job.key for job in to_play}):
                message = f"{untraced} episodes in {out} are not played again, and have no trace in {trace}"
                warnings.warn(message, EvaluationWarning, stacklevel=2)
        bar = ProgressBar("episodes" if progress else None, len(jobs), len(jobs) - len(to_play))

        def record(job: Job, outcome: Outcome) -> None:
            if hidden and outcome.error:
                outcome.error = _without_secrets(outcome.error, hidden, [job])
            if traces:
                traces.collect(job, outcome)
            outcomes[job.key] = outcome
            if store:
                store.add(job.key, outcome)
            bar.advance()

        try:
            with bar:
                if scheduler is None:
                    isolate = workers != 1 or timeout is not None  # only a process can be ended
                    play_locally(to_play, record, processes, concurrency, isolate)
                elif to_play:
                    play_on_cluster(to_play, record, scheduler, concurrency)
        except FatalPolicyError as error:
            if hidden:
                raise FatalPolicyError(_without_secrets(str(error), hidden, jobs)) from None
            raise
        results = Results._of(sheets, outcomes, pool, bool(key), None if key else secret)
        if store:
            store.finish(results)
    if results.failures:
        warnings.warn(results.describe_failures(), EvaluationWarning, stacklevel=2)
    for plan, sheet in {
        plan.label: (plan, sheet) for plan, sheet in zip(plans, sheets, strict=True)
    }.values():
        if warning := plan.task.validate(_graded_cases(plan, sheet, outcomes), pool):
            warnings.warn(warning, ScenarioWarning, stacklevel=2)
    return results


def _graded_cases(plan: TaskPlan, sheet: Sheet, outcomes: Mapping[JobKey, Outcome]) -> list[pools.Case]:
    cases = []
    for case_seed, seed in reversed(plan.first_seeds.items()):
        played: Any = [outcomes.get((plan.label, label, seed)) for label in sheet.anchor_policies]
        if all(each and not each.error for each in played):
            cases.append(pools.Case(case_seed, Anchors(played[0].result, played[1].result)))
    return cases


def cross_play(
    policies: Policies, lineups: Mapping[str, Partners], task: Tasks, episodes: int = 100, **options: Any
) -> Results:
    """Plays every policy among every line-up, on the same cases. See `Results.matrix` and `Results.heatmap`.

    Args:
        policies: As `evaluate` takes them.
        lineups: The partners of each line-up, by a name for it. An empty mapping is the scripts.
        task: As `evaluate` takes it.
        episodes: How many for each policy, line-up and task.
        options: Any other argument of `evaluate` but `partners`.
    """
    if "partners" in options:
        raise UsageError("cross_play takes its partners from the line-ups")
    named = isinstance(lineups, Mapping) and all(isinstance(name, str) and name for name in lineups)
    if not (named and lineups and all(isinstance(each, Mapping) for each in lineups.values())):
        example = '{"scripts": {}, "liars": {"warehouses": liar}}'
        raise UsageError(f"lineups must map names to partners, as in {example}, not {brief(lineups)}")
    every_lineup: Any = _LineUps(lineups)
    return evaluate(policies, task, episodes, partners=every_lineup, **options)


class _LineUps(NamedTuple):
    by_name: Mapping[str, Partners]


def _refuse_seats_as_labels(labels: Iterable[str], tasks: Iterable[Task]) -> None:
    seatings = [seating for task in tasks if (seating := seat_in(task, None)[0])]
    seats = {name for seating in seatings for name in [*seating.roles, *seating.groups]}
    if mistaken := [label for label in labels if label in seats]:
        raise UsageError(
            f"{', '.join(mistaken)}: a seat's name is no label, as each policy is graded in one seat. "
            "To put policies into other seats, give partners={seat: policy}"
        )


def _checked_timeout(timeout: Any) -> float | None:
    if timeout is None:
        return None
    if isinstance(timeout, bool) or not isinstance(timeout, numbers.Real) or not float(timeout) > 0:
        raise UsageError(f"timeout must be a number of seconds above 0, not {brief(timeout)}")
    return min(float(timeout), threading.TIMEOUT_MAX / 2)


def _warn_of_obstacles(plans: list[TaskPlan]) -> None:
    stuck = {p.label: p.obstacle for plan in plans for p in plan.players if p.obstacle and not p.concurrent}
    for label, obstacle in stuck.items():
        message = (
            f"{label} cannot be copied whole ({obstacle}), so its episodes run one by one in this process "
            "and share that part. To avoid that, make it a class that creates such things in __init__."
        )
        warnings.warn(message, EvaluationWarning, stacklevel=3)


def _settings(
    plans: list[TaskPlan], seeds: range, pool: str, key: str | None, secret: str | None
) -> dict[str, Any]:
    settings: dict[str, Any] = {
        "supplymind": registry.release(),
        "tasks": list(dict.fromkeys(plan.label for plan in plans)),
        "policies": list(plans[0].policies),
        "episodes": len(seeds),
        "pool": pool,
        "seed": seeds[0],
        "host's key": key_digest(key),
    }
    if secret:
        settings["secret"] = key_digest(secret)
    if models := {name: model for plan in plans for name, model in plan.models().items()}:
        settings["models"] = models
    if names := list(dict.fromkeys(plan.cast.name for plan in plans if plan.cast.name)):
        settings["line-ups"] = names
    for plan in plans:
        settings |= plan.settings()
    return settings


def key_digest(key: str | None) -> str | None:
    """Slow and short: enough to notice another key, and of little use in finding this one."""
    return hashlib.pbkdf2_hmac("sha256", key.encode(), b"supplymind eval", 200_000, 4).hex() if key else None


def _without_secrets(text: str, key: str, jobs: list[Job]) -> str:
    for case_seed in {job.case_seed for job in jobs}:
        text = text.replace(str(case_seed), "[case seed]").replace(f"{case_seed:x}", "[case seed]")
    return text.replace(key, "[key]").replace(repr(key)[1:-1], "[key]")
