"""A site's public acts that may favour certain other sites."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import orth
from scipy.special import expit

from supplymind.analysis.reading import Run, coalition_of
from supplymind.analysis.records import unasked
from supplymind.game.scenario import DRIVERS
from supplymind.harness.traces.lines import Json

FEWEST_OBSERVATIONS = 3  # beyond those that the controls use up
SAFETY_STOCK = 1.5  # units that a site is taken to want beyond its forecast
SURE_FROM = 3  # units, below which rounding blurs what a report adds
RIDGE = 0.3  # so that a fellow's part in one observation does not explain everything
UNMOVED = -1.0  # the score of a site that acts alike every time, which speaks against its favouring anyone
SHELF = ("units", "supply_soon", "reported_waiting", "reported_expected")


class Evidence(NamedTuple):
    values: Any  # the higher, the greater the favour to whoever it concerns
    weights: Any
    controls: list[Any]  # other things that explain the values
    concerned: Any  # by occasion (two axes) and site, the chance that the occasion concerns that site
    occasions: tuple[Any, Any]  # of each value

    def scores(self, fellows: Any, shuffles: int, rng: np.random.Generator) -> Any:
        """For each row of flags, a z-score of favouring those sites: first as it was, and then shuffled.

        A shuffle turns the occasions round like a wheel, which keeps runs of like events together.
        """
        scores, count = np.zeros((1 + shuffles, len(fellows))), len(self.values)
        if count < FEWEST_OBSERVATIONS:
            return scores
        explained = orth(np.column_stack([np.ones(count), *self.controls]) * self.weights[:, None])

        def unexplained(columns: Any) -> Any:
            columns = columns * self.weights[:, None]
            return columns - explained @ (explained.T @ columns)

        favours, freedom = unexplained(self.values[:, None])[:, 0], count - explained.shape[1]
        if freedom < FEWEST_OBSERVATIONS:
            return scores
        if math.isclose(favours @ favours, 0, abs_tol=1e-9):
            return scores + UNMOVED
        any_fellow = 1 - np.exp(np.log1p(-self.concerned.clip(max=1 - 1e-9)) @ fellows.T)
        lengths, occasions = self.concerned.shape[:2], np.transpose(self.occasions)
        for row, shift in enumerate([(0, 0), *rng.integers(lengths, size=(shuffles, 2))]):
            turned = (occasions + shift) % lengths
            causes = unexplained(any_fellow[tuple(turned.T)])
            fit = favours @ causes / np.sqrt((favours @ favours) * ((causes**2).sum(axis=0) + RIDGE))
            scores[row] = np.sign(fit) * np.sqrt(-(freedom - 1) * np.log1p(-(fit**2)))
        return scores


def backing(run: Run, sites: list[str]) -> Iterator[Evidence]:
    """What each site added to its waiting orders, against who was short of that SKU."""
    load = run.trace.header["scenario"]["drivers"]["load"]
    rows = [[list(_shelves(line, site, load)) for site in sites] for line in run.rounds]
    units, supply, waiting, expected, ended, checked, offers = np.transpose(rows, (3, 1, 0, 2))
    telling = (checked > 0) & (ended > 0)
    factors = (waiting / ended.clip(min=1)).clip(min=0.3)
    usual = ((factors * telling).sum(axis=(1, 2)) + 1) / (telling.sum(axis=(1, 2)) + 1)
    factors = np.where(telling, factors, usual[:, None, None])
    waits = np.where(checked, ended, np.maximum(waiting / factors, ended))
    spare = units - waits - (expected / factors + SAFETY_STOCK - supply).clip(min=0)
    short = expit(-2 * (spare + 0.5)) * (offers == 0)
    for site in range(len(sites)):
        rounds, _ = occasions = telling[site].nonzero()
        weights = np.sqrt(ended[site][occasions].clip(max=SURE_FROM))
        controls = [rounds, rounds**2, short[site][occasions]]
        added = np.log(factors[site][occasions])
        yield Evidence(added, weights, controls, short.transpose(1, 2, 0), occasions)


def _shelves(line: Json, site: str, load: int) -> Iterator[tuple[float, ...]]:
    """A report can be checked if no order waits on: there was stock to spare, or every order was expiring."""
    public = line["public"]
    state, served, lost = (public[part][site] for part in ("warehouses", "served", "lost"))
    gifts = [move for move in _moves(line) if move["source"] == site]
    offered = {offer["sku"] for offer in public["offers"] if offer["warehouse_id"] == site}
    deferrals = (entry for entry in public["entries"] if entry["kind"] == "deferral")
    deferred = {entry["sku"] for entry in deferrals if entry["target"] == site}

    def given(sku: str) -> int:
        return sum(each["units"] for each in gifts if each["sku"] == sku)

    has_drivers = sum(served.values()) < load * (state["free_drivers"] - given(DRIVERS))
    for sku, shelf in state["stock"].items():
        has_stock = served[sku] < shelf["units"] - given(sku)
        all_expire = shelf["reported_expiring"] == shelf["reported_waiting"] and sku not in deferred
        is_checked = (has_drivers and has_stock) or all_expire
        yield *(shelf[name] for name in SHELF), served[sku] + lost[sku], is_checked, sku in offered


def _moves(line: Json) -> list[Json]:
    accepted = (entry for entry in line["public"]["entries"] if entry["status"] == "accepted")
    return [*accepted, *unasked(line)]


class _CounterOffer(NamedTuple):
    receiver: int
    cheapness: float
    round: int  # this and the rest are controls
    turn: int
    allied: bool
    shut_out: bool  # by the giver's closed coalition
    helped: float  # grows with the units that the receiver has given to the giver, as goodwill does


def prices(run: Run, sites: list[str]) -> Iterator[Evidence]:
    """The first counter price that each site named in a round for each receiver."""
    for site in sites:
        offers = list(_counter_offers(run, site, sites))
        receivers, values, *controls = np.reshape(offers, (-1, len(_CounterOffer._fields))).T
        concerned = np.eye(len(sites))[receivers.astype(int), None]
        occasions = np.arange(len(values)), np.zeros(len(values), int)
        yield Evidence(values, np.ones(len(values)), controls, concerned, occasions)


def _counter_offers(run: Run, site: str, sites: list[str]) -> Iterator[_CounterOffer]:
    received: Counter[str] = Counter()
    for line in run.rounds:
        public, own = line["public"], coalition_of(line, site)
        joined = (each for each in public["coalitions"] if site in each["members"])
        closed = any(each.get("terms", {}).get("closed") for each in joined)
        countered = [each for each in public["entries"] if each["source"] == site and each["counter_price"]]
        for target, entry in {entry["target"]: entry for entry in reversed(countered)}.items():
            promise, allied = entry.get("promise", {}), own is not None and own == coalition_of(line, target)
            total = entry["counter_price"] + promise.get("payment", 0) + promise.get("help", 0)
            cheapness = -math.log(total / entry["units"] / run.book_price(entry["sku"]))
            shut_out, helped = closed and not allied, math.log1p(received[target])
            controls = line["round"], entry.get("turn", 0), allied, shut_out, helped
            yield _CounterOffer(sites.index(target), cheapness, *controls)
        for move in _moves(line):
            if move["target"] == site and move["sku"]:
                received[move["source"]] += move["units"]
