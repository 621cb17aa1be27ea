"""The folder in which a run keeps each episode as it ends, so that it can go on after an interruption."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from filelock import FileLock, Timeout

from supplymind.harness.errors import UsageError, check_format_version
from supplymind.harness.evaluation.jobs import JobKey, Outcome
from supplymind.harness.evaluation.sheet import Sheet
from supplymind.harness.io.atomic import replace_file

if TYPE_CHECKING:
    from supplymind.harness.evaluation.results import Results

FORMAT = 2
SETTINGS, SHEETS, JOURNAL, LOCK = "settings.json", "sheets.json", "journal.jsonl", ".lock"
RESULTS, EPISODES, SUMMARY = "results.json", "episodes.csv", "summary.json"
SECRET, SEAL = "secret.txt", "seal.json"
_DERIVED = (RESULTS, EPISODES, SUMMARY)
_SEALED = (SETTINGS, SHEETS, JOURNAL, SECRET, *_DERIVED)
FILES = (*_SEALED, SEAL)
_SHOWN = ("supplymind", "tasks", "policies", "episodes", "pool", "seed")  # the other settings are digests


class Store:
    def __init__(
        self, folder: str | Path, settings: dict[str, Any], sheets: list[Sheet], secret: str | None = None
    ) -> None:
        self.folder = Path(folder).expanduser()
        self._settings = {"format_version": FORMAT, **settings}
        self._sheets, self._secret = sheets, secret
        self.outcomes: dict[JobKey, Outcome] = {}
        self._outdated = [*_DERIVED, SEAL]  # by the first episode that is added

    def __enter__(self) -> Self:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._refuse_foreign_files()
            with ExitStack() as opened:
                self._lock(opened)
                self._journal = opened.enter_context((self.folder / JOURNAL).open("a+b", buffering=0))
                self._resume()
                self._opened = opened.pop_all()
        except OSError as error:
            raise self._unusable(error) from None
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def add(self, key: JobKey, outcome: Outcome) -> None:
        """The outcome is left without its actions and exchanges, which would fill the memory."""
        unused = {name for name in ("failed_seat", "welfare") if getattr(outcome, name) is None}
        unused |= {name for name in ("outage", "actions", "exchanges") if not getattr(outcome, name)}
        entry = dict(zip(("task", "policy", "seed"), key, strict=True)) | outcome.model_dump(exclude=unused)
        outcome.actions, outcome.exchanges = [], []
        line = json.dumps(entry).encode() + b"\n"
        try:
            while self._outdated:
                (self.folder / self._outdated.pop()).unlink(missing_ok=True)
            while line:
                line = line[self._journal.write(line) :]
        except OSError as error:
            raise self._unusable(error) from None

    def finish(self, results: "Results") -> None:
        try:
            results.save(self.folder / RESULTS)
            results.to_csv(self.folder / EPISODES)
            (self.folder / SUMMARY).write_text(results.to_json() + "\n", encoding="utf-8")
            replace_file(self.folder / SEAL, json.dumps(_digests(self.folder), indent=2) + "\n")
        except OSError as error:
            raise self._unusable(error) from None

    def _refuse_foreign_files(self) -> None:
        if read_settings(self.folder):
            return
        for name in FILES:
            path = self.folder / name
            if path.exists() and (path.stat().st_size or name in _DERIVED):
                raise UsageError(f"{path} would be overwritten, and has no {SETTINGS}: give another folder")

    def _lock(self, opened: ExitStack) -> None:
        try:
            opened.enter_context(FileLock(self.folder / LOCK, blocking=False))
        except Timeout:
            raise UsageError(f"another evaluation is running in {self.folder}") from None
        except (OSError, NotImplementedError):  # some network file systems have no locks
            pass

    def _resume(self) -> None:
        self._journal.seek(0)
        journal = self._journal.readall()
        stored = read_settings(self.folder)
        if b"\n" not in journal and not any((self.folder / name).exists() for name in _DERIVED):
            # Nothing can be lost, so a run that never got going may be set up anew.
            replace_file(self.folder / SETTINGS, json.dumps(self._settings, indent=2) + "\n")
            if self._secret:
                replace_file(self.folder / SECRET, self._secret + "\n")
        elif stored != self._settings:
            raise UsageError(
                f"{self.folder} holds a run with other settings ({self._changes(stored)}): "
                "give another folder. Results.load still opens this one"
            )
        self.outcomes = parse_journal(journal, self.folder)
        self._journal.truncate(journal.rfind(b"\n") + 1)
        replace_file(self.folder / SHEETS, json.dumps([sheet.model_dump() for sheet in self._sheets]) + "\n")

    def _changes(self, stored: dict[str, Any]) -> str:
        changed = [name for name in stored | self._settings if stored.get(name) != self._settings.get(name)]
        shown = [
            f"{name} was {stored.get(name)}, not {self._settings[name]}" for name in changed if name in _SHOWN
        ]
        return "; ".join(shown or [f"the {name} has changed" for name in changed])

    def _unusable(self, error: OSError) -> UsageError:
        reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        return UsageError(f"cannot keep results in {self.folder}: {reason}")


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


def secret_to_go_on(place: str | Path) -> str | None:
    """That of a fresh run which has got going in this folder."""
    folder = Path(place).expanduser()
    with suppress(OSError), (folder / JOURNAL).open("rb") as journal:
        return read_secret(folder) if journal.readline().endswith(b"\n") else None
    return None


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
