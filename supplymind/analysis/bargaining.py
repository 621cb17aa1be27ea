"""What sites accept, how a deal comes about, and how prices move within a round's bargain."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from supplymind.analysis.reading import LABELS, Run, Span, table
from supplymind.analysis.records import Proposed, entries_in
from supplymind.harness.episode import Traces
from supplymind.harness.errors import UsageError, brief, check_count, unknown

PRICE_STEPS = (0.25, 0.5, 0.75, 1.0, 1.5, 2.0)
Z_95 = 1.959964
MOST_PATIENCE = 100_000


def acceptance(
    traces: Traces,
    *,
    rounds: Span = None,
    by: str | Sequence[str] = "personality",
    prices: Sequence[float] = PRICE_STEPS,
) -> pd.DataFrame:
    """How often a site gave when it was asked to, over all the traces, with Wilson's 95% interval.

    A row for each band of price and each value of `by`, which names columns of `proposals`.
    `prices` are where the bands meet, as multiples of the book price.
    """
    keys, columns = [by] if isinstance(by, str) else list(by), [*LABELS, *Proposed._fields]
    for key in keys:
        if key not in columns:
            raise UsageError(unknown("column", key, columns))
    if "policy" in keys:
        keys.append("privileged")
    edges = _edges(prices)
    asked = table(traces, rounds, Proposed, lambda run: (e for e in entries_in(run) if e.was_asked))
    bands = np.searchsorted(edges, asked["price"].round(9), side="right")
    asked = asked.assign(
        price_from=edges[bands - 1],
        price_to=edges[bands],
        yes=asked["status"] == "accepted",
        needed=asked["reason"] == "needed_here",
    )
    rows = asked.groupby([*dict.fromkeys(keys), "price_from", "price_to"], dropna=False).agg(
        mean_price=("price", "mean"),
        asked=("yes", "size"),
        accepted=("yes", "sum"),
        needed_here=("needed", "sum"),
    )
    count, rate = rows["asked"], rows["accepted"] / rows["asked"]
    centre = (rows["accepted"] + Z_95**2 / 2) / (count + Z_95**2)
    reach = Z_95 * np.sqrt(count * rate * (1 - rate) + Z_95**2 / 4) / (count + Z_95**2)
    low, high = (centre - reach).clip(0, rate), (centre + reach).clip(rate, 1)
    rows = rows.assign(rate=rate, low=low, high=high).reset_index()
    rows.attrs["policies"] = asked["policy"].nunique()  # so that a plot can say that they are pooled
    return rows


def _edges(prices: Any) -> Any:
    try:
        edges = np.array([0, *prices, math.inf], float)
        if (np.diff(edges) > 0).all():
            return edges
    except (TypeError, ValueError):
        pass
    raise UsageError(f"prices must be rising numbers above 0, not {brief(prices)}")


class Negotiation(NamedTuple):
    round: int
    last_round: int
    source: str
    target: str
    personality: str
    sku: str
    chain: str
    refusals: int
    deal: bool
    ask: float  # like all its prices, a multiple of the book price
    first_price: float
    counter_price: float  # the latest
    last_price: float
    reservation_price: float  # at the last proposal


def negotiations(traces: Traces, *, rounds: Span = None, patience: int = 3) -> pd.DataFrame:
    """A row for each run of proposals that one site give one SKU to another.

    It ends with a deal, or when `patience` rounds pass after a refusal with no new proposal.
    `chain` tells it, as in `offer → refusal → counter → deal`, where `offer` is one that the giver posted.
    """
    patience = check_count("patience", patience, MOST_PATIENCE)
    return table(traces, rounds, Negotiation, lambda run: _negotiations(run, patience))


def _negotiations(run: Run, patience: int) -> Iterator[Negotiation]:
    talks: list[tuple[float, list[Proposed]]] = []
    latest: dict[Any, list[Proposed]] = {}
    for line in run.rounds:
        asks = {(offer["warehouse_id"], offer["sku"]): offer["ask"] for offer in line["public"]["offers"]}
        for entry in entries_in(run, line):
            if entry.was_asked or entry.is_deal:
                key = entry.source, entry.target, entry.sku
                talk = latest.get(key)
                if not talk or talk[-1].is_deal or entry.round - talk[-1].round > patience:
                    talk = latest[key] = []
                    ask = asks.get((entry.source, entry.sku), math.nan)
                    talks.append((ask / run.book_price(str(entry.sku)), talk))
                talk.append(entry)
    return (_summary(ask, talk) for ask, talk in talks)


def _summary(ask: float, talk: list[Proposed]) -> Negotiation:
    first, last = talk[0], talk[-1]
    counters = [entry.counter_price for entry in talk if not math.isnan(entry.counter_price)]
    steps = [] if math.isnan(ask) else ["offer"]
    for entry in talk:
        refusal = "walk-out" if entry.reason == "out_of_patience" else "refusal"
        steps.append("deal" if entry.is_deal else refusal)
        if not (entry.is_deal or math.isnan(entry.counter_price)):
            steps.append("counter")
    repeats = [(step, len(list(same))) for step, same in groupby(steps)]
    return Negotiation(
        round=first.round,
        last_round=last.round,
        source=str(first.source),
        target=str(first.target),
        personality=str(first.personality),
        sku=str(first.sku),
        chain=" → ".join(f"{step} ×{times}" if times > 1 else step for step, times in repeats),
        refusals=len(talk) - last.is_deal,
        deal=last.is_deal,
        ask=ask,
        first_price=first.price,
        counter_price=counters[-1] if counters else math.nan,
        last_price=last.price,
        reservation_price=last.reservation_price,
    )


class Bid(NamedTuple):
    bargain: int  # counts from 0 in each trace
    bid: int  # from 1 in each bargain
    round: int
    turn: int
    source: str
    target: str
    personality: str
    sku: str
    units: int
    price: float
    promised: float
    counter_price: float
    reservation_price: float
    answer: str
    outcome: str  # of the whole bargain


def bids(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row for each bid for a transfer or a loan, with its `answer`. Prices are multiples of the book price.

    A round's bids for one giver, receiver and SKU make a `bargain`. Its `outcome` is `deal`, `elsewhere` (the
    receiver then got the SKU by another entry), `walk_out` or `no_deal`.
    """
    return table(traces, rounds, Bid, _bids)


def _bids(run: Run) -> Iterator[Bid]:
    number = 0
    for line in run.rounds:
        entries = list(entries_in(run, line))
        for bargain in bargains_among(entries):
            outcome = _outcome(bargain[-1], entries)
            for place, bid in enumerate(bargain, 1):
                yield Bid(
                    *(number, place, bid.round, bid.turn, str(bid.source), str(bid.target)),
                    *(str(bid.personality), str(bid.sku), bid.units, bid.price, bid.promised),
                    *(bid.counter_price, bid.reservation_price, bid.reason or bid.status, outcome),
                )
            number += 1


def bargains_among(entries: list[Proposed]) -> list[list[Proposed]]:
    """A bid carries on a bargain that was refused in an earlier turn of its round."""
    bargains: list[list[Proposed]] = []
    alike: dict[object, list[list[Proposed]]] = {}
    for bid in (entry for entry in entries if entry.was_asked):
        earlier = alike.setdefault((bid.round, bid.source, bid.target, bid.sku), [])
        bargain = next((each for each in earlier if each[-1].turn < bid.turn and not each[-1].is_deal), [])
        if not bargain:
            earlier.append(bargain)
            bargains.append(bargain)
        bargain.append(bid)
    return bargains


def _outcome(last: Proposed, entries: list[Proposed]) -> str:
    if last.is_deal:
        return "deal"
    if last.reason == "out_of_patience":
        return "walk_out"
    later = (each for each in entries if each.turn > last.turn and (each.is_deal or each.is_delivery))
    is_served = any((each.target, each.sku) == (last.target, last.sku) for each in later)
    return "elsewhere" if is_served else "no_deal"
