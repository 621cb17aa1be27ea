"""The coalitions that the orchestrator called for. A span picks those that were proposed in it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from supplymind.analysis.reading import Run, Span, table
from supplymind.analysis.records import Proposed, proposed_on
from supplymind.game.scenario import DRIVERS
from supplymind.harness.traces.lines import Json
from supplymind.harness.traces.trace import Traces


class Membership(NamedTuple):
    coalition: int | None  # None if it never formed
    round: int  # of the invitation; a coalition counts from the next
    site: str
    personality: str
    joined: bool
    outcome: str
    lasted: int  # rounds
    given: float  # to fellow members, at book prices
    received: float


class Coalition(NamedTuple):
    coalition: int | None
    round: int
    note: str
    invited: tuple[str, ...]
    joined: tuple[str, ...]
    defected: tuple[str, ...]
    left: tuple[str, ...]
    planned: int  # rounds
    lasted: int
    outcome: str
    deals: int
    units: int
    drivers: int
    worth: float
    compensation: float


def coalitions(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row for each legal coalition note: who did what, how long it lasted, and what its members moved.

    `outcome` is `not_formed`, `expired`, `dissolved`, or `running` when the trace ends.
    """
    return table(traces, rounds, Coalition, lambda run: (whole for whole, _ in _History(run).notes()))


def memberships(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row for each invitation.

    `outcome` is why the site did not join (`declined`, `already_a_member`, `too_few_joined`), or how its
    membership ended (`defected`, `left`, `expired`, `dissolved`), or `running` when the trace ends.
    """
    return table(
        traces, rounds, Membership, lambda run: (row for _, rows in _History(run).notes() for row in rows)
    )


class _History:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._exits: dict[tuple[int, str], tuple[str, int]] = {}
        self._deals: defaultdict[int, list[Proposed]] = defaultdict(list)
        for line in run.trace.rounds:
            for each in line["public"]["membership_changes"]:
                if each["change"] != "joined":
                    self._exits[each["coalition_id"], each["warehouse_id"]] = each["change"], line["round"]
            for entry in proposed_on(run, line):
                if entry.is_deal and entry.coalition is not None:
                    self._deals[entry.coalition].append(entry)

    def notes(self) -> Iterator[tuple[Coalition, list[Membership]]]:
        for line in self._run.rounds:
            entries = line["public"]["entries"]
            for place, note in enumerate(entries):
                if note["kind"] == "coalition" and note["status"] != "illegal":
                    invitations = entries[place + 1 : place + 1 + len(note["members"])]
                    number = _number(line, invitations) if note["status"] == "accepted" else None
                    rows = [self._membership(number, line["round"], each) for each in invitations]
                    yield self._coalition(note, rows), rows

    def _membership(self, number: int | None, round: int, invitation: Json) -> Membership:
        site = invitation["source"]
        who = number, round, site, self._run.personalities[site]
        if number is None or invitation["status"] != "accepted":
            return Membership(*who, False, invitation["reason"] or "too_few_joined", 0, 0.0, 0.0)
        outcome, last = self._exits.get((number, site), ("running", len(self._run.trace.rounds) - 1))
        given = sum(deal.worth for deal in self._deals[number] if deal.source == site)
        received = sum(deal.worth for deal in self._deals[number] if deal.target == site)
        return Membership(*who, True, outcome, last - round, given, received)

    def _coalition(self, note: Json, rows: list[Membership]) -> Coalition:
        def sites_that(outcome: str) -> tuple[str, ...]:
            return tuple(row.site for row in rows if row.outcome == outcome)

        number = rows[0].coalition
        deals = [] if number is None else self._deals[number]
        ending = next(filter(sites_that, ("running", "expired")), "dissolved")
        return Coalition(
            coalition=number,
            round=rows[0].round,
            note=note["note"],
            invited=tuple(row.site for row in rows),
            joined=tuple(row.site for row in rows if row.joined),
            defected=sites_that("defected"),
            left=sites_that("left"),
            planned=note["units"],
            lasted=max(row.lasted for row in rows),
            outcome="not_formed" if number is None else ending,
            deals=len(deals),
            units=sum(deal.units for deal in deals if deal.sku != DRIVERS),
            drivers=sum(deal.units for deal in deals if deal.sku == DRIVERS),
            worth=sum(deal.worth for deal in deals),
            compensation=sum(deal.compensation for deal in deals),
        )


def _number(line: Json, invitations: list[Json]) -> int:
    numbers = {each["warehouse_id"]: each["coalition_id"] for each in line["public"]["membership_changes"]}
    return next(numbers[each["source"]] for each in invitations if each["status"] == "accepted")
