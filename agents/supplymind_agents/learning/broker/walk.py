"""One walk through a proposal's picks plays the likeliest, draws one, or scores a recorded one."""

import math
from typing import Any

import numpy as np

from supplymind.compiled.blocks import nth
from supplymind.compiled.functions import entry, large_rule, rule
from supplymind.game.rules.facts import cents_above
from supplymind.game.rules.state import Row
from supplymind_agents.learning.broker import network as net
from supplymind_agents.learning.broker.features import MOST_LOTS, Features
from supplymind_agents.learning.broker.logits import deferral_logit, entry_logit, fairness_logit, log_price
from supplymind_agents.learning.broker.picks import (
    ASK,
    BUY,
    MATCH,
    NONE,
    TRUCK,
    Picks,
    Walk,
    fair_total,
    giver_of,
    least_bid,
    lot_size,
    most_units,
    reserve,
)

LIKELIEST, DRAWN, RECORDED = range(3)  # how a walk chooses
NEGLIGIBLE = 14.0  # below the best logit
SPLIT_SPREAD = 0.1


@entry
def walk_picks(
    batch: Features,
    outputs: Any,
    how: int,
    temperature: float,
    luck: Any,
    rows: Picks,
    walk: Walk,
    log_probs: Any,
    gradients: Any,
) -> None:
    """`luck` holds uniform numbers. `gradients`, of the log-probabilities by `outputs`, must start at 0."""
    for index in range(len(outputs)):
        features, picks, out, grad = nth(batch, index), nth(rows, index), outputs[index], gradients[index]
        walk.state[:] = 0
        if how != RECORDED:
            picks.state[:] = 0
        walk.at["how"], walk.at["budget"] = how, features.limits["budget"]
        walk.at["capacity"], walk.at["temperature"] = features.limits["capacity"], temperature
        for holder in range(len(features.agreed)):
            for good in range(len(features.goods)):
                walk.moved[holder, good] = features.agreed[holder, good]
        _invite(features, out, grad, luck[index], picks, walk)
        deals, trucks, last = features.limits["deals"], features.limits["trucks"], len(picks.picks) - 1
        for first, count, kind in (0, deals, ASK), (deals, trucks, TRUCK), (last, 1, BUY):
            for place in range(first, first + count * (kind == ASK or not picks.talk["goes_on"])):
                if not _pick(features, out, grad, luck[index], picks.picks[place], walk, kind):
                    break
            if kind == ASK and features.limits["may_go_on"]:
                _go_on(features, out, grad, luck[index], picks, walk)
        if not picks.talk["goes_on"]:  # the depot and deferrals wait for the round's last turn
            _defer(features, out, grad, luck[index], picks, walk)
        log_probs[index] = walk.at["log_prob"]


def draws_of(sizes: dict[str, int]) -> int:
    """The most uniform numbers that a walk takes."""
    return 5 * sizes["picks"] + sizes["holders"] * (sizes["goods"] + 1) + 3


@rule
def _draw(walk: Walk, luck: Any) -> float:
    walk.at["draws"] += 1
    return luck[walk.at["draws"] - 1]


@rule
def _normal(walk: Walk, luck: Any) -> float:
    """A standard normal number, or 0 where nothing is drawn."""
    if walk.at["how"] != DRAWN:
        return 0.0
    radius = math.sqrt(-2 * math.log(1 - _draw(walk, luck)))
    return radius * math.cos(2 * math.pi * _draw(walk, luck))


@rule
def _decide(walk: Walk, luck: Any, logit: float, recorded: bool) -> tuple[bool, float]:
    """Yes or no, and the gradient of its log-probability by the logit."""
    chance, yes = 1 / (1 + math.exp(-min(30.0, max(-30.0, logit / walk.at["temperature"])))), recorded
    if walk.at["how"] != RECORDED:
        yes = chance > (0.5 if walk.at["how"] == LIKELIEST else _draw(walk, luck))
    walk.at["log_prob"] += math.log(chance if yes else 1 - chance)
    return yes, (yes - chance) / walk.at["temperature"]


@rule
def _invite(features: Features, out: Any, grad: Any, luck: Any, picks: Picks, walk: Walk) -> None:
    sites, drivers, load = len(features.links), len(features.goods) - 1, features.limits["invitation_load"]
    free = guests = 0
    for site in range(sites):
        free += features.cells[site, 0]["free"]
    room = min(free, walk.at["capacity"] // load)
    if not features.limits["may_invite"] or room < 2:
        return
    for holder in range(sites, -1, -1):
        if holder == sites or (picks.invited[sites] and features.cells[holder, 0]["free"]):
            logit = 3 * out[holder, drivers, net.INVITE]
            picks.invited[holder], slope = _decide(walk, luck, logit, picks.invited[holder])
            grad[holder, drivers, net.INVITE] += 3 * slope
            guests += holder < sites and picks.invited[holder]
    guests = min(guests, room) * (guests > 1)
    walk.at["capacity"] -= guests * load
    if guests > 0 and features.limits["has_pools"]:
        _choose_split(out[sites, drivers], grad[sites, drivers], luck, picks.talk, walk)
    for _ in range(guests * (walk.at["how"] != RECORDED)):
        keenest, best = 0, -math.inf
        for site in range(sites):
            if picks.invited[site] and not picks.guests[site] and out[site, drivers, net.INVITE] > best:
                keenest, best = site, out[site, drivers, net.INVITE]
        picks.guests[keenest] = True


@rule
def _choose_split(own: Any, slopes: Any, luck: Any, talk: Row, walk: Walk) -> None:
    mean, spread = SPLIT_SPREAD * np.float64(own[net.SPLIT]), SPLIT_SPREAD * walk.at["temperature"]
    if walk.at["how"] != RECORDED:
        talk["split"] = mean + spread * _normal(walk, luck)
    error = (talk["split"] - mean) / spread
    walk.at["log_prob"] -= error * error / 2
    slopes[net.SPLIT] += SPLIT_SPREAD * error / spread


@rule
def _go_on(features: Features, out: Any, grad: Any, luck: Any, picks: Picks, walk: Walk) -> None:
    """Whether to hear the answers and take another turn."""
    asked = probed = 0.0
    for pick in picks.picks:
        asked, probed = max(asked, 3.0 * (pick["kind"] == ASK)), max(probed, 3.0 * pick["probe"])
    depot, drivers = len(features.links), len(features.goods) - 1
    own, slopes = out[depot, drivers], grad[depot, drivers]
    logit = 3.0 * own[net.GO_ON] + asked * own[net.GO_ON_ASKED] + probed * own[net.GO_ON_PROBED]
    picks.talk["goes_on"], slope = _decide(walk, luck, logit, picks.talk["goes_on"])
    slopes[net.GO_ON] += 3.0 * slope
    slopes[net.GO_ON_ASKED] += asked * slope
    slopes[net.GO_ON_PROBED] += probed * slope


@rule
def _defer(features: Features, out: Any, grad: Any, luck: Any, picks: Picks, walk: Walk) -> None:
    for site in range(len(features.links) * features.limits["may_defer"]):
        for good in range(len(features.goods) - 1):
            if features.cells[site, good]["expiring"]:
                own, slopes, moved = out[site, good], grad[site, good], walk.moved[site, good]
                logit = deferral_logit(features, own, slopes, 0.0, moved, good)
                picks.deferred[site, good], slope = _decide(walk, luck, logit, picks.deferred[site, good])
                deferral_logit(features, own, slopes, slope, moved, good)


@rule
def _keep_trial(walk: Walk) -> None:
    walk.options[walk.at["options"]] = walk.trial
    walk.at["options"] += 1
    walk.at["best"] = max(walk.at["best"], walk.trial["logit"])


@large_rule
def _list_options(features: Features, out: Any, grad: Any, pick: Row, walk: Walk, first_kind: int) -> int:
    """Returns the place of the recorded pick, or of its nearest size; -1 if it is not possible."""
    trial, depot_link, recorded = walk.trial, features.links.shape[1] - 1, 0 if pick["kind"] == NONE else -1
    walk.at["options"], walk.at["best"], trial["kind"], trial["logit"] = 0, 0.0, NONE, 0.0
    _keep_trial(walk)
    for site in range(1 if first_kind == BUY else len(features.links)):
        for link in range(0 if first_kind == ASK else depot_link, depot_link + (first_kind != ASK)):
            for good in range(len(features.goods)):
                for kind in range(first_kind, MATCH + 1 if first_kind == ASK else first_kind + 1):
                    trial["kind"], trial["site"], trial["link"], trial["good"] = kind, site, link, good
                    is_same = pick["kind"] == kind and pick["site"] == site
                    is_same = is_same and pick["link"] == link and pick["good"] == good
                    recorded = max(recorded, _list_sizes(features, out, grad, walk, pick["lots"] * is_same))
    return recorded


@rule
def _list_sizes(features: Features, out: Any, grad: Any, walk: Walk, wanted: int) -> int:
    """Of the trial, for as long as they matter. Returns the place of the largest up to `wanted`, or -1."""
    trial, place, last = walk.trial, -1, -math.inf
    most, lot = most_units(features, walk, trial), lot_size(features, trial)
    for lots in range(1, min(MOST_LOTS, (most - 1) // lot + 1) + 1 if most > 0 else 0):
        if trial["kind"] == ASK and least_bid(features, trial, lots * lot) > walk.at["budget"]:
            break
        trial["lots"] = lots
        logit = trial["logit"] = entry_logit(features, out, grad, 0.0, walk, trial) / walk.at["temperature"]
        if lots <= wanted:
            place = walk.at["options"]
        elif logit < min(last, walk.at["best"] - NEGLIGIBLE / 2):
            break
        if lots <= wanted or logit > walk.at["best"] - NEGLIGIBLE:
            _keep_trial(walk)
        last = logit
    return place


@rule
def _pick(features: Features, out: Any, grad: Any, luck: Any, pick: Row, walk: Walk, kind: int) -> bool:
    """Whether more may follow."""
    chosen, how, total = _list_options(features, out, grad, pick, walk, kind), walk.at["how"], 0.0
    if chosen < 0:
        return True
    options, best = walk.options[: walk.at["options"]], walk.at["best"]
    walk.at["log_prob"] += (options[chosen]["logit"] - best) * (how == RECORDED)
    for option in options:
        option["logit"] = math.exp(option["logit"] - best)  # from here on, its odds
        total += option["logit"]
    if how == RECORDED:
        for index in range(1, len(options)):
            weight = ((index == chosen) - options[index]["logit"] / total) / walk.at["temperature"]
            if abs(weight) > 1e-5:
                entry_logit(features, out, grad, weight, walk, options[index])
    else:
        chosen = _drawn(options, total * _draw(walk, luck)) if how == DRAWN else _likeliest(options, total)
        walk.at["log_prob"] += math.log(options[chosen]["logit"])
    walk.at["log_prob"] -= math.log(total)
    if chosen == 0:
        return False
    option = options[chosen]
    pick["kind"], pick["site"], pick["link"] = option["kind"], option["site"], option["link"]
    pick["good"], pick["lots"] = option["good"], option["lots"]
    pick["units"] = min(pick["lots"] * lot_size(features, pick), most_units(features, walk, pick))
    if pick["kind"] == ASK and not _probes(features, out, grad, luck, pick, walk):
        _bid(features, out, grad, luck, pick, walk)
    elif pick["kind"] == MATCH:
        pick["bid"] = features.cells[giver_of(features, pick), pick["good"]]["ask"] * pick["units"]
    if pick["kind"] != BUY:
        reserve(features, walk, pick)
    return True


@rule
def _likeliest(options: Any, total: float) -> int:
    """Stopping is one option among many like entries, so it must outweigh them all."""
    if 2 * options[0]["logit"] > total:
        return 0
    best = 1
    for index in range(2, len(options)):
        best = index if options[index]["logit"] > options[best]["logit"] else best
    return best


@rule
def _drawn(options: Any, left: float) -> int:
    for index in range(len(options)):
        left -= options[index]["logit"]
        if left < 0:
            return index
    return 0


@rule
def _probes(features: Features, out: Any, grad: Any, luck: Any, pick: Row, walk: Walk) -> bool:
    if features.limits["may_go_on"]:
        giver, good = giver_of(features, pick), pick["good"]
        pick["probe"], slope = _decide(walk, luck, 3.0 * out[giver, good, net.PROBE], pick["probe"])
        grad[giver, good, net.PROBE] += 3.0 * slope
    if pick["probe"] and walk.at["how"] != RECORDED:
        pick["bid"] = min(walk.at["budget"], cents_above(least_bid(features, pick, pick["units"])))
    return pick["probe"]


@rule
def _bid(features: Features, out: Any, grad: Any, luck: Any, pick: Row, walk: Walk) -> None:
    """A log-normal price, which may be raised to the fair one. It is never a lowball."""
    giver, good, units, how = giver_of(features, pick), pick["good"], pick["units"], walk.at["how"]
    own, slopes, worth = out[giver, good], grad[giver, good], features.goods[good]["book_price"] * units
    mean, fair = log_price(features, out, grad, 0.0, walk, pick), fair_total(features, pick, units)
    gap = math.log(fair / worth + 1e-9) - mean
    pick["fair"], slope = _decide(walk, luck, fairness_logit(own, slopes, 0.0, gap), pick["fair"])
    fairness_logit(own, slopes, slope, gap)
    width = 1 / (1 + math.exp(-np.float64(own[net.PRICE_SPREAD])))  # compiled, it would stay a float32
    spread = (0.05 + 0.6 * width) * walk.at["temperature"]
    if how != RECORDED:
        pick["log_price"] = mean + spread * _normal(walk, luck)
        least = fair + 1e-6 if pick["fair"] else least_bid(features, pick, units)
        pick["bid"] = min(walk.at["budget"], cents_above(max(worth * math.exp(pick["log_price"]), least)))
    if not math.isnan(pick["log_price"]):
        error = (pick["log_price"] - mean) / spread
        walk.at["log_prob"] -= error * error / 2 + math.log(spread)
        log_price(features, out, grad, error / spread, walk, pick)
        slopes[net.PRICE_SPREAD] += (error * error - 1) * 0.6 * width * (1 - width) / (0.05 + 0.6 * width)
