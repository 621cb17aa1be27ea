"""What a trace holds, as flat tables. The other analyses rest on these."""

import math
from collections.abc import Iterator
from itertools import repeat

import pandas as pd

from supplymind.analysis.reading import Run, Span, coalition_of, frame, gather, table, talks_of
from supplymind.game.recorder import script_answered, true_reservation_prices
from supplymind.game.scenario import DEPOT
from supplymind.harness.episode import Traces
from supplymind.harness.traces.lines import Json

BOUGHT = ("offer_match", "transfer", "loan")
DEALS = (*BOUGHT, "pooling", "move")
PROPOSAL = """round kind source target personality sku units worth compensation price counter_price
    reservation_price status reason coalition note turn promised taken_for"""
PRICES = ["price", "counter_price", "reservation_price", "promised", "taken_for"]


def rewards(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row a round, for any environment: the `reward`, and the terms or metrics that came with it."""

    def figures(line: Json) -> Json:
        public = line["public"].get("terms", {}) | line["public"].get("metrics", {}) | line["public"]
        return {name: value for name, value in public.items() if isinstance(value, int | float)}

    def table_of(run: Run) -> pd.DataFrame:
        own, others = frame(run.rounds, "round reward"), pd.DataFrame(map(figures, run.rounds))
        return own.join(others.drop(columns=[*own], errors="ignore"))

    return gather(traces, rounds, table_of, any_environment=True)


def moves_in(run: Run) -> pd.DataFrame:
    """The entries of `proposals` with their prices in money, and what pools and mechanisms moved unasked."""
    rows = (_placed(run, line, move) for line in run.rounds for move in (*_entries(line), *unasked(line)))
    moves = frame(rows, f"{PROPOSAL} unasked when givers_gain receivers_gain")
    is_done, kinds = moves["status"] == "accepted", moves["kind"]
    return moves.assign(
        is_deal=is_done & kinds.isin(DEALS),  # goods or drivers have gone from one site to another
        is_delivery=is_done & (kinds == "replenishment"),
        was_asked=kinds.isin(["transfer", "loan"]) & (moves["status"] != "illegal"),
    )


def in_book_prices(moves: pd.DataFrame) -> pd.DataFrame:
    worth = moves["worth"].where(moves["kind"].isin(DEALS))
    return moves.assign(**{name: moves[name] / worth for name in PRICES})


def _entries(line: Json) -> Iterator[Json]:
    """A price holds its promise at face value. `taken_for` is what the promise was worth to the site."""
    worths = talks_of(line, "hidden").get("promise_worths") or repeat(0.0)
    floors = true_reservation_prices(line)
    for entry, floor, worth in zip(line["public"]["entries"], floors, worths, strict=False):
        promise, counter = entry.get("promise"), entry["counter_price"]
        face = promise["payment"] + promise["help"] if promise else 0.0
        walked_out = entry["reason"] == "out_of_patience" and not floor  # and so weighed nothing
        yield entry | {
            "unasked": False,
            "price": entry["compensation"] + face,
            "counter_price": None if counter is None else counter + face,
            "reservation_price": None if walked_out else floor,
            "promised": face,
            "taken_for": None if promise and not script_answered(line, entry) else worth,
        }


def unasked(line: Json) -> Iterator[Json]:
    """As accepted entries. As in a deal, a mechanism's `payment` goes to the `source`."""
    talks, done = talks_of(line), {"unasked": True, "status": "accepted", "units": 0, "compensation": 0.0}
    gains = talks_of(line, "hidden").get("pooling_gains") or repeat((math.nan, math.nan))
    for each, (giver, receiver) in zip(talks.get("poolings", ()), gains, strict=False):
        terms = {"compensation": each["price"], "givers_gain": giver, "receivers_gain": receiver}
        yield done | each | terms | {"kind": "pooling", "turn": talks["turns"] - 1}
    for each in line["public"].get("mechanisms", {}).get("moves", ()):
        kind = "replenishment" if each["source"] == DEPOT else "return" if each["target"] == DEPOT else "move"
        yield done | each | {"kind": kind}
    for each in line["public"].get("payments", ()):
        ends = {"source": each["payee"], "target": each["payer"]}
        yield done | ends | {"kind": "payment", "sku": None, "compensation": each["amount"]}


def _placed(run: Run, line: Json, move: Json) -> Json:
    source, sku = move["source"], move["sku"]
    has_goods = sku is not None and move["kind"] != "deferral" and move["status"] != "illegal"
    shared = coalition_of(line, source) == coalition_of(line, move["target"])
    return move | {
        "round": line["round"],
        "turn": move.get("turn", 0),
        "personality": run.personalities.get(source),
        "worth": move["units"] * run.book_price(sku) if has_goods else math.nan,
        "coalition": move.get("coalition_id", coalition_of(line, source) if shared else None),
    }


@table
def proposals(run: Run) -> pd.DataFrame:
    """A row for each entry of each proposal, with its answer. Prices are multiples of the book price."""
    return in_book_prices(moves_in(run)).query("not unasked")[PROPOSAL.split()]


@table
def poolings(run: Run) -> pd.DataFrame:
    """A row for each lot that a coalition's member gave to another by their terms, without any proposal."""
    columns = "round coalition source target personality sku units worth compensation"
    return moves_in(run).query("kind == 'pooling'")[[*columns.split(), "givers_gain", "receivers_gain"]]


@table
def signals(run: Run) -> pd.DataFrame:
    """A row for each posted offer and request. An `ask` is a multiple of the book price."""
    rows = []
    for line in run.rounds:
        for kind in ("offer", "request"):
            for each in line["public"][f"{kind}s"]:
                ask = each.get("ask", math.nan) / run.book_price(each["sku"])
                rows.append(each | _about(run, line, each["warehouse_id"]) | {"kind": kind, "ask": ask})
    return frame(rows, "round site personality kind sku units ask")


@table
def reports(run: Run) -> pd.DataFrame:
    """A row a round, site and SKU: what the site reported, and what it knew to be so."""
    rows = []
    for line in run.rounds:
        for site in run.personalities:
            for sku, shelf in line["public"]["warehouses"][site]["stock"].items():
                need = line["hidden"]["needs"][site][sku]
                renamed = {"sku": sku, "stock": shelf["units"], "expected": need["forecast"]}
                rows.append(_about(run, line, site) | shelf | need | renamed)
    said = "reported_waiting reported_expiring reported_expected"
    return frame(rows, f"round site personality coalition sku stock {said} waiting expiring expected")


@table
def sites(run: Run) -> pd.DataFrame:
    """A row a round and site: its coalition, the units it served and lost, its utility and its trust."""
    rows = []
    for line in run.rounds:
        for site in run.personalities:
            units = {name: sum(line["public"][name][site].values()) for name in ("served", "lost")}
            utility, trust = (line["hidden"][name][site] for name in ("local_utilities", "trust"))
            rows.append(_about(run, line, site) | units | {"utility": utility, "trust": trust})
    return frame(rows, "round site personality coalition served lost utility trust")


def _about(run: Run, line: Json, site: str) -> Json:
    personality, coalition = run.personalities[site], coalition_of(line, site)
    return {"round": line["round"], "site": site, "personality": personality, "coalition": coalition}
