"""What a trace holds. `Trace` adds what can be done with it."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import Self

from supplymind.harness.core import registry
from supplymind.harness.core.driver import OTHERS_PLAYED, compute_anchors, play_default
from supplymind.harness.core.grading import Anchors, Grade, Standing, grade, grade_among
from supplymind.harness.core.lineups import Partners
from supplymind.harness.core.models import SCENARIO_FORMAT
from supplymind.harness.core.policies import SCRIPT
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task
from supplymind.harness.core.transcripts import in_full
from supplymind.harness.errors import UsageError, check_format_version
from supplymind.harness.traces import lines, places
from supplymind.harness.traces.lines import Json, TraceError
from supplymind.harness.traces.who_played import (
    OUTSIDE,
    lineup_again,
    players_in,
    seats_that_gave,
    seats_with_actions,
)


class Recording:
    """`header`, `rounds` and `end` are the file's lines. `end` is None if it has none."""

    def __init__(self, header: Json, rounds: list[Json], end: Json | None, path: Path | None = None) -> None:
        self.header, self.rounds, self.end, self.path = header, rounds, end, path

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        places.as_path(path)
        return cls(*lines.read(Path(path).expanduser()), Path(path))

    @classmethod
    def of(cls, encoded: list[str]) -> Self:
        """From a recorder's lines."""
        header, *rounds = map(json.loads, encoded)
        end = rounds.pop() if rounds and rounds[-1]["type"] == "end" else None
        return cls(header, rounds, end)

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
