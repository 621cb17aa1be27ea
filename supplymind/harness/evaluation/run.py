"""`evaluate`: has a plan's episodes played, keeps them, and gathers the results."""

import numbers
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from supplymind.harness.core import pools
from supplymind.harness.core.fingerprint import fingerprint
from supplymind.harness.core.lineups import Partners
from supplymind.harness.core.snapshots import cannot_copy
from supplymind.harness.core.tasks import ScenarioWarning, Tasks
from supplymind.harness.display.progress import ProgressBar, say
from supplymind.harness.errors import EvaluationWarning, FatalPolicyError, UsageError, brief, check_count
from supplymind.harness.evaluation.cluster import play_on_cluster
from supplymind.harness.evaluation.costs import Budget
from supplymind.harness.evaluation.dispatch import DEFAULT_CONCURRENCY, play_locally
from supplymind.harness.evaluation.jobs import Job, JobKey, Outcome
from supplymind.harness.evaluation.plan import LineUps, Plan, Policies
from supplymind.harness.evaluation.results import Results
from supplymind.harness.evaluation.store import STEPS, Store
from supplymind.harness.io.atomic import replace_file
from supplymind.harness.traces import places
from supplymind.harness.traces.lines import looks_like_trace
from supplymind.harness.workers import MOST_WORKERS, count_workers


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
    max_cost: float | None = None,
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
        max_cost: Starts no episode that would take the run's models over this cost, with what `out` holds.
    """
    processes, concurrency = count_workers(workers), check_count("concurrency", concurrency, MOST_WORKERS)
    timeout = _checked_timeout(timeout)
    cases: dict[str, Any] = {"pool": pool, "seed": seed, "key": key, "workers": processes}
    plan = Plan(policy, task, episodes, **cases, out=out, partners=partners, seat=seat, progress=progress)
    if scheduler is None:
        _warn_of_obstacles(plan)
    budget = None if max_cost is None else Budget(max_cost, plan)

    with Run(plan, trace, timeout) as run:
        jobs = run.jobs_left(retry_failed, remote=scheduler is not None)
        if not jobs:
            say(f"{out} holds this run, finished. Nothing is played: these are its stored results.")
        elif run.outcomes:
            left = f"{len(jobs)} of its {len(run.jobs)} episodes are left, those of the anchors included"
            say(f"Going on with the run in {out}: {left}.")
        with ProgressBar("episodes" if progress else None, len(run.jobs), len(run.jobs) - len(jobs)) as bar:

            def record(job: Job, outcome: Outcome) -> None:
                run.record(job, outcome)
                bar.advance()
                if budget:
                    budget.record(job.key, outcome)

            for batch in budget.batches(jobs, run.outcomes, concurrency) if budget else [jobs]:
                if scheduler is None:
                    isolate = workers != 1 or timeout is not None  # only a process can be ended
                    play_locally(batch, record, processes, concurrency, isolate)
                elif batch:
                    play_on_cluster(batch, record, scheduler, concurrency)
        results = run.finish()
    if budget and results.incomplete:
        advice = "It goes on with a higher max_cost, or none." if out else "With out, a run can go on later."
        warnings.warn(f"{budget.why_stopped()} {advice}", EvaluationWarning, stacklevel=2)
    if results.failures:
        warnings.warn(results.describe_failures(), EvaluationWarning, stacklevel=2)
    for warning in run.validate_scenarios(results):
        warnings.warn(warning, ScenarioWarning, stacklevel=2)
    return results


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
    return evaluate(policies, task, episodes, partners=LineUps(lineups), **options)


class Run:
    """A plan under way: what has been played, and where it is kept. Its jobs may be played anywhere."""

    def __init__(self, plan: Plan, trace: object = None, timeout: float | None = None) -> None:
        for part in plan.parts:
            part.task.check_gradable(part.cases[plan.seeds[0]])
        self.plan, self.jobs = plan, plan.jobs(timeout)
        self.outcomes: dict[JobKey, Outcome] = {}
        self._drawn_secret = None if plan.key else plan.secret
        self._traces = None if trace is None else _TraceFolder(trace, plan)
        self._store = Store(Path(plan.out).expanduser()) if plan.out else None

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            if self._store:
                stored = self._store.opened(self.plan.settings, self.plan.manifests, self._drawn_secret)
                self.outcomes = opened.enter_context(stored)
            if self._traces:
                opened.enter_context(self._traces)
            self._opened = opened.pop_all()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._opened.close()
        if isinstance(error, FatalPolicyError) and self.plan.secret:
            raise FatalPolicyError(self._without_secrets(str(error), self.jobs)) from None

    def jobs_left(self, retry_failed: bool = False, remote: bool = False) -> list[Job]:
        """`remote` workers may share no disk with this process, so they send their traces back."""
        failed = {key: outcome for key, outcome in self.outcomes.items() if retry_failed and outcome.error}
        if self.plan.pool == pools.FRESH and not all(outcome.outage for outcome in failed.values()):
            failed = {key: outcome for key, outcome in failed.items() if outcome.outage}
            message = "a fresh case is played again only after an outage, so the other failures stand"
            warnings.warn(message, EvaluationWarning, stacklevel=3)
        left, untraced = [], 0
        for job in self.jobs:
            traces = None if job.is_anchor else self._traces
            if job.key not in self.outcomes or job.key in failed:
                path = traces.claim(job.key) if traces else None
                keeps_play = bool(self._store) and not job.is_anchor
                left.append(replace(job, keeps_play=keeps_play, trace=(remote or path) if path else False))
            elif traces and not traces.path(job.key).exists():
                untraced += 1
        if untraced:
            message = f"{untraced} episodes in {self.plan.out} are not played again, and have no trace"
            warnings.warn(message, EvaluationWarning, stacklevel=3)
        return left

    def record(self, job: Job, outcome: Outcome) -> None:
        if self.plan.secret and outcome.error:
            outcome.error = self._without_secrets(outcome.error, [job])
        if self._traces and job.trace:
            self._traces.collect(job.key, outcome)
        self.outcomes[job.key] = outcome
        if self._store:
            self._store.add(job.key, outcome)

    @property
    def logged_steps(self) -> list[bytes]:
        return self._store.whole_lines(STEPS).splitlines() if self._store else []

    def log_step(self, step: Mapping[str, Any]) -> None:
        """For an agent that plays elsewhere, and must not play an interrupted episode from its start."""
        if self._store:
            self._store.append(STEPS, step)

    def finish(self) -> Results:
        """Of what has been played. A stored run is sealed once that is everything."""
        plan = self.plan
        results = Results._of(plan.manifests, self.outcomes, plan.pool, bool(plan.key), self._drawn_secret)
        if self._store and not results.incomplete:
            self._store.write(results._files())
            self._store.seal()
        return results

    def validate_scenarios(self, results: Results) -> Iterator[str]:
        graded = {(row.task, row.case) for row in results._rows if not row.ungradable}
        manifests = {manifest.task: manifest for manifest in self.plan.manifests}
        for label, part in {part.condition.task: part for part in self.plan.parts}.items():
            manifest, seeds = manifests[label], [seed for seed in part.cases if (label, seed) in graded]
            anchors = {part.cases[seed].seed: manifest.anchors(seed, self.outcomes) for seed in seeds}
            # Validation plays many episodes, so a sweep has it only where the anchors give a reason.
            if manifest.swept and all(map(part.task.environment.keeps_case, anchors.values())):
                continue
            if warning := part.task.validate(list(map(pools.Case._make, anchors.items())), self.plan.pool):
                yield f"{label}: {warning}" if manifest.swept else warning

    def _without_secrets(self, text: str, jobs: list[Job]) -> str:
        for case_seed in {job.case.seed for job in jobs}:
            text = text.replace(str(case_seed), "[case seed]").replace(f"{case_seed:x}", "[case seed]")
        secret = str(self.plan.secret)
        return text.replace(secret, "[key]").replace(repr(secret)[1:-1], "[key]")


class _TraceFolder:
    """It holds one run's traces. Those of a run that is repeated give way once an episode has been played."""

    def __init__(self, place: object, plan: Plan) -> None:
        self._folder = places.make_folder(places.as_path(place))
        self._folders = {str(part.condition): list(filter(None, part.condition)) for part in plan.parts}
        self._owner, self._digest = self._folder / ".supplymind-run", fingerprint(plan.settings).encode()
        self._earlier: list[Path] = []
        is_ours = self._owner.is_file() and self._owner.read_bytes() == self._digest
        if not is_ours and any(map(looks_like_trace, self._folder.rglob(f"*{places.SUFFIX}*"))):
            raise UsageError(
                f"{self._folder} holds the traces of another run, or of this one before an edit. "
                "Delete them, or give another folder"
            )

    def __enter__(self) -> None:
        with places.writing(self._folder):
            replace_file(self._owner, self._digest)

    def __exit__(self, *_: object) -> None:
        for path in self._earlier:
            path.replace(path.with_suffix(places.SUFFIX))

    def path(self, key: JobKey) -> Path:
        task, policy, seed = key
        folders = map(places.file_name, [*self._folders[task], policy])
        return self._folder.joinpath(*folders, f"seed{seed}{places.SUFFIX}")

    def claim(self, key: JobKey) -> Path:
        places.check_place(path := self.path(key))
        earlier = path.with_suffix(".earlier")
        if path.exists() and not earlier.exists():
            path.rename(earlier)
        if looks_like_trace(earlier):
            self._earlier.append(earlier)
        return path

    def collect(self, key: JobKey, outcome: Outcome) -> None:
        if outcome.trace:
            places.write_trace(self.path(key), outcome.trace)
            outcome.trace = None
        while self._earlier and not outcome.error:
            self._earlier.pop().unlink()


def _checked_timeout(timeout: Any) -> float | None:
    if timeout is None:
        return None
    if isinstance(timeout, bool) or not isinstance(timeout, numbers.Real) or not float(timeout) > 0:
        raise UsageError(f"timeout must be a number of seconds above 0, not {brief(timeout)}")
    return min(float(timeout), threading.TIMEOUT_MAX / 2)


def _warn_of_obstacles(plan: Plan) -> None:
    for label, player in {each.label: each for part in plan.parts for each in part.players}.items():
        if player.obstacle and not player.concurrent:
            message = f"{label} {cannot_copy(player.obstacle)} Until then it plays in this process."
            warnings.warn(message, EvaluationWarning, stacklevel=3)
