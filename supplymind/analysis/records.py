"""What a trace holds, as flat tables. The other analyses rest on these."""

import math
from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import pandas as pd

from supplymind.analysis.reading import LABELS, Run, Span, coalition_of, each_run, table, talks_of
from supplymind.game.recorder import script_answered, true_reservation_prices
from supplymind.harness.episode import Traces
from supplymind.harness.traces.lines import Json

DEAL_KINDS = ("offer_match", "transfer", "loan", "pooling")


def rewards(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row a round, for any environment: the `reward`, and the terms or metrics that came with it."""
    rows = []
    for run in each_run(traces, rounds, any_environment=True):
        labels = dict(zip(LABELS, run.labels, strict=True))
        with run.reading():
            for line in run.rounds:
                public = line["public"]
                figures = public.get("terms", {}) | public.get("metrics", {}) | public
                figures = {name: value for name, value in figures.items() if isinstance(value, int | float)}
                rows.append(figures | labels | {"round": line["round"], "reward": line["reward"]})
    columns = dict.fromkeys([*LABELS, "round", "reward", *(name for row in rows for name in row)])
    return pd.DataFrame(rows, columns=list(columns))


class Proposed(NamedTuple):
    round: int
    kind: str
    source: str | None  # who gives, or is invited
    target: str | None
    personality: str | None  # the source's
    sku: str | None
    units: int
    worth: float  # at book prices
    compensation: float
    price: float  # as a multiple of the book price, like the next two. A promise counts at its face value.
    counter_price: float
    reservation_price: float
    status: str
    reason: str | None
    coalition: int | None  # one that source and target are both in
    note: str
    turn: int = 0
    promised: float = 0.0  # the part of `price` that is a promise
    taken_for: float = 0.0  # what the promise was worth to the site

    @property
    def is_deal(self) -> bool:
        """Goods or drivers have gone from one site to another."""
        return self.kind in DEAL_KINDS and self.status == "accepted"

    @property
    def was_asked(self) -> bool:
        """A site had to say whether it gives."""
        return self.kind in ("transfer", "loan") and self.status != "illegal"

    @property
    def is_delivery(self) -> bool:
        return self.kind == "replenishment" and self.status == "accepted"


def proposals(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row for each entry of each proposal, with its answer. Prices are multiples of the book price."""
    return table(traces, rounds, Proposed, entries_in)


def entries_in(run: Run, *lines: Json) -> Iterator[Proposed]:
    """Of those rounds, or of all that were asked for."""
    for line in lines or run.rounds:
        floors = true_reservation_prices(line)
        worths = talks_of(line, "hidden").get("promise_worths") or repeat(0.0)
        for entry, floor, worth in zip(line["public"]["entries"], floors, worths, strict=False):
            yield _proposed(run, line, entry, floor, worth)


def moves_in(run: Run, *lines: Json) -> Iterator[Proposed]:
    """Each round's entries, and then what coalitions pooled."""
    for line in lines or run.rounds:
        yield from entries_in(run, line)
        yield from (_proposed(run, line, each, None, 0.0) for each in poolings_of(line))


def poolings_of(line: Json) -> list[Json]:
    """What the members of coalitions sent each other, as accepted entries that nobody was asked about."""
    talks = talks_of(line)
    entry = {"kind": "pooling", "status": "accepted", "reason": None, "counter_price": None, "note": ""}
    return [
        entry | each | {"compensation": each["price"], "turn": talks["turns"] - 1}
        for each in talks.get("poolings", ())
    ]


_AS_RECORDED = ("kind", "source", "target", "sku", "units", "compensation", "status", "reason", "note")


def _proposed(run: Run, line: Json, entry: Json, floor: float | None, taken: float | None) -> Proposed:
    source, target, sku, promise = entry["source"], entry["target"], entry["sku"], entry.get("promise")
    face = promise["payment"] + promise["help"] if promise else 0.0
    if promise and not script_answered(line, entry):  # that was the script's view of it
        taken = None
    if entry["reason"] == "out_of_patience" and not floor:  # it had walked out, and weighed nothing
        floor = None
    counter = None if entry["counter_price"] is None else entry["counter_price"] + face
    moves = sku is not None and entry["kind"] != "deferral" and entry["status"] != "illegal"
    worth = entry["units"] * run.book_price(sku) if moves else math.nan
    price, counter_price, least, promised, taken_for = (
        total / worth if total is not None and entry["kind"] in DEAL_KINDS else math.nan
        for total in (entry["compensation"] + face, counter, floor, face, taken)
    )
    shared = coalition_of(line, source) if coalition_of(line, source) == coalition_of(line, target) else None
    return Proposed(
        **{name: entry[name] for name in _AS_RECORDED},
        round=line["round"],
        personality=run.personalities.get(source),
        worth=worth,
        price=price,
        counter_price=counter_price,
        reservation_price=least,
        coalition=entry.get("coalition_id", shared),
        turn=entry.get("turn", 0),
        promised=promised,
        taken_for=taken_for,
    )


def deals_in(run: Run) -> list[Proposed]:
    return [entry for entry in moves_in(run) if entry.is_deal]


class Pooled(NamedTuple):
    round: int
    coalition: int
    source: str
    target: str
    personality: str  # the source's
    sku: str
    units: int
    worth: float
    compensation: float  # from the receiver to the giver
    givers_gain: float  # as each side reckons it, by its true needs
    receivers_gain: float


def poolings(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row for each lot that a coalition's member gave to another by their terms, without any proposal."""

    def rows(run: Run) -> Iterator[Pooled]:
        for line in run.rounds:
            gains = talks_of(line, "hidden").get("pooling_gains", ())
            for each, both in zip(poolings_of(line), gains, strict=True):
                source, sku, units = each["source"], each["sku"], each["units"]
                yield Pooled(
                    *(line["round"], each["coalition_id"], source, each["target"], run.personalities[source]),
                    *(sku, units, units * run.book_price(sku), each["price"], *both),
                )

    return table(traces, rounds, Pooled, rows)


class Signal(NamedTuple):
    round: int
    site: str
    personality: str
    kind: str  # "offer" or "request"
    sku: str
    units: int
    ask: float  # as a multiple of the book price


def signals(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row for each posted offer and request."""

    def rows(run: Run) -> Iterator[Signal]:
        for line in run.rounds:
            for kind in ("offer", "request"):
                for each in line["public"][f"{kind}s"]:
                    site, sku = each["warehouse_id"], each["sku"]
                    ask = each.get("ask", math.nan) / run.book_price(sku)
                    yield Signal(line["round"], site, run.personalities[site], kind, sku, each["units"], ask)

    return table(traces, rounds, Signal, rows)


class Reported(NamedTuple):
    round: int
    site: str
    personality: str
    coalition: int | None
    sku: str
    stock: int
    reported_waiting: int
    reported_expiring: int
    reported_expected: int
    waiting: int
    expiring: int
    expected: int  # its own forecast


def reports(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row a round, site and SKU: what the site reported, and what it knew to be so."""
    return table(traces, rounds, Reported, reported_in)


def reported_in(run: Run) -> Iterator[Reported]:
    for line in run.rounds:
        for site, personality in run.personalities.items():
            state = line["public"]["warehouses"][site]
            for sku, shelf in state["stock"].items():
                need = line["hidden"]["needs"][site][sku]
                yield Reported(
                    *(line["round"], site, personality, state["coalition_id"], sku, shelf["units"]),
                    *(shelf["reported_waiting"], shelf["reported_expiring"], shelf["reported_expected"]),
                    *(need["waiting"], need["expiring"], need["forecast"]),
                )


class SiteRound(NamedTuple):
    round: int
    site: str
    personality: str
    coalition: int | None
    served: int
    lost: int
    utility: float
    trust: float  # at the round's end


def sites(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row a round and site: its coalition, the units it served and lost, its utility and its trust."""
    return table(traces, rounds, SiteRound, site_rounds_in)


def site_rounds_in(run: Run) -> Iterator[SiteRound]:
    for line in run.rounds:
        public, hidden = line["public"], line["hidden"]
        for site, personality in run.personalities.items():
            yield SiteRound(
                *(line["round"], site, personality, coalition_of(line, site)),
                *(sum(public["served"][site].values()), sum(public["lost"][site].values())),
                *(hidden["local_utilities"][site], hidden["trust"][site]),
            )
