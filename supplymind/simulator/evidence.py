"""How likely each world makes what the sites were seen to do. Nothing rules a world out altogether."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from supplymind.compiled.functions import entry
from supplymind.game.rules.behaviours import has_behaviours, is_sulking
from supplymind.game.rules.codes import NOBODY, Kind, Reason
from supplymind.game.rules.proposals import is_request_to_give
from supplymind.game.rules.scripts import named_price, price_level
from supplymind.game.rules.state import Board, Row, World
from supplymind.game.rules.truth import inflation_level
from supplymind.simulator.particles import Particles

SURPRISE = 0.01  # the least likelihood of what a site's character decides
HICCUP = 0.4  # the same where its orders decide too, as a world only guesses at those
REFUSALS = {Reason.DECLINED: SURPRISE, Reason.NEEDED_HERE: HICCUP, Reason.OUT_OF_PATIENCE: HICCUP}
PRICE_SD = 0.04  # in logs: how far a world's price may be off
LARGE = 1000.0  # a price so large that rounding to cents does not matter
SIGNS = np.dtype([(name, float) for name in ("ask", "counter", "inflation", "sulks")])


@entry
def read_signs(world: World, signs: Any) -> None:
    """Of each site: its least ask over the book price, its least counter over its price, and its mood."""
    for site in range(world.rules["warehouses"]):
        sign, social = signs[site], world.social
        sign["ask"] = named_price(world, site, LARGE, social["ask_margin"], 0.0) / LARGE
        sign["ask"] *= price_level(world, site) * (1 + world.characters[site]["urgency_premium"])
        sign["counter"] = named_price(world, site, LARGE, social["counter_margin"], 0.0) / LARGE
        sign["inflation"] = inflation_level(world, site)
        sign["sulks"] = has_behaviours(world) and is_sulking(world, site)


class Evidence:
    """Multiplies the particles' weights. `shown` is the board of an observation."""

    def __init__(self, particles: Particles) -> None:
        self._worlds, self._tables = particles.worlds, particles.tables
        self._can_wait, self._batches = particles.can_wait, particles.batches
        self._weights, self._depot_weights = particles.weights[:, :-1], particles.weights[:, -1]
        self._social, self._signs = self._worlds[0].social, np.zeros(self._weights.shape, SIGNS)
        self._pairs = list(zip(self._worlds, self._signs, strict=True))

    def look(self) -> None:
        """Before the methods below, whenever the worlds have changed."""
        for world, signs in self._pairs:
            read_signs(world, signs)

    def report_factors(self, board: Board, luck: Any) -> NDArray[np.float64]:
        """What each world's sites multiply their reports by, with a `luck` from -1 to 1."""
        social, is_short = self._social, board.signals["request"][:-1, :-1] > 0
        excess = self._tables.characters["scarce_inflation"][..., None] * is_short
        excess += self._signs["inflation"][..., None]
        excess *= 1 - social["coalition_honesty"] * (board.sites["coalition"] != NOBODY)[:, None]
        return np.maximum(0.1, 1 + excess * (1 + social["report_noise"] * luck) * social["misreporting_on"])

    def weigh_offers(self, shown: Board) -> None:
        signals, book = shown.signals[:-1], [*shown.skus["book_price"], shown.rules["driver_book_price"]]
        for site, good in np.argwhere(signals["offer"]).tolist():
            least = self._signs["ask"][:, site] * book[good]
            self._weights[:, site] *= _named(signals[site, good]["ask"], least, self._social["ask_margin"])
        self._weights[(self._signs["sulks"] > 0) & signals["offer"].any(axis=1)] *= SURPRISE

    def weigh_answer(self, index: int, seen: Row) -> None:
        tables, site, reason = self._tables, seen["source"], seen["reason"]
        own = tables.answers[:, index]
        if seen["kind"] == Kind.INVITATION and reason != Reason.ALREADY_A_MEMBER:
            self._weights[own["reason"] != reason, site] *= HICCUP
        if seen["kind"] == Kind.REPLENISHMENT:
            self._depot_weights[own["reason"] != reason] *= SURPRISE
        if not is_request_to_give(seen):
            return
        weights = self._weights[:, site]
        for refusal, least in REFUSALS.items():
            weights[(own["reason"] == refusal) != (reason == refusal)] *= least
        price, promised = own["reservation"], 0.0
        if hasattr(tables, "appraisals"):
            appraisal = tables.appraisals[:, index]
            price, promised = appraisal["reservation"] * ~appraisal["counter_taken"], appraisal["worth"]
        if reason in (Reason.NONE, Reason.PRICE_TOO_LOW):
            enough = _at_least(seen["price"] + promised, price)
            weights *= SURPRISE + (enough if reason == Reason.NONE else 1 - enough)
        if seen["counter"] > 0:
            least = price * self._signs["counter"][:, site]
            weights *= _named(seen["counter"] + promised, least, self._social["counter_margin"])

    def weigh_service(self, shown: Board) -> None:
        """Where nothing was left waiting, what a site served and lost is what truly waited."""
        board = self._worlds[0]
        served, lost, shelves = shown.shelves["served"][:-1], shown.shelves["lost"][:-1], board.shelves[:-1]
        had_room = served.sum(axis=1) < board.sites["free_drivers"] * board.rules["driver_load"]
        is_known = (served + lost > 0) & (~self._can_wait | had_room[:, None] & (served < shelves["units"]))
        one, other = ((served + lost) * self.report_factors(board, luck) for luck in (-1, 1))
        low, high = np.minimum(one, other) - 0.01, np.maximum(one, other) + 0.01
        told, half = shelves["waiting"], self._batches / 2
        rounds_to_it = np.minimum(high, told + half) - np.maximum(low, told - half)
        self._weights *= np.where(is_known, SURPRISE + rounds_to_it.clip(0) / (high - low), 1).prod(axis=2)


def _at_least(price: Any, least: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(np.log((price + 1e-6) / (least + 1e-6)) / PRICE_SD)


def _named(price: Any, least: Any, margin: Row) -> Any:
    """A named price is spread evenly from the least to the most that the margin allows."""
    most = least * (1 + margin["high"]) / (1 + margin["low"])
    return SURPRISE + _at_least(price, least) * _at_least(most, price) * price / (most + 1e-6)
