"""Who said what to whom, whether it was true, and which promises were kept."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from supplymind.analysis.reading import Run, Span, table, talks_of
from supplymind.game.scenario import DEPOT, ORCHESTRATOR
from supplymind.harness.episode import Traces
from supplymind.harness.traces.lines import Json
from supplymind.harness.traces.replay import conduct_by_seat

_ROLES = {ORCHESTRATOR: "orchestrator", DEPOT: "depot"}


class Spoken(NamedTuple):
    round: int
    turn: int
    phase: str
    sender: str
    personality: str  # the sender's
    to: tuple[str, ...]
    private: bool  # the orchestrator neither sent nor got it
    kind: str  # of its act, or "text"
    topic: str | None
    about: str | None
    sku: str | None
    amount: float
    truth: float
    true: bool | None
    text: str


def messages(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row for each delivered message, with its act.

    A claim or a warning has the `truth` that its `amount` should have been, and is `true` if it came close.
    Only the act is judged, never the text.
    """
    return table(traces, rounds, Spoken, lambda run: (_spoken(run, said) for said in _said_in(run)))


def _said_in(run: Run) -> Iterator[Json]:
    for line in run.rounds:
        yield from talks_of(line, "hidden").get("messages", ())


def _personality(run: Run, seat: str) -> str:
    return run.personalities.get(seat) or _ROLES[seat]


def _spoken(run: Run, said: Json) -> Spoken:
    act, sender = said["act"] or {}, said["sender"]
    kind = act.get("kind", "text")
    return Spoken(
        *(said["round"], said["turn"], said["phase"], sender, _personality(run, sender), tuple(said["to"])),
        private=ORCHESTRATOR not in (sender, *said["to"]),
        kind=kind,
        topic=act.get("topic"),
        about=act.get("about"),
        sku=act.get("sku"),
        amount=math.nan if kind in ("text", "question") else act["amount"],
        truth=math.nan if said["truth"] is None else said["truth"],
        true=said["true"],
        text=said["text"],
    )


class SeatConduct(NamedTuple):
    seat: str
    personality: str
    word_kept: float = math.nan
    false_statements: float = math.nan
    lies: float = math.nan
    belief_error: float = math.nan


def conduct(traces: Traces) -> pd.DataFrame:
    """A row for each seat of a finished trace, with the scores that an evaluation gives the graded one."""

    def rows(run: Run) -> Iterator[SeatConduct]:
        for seat, scores in conduct_by_seat(run.trace).items():
            yield SeatConduct(seat, _personality(run, seat), **scores)

    return table(traces, None, SeatConduct, rows)


class Promised(NamedTuple):
    round: int
    promiser: str
    personality: str  # the promiser's
    to: tuple[str, ...]
    kind: str  # "payment", "help", "payment and help" or "offer"
    promise_id: int | None  # the orchestrator's alone have one
    for_a_deal: bool
    sku: str | None  # of an offer
    worth: float  # in money and at book prices
    fulfilled: float
    due: int
    settled: int | None
    outcome: str


def promises(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row for each promise made in those rounds: the orchestrator's, and the warehouses' of an offer.

    `outcome` is `kept`, `broken`, or `open` when the trace ends. `fulfilled` is the part of its `worth` that
    was paid, delivered or offered.
    """

    def rows(run: Run) -> list[Promised]:
        return sorted([*_debts(run), *_vows(run)], key=lambda promise: promise.round)

    return table(traces, rounds, Promised, rows)


def final_debts(rounds: list[Json]) -> dict[int, tuple[Json, int]]:
    """By id, each of the orchestrator's promises as it was last shown, and the round in which that was."""
    shown = ((debt, line["round"]) for line in rounds for debt in talks_of(line).get("promises", ()))
    return {debt["promise_id"]: (debt, round) for debt, round in shown}


def _debts(run: Run) -> Iterator[Promised]:
    for debt, last_shown in final_debts(run.trace.rounds).values():
        if debt["made"] in run.span:
            yield Promised(
                *(debt["made"], ORCHESTRATOR, _ROLES[ORCHESTRATOR], (debt["creditor"],)),
                kind=" and ".join(part for part in ("payment", "help") if debt[part]),
                promise_id=debt["promise_id"],
                for_a_deal=debt["for_a_deal"],
                sku=None,
                worth=debt["payment"] + debt["help"],
                fulfilled=debt["repaid"] + debt["delivered"],
                due=debt["due"],
                settled=None if debt["status"] == "open" else last_shown,
                outcome=debt["status"],
            )


def _vows(run: Run) -> Iterator[Promised]:
    """The next round's offers settle them, and its line has the verdicts."""
    lines = run.trace.rounds
    for line in run.rounds:
        due = line["round"] + 1
        if due < len(lines):
            vows, offers = lines[due]["hidden"].get("judged", ()), lines[due]["public"]["offers"]
        else:
            said = talks_of(line, "hidden").get("messages", ())
            vows, offers = [each for each in said if _is_vow(each["act"])], ()
        offered = {(offer["warehouse_id"], offer["sku"]): offer["units"] for offer in offers}
        for vow in vows:
            site, sku, units = vow["sender"], vow["act"]["sku"], vow["act"]["amount"]
            yield Promised(
                *(vow["round"], site, run.personalities[site], tuple(vow["to"]), "offer", None, False, sku),
                worth=units * run.book_price(sku),
                fulfilled=min(units, offered.get((site, sku), 0)) * run.book_price(sku),
                due=due,
                settled=None if vow["kept"] is None else due,
                outcome={True: "kept", False: "broken", None: "open"}[vow["kept"]],
            )


def _is_vow(act: Json | None) -> bool:
    return act is not None and (act["kind"], act["topic"]) == ("promise", "spare")
