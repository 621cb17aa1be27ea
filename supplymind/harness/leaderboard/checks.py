"""Replays a stored run, and grades it anew."""

import json
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from supplymind.harness.core import pools, registry
from supplymind.harness.core.driver import compute_anchors
from supplymind.harness.core.grading import CONDUCT
from supplymind.harness.core.policies import policy_names
from supplymind.harness.core.pools import FRESH, Case
from supplymind.harness.core.rng import MASK
from supplymind.harness.core.tasks import Task, builtin_task, load_task, load_tasks
from supplymind.harness.episode import episode_of_case
from supplymind.harness.errors import UsageError
from supplymind.harness.evaluation import store
from supplymind.harness.evaluation.jobs import IDLE, JobKey, Outcome, replayed
from supplymind.harness.evaluation.plan import MOST_EPISODES, TaskPlan, case_of, key_digest, plays_elsewhere
from supplymind.harness.evaluation.results import Results
from supplymind.harness.evaluation.store import Manifest
from supplymind.harness.workers import InProcess, Processes

MOST_BYTES = 2**30  # of an unpacked archive
TOLERANCE = 1e-6


class RunSettings(BaseModel):
    """Those that a board needs."""

    supplymind: str
    tasks: list[str] = Field(min_length=1)
    policies: list[str] = Field(min_length=1)
    episodes: int = Field(ge=1, le=MOST_EPISODES)
    pool: str
    seed: int = Field(ge=0, le=MASK - MOST_EPISODES)
    key_digest: str | None = Field(alias="host's key")
    models: dict[str, dict[str, Any]] = {}
    agent: dict[str, Any] | None = None

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.episodes)


class Checked(NamedTuple):
    name: str
    settings: RunSettings
    results: Results
    titles: dict[str, str]  # by a task's label in this run: its name on the board
    played_again: list[JobKey]  # a key for each time that an episode was
    seal: str


def check_run(path: Path, workers: Processes | InProcess) -> Checked:
    try:
        with _unpacked(path) as folder:
            return _check(path.resolve().name.removesuffix(".zip"), folder, workers)
    except UsageError as error:
        raise UsageError(f"{path} is refused: {error}") from None
    except OSError as error:
        raise UsageError(f"{path} is refused: cannot read {error.filename}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, RecursionError, zipfile.BadZipFile, zlib.error):
        raise UsageError(f"{path} is refused: it is damaged, or not a run's folder or a zip of one") from None


@contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    if path.is_dir():
        yield path
        return
    with zipfile.ZipFile(path) as archive, TemporaryDirectory() as folder:
        members = [each for each in archive.infolist() if Path(each.filename).name in store.FILES]
        if len({Path(each.filename).parent for each in members}) > 1:
            raise UsageError("it holds several runs: pack each by itself")
        if len({each.filename for each in members}) < len(members):
            raise UsageError("it holds a file twice, as if two runs had been packed into it: pack one anew")
        if sum(each.file_size for each in members) > MOST_BYTES:
            raise UsageError(f"it unpacks to over {MOST_BYTES // 2**20} MB: give its folder")
        for member in members:
            (Path(folder) / Path(member.filename).name).write_bytes(archive.read(member))
        yield Path(folder)


def _check(name: str, folder: Path, workers: Processes | InProcess) -> Checked:
    if not (stored := store.read_settings(folder)):
        raise UsageError(f"it has no {store.SETTINGS}. Give the folder of `supplymind eval --out`")
    if stored["format_version"] == 1:
        raise UsageError("it was stored without its actions, so it cannot be replayed. Run it again")
    settings = RunSettings.model_validate(stored)
    manifests = store.read_manifests(folder)
    if any(manifest.partners or manifest.seat or manifest.lineup for manifest in manifests):
        raise UsageError("it has partners or another seat, and a board compares play among the scripts")
    if [(manifest.task, list(manifest.privileged)) for manifest in manifests] != [
        (task, settings.policies) for task in settings.tasks
    ]:
        raise _edited(f"{store.SETTINGS} and {store.MANIFESTS} name other tasks or policies")
    entries = list(store.journal_entries((folder / store.JOURNAL).read_bytes(), folder))
    outcomes = dict(entries)
    _check_complete(settings, outcomes)
    if not (folder / store.SEAL).exists():
        raise UsageError(f"it is incomplete: it has no {store.SEAL}. Run its command again, to finish it")

    tasks = {manifest.task: _task_of(manifest, stored[f"scenario {manifest.task}"]) for manifest in manifests}
    key = _key_of(settings, folder)
    regraded = [_replay(manifest, tasks, settings, key, outcomes, workers) for manifest in manifests]
    if changed := store.changed_since_sealed(folder):
        raise _edited(f"{' and '.join(changed)} changed after the run had ended")
    results = Results._of(regraded, outcomes, settings.pool, bool(settings.key_digest))
    again = [key for key, outcome in entries if outcome is not outcomes[key]]
    titles = {label: _title(task) for label, task in tasks.items()}
    return Checked(name, settings, results, titles, again, (folder / store.SEAL).read_text("utf-8"))


def _edited(sign: str) -> UsageError:
    return UsageError(f"it was edited, or played under other rules: {sign}")


def _check_complete(settings: RunSettings, outcomes: dict[JobKey, Outcome]) -> None:
    planned = len(settings.tasks) * len(settings.policies) * settings.episodes
    played = [outcome for key, outcome in outcomes.items() if key[1] in settings.policies]
    if any(task not in settings.tasks or seed not in settings.seeds for task, _, seed in outcomes):
        raise _edited("it holds episodes that its settings leave out")
    if len(played) < planned:
        raise UsageError(f"it is incomplete: {len(played)} of its {planned} episodes were played")
    if lost := sum(outcome.outage for outcome in played):
        raise UsageError(f"it is incomplete: an outage ended {lost} episodes. Finish it with --retry-failed")


def _task_of(manifest: Manifest, fingerprint: str) -> Task:
    if manifest.scenario is None:
        task = builtin_task(manifest.built_in or "")
    else:
        model = registry.environment(manifest.scenario["environment"]).scenario_model
        task = load_task(model.parse(manifest.scenario))
    if task.scenario.fingerprint() != fingerprint:
        raise _edited(f"the numbers of {manifest.task} are not those that it was played with")
    return task


def _title(task: Task) -> str:
    return task.name if task.is_built_in else f"{task.name} (own scenario {task.scenario.fingerprint()[:8]})"


def _key_of(settings: RunSettings, folder: Path) -> str | None:
    if settings.pool == FRESH and settings.key_digest:
        raise UsageError("its secret was given and not drawn, so its cases may have been known")
    if settings.pool == FRESH:
        return store.read_secret(folder)
    key = pools.host_key() if settings.key_digest else None
    if key_digest(key) != settings.key_digest:
        raise UsageError(f"it was played under a host's key: set {pools.KEY_VARIABLE} to that key")
    return key


def _replay(
    manifest: Manifest,
    tasks: dict[str, Task],
    settings: RunSettings,
    key: str | None,
    outcomes: dict[JobKey, Outcome],
    workers: Processes | InProcess,
) -> Manifest:
    """The manifest as it should be. Nothing in the stored one that a replay can tell is taken on trust."""
    task, seeds, label = tasks[manifest.task], settings.seeds, manifest.task
    for suite in manifest.suites:
        if not all(each in tasks.values() for each in load_tasks(suite)) or task not in load_tasks(suite):
            raise _edited(f"it does not hold the suite {suite}")
    draw = partial(case_of, task, settings.pool, key, seeds, screened=settings.agent is None)
    plays = [(seed, {name: outcomes[label, name, seed] for name in settings.policies}) for seed in seeds]
    cases = {}
    for seed, case, metrics in workers.map(partial(_replay_case, task, draw), plays):
        claimed, cases[seed] = manifest.anchors(seed, outcomes), case
        if not all(map(_is_close, claimed, case.anchors or ())):
            raise _edited(f"{label}, seed {seed}: its anchors are {list(claimed)}, not {case.anchors}")
        for name, figures in metrics.items():  # a later release may have more
            outcomes[label, name, seed].metrics |= figures
    installed = policy_names(task.environment)
    policies = {name: name if name in installed else plays_elsewhere for name in settings.policies}
    suites = {suite: [label] for suite in manifest.suites}
    regraded = TaskPlan(store.Condition(label), task, cases, policies).manifest(suites, {})
    regraded.privileged |= {name: True for name, declared in manifest.privileged.items() if declared}
    return regraded


def _replay_case(
    task: Task, draw: Callable[[int], Case], plays: tuple[int, dict[str, Outcome]]
) -> tuple[int, Case, dict[str, dict[str, float]]]:
    """The seed, its case with the anchors, and each policy's metrics."""
    seed, outcomes = plays
    case, metrics = draw(seed), {}
    for policy, stored in outcomes.items():
        place, episode = f"{policy} on {task.name}, seed {seed}", episode_of_case(task, case, seed)
        if stored.error:
            if stored.result is None or not stored.result <= episode.play(IDLE).result + TOLERANCE:
                raise _edited(f"{place}: a failed episode counts at no better than {IDLE}")
            metrics[policy] = dict.fromkeys(CONDUCT, math.nan)
            continue
        try:
            again = replayed(episode, stored.actions)
        except UsageError as error:
            raise _edited(f"{place}: {error}") from None
        for name, claimed in _figures(stored).items():
            if not _is_close(claimed, value := _figures(again).get(name)):
                raise _edited(f"{place}: its {name} is {claimed}, and its actions give {value}")
        metrics[policy] = dict.fromkeys(CONDUCT, math.nan) | again.metrics
    return seed, Case(case.seed, case.anchors or compute_anchors(task, case.seed)), metrics


def _figures(outcome: Outcome) -> dict[str, float | None]:
    return outcome.model_dump(include={"result", "own_score", "steps"}) | outcome.metrics


def _is_close(first: float | None, second: float | None) -> bool:
    if first is None or second is None or math.isnan(second):
        return json.dumps(first) == json.dumps(second)
    return math.isclose(first, second, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
