"""What a run keeps: a manifest for each task, and a journal of outcomes. Together they give graded rows."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from pydantic import BaseModel, TypeAdapter

from supplymind.harness.core.grading import LOWEST_SCORE, Anchors, Standing, grade, grade_among
from supplymind.harness.core.lineups import in_words
from supplymind.harness.errors import UsageError, check_format_version
from supplymind.harness.evaluation.jobs import JobKey, Outcome
from supplymind.harness.io.atomic import replace_file

FORMAT = 3
SETTINGS, MANIFESTS, JOURNAL, LOCK = "settings.json", "sheets.json", "journal.jsonl", ".lock"
RESULTS, EPISODES, SUMMARY = "results.json", "episodes.csv", "summary.json"
SECRET, SEAL, STEPS = "secret.txt", "seal.json", "steps.jsonl"
_DERIVED = (RESULTS, EPISODES, SUMMARY)
_SEALED = (SETTINGS, MANIFESTS, JOURNAL, SECRET, *_DERIVED)
FILES = (*_SEALED, SEAL)
# The other settings are digests.
_SHOWN = ("format_version", "supplymind", "tasks", "policies", "episodes", "pool", "seed")
UNGRADABLE = "The case cannot be graded, as an anchor failed on it:"


class Condition(NamedTuple):
    """Where policies are compared: a task or a suite, and in cross-play a line-up."""

    task: str
    lineup: str | None = None

    def __str__(self) -> str:
        return self.task if self.lineup is None else f"{self.task} among {self.lineup}"


class Row(NamedTuple):
    """One episode. If it failed, it has an `error`, the lowest score, and the figures that it counts at."""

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
    lineup: str | None = None
    seat: str | None = None  # the graded one, if it is not the main seat
    partners: str | None = None  # in words
    failed_seat: str | None = None  # if the error is a partner's
    welfare_effect: float | None = None

    @property
    def ungradable(self) -> bool:
        """Through no fault of the policy, and for all policies alike."""
        return (self.error or "").startswith(UNGRADABLE)

    def graded(self, result: float | None, anchors: Anchors | None, own_score: float | None = None) -> "Row":
        if result is None or anchors is None:
            return self._replace(score=LOWEST_SCORE)
        figures = dict(grade(result, anchors, own_score))
        if self.error:
            figures["score"] = min(figures["score"], LOWEST_SCORE)
        return self._replace(reward=figures.pop("raw_reward"), **figures)


class Manifest(BaseModel):
    """One task's part of an evaluation. It holds no case's own seed, which a host's key keeps secret."""

    task: str
    is_puzzle: bool
    suites: list[str]  # those that it was asked for as a part of
    privileged: dict[str, bool]  # for each policy
    # The labels under which the baseline and the reference play. Where a scenario has Python, the reference
    # plays without it, and so does a third: the baseline again.
    anchor_policies: list[str]
    cases: dict[int, tuple[int, Anchors | None]]  # by seed: the first seed of that case, and a bank's anchors
    lineup: str | None = None  # its name, in cross-play
    seat: str | None = None
    partners: dict[str, str] = {}
    default_policy: str | None = None  # the label under which the seat's default player plays among them
    built_in: str | None = None  # the task's name, or else
    scenario: dict[str, Any] | None = None
    in_sample: bool = False
    swept: dict[str, Any] = {}  # in a sweep: each setting's value here

    def anchors(self, seed: int, outcomes: Mapping[JobKey, Outcome]) -> Anchors:
        case, stored = self.cases[seed]
        if stored:
            return stored
        results: Any = [outcomes[self.task, label, case].result for label in self.anchor_policies]
        baseline, reference, *plain = results
        return Anchors(baseline, baseline + max(reference - plain[0], 0) if plain else reference)

    def rows(self, outcomes: Mapping[JobKey, Outcome]) -> Iterator[Row]:
        """Of the episodes that have been played, and whose anchors have."""
        condition = str(Condition(self.task, self.lineup))
        for policy in self.privileged:
            for seed, (case, anchors) in self.cases.items():
                needed = [] if anchors else [(self.task, label, case) for label in self.anchor_policies]
                if self.default_policy:
                    needed.append((condition, self.default_policy, case))
                if all(key in outcomes for key in [(condition, policy, seed), *needed]):
                    yield self._row((condition, policy, seed), needed, outcomes)

    def _row(self, key: JobKey, needed: list[JobKey], outcomes: Mapping[JobKey, Outcome]) -> Row:
        (_, policy, seed), outcome = key, outcomes[key]
        row = Row(
            *(self.task, policy, self.privileged[policy], seed, self.cases[seed][0]),
            **outcome.model_dump(include={"steps", "metrics", "usage", "error", "failed_seat"}),
            lineup=self.lineup,
            seat=self.seat,
            partners=in_words(self.partners) or None,
        )
        if failed := next((outcomes[each] for each in needed if outcomes[each].error), None):
            error = f"{UNGRADABLE}\n{failed.error}"
            return row._replace(error=error, failed_seat=failed.failed_seat).graded(None, None)
        anchors = self.anchors(seed, outcomes)
        if self.default_policy and outcome.result is not None:
            default: Any = outcomes[needed[-1]]
            played = Standing(outcome.result, outcome.welfare)
            among = grade_among(played, Standing(default.result, default.welfare), anchors)
            anchors = Anchors(among.baseline_reward, among.target_reward)
            row = row._replace(welfare_effect=getattr(among, "welfare_effect", None))
        return row.graded(outcome.result, anchors, outcome.own_score)


@dataclass
class Store:
    """The folder in which a run keeps each episode as it ends, so that it can go on after an interruption."""

    folder: Path

    @contextmanager
    def opened(
        self, settings: dict[str, Any], manifests: list[Manifest], secret: str | None
    ) -> Iterator[dict[JobKey, Outcome]]:
        """Keeps other runs out, and gives the outcomes that are stored."""
        with ExitStack() as cleanup:
            with self._writing():
                self.folder.mkdir(parents=True, exist_ok=True)
                self._refuse_foreign_files()
                try:
                    cleanup.enter_context(FileLock(self.folder / LOCK, blocking=False))
                except Timeout:
                    raise UsageError(f"another evaluation is running in {self.folder}") from None
                except (OSError, NotImplementedError):  # some network file systems have no locks
                    pass
                self._settle({"format_version": FORMAT, **settings}, secret)
                outcomes = parse_journal(self.whole_lines(JOURNAL), self.folder)
                self.write({MANIFESTS: json.dumps([each.model_dump() for each in manifests]) + "\n"})
            yield outcomes

    def add(self, key: JobKey, outcome: Outcome) -> None:
        """The outcome is left without its actions and exchanges, which would fill the memory."""
        with self._writing():
            for outdated in (*_DERIVED, SEAL):
                (self.folder / outdated).unlink(missing_ok=True)
        unused = {name for name in ("failed_seat", "welfare") if getattr(outcome, name) is None}
        unused |= {name for name in ("outage", "actions", "exchanges") if not getattr(outcome, name)}
        entry = dict(zip(("task", "policy", "seed"), key, strict=True))
        self.append(JOURNAL, entry | outcome.model_dump(exclude=unused))
        outcome.actions, outcome.exchanges = [], []

    def append(self, name: str, entry: Mapping[str, Any]) -> None:
        with self._writing(), (self.folder / name).open("ab") as file:
            file.write(json.dumps(entry).encode() + b"\n")

    def whole_lines(self, name: str) -> bytes:
        """Drops a last line that has no end, as when the process was killed in mid-line."""
        with (self.folder / name).open("a+b") as file:
            file.seek(0)
            lines = file.read()
            return lines[: file.truncate(lines.rfind(b"\n") + 1)]

    def write(self, texts: Mapping[str, str]) -> None:
        with self._writing():
            for name, text in texts.items():
                replace_file(self.folder / name, text.encode(errors="backslashreplace"))

    def seal(self) -> None:
        self.write({SEAL: json.dumps(_digests(self.folder), indent=2) + "\n"})

    def _refuse_foreign_files(self) -> None:
        if read_settings(self.folder):
            return
        for name in (*FILES, STEPS):
            path = self.folder / name
            if path.exists() and (path.stat().st_size or name in _DERIVED):
                raise UsageError(f"{path} would be overwritten, and has no {SETTINGS}: give another folder")

    def _settle(self, settings: dict[str, Any], secret: str | None) -> None:
        if not _has_got_going(self.folder) and not any((self.folder / name).exists() for name in _DERIVED):
            # Nothing can be lost, so a run that never got going may be set up anew.
            self.write({SETTINGS: json.dumps(settings, indent=2) + "\n"})
            if secret:
                self.write({SECRET: secret + "\n"})
        elif (stored := read_settings(self.folder)) != settings:
            changed = [name for name in stored | settings if stored.get(name) != settings.get(name)]
            shown = [
                f"{name} was {stored.get(name)}, not {settings[name]}" for name in changed if name in _SHOWN
            ]
            changes = "; ".join(shown or [f"the {name} has changed" for name in changed])
            raise UsageError(
                f"{self.folder} holds a run with other settings ({changes}): "
                "give another folder. Results.load still opens this one"
            )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise UsageError(f"cannot keep results in {self.folder}: {reason}") from None


def read_settings(folder: Path) -> dict[str, Any]:
    path = folder / SETTINGS
    if not path.exists():
        return {}
    stored = None
    with suppress(ValueError):
        stored = json.loads(path.read_bytes())
    if not isinstance(stored, dict) or not {"format_version", "supplymind"} <= stored.keys():
        raise UsageError(f"{path} is not an evaluation's settings: give another folder")
    check_format_version(stored["format_version"], FORMAT, path)
    return stored


def read_secret(folder: Path) -> str:
    return (folder / SECRET).read_text(encoding="utf-8", errors="replace").strip()


def read_manifests(folder: Path) -> list[Manifest]:
    return TypeAdapter(list[Manifest]).validate_json((folder / MANIFESTS).read_bytes())


def secret_to_go_on(place: str | Path | None) -> str | None:
    """That of a fresh run which has got going in this folder."""
    if place and _has_got_going(folder := Path(place).expanduser()):
        with suppress(OSError):
            return read_secret(folder)
    return None


def _has_got_going(folder: Path) -> bool:
    for name in JOURNAL, STEPS:
        with suppress(OSError), (folder / name).open("rb") as file:
            if file.readline().endswith(b"\n"):
                return True
    return False


def _digests(folder: Path) -> dict[str, str]:
    digests = {}
    for path in filter(Path.is_file, (folder / name for name in _SEALED)):
        digest = hashlib.sha256()
        with path.open("rb") as file:
            for line in file:
                digest.update(line.rstrip(b"\r\n") + b"\n")  # a checkout may change the line ends
        digests[path.name] = digest.hexdigest()
    return digests


def changed_since_sealed(folder: Path) -> list[str]:
    """Files that can be derived from the others may be missing."""
    sealed, found = dict(json.loads((folder / SEAL).read_bytes())), _digests(folder)
    kept = [name for name in _SEALED if name in found or name not in _DERIVED]
    return [name for name in kept if found.get(name) != sealed.get(name)]


def journal_entries(journal: bytes, folder: Path) -> Iterator[tuple[JobKey, Outcome]]:
    """Without a last line that has no end, as when the process was killed in mid-line."""
    for number, line in enumerate(journal.split(b"\n")[:-1], 1):
        try:
            entry = json.loads(line)
            key = entry.pop("task"), entry.pop("policy"), entry.pop("seed")
            hash(key)
            yield key, Outcome.model_validate(entry)
        except (ValueError, KeyError, TypeError, AttributeError):
            where = f"{folder / JOURNAL}, line {number}"
            raise UsageError(f"{where} is damaged: delete the line to play its episode again") from None


def parse_journal(journal: bytes, folder: Path) -> dict[JobKey, Outcome]:
    """The last outcome of each episode, without its actions and exchanges."""
    light: dict[str, Any] = {"actions": [], "exchanges": []}
    return {key: outcome.model_copy(update=light) for key, outcome in journal_entries(journal, folder)}
