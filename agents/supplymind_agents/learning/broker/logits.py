"""Adds the network's outputs up to the logits and prices of entries.

Each is a sum of outputs times known factors. So given a weight, a function also adds that much of its
gradient to `grad`, which has the shape of `out`.
"""

import math
from typing import Any

from supplymind.compiled.functions import rule
from supplymind.game.rules.state import Row
from supplymind_agents.learning.broker import network as net
from supplymind_agents.learning.broker.features import MOST_LOTS, Features
from supplymind_agents.learning.broker.picks import BUY, MATCH, TRUCK, Walk, fair_total, giver_of

SHARPNESS = 4.0  # logits for a typical lot's stake


@rule
def _term(out: Any, grad: Any, weight: float, index: int, factor: float) -> float:
    if weight != 0:
        grad[index] += weight * factor
    return out[index] * factor


@rule
def _rise(out: Any, grad: Any, weight: float, curve: int, before: int, lots: int, factor: float) -> float:
    start = curve + min(before, MOST_LOTS - lots)
    return _term(out, grad, weight, start + lots, factor) + _term(out, grad, weight, start, -factor)


@rule
def deferral_logit(features: Features, out: Any, grad: Any, weight: float, moved: Row, good: int) -> float:
    lot = features.goods[good]["lot"]
    logit = _term(out, grad, weight, net.DEFER, 4.0)
    logit += _term(out, grad, weight, net.DEFER_GOT, min(4.0, moved["got"] / lot))
    return logit + _term(out, grad, weight, net.DEFER_COMING, min(4.0, moved["coming"] / lot))


@rule
def fairness_logit(out: Any, grad: Any, weight: float, gap: float) -> float:
    """Of paying the fair price, whose logarithm is `gap` above that of the usual bid."""
    gap = min(2.0, max(-1.0, gap))
    return _term(out, grad, weight, net.FAIR, 2.0) + _term(out, grad, weight, net.FAIR_GAP, 2 * gap)


@rule
def log_price(features: Features, out: Any, grad: Any, weight: float, walk: Walk, pick: Row) -> float:
    route, good = features.links[pick["site"], pick["link"]], pick["good"]
    own, slopes = out[route["giver"], good], grad[route["giver"], good]
    lots = walk.moved[route["giver"], good]["given"] // features.goods[good]["lot"] + pick["lots"]
    urgency = features.cells[pick["site"], good]["urgency"] - 0.5
    price = _term(own, slopes, weight, net.PRICE + min(MOST_LOTS, lots), 1.0) - 0.7 - 0.3 * route["allied"]
    price += _term(own, slopes, weight, net.ALLY_PRICE, 0.2 * route["allied"])
    price += _term(own, slopes, weight, net.URGENT_PRICE, 0.4 * urgency)
    price += _term(own, slopes, weight, net.HELPED_PRICE, 0.2 * route["helped"])
    price += _term(own, slopes, weight, net.OWING_PRICE, 0.7 * route["owing"])
    return min(5.0, price + _term(own, slopes, weight, net.REFUSED_PRICE, 0.3 * route["refused"]))


@rule
def entry_logit(features: Features, out: Any, grad: Any, weight: float, walk: Walk, pick: Row) -> float:
    """What the receiver gains, less what the giver, the road and the budget lose."""
    kind, site, good, lots = pick["kind"], pick["site"], pick["good"], pick["lots"]
    lot, stake = features.goods[good]["lot"], SHARPNESS * features.goods[good]["stake"]
    if kind == BUY:
        own, slopes = out[len(features.links), good], grad[len(features.links), good]
        logit = _term(own, slopes, weight, net.RECEIVING, 2.0)
        return logit + _rise(own, slopes, weight, net.GET_LATER, 0, lots, stake)
    route, getting = features.links[site, pick["link"]], walk.moved[site, good]
    before = getting["got"] + (getting["coming"] + getting["later"]) * (route["rounds"] > 0)
    own, slopes, curve = out[site, good], grad[site, good], net.GET_NOW + net.POINTS * min(2, route["rounds"])
    logit = _rise(own, slopes, weight, curve, before // lot, lots, stake)
    logit += _term(own, slopes, weight, net.RECEIVING, 1.0 * (kind != TRUCK)) - 3.0
    logit += _term(own, slopes, weight, net.OBLIGING, (1 - route["owed"]) * (kind != TRUCK))

    giver, cost = route["giver"], route["cost"] if good < len(features.goods) - 1 else route["driver_cost"]
    own, slopes, given = out[giver, good], grad[giver, good], walk.moved[giver, good]["given"]
    logit += _rise(own, slopes, weight, net.GIVE, given // lot, lots, -stake)
    logit += _term(own, slopes, weight, net.DISTANCE, -2 * SHARPNESS * cost * lots * lot)
    logit += _term(own, slopes, weight, net.ASKED_AGAIN, 1.0 * (given > 0))
    logit += _term(own, slopes, weight, net.MATCHING if kind == MATCH else net.ASKING, 2.0)
    return logit if kind == TRUCK else logit + _deal_logit(features, out, grad, weight, walk, pick)


@rule
def _deal_logit(features: Features, out: Any, grad: Any, weight: float, walk: Walk, pick: Row) -> float:
    route, good, lots = features.links[pick["site"], pick["link"]], pick["good"], pick["lots"]
    own = out[route["giver"], good]
    slopes = grad[route["giver"], good]
    units = lots * features.goods[good]["lot"]
    logit = _term(own, slopes, weight, net.ALLIES, 0.3 * route["allied"] * lots)
    if pick["kind"] == MATCH:
        price = features.cells[route["giver"], good]["ask"] * units
        logit += _term(own, slopes, weight, net.OFFERED, 1.0 * lots)
    else:
        price = _likely_bid(features, out, grad, walk, pick, units)
        over = max(0.0, 1 - walk.at["budget"] / price)
        logit += _term(own, slopes, weight, net.OVER_BUDGET, -10 * over) - 15 * over
        logit += _term(own, slopes, weight, net.REFUSALS, route["refused"])
        logit += _term(own, slopes, weight, net.OWING, route["owing"])
    money = SHARPNESS * price / features.limits["money"]
    spent = (features.limits["budget"] - walk.at["budget"]) / (features.limits["budget"] + 1e-9)
    logit += _term(own, slopes, weight, net.MONEY, -money) - 1.5 * money
    return logit + _term(own, slopes, weight, net.MONEY_SPENT, -money * spent)


@rule
def _likely_bid(features: Features, out: Any, grad: Any, walk: Walk, pick: Row, units: int) -> float:
    """A pick takes it as given, so that prices are learned from bids alone."""
    giver, good, fair = giver_of(features, pick), pick["good"], fair_total(features, pick, units)
    price = (
        features.goods[good]["book_price"] * units * math.exp(log_price(features, out, grad, 0.0, walk, pick))
    )
    if price < fair and fairness_logit(out[giver, good], grad[giver, good], 0.0, math.log(fair / price)) > 0:
        return fair
    return max(price, fair * features.limits["lowball_share"])
