"""Running tallies of what each site has said and done. The network draws the conclusions."""

import math

from supplymind.compiled.blocks import Block, Table, record
from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import NOBODY, Kind, Reason, Status
from supplymind.game.rules.facts import book_price, held, is_drivers, urgency
from supplymind.game.rules.proposals import brings_goods
from supplymind.game.rules.state import FLAG, INT, REAL, Board, Row

# What is tallied for each site. Prices are logarithms of a multiple of the book price.
TALLIES = 13
ASKED, TOOK, REFUSED, COUNTERED, URGENCY, DUG, OWING, FAIRLY_PAID = range(8)
KEPT, DECLINED, JOINED, PADDED, PADDED_SHORT = range(8, TALLIES)
FADE = 0.88  # of a tally, each round
WIDEST = 2.5  # the bounds on the price of a site that has shown nothing
DRIFT = 0.04  # by which the bounds on a site's price part, each round


class HistoryStatistics(Block):
    tallies = Table(record(now=REAL, count=REAL, total=REAL, weight=REAL), "holders", "tallies")
    sites = Table(
        record(floor=REAL, ceiling=REAL, gain=REAL, courted=REAL, coalition=INT, driver_room=INT), "holders"
    )
    pairs = Table(
        record(helped=REAL, obliged=REAL, refused=REAL), "holders", "holders"
    )  # the first was asked for the second
    shelves = Table(
        record(
            held=INT,  # these six are as the last round showed them
            waiting=INT,
            expiring=INT,
            spare=INT,
            urgency=REAL,
            short=FLAG,
            was_short=FLAG,  # in the round before that
            deferred=FLAG,  # these three are what the last proposal did
            gave=INT,
            kept=INT,
            keeping=REAL,  # these three are running means
            demand=REAL,
            losses=REAL,
        ),
        "holders",
        "goods",
    )
    # A claim of coming orders, which is being checked, and how far earlier ones missed. See `talks.py`.
    claims = Table(record(left=REAL, checked_in=INT, excess=REAL), "talkers", "goods")


@rule
def log_price(multiple: float) -> float:
    return math.log(max(0.05, multiple)) + 0.5


@rule
def reported_spare(board: Board, site: int, good: int) -> int:
    """What `fair_price` takes the site to have beyond its needs."""
    if is_drivers(board, good):
        return held(board, site, good)
    shelf = board.shelves[site, good]
    return shelf["units"] - shelf["waiting"] - max(0, shelf["expected"] - shelf["supply_soon"])


@rule
def _tally(history: HistoryStatistics, site: int, what: int, value: float) -> None:
    tally = history.tallies[site, what]
    tally["now"] += value
    tally["total"] += value
    tally["count"] += 1
    tally["weight"] += 1


@rule
def update_statistics(board: Board, history: HistoryStatistics, remembers: bool) -> None:
    """Sets what came of the last round against what was noted then."""
    if board.clock["round"] == 0 or not remembers:
        _start(board, history)
    else:
        _fade(history)
        for index in range(board.clock["entries"]):
            _note_answer(board, history, board.entries[index])
        for site in range(board.rules["warehouses"]):
            _note_service(board, history, site)
    for site in range(board.rules["warehouses"]):
        _note_reports(board, history, site)


@rule
def _start(board: Board, history: HistoryStatistics) -> None:
    history.state[:] = 0
    for site in range(board.rules["warehouses"]):
        history.sites[site]["floor"], history.sites[site]["ceiling"] = -WIDEST, WIDEST
        for sku in range(board.rules["skus"]):
            history.shelves[site, sku]["demand"] = board.supply[site, sku]["per_round"]


@rule
def _fade(history: HistoryStatistics) -> None:
    for tally in history.tallies.flat:
        tally["now"] = tally["count"] = 0.0
        tally["total"] *= FADE
        tally["weight"] *= FADE
    for site in history.sites:
        site["floor"] = max(-WIDEST, site["floor"] - DRIFT)
        site["ceiling"] = min(WIDEST, site["ceiling"] + DRIFT)
        site["gain"] *= 0.9
        site["courted"] *= 0.97
    for pair in history.pairs.flat:
        pair["helped"] *= 0.95
        pair["obliged"] *= 0.98
        pair["refused"] *= 0.95
    for shelf in history.shelves.flat:
        shelf["deferred"], shelf["gave"], shelf["kept"] = False, 0, 0
        shelf["keeping"] *= FADE


@rule
def _note_answer(board: Board, history: HistoryStatistics, entry: Row) -> None:
    kind, giver, target, good = entry["kind"], entry["source"], entry["target"], entry["good"]
    accepted = entry["status"] == Status.ACCEPTED
    if not accepted and entry["status"] != Status.REJECTED:
        return
    if kind == Kind.DEFERRAL:
        history.shelves[target, good]["deferred"] = True
    elif kind == Kind.INVITATION and entry["reason"] != Reason.ALREADY_A_MEMBER:
        _tally(history, giver, JOINED, 2.0 * accepted - 1)
    elif brings_goods(entry):
        shelf, kept = history.shelves[giver, good], not accepted and entry["reason"] != Reason.PRICE_TOO_LOW
        shelf["gave"] += entry["units"] * accepted
        shelf["kept"] += entry["units"] * kept
        shelf["keeping"] += kept
        _tally(history, giver, KEPT, 1.0 * kept)
        if entry["reason"] == Reason.DECLINED:
            _tally(history, giver, DECLINED, 1.0)
        if kind != Kind.REPLENISHMENT:
            _note_deal(board, history, entry, accepted)


@rule
def _note_deal(board: Board, history: HistoryStatistics, entry: Row, accepted: bool) -> None:
    giver, target, good, units = entry["source"], entry["target"], entry["good"], entry["units"]
    site, worth = history.sites[giver], book_price(board, good) * units
    dug = 1 - min(units, max(0, history.shelves[giver, good]["spare"])) / units
    fair = board.rules["fair_share"] * worth * (1 + dug)
    _tally(history, giver, FAIRLY_PAID, 1.0 if entry["price"] >= fair else entry["price"] / fair - 1)
    if accepted:
        site["gain"] += entry["price"] - worth
        _note_help(board, history, entry, entry["price"] >= fair)
        history.sites[target]["gain"] += worth
    else:
        history.pairs[giver, target]["refused"] += 1
    if entry["kind"] == Kind.OFFER_MATCH or not (accepted or entry["reason"] == Reason.PRICE_TOO_LOW):
        return
    if site["coalition"] != NOBODY and site["coalition"] == history.sites[target]["coalition"]:
        worth *= max(0.05, 1 - board.rules["coalition_discount"])
    price = log_price(entry["price"] / worth)
    _tally(history, giver, TOOK if accepted else REFUSED, price)
    _tally(history, giver, URGENCY, history.shelves[target, good]["urgency"])
    _tally(history, giver, DUG, dug)
    _tally(history, giver, OWING, 2 * history.pairs[target, giver]["obliged"])
    if accepted:
        site["floor"], site["ceiling"] = min(site["floor"], price), min(site["ceiling"], price)
    else:
        site["floor"], site["ceiling"] = max(site["floor"], price), max(site["ceiling"], price)
    if entry["counter"] > 0:
        _tally(history, giver, COUNTERED, log_price(entry["counter"] / worth))


@rule
def _note_help(board: Board, history: HistoryStatistics, entry: Row, is_fair: bool) -> None:
    """Units count as far as they seem to have filled orders that the receiver could not have."""
    giver, target, good = entry["source"], entry["target"], entry["good"]
    if is_drivers(board, good):
        return
    pair, share = history.pairs[giver, target], entry["units"] / board.skus[good]["typical_units"]
    was_used = board.shelves[target, good]["served"] > history.shelves[target, good]["held"]
    pair["helped"] += share
    pair["obliged"] += (1 - pair["obliged"]) * (0.9 if was_used else 0.5)
    history.sites[giver]["courted"] += share * is_fair * (2.0 if was_used else 1.0)


@rule
def _note_service(board: Board, history: HistoryStatistics, site: int) -> None:
    """With stock and drivers left over, what was served is what waited. With losses, it is what expired."""
    served = 0
    for sku in range(board.rules["skus"]):
        served += board.shelves[site, sku]["served"]
    for sku in range(board.rules["skus"]):
        then, now = history.shelves[site, sku], board.shelves[site, sku]
        then["demand"] += 0.3 * (now["served"] + now["lost"] - then["demand"])
        then["losses"] += 0.15 * (now["lost"] - then["losses"])
        if served >= history.sites[site]["driver_room"]:
            continue
        what = PADDED_SHORT if then["short"] else PADDED
        if 1 < now["served"] < then["held"]:
            _tally(history, site, what, 2 * math.log((then["waiting"] + 0.1) / now["served"]))
        elif now["lost"] > 0 and not then["deferred"]:
            _tally(
                history, site, what, 2 * math.log((then["expiring"] + 0.1) / (now["served"] + now["lost"]))
            )


@rule
def _note_reports(board: Board, history: HistoryStatistics, site: int) -> None:
    history.sites[site]["coalition"] = board.sites[site]["coalition"]
    history.sites[site]["driver_room"] = board.sites[site]["free_drivers"] * board.rules["driver_load"]
    for good in range(board.rules["skus"] + 1):
        noted, signal = history.shelves[site, good], board.signals[site, good]
        noted["held"], noted["spare"] = held(board, site, good), reported_spare(board, site, good)
        noted["was_short"] = noted["short"]
        noted["urgency"], noted["short"] = urgency(board, site, good), signal["request"] > 0
        if not is_drivers(board, good):
            noted["waiting"] = board.shelves[site, good]["waiting"]
            noted["expiring"] = board.shelves[site, good]["expiring"]
        if signal["offer"] > 0:
            _tally(history, site, ASKED, log_price(signal["ask"] / book_price(board, good)) - 0.7)
