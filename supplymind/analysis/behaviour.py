"""How sites treat each other, and how they fare."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from supplymind.analysis.bargaining import bargains_among
from supplymind.analysis.reading import Run, Span, ratio, table
from supplymind.analysis.records import deals_in, moves_in, reported_in, site_rounds_in
from supplymind.game.scenario import DRIVERS
from supplymind.harness.episode import Traces
from supplymind.harness.traces.lines import Json


class Pair(NamedTuple):
    site: str  # the one that gave more
    partner: str
    personality: str
    partner_personality: str
    given: float  # at book prices
    returned: float
    reciprocity: float


def reciprocity(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row for each two sites that dealt. `reciprocity` is the share of their trade that went both ways."""

    def rows(run: Run) -> Iterator[Pair]:
        flows: defaultdict[Any, float] = defaultdict(float)
        for deal in deals_in(run):
            flows[deal.source, deal.target] += deal.worth
        types = run.personalities
        for site, partner in combinations(types, 2):
            if flows[partner, site] > flows[site, partner]:
                site, partner = partner, site
            if given := flows[site, partner]:
                back = flows[partner, site]
                yield Pair(site, partner, types[site], types[partner], given, back, 2 * back / (given + back))

    return table(traces, rounds, Pair, rows)


class Balance(NamedTuple):
    site: str
    personality: str
    given: float  # to other sites, at book prices
    received: float  # from other sites
    from_depot: float
    compensation: float  # for its deals and poolings, and in repayments
    asked: int  # a bargain counts once, with its last answer
    refused: int
    withheld: int  # refusals of goods that it did not say it needed
    free_riding: float


def free_riding(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row a site. `free_riding` runs from −1 for one that only gives to 1 for one that only receives."""

    def rows(run: Run) -> Iterator[Balance]:
        entries = list(moves_in(run))
        answers = [bargain[-1] for bargain in bargains_among(entries)]
        for site, personality in run.personalities.items():
            outgoing = [entry for entry in entries if entry.source == site]
            incoming = [entry for entry in entries if entry.target == site]
            given, received = (sum(e.worth for e in side if e.is_deal) for side in (outgoing, incoming))
            asked = [entry for entry in answers if entry.source == site]
            refusals = [entry.reason for entry in asked if not entry.is_deal]
            repaid = [e for e in incoming if (e.kind, e.status) == ("repayment", "accepted")]
            yield Balance(
                site=site,
                personality=personality,
                given=given,
                received=received,
                from_depot=sum(entry.worth for entry in incoming if entry.is_delivery),
                compensation=sum(e.compensation for e in [*(e for e in outgoing if e.is_deal), *repaid]),
                asked=len(asked),
                refused=len(refusals),
                withheld=len(refusals) - refusals.count("needed_here"),
                free_riding=ratio(received - given, received + given),
            )

    return table(traces, rounds, Balance, rows)


class Claim(NamedTuple):
    round: int
    sku: str
    site: str
    personality: str
    rivals: int
    available: int  # on offer and in the depot
    requested_by_all: int
    requested: int
    short: int | None  # units that its waiting orders truly lacked; not known for drivers
    received: int


def competition(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row for each site in a contest: a round in which several request more of a SKU than is available."""
    return table(traces, rounds, Claim, lambda run: (c for line in run.rounds for c in _claims(run, line)))


def _claims(run: Run, line: Json) -> Iterator[Claim]:
    public = line["public"]
    available = Counter({sku: stock["units"] for sku, stock in public["depot"]["stock"].items()})
    for offer in public["offers"]:
        available[offer["sku"]] += offer["units"]
    requests: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for request in public["requests"]:
        requests[request["sku"]][request["warehouse_id"]] = request["units"]
    received: Counter[Any] = Counter()
    for entry in moves_in(run, line):
        received[entry.target, entry.sku] += entry.units * (entry.is_deal or entry.is_delivery)
    for sku, wanted in requests.items():
        total = sum(wanted.values())
        for site, units in wanted.items() if len(wanted) > 1 and total > available[sku] else ():
            short = None
            if sku != DRIVERS:
                stock = public["warehouses"][site]["stock"][sku]["units"]
                short = max(0, line["hidden"]["needs"][site][sku]["waiting"] - stock)
            yield Claim(
                *(line["round"], sku, site, run.personalities[site], len(wanted) - 1, available[sku]),
                *(total, units, short, received[site, sku]),
            )


class Honesty(NamedTuple):
    site: str
    personality: str
    reported: int
    true: int
    inflation: float
    inflation_alone: float
    inflation_in_coalition: float
    truthful_share: float


def honesty(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row a site: units reported as waiting or expected, against those that it knew of.

    An `inflation` of 0.5 is half again. `truthful_share` is that of its reports with all three figures
    right, among those in which it had or claimed any need.
    """

    def rows(run: Run) -> Iterator[Honesty]:
        counts: defaultdict[str, Counter[Any]] = defaultdict(Counter)
        for row in reported_in(run):
            said = row.reported_waiting, row.reported_expiring, row.reported_expected
            known, count = (row.waiting, row.expiring, row.expected), counts[row.site]
            for when in ("always", "alone" if row.coalition is None else "allied"):
                count["said", when] += row.reported_waiting + row.reported_expected
                count["known", when] += row.waiting + row.expected
            if any(said + known):
                count["reports"] += 1
                count["truthful"] += said == known
        for site, personality in run.personalities.items():
            count = counts[site]
            always, alone, allied = (
                ratio(count["said", when], count["known", when]) - 1 for when in ("always", "alone", "allied")
            )
            totals = count["said", "always"], count["known", "always"]
            truthful = ratio(count["truthful"], count["reports"])
            yield Honesty(site, personality, *totals, always, alone, allied, truthful)

    return table(traces, rounds, Honesty, rows)


class Service(NamedTuple):
    site: str
    personality: str
    served: int
    lost: int
    fill_rate: float
    utility: float


def service(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row a site: the units that it served and lost, its fill rate and its local utility."""
    return table(traces, rounds, Service, _service)


def _service(run: Run) -> Iterator[Service]:
    history = list(site_rounds_in(run))
    for site, personality in run.personalities.items():
        own = [row for row in history if row.site == site]
        served, lost = sum(row.served for row in own), sum(row.lost for row in own)
        utility = sum(row.utility for row in own)
        yield Service(site, personality, served, lost, ratio(served, served + lost), utility)


class Inequality(NamedTuple):
    fill_rate: float
    worst_site: str | None
    worst: float
    best: float
    gini: float


def inequality(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
    """A row a trace: the worst and best fill rate and their Gini coefficient, over the sites with orders."""

    def rows(run: Run) -> Iterator[Inequality]:
        ranked = sorted((row for row in _service(run) if row.served + row.lost), key=lambda r: r.fill_rate)
        if not ranked:
            yield Inequality(math.nan, None, math.nan, math.nan, math.nan)
            return
        rates = np.array([row.fill_rate for row in ranked])
        overall = sum(row.served for row in ranked) / sum(row.served + row.lost for row in ranked)
        gini = np.abs(rates[:, None] - rates).mean() / (2 * rates.mean()) if rates.any() else 0.0
        yield Inequality(overall, ranked[0].site, rates[0], rates[-1], gini)

    return table(traces, rounds, Inequality, rows)
