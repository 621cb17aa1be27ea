"""The folder in which a run keeps each episode as it ends, so that it can go on after an interruption."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from supplymind.harness.errors import UsageError, check_format_version
from supplymind.harness.evaluation.jobs import JobKey, Outcome
from supplymind.harness.evaluation.results import RESULTS, Results
from supplymind.harness.io.atomic import replace_file

FORMAT = 1
SETTINGS, JOURNAL, EPISODES, SUMMARY = "settings.json", "journal.jsonl", "episodes.csv", "summary.json"
_SHOWN = ("supplymind", "tasks", "policies", "episodes", "pool", "seed")  # the other settings are digests


class Store:
    def __init__(self, folder: str | Path, settings: dict[str, Any]) -> None:
        self.folder = Path(folder).expanduser()
        self._settings = {"format_version": FORMAT, **settings}
        self.outcomes: dict[JobKey, Outcome] = {}

    def __enter__(self) -> Self:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._refuse_foreign_files()
            self._journal = (self.folder / JOURNAL).open("a+b", buffering=0)
            try:
                self._lock()
                self._resume()
            except BaseException:
                self._journal.close()
                raise
        except OSError as error:
            raise self._unusable(error) from None
        return self

    def __exit__(self, *_: object) -> None:
        self._journal.close()

    def add(self, key: JobKey, outcome: Outcome) -> None:
        entry = dict(zip(("task", "policy", "seed"), key, strict=True)) | outcome.model_dump()
        line = json.dumps(entry).encode() + b"\n"
        try:
            while line:
                line = line[self._journal.write(line) :]
        except OSError as error:
            raise self._unusable(error) from None

    def finish(self, results: Results) -> None:
        try:
            results.save(self.folder / RESULTS)
            results.to_csv(self.folder / EPISODES)
            (self.folder / SUMMARY).write_text(results.to_json() + "\n", encoding="utf-8")
        except OSError as error:
            raise self._unusable(error) from None

    def _refuse_foreign_files(self) -> None:
        if self._stored_settings():
            return
        for path in (self.folder / name for name in (JOURNAL, RESULTS, EPISODES, SUMMARY)):
            if path.exists() and path.stat().st_size:
                raise UsageError(f"{path} would be overwritten, and has no {SETTINGS}: give another folder")

    def _lock(self) -> None:
        if os.name == "posix":
            import fcntl

            try:
                fcntl.flock(self._journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UsageError(f"another evaluation is running in {self.folder}") from None
            except OSError:  # some network file systems have no locks
                pass

    def _resume(self) -> None:
        self._journal.seek(0)
        *lines, torn = self._journal.readall().split(b"\n")
        stored = self._stored_settings()
        if not lines:  # nothing can be lost, so a run that never got going may be set up anew
            replace_file(self.folder / SETTINGS, json.dumps(self._settings, indent=2) + "\n")
        elif stored != self._settings:
            raise UsageError(
                f"{self.folder} holds a run with other settings ({self._changes(stored)}): "
                "give another folder"
            )
        for number, line in enumerate(lines, 1):
            try:
                entry = json.loads(line)
                key = entry.pop("task"), entry.pop("policy"), entry.pop("seed")
                self.outcomes[key] = Outcome.model_validate(entry)
            except (ValueError, KeyError, TypeError, AttributeError):
                where = f"{self.folder / JOURNAL}, line {number}"
                raise UsageError(f"{where} is damaged: delete the line to play its episode again") from None
        if torn:  # the process was killed in mid-line
            self._journal.truncate(self._journal.tell() - len(torn))

    def _stored_settings(self) -> dict[str, Any]:
        path = self.folder / SETTINGS
        if not path.exists():
            return {}
        stored = None
        with suppress(ValueError):
            stored = json.loads(path.read_bytes())
        if not isinstance(stored, dict) or not {"format_version", "supplymind"} <= stored.keys():
            raise UsageError(f"{path} is not an evaluation's settings: give another folder")
        check_format_version(stored["format_version"], FORMAT, path)
        return stored

    def _changes(self, stored: dict[str, Any]) -> str:
        changed = [name for name, value in self._settings.items() if stored.get(name) != value]
        shown = [
            f"{name} was {stored.get(name)}, not {self._settings[name]}" for name in changed if name in _SHOWN
        ]
        return "; ".join(shown or [f"the {name} has changed" for name in changed])

    def _unusable(self, error: OSError) -> UsageError:
        reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        return UsageError(f"cannot keep results in {self.folder}: {reason}")
