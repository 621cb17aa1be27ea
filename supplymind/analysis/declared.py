"""Coalitions that the orchestrator or a warehouse called for. A span picks those proposed in it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from supplymind.analysis.reading import Run, Span, coalition_of, table, talks_of
from supplymind.analysis.records import Proposed, moves_in
from supplymind.game.scenario import DRIVERS, ORCHESTRATOR
from supplymind.harness.episode import Traces
from supplymind.harness.traces.lines import Json
from supplymind.harness.traces.who_played import seats_that_gave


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
    founder: str  # of the coalition
    gain: float  # from the pool, after its upkeep and the orders that it regrets having lost
    paid: float  # to fellow members, for pooled stock
    earned: float
    cause: str | None  # why it left or defected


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
    founder: str
    founder_personality: str
    rule: str | None  # these three are its terms, where there are pools
    split: float
    closed: bool | None
    pooled: int  # of its `units`
    gain: float  # its members' together
    cause: str | None  # why it was dissolved


def coalitions(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row for each legal coalition note: who did what, how long it lasted, and what its members moved.

    `outcome` is `not_formed`, `expired`, `dissolved` (it ended early), or `running` when the trace ends.
    The `cause` of a dissolution is the commonest among the last members to go.
    """
    return table(traces, rounds, Coalition, lambda run: (whole for whole, _ in _History(run).notes()))


def memberships(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row for each invitation.

    `outcome` is why the site did not join (`declined`, `already_a_member`, `too_few_joined`), or how its
    membership ended (`defected`, `left`, `expired`, `dissolved`), or `running` when the trace ends.

    The `cause` of a defection is `broke_ranks` or `refused_a_fellow`. That of leaving is `losses`,
    `better_offer`, `disliked_the_company`, or `own_choice` where the trace does not tell.
    """
    return table(
        traces, rounds, Membership, lambda run: (row for _, rows in _History(run).notes() for row in rows)
    )


class _History:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._exits: dict[tuple[int, str], tuple[str, int]] = {}
        self._deals: defaultdict[int, list[Proposed]] = defaultdict(list)
        self._gains: defaultdict[tuple[int | None, str], dict[int, float]] = defaultdict(dict)  # by round
        latest: dict[str, int | None] = dict.fromkeys(run.personalities)
        for line in run.trace.rounds:
            for each in line["public"]["membership_changes"]:
                if each["change"] != "joined":
                    self._exits[each["coalition_id"], each["warehouse_id"]] = each["change"], line["round"]
            for entry in moves_in(run, line):
                if entry.is_deal and entry.coalition is not None:
                    self._deals[entry.coalition].append(entry)
            for site, gain in talks_of(line, "hidden").get("pool_gains", {}).items():
                if (number := coalition_of(line, site)) is not None:  # a regret can come after it has left
                    latest[site] = number
                self._gains[latest[site], site][line["round"]] = gain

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
        founder, no_gain = invitation.get("founder", ORCHESTRATOR), 0.0 if "terms" in invitation else math.nan
        if number is None or invitation["status"] != "accepted":
            outcome = invitation["reason"] or "too_few_joined"
            return Membership(*who, False, outcome, 0, 0.0, 0.0, founder, no_gain, 0.0, 0.0, None)
        outcome, last = self._exits.get((number, site), ("running", len(self._run.trace.rounds) - 1))
        given = sum(deal.worth for deal in self._deals[number] if deal.source == site)
        received = sum(deal.worth for deal in self._deals[number] if deal.target == site)
        pooled = [deal for deal in self._deals[number] if deal.kind == "pooling"]
        return Membership(
            *(*who, True, outcome, last - round, given, received, founder),
            gain=sum(self._gains[number, site].values(), no_gain),
            paid=sum(deal.compensation for deal in pooled if deal.target == site),
            earned=sum(deal.compensation for deal in pooled if deal.source == site),
            cause=self._cause(number, site, "terms" in invitation),
        )

    def _cause(self, number: int, site: str, pools: bool) -> str | None:
        outcome, round = self._exits.get((number, site), ("running", 0))
        if outcome == "defected":
            return "broke_ranks" if pools else "refused_a_fellow"
        if outcome != "left":
            return None
        trace = self._run.trace
        scripted = pools and site not in seats_that_gave([trace.rounds[round]], "leave_coalition")
        # A site decides before the round's pooling.
        gain = sum(gain for then, gain in self._gains[number, site].items() if then < round)
        if scripted and gain < -trace.header["hidden"]["manners"][site]["tolerance"]:
            return "losses"
        changes = trace.rounds[round]["public"]["membership_changes"]
        if (site, "joined") in ((each["warehouse_id"], each["change"]) for each in changes):
            return "better_offer"
        return "disliked_the_company" if scripted else "own_choice"

    def _coalition(self, note: Json, rows: list[Membership]) -> Coalition:
        def sites_that(outcome: str) -> tuple[str, ...]:
            return tuple(row.site for row in rows if row.outcome == outcome)

        number = rows[0].coalition
        deals = [] if number is None else self._deals[number]
        ending = next(filter(sites_that, ("running", "expired")), "dissolved")
        lasted, terms = max(row.lasted for row in rows), note.get("terms", {})
        causes = Counter(row.cause for row in rows if row.cause and row.lasted == lasted)
        return Coalition(
            coalition=number,
            round=rows[0].round,
            note=note["note"],
            invited=tuple(row.site for row in rows),
            joined=tuple(row.site for row in rows if row.joined),
            defected=sites_that("defected"),
            left=sites_that("left"),
            planned=note["units"],
            lasted=lasted,
            outcome="not_formed" if number is None else ending,
            deals=len(deals),
            units=sum(deal.units for deal in deals if deal.sku != DRIVERS),
            drivers=sum(deal.units for deal in deals if deal.sku == DRIVERS),
            worth=sum(deal.worth for deal in deals),
            compensation=sum(deal.compensation for deal in deals),
            founder=rows[0].founder,
            founder_personality=self._run.personalities.get(rows[0].founder, "orchestrator"),
            rule=terms.get("rule"),
            split=terms.get("split", math.nan),
            closed=terms.get("closed"),
            pooled=sum(deal.units for deal in deals if deal.kind == "pooling"),
            gain=sum(row.gain for row in rows),
            cause=max(causes, key=causes.__getitem__, default=None) if ending == "dissolved" else None,
        )


def _number(line: Json, invitations: list[Json]) -> int:
    numbers = {each["warehouse_id"]: each["coalition_id"] for each in line["public"]["membership_changes"]}
    return next(numbers[each["source"]] for each in invitations if each["status"] == "accepted")
