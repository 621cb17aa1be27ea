"""A recorded episode."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from supplymind.harness.core import registry
from supplymind.harness.core.driver import OTHERS_PLAYED, compute_anchors, play_default
from supplymind.harness.core.episode import Episode
from supplymind.harness.core.grading import Anchors, Grade, Standing, grade, grade_among
from supplymind.harness.core.lineups import Partners
from supplymind.harness.core.models import SCENARIO_FORMAT
from supplymind.harness.core.policies import SCRIPT, PolicyLike
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task
from supplymind.harness.core.transcripts import in_full
from supplymind.harness.errors import UsageError, brief, check_format_version
from supplymind.harness.traces import lines, places
from supplymind.harness.traces.forks import fork
from supplymind.harness.traces.lines import Json, TraceError
from supplymind.harness.traces.replay import Difference, first_difference
from supplymind.harness.traces.who_played import (
    OUTSIDE,
    lineup_again,
    players_in,
    seats_that_gave,
    seats_with_actions,
)

if TYPE_CHECKING:
    from supplymind.harness.traces.report import Report


class Trace:
    """`header`, `rounds` and `end` are the file's lines. `end` is None if it has none."""

    def __init__(self, header: Json, rounds: list[Json], end: Json | None, path: Path | None = None) -> None:
        self.header, self.rounds, self.end, self.path = header, rounds, end, path

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        places.as_path(path)
        return cls(*lines.read(Path(path).expanduser()), Path(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        everything = filter(None, [self.header, *self.rounds, self.end])
        places.write_trace(places.as_path(path), "".join(f"{lines.encode(line)}\n" for line in everything))

    @cached_property
    def task(self) -> Task:
        """Built from the scenario in the header, whatever has become of the task of that name."""
        model = registry.environment(self.header["environment"]).scenario_model
        try:
            check_format_version(self.header["scenario"].get("format_version", 1), SCENARIO_FORMAT)
            return Task(model.parse(self.header["scenario"]))
        except UsageError as error:
            raise TraceError(f"{self.path or 'the trace'}: scenario: {error}") from None

    @property
    def case(self) -> Case:
        hidden = self.header["hidden"]
        return Case(hidden["case_seed"], hidden["anchors"] and Anchors(*hidden["anchors"]))

    @property
    def seed(self) -> int | None:
        return self.header["seed"]

    @property
    def policy(self) -> str | None:
        """Who played the graded seat in the last round, if that is known."""
        return self.rounds[-1]["policy"] if self.rounds else None

    @property
    def privileged(self) -> bool:
        """Whether a privileged policy played any round."""
        return any(line.get("privileged") for line in self.rounds)

    @property
    def exchanges(self) -> list[Json]:
        """For each decision of a model: its `round`, `settings`, `usage`, and the messages `sent`."""
        stored = [
            {"round": line["round"], **each} for line in self.rounds for each in line.get("exchanges", ())
        ]
        settings: dict[str | None, Json] = {}
        for each in stored:
            seat = each.get("partner")
            each["settings"] = settings[seat] = each.get("settings") or settings.get(seat, {})
        try:
            return list(in_full(stored))
        except IndexError:
            raise TraceError(
                f"{self.path or 'the trace'}: an exchange names a message that it lacks"
            ) from None

    @property
    def finished(self) -> bool:
        return bool(self.end and self.end["finished"])

    @property
    def total_reward(self) -> float:
        return sum((line["reward"] for line in self.rounds), 0.0)

    @property
    def seat(self) -> str | None:
        """The graded seat, if it is not the main one."""
        return self.header.get("seat")

    @property
    def partners(self) -> dict[str, str]:
        """Who played those other seats that no script did, by seat."""
        return players_in(self.rounds, but=self.seat)

    @property
    def players(self) -> dict[str, str]:
        """The partners and the graded policy, but for those that left everything to their seat's script."""
        players = self.partners
        if self.seat and self.policy != SCRIPT:
            players[self.seat] = self.policy or OUTSIDE
        idle = seats_with_actions(self.rounds) - seats_that_gave(self.rounds)
        return {seat: label for seat, label in players.items() if seat not in idle}

    @property
    def partners_scripted(self) -> bool:
        """Whether the scenario's own players sat in every seat but the main one."""
        return not (self.seat or self.partners)

    def grade(self, partners: Partners | str | None = None) -> Grade:
        """Of what is recorded; `replay` says whether that is true. Outside a bank, the anchors are played.

        Where others played, the seat's default player is played among the `partners`, as `fork` takes them.
        """
        if self.end is None or not self.finished:
            raise UsageError(f"only a finished episode can be graded; this has {len(self.rounds)} rounds")
        if partners is None and not self.partners_scripted:
            raise UsageError(f'{OTHERS_PLAYED}. Give them as partners=, or "same" if they are built in')
        lineup = lineup_again(self.task, self.seat, self.partners, partners)
        if lineup.partners.keys() != self.partners.keys():
            raise UsageError(
                f"these partners do not fill the seats of the trace's, which are {self.partners}"
            )
        own_score = self.end["own_score"]
        anchors = self.case.anchors or compute_anchors(self.task, self.case.seed)
        if not lineup.partners:
            return grade(self.total_reward if own_score is None else own_score, anchors, own_score)
        played = Standing(self.total_reward)
        if self.seat:
            utility = sum(line["hidden"]["local_utilities"][self.seat] for line in self.rounds)
            played = Standing(utility, self.total_reward)
        return grade_among(played, play_default(self.task, self.case, lineup, self.seed), anchors)

    def replay(self) -> Difference | None:
        """Plays the recorded actions again. Returns the first thing that comes out otherwise, or None."""
        return first_difference(self)

    def fork(
        self,
        round: int,
        *,
        action: Any = None,
        policy: PolicyLike | None = None,
        trace: str | os.PathLike[str] | bool = True,
        partners: Partners | str | None = None,
    ) -> Episode:
        """The episode as it stood before the decision in `round`, recording a trace of its own.

        `action` is played in that round. `policy` plays on to the end. It is first shown the earlier
        observations, so that it knows what it would have known, unless it is privileged or asks a server.
        So are the `partners`, which by default are the trace's own. With `{}` the scripts take over.
        """
        lineup = lineup_again(self.task, self.seat, self.partners, partners)
        return fork(self, round, action, policy, lineup, trace)

    def report(self, path: str | os.PathLike[str] | None = None) -> "Report":
        """One HTML page, which a notebook shows and `path` is given."""
        from supplymind.harness.traces.report import Report

        report = Report(self)
        if path is not None:
            report.save(path)
        return report

    def __repr__(self) -> str:
        state = "" if self.finished else ", unfinished"
        return (
            f"<Trace of {self.header['task']!r}, seed {self.seed}, policy {self.policy!r}: "
            f"{len(self.rounds)} rounds{state}, reward {self.total_reward:,.2f}>"
        )

    def _repr_html_(self) -> str:
        from supplymind.harness.display.notebook import trace_html

        return trace_html(self)


Source = Trace | Episode | str | os.PathLike[str]
Traces = Source | Iterable[Source]


def trace_of(encoded: list[str]) -> Trace:
    """From a recorder's lines."""
    header, *rounds = map(json.loads, encoded)
    end = rounds.pop() if rounds and rounds[-1]["type"] == "end" else None
    return Trace(header, rounds, end)


def load_traces(sources: Traces) -> list[Trace]:
    """From traces, recorded episodes, files, and folders at any depth."""
    return list(each_trace(sources))


def each_trace(sources: Traces) -> Iterator[Trace]:
    """One at a time, so that hundreds need not fit in memory."""
    if isinstance(sources, Trace):
        yield sources
    elif isinstance(sources, Episode):
        yield sources.trace
    elif isinstance(sources, str | os.PathLike):
        is_folder = places.as_path(sources).is_dir()
        yield from map(Trace.load, _files_in(Path(sources).expanduser()) if is_folder else [Path(sources)])
    elif isinstance(sources, Iterable) and not hasattr(sources, "columns"):  # a table lists its columns
        for source in sources:
            yield from each_trace(source)
    else:
        raise UsageError(f"expected traces, recorded episodes, files or folders, not {brief(sources)}")


def _files_in(folder: Path) -> list[Path]:
    """In natural order: seed 2 comes before seed 10."""
    found = [path for path in folder.rglob(f"*{places.SUFFIX}*") if lines.looks_like_trace(path)]
    if not found:
        raise TraceError(f"{folder} holds no traces")
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path.with_suffix(""))))
