"""The prices that a site took, refused and quoted, as the orchestrator's prompt shows them.

A track record counts a deal's cash alone. After a bid with a promise, or with no cash, its figure is not
the site's price, so the one from before stays.
"""

import math
from typing import NamedTuple

from supplymind.game.scenario import DRIVERS
from supplymind.game.views.typed import Entry, Observation, Rules

Key = tuple[str, str]  # a site, and "took", "refused" or "quoted"


class Prices(NamedTuple):
    """In multiples of the book price."""

    shown: dict[Key, float]
    misleading: dict[Key, float]  # the record's figures that are not to be shown


def prices_at(seen: Observation, before: Prices | None = None) -> Prices:
    prices = Prices({}, {})
    if before and not seen.rules.fleeting_prices:
        prices = Prices(dict(before.shown), dict(before.misleading))
    for entry in seen.feedback.answers:
        if entry.kind in ("transfer", "loan") and entry.status in ("accepted", "rejected"):
            _hear(prices, entry, seen.rules)
    for site, record in seen.track_records.items():
        recorded = {"took": record.accepted_price, "refused": record.refused_price}
        for how, price in (recorded | {"quoted": record.quoted_price}).items():
            if not math.isclose(price, prices.misleading.get((site, how), math.nan), rel_tol=1e-6):
                prices.shown[site, how] = price
    return prices


def _hear(prices: Prices, entry: Entry, rules: Rules) -> None:
    book_price = rules.driver_book_price if entry.sku == DRIVERS else rules.skus[str(entry.sku)].book_price
    totals = {"quoted": entry.counter_price} if entry.counter_price else {}
    if entry.status == "accepted":
        totals["took"] = entry.compensation
    elif entry.reason == "price_too_low":
        totals["refused"] = entry.compensation
    for how, total in totals.items():
        key, price = (str(entry.source), how), total / (book_price * entry.units)
        if entry.promise or not total:
            prices.misleading[key] = price
        else:
            prices.shown[key] = price
            prices.misleading.pop(key, None)
