"""What sites accept, how a deal comes about, and how prices move within a round's bargain."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from supplymind.analysis.reading import LABELS, Run, Span, gather, table
from supplymind.analysis.records import PROPOSAL, in_book_prices, moves_in, signals
from supplymind.harness.episode import Traces
from supplymind.harness.errors import UsageError, brief, check_count, unknown

PRICE_STEPS = (0.25, 0.5, 0.75, 1.0, 1.5, 2.0)
Z_95 = 1.959964
MOST_PATIENCE = 100_000
MATTER = ["source", "target", "sku"]  # of a bargain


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
    keys, columns = [by] if isinstance(by, str) else list(by), [*LABELS, *PROPOSAL.split()]
    for key in keys:
        if key not in columns:
            raise UsageError(unknown("column", key, columns))
    if "policy" in keys:
        keys.append("privileged")
    edges = _edges(prices)
    asked = gather(traces, rounds, lambda run: in_book_prices(moves_in(run).query("was_asked")))
    bands = np.searchsorted(edges, asked["price"].round(9), side="right")
    needed = asked["reason"] == "needed_here"
    asked = asked.assign(price_from=edges[bands - 1], price_to=edges[bands], needed=needed)
    rows = asked.groupby([*dict.fromkeys(keys), "price_from", "price_to"], dropna=False).agg(
        mean_price=("price", "mean"),
        asked=("is_deal", "size"),
        accepted=("is_deal", "sum"),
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


def negotiations(traces: Traces, *, rounds: Span = None, patience: int = 3) -> pd.DataFrame:
    """A row for each run of proposals that one site give one SKU to another.

    It ends with a deal, or when `patience` rounds pass after a refusal with no new proposal.
    `chain` tells it, as in `offer → refusal → counter → deal`, where `offer` is one that the giver posted.
    """
    patience = check_count("patience", patience, MOST_PATIENCE)
    return gather(traces, rounds, lambda run: _negotiations(run, patience))


def _negotiations(run: Run, patience: int) -> pd.DataFrame:
    rows = in_book_prices(moves_in(run).query("(was_asked or is_deal) and not unasked"))
    asks = signals.of(run).dropna(subset="ask").set_index(["round", "site", "sku"])["ask"].to_dict()
    before = rows.groupby(MATTER)[["round", "is_deal"]].shift()
    starts = before["is_deal"].ne(False) | (rows["round"] - before["round"] > patience)
    rows["start"] = rows.index.where(starts)
    rows["ask"] = [asks.get((row.round, row.source, row.sku), math.nan) for row in rows.itertuples()]
    rows["chain"] = list(map(_steps, rows.itertuples()))
    talks = rows.groupby(rows.groupby(MATTER)["start"].ffill())
    first, last = talks.first(skipna=False), talks.last(skipna=False)
    return first[["round"]].assign(
        last_round=last["round"],
        **first[["source", "target", "personality", "sku"]],
        chain=talks["chain"].agg(_told),
        refusals=talks.size() - last["is_deal"],
        deal=last["is_deal"],
        ask=first["ask"],
        first_price=first["price"],
        counter_price=talks["counter_price"].last(),
        last_price=last["price"],
        reservation_price=last["reservation_price"],
    )


def _steps(bid: Any) -> str:
    offer = "offer " if pd.notna(bid.start) and pd.notna(bid.ask) else ""
    refusal = "walk-out" if bid.reason == "out_of_patience" else "refusal"
    return offer + ("deal" if bid.is_deal else refusal + " counter" * pd.notna(bid.counter_price))


def _told(steps: pd.Series) -> str:
    repeats = [(step, len(list(same))) for step, same in groupby(" ".join(steps).split())]
    return " → ".join(f"{step} ×{times}" if times > 1 else step for step, times in repeats)


@table
def bids(run: Run) -> pd.DataFrame:
    """A row for each bid for a transfer or a loan, with its `answer`. Prices are multiples of the book price.

    A round's bids for one giver, receiver and SKU make a `bargain`. Its `outcome` is `deal`, `elsewhere` (the
    receiver then got the SKU by another entry), `walk_out` or `no_deal`.
    """
    moves, need = in_book_prices(moves_in(run)), ["round", "target", "sku"]
    moves["met_in"] = moves["turn"].where((moves["is_deal"] | moves["is_delivery"]) & ~moves["unasked"])
    moves["met_in"] = moves.groupby(need)["met_in"].transform("max")
    rows = bargains_among(moves)
    endings = [rows["is_deal"], rows["reason"] == "out_of_patience", rows["met_in"] > rows["turn"]]
    rows["outcome"] = np.select(endings, ["deal", "walk_out", "elsewhere"], "no_deal")
    bargains, answers = rows.groupby("bargain"), rows["reason"].where(~rows["is_deal"], "accepted")
    rows = rows.assign(bid=bargains.cumcount() + 1, outcome=bargains["outcome"].transform("last"))
    columns = "bargain bid round turn source target personality sku units price promised counter_price"
    return rows.assign(answer=answers)[[*columns.split(), "reservation_price", "answer", "outcome"]]


def bargains_among(moves: pd.DataFrame) -> pd.DataFrame:
    """The bids, by `bargain`. A bid carries on one that was refused in an earlier turn of its round."""
    rows, numbers, count = moves.query("was_asked"), [], 0
    alike: dict[object, dict[int, Any]] = {}  # each bargain's latest bid
    for bid in rows.itertuples():
        latest = alike.setdefault((bid.round, bid.source, bid.target, bid.sku), {})
        number = next((n for n, last in latest.items() if last.turn < bid.turn and not last.is_deal), count)
        latest[number], count = bid, max(count, number + 1)
        numbers.append(number)
    return rows.assign(bargain=np.array(numbers, int)).sort_values("bargain", kind="stable")
