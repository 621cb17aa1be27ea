"""How prices moved within a bargain: the bids of one round that a site give one SKU to another."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from supplymind.analysis.reading import Run, Span, table
from supplymind.analysis.records import Proposed, proposed_on
from supplymind.harness.episode import Traces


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
        entries = list(proposed_on(run, line))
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
    return (
        "elsewhere" if (last.target, last.sku) in ((each.target, each.sku) for each in later) else "no_deal"
    )
