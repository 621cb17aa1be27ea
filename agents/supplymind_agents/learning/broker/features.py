"""All that the broker decides from, taken from the public board and its history statistics.

A *cell* is one good at one holder: the depot counts as a holder, and drivers as a good. Units are counted in
*lots*, which are single units unless a site's typical stock is over a dozen.
"""

import math
from typing import Any

import numpy as np

from supplymind.compiled.blocks import Block, Table, nth, record
from supplymind.compiled.functions import entry, rule
from supplymind.game.rules.codes import NOBODY, Phase
from supplymind.game.rules.facts import (
    are_allies,
    book_price,
    free_trucks,
    givable,
    is_drivers,
    standing_delivery,
)
from supplymind.game.rules.proposals import LARGEST_PAYMENT
from supplymind.game.rules.state import FLAG, INT, REAL, SMALL, Board
from supplymind.game.rules.stock import spoils_now
from supplymind.game.views.arrays.common import Vector, put, unit_scale
from supplymind_agents.learning.broker.history_statistics import (
    TALLIES,
    HistoryStatistics,
    log_price,
    reported_spare,
    update_statistics,
)

MOST_LOTS = 8  # in one entry
MOST_GIVERS = 6  # the nearest ones, that are weighed for each receiver
CELL_FEATURES, SITE_FEATURES = 41, 41 + 4 * TALLIES
TALK_CELL_FEATURES, TALK_SITE_FEATURES = 10, 18  # see `talks.py`

LIMITS = record(
    budget=REAL,
    money=REAL,  # what is at stake in a typical lot
    fair_share=REAL,
    lowball_share=REAL,
    deals=INT,
    capacity=INT,
    trucks=INT,
    truck_load=INT,
    procurement=INT,
    invitation_load=INT,
    may_defer=FLAG,
    may_invite=FLAG,
    may_go_on=FLAG,  # these two are only ever set for a talking broker
    has_pools=FLAG,
)
GOOD = record(lot=INT, book_price=REAL, stake=REAL)  # the stake of a lot, in `money`
CELL = record(
    ask=REAL, urgency=REAL, givable=SMALL, offer=SMALL, request=SMALL, spare=SMALL, expiring=FLAG, free=FLAG
)
LINK = record(
    giver=SMALL,
    rounds=SMALL,
    cost=REAL,
    driver_cost=REAL,
    allied=REAL,
    helped=REAL,  # how much the receiver has given to the giver
    owing=REAL,  # whether it has, from 0 to 1
    owed=REAL,  # and the other way round
    refused=REAL,
)
MOVED = record(given=INT, matched=INT, wanted=INT, got=INT, coming=INT, later=INT)


class Features(Block):
    cell_features = Table(np.float32, "holders", "goods", "cell_features")
    site_features = Table(np.float32, "holders", "site_features")
    talk_cells = Table(np.float32, "talkers", "goods", "talk_cell_features")
    talk_sites = Table(np.float32, "talkers", "talk_site_features")
    agreed = Table(MOVED, "talkers", "goods")  # in the round's earlier turns
    limits = Table(LIMITS)
    goods = Table(GOOD, "goods")
    cells = Table(CELL, "holders", "goods")
    links = Table(LINK, "warehouses", "links")  # into each site: from the nearest sites, and then the depot


def sizes_of(board: Board, talks: bool) -> dict[str, int]:
    """For this package's blocks."""
    sites, goods = int(board.rules["warehouses"]), int(board.rules["skus"]) + 1
    links = min(MOST_GIVERS, sites - 1) + 1
    return {
        "warehouses": sites,
        "holders": sites + 1,
        "talkers": (sites + 1) * talks,
        "goods": goods,
        "links": links,
        "tallies": TALLIES,
        "cell_features": CELL_FEATURES,
        "site_features": SITE_FEATURES,
        "talk_cell_features": TALK_CELL_FEATURES,
        "talk_site_features": TALK_SITE_FEATURES,
        "picks": int(board.rules["deals_per_round"]) + len(board.trucks) + 1,
        "options": 1 + 2 * sites * links * goods * MOST_LOTS,
    }


def new_features(board: Board, talks: bool) -> Features:
    """With what never changes in an episode."""
    features = Features.allocate(sizes_of(board, talks))
    rules, sites = board.rules, int(board.rules["warehouses"])
    stakes = np.maximum(1e-6, board.skus["value"] + board.skus["stockout_penalty"] - rules["delivery_cost"])
    typical = np.append(board.skus["typical_units"], board.own_drivers.mean())
    features.goods["lot"] = lots = np.maximum(1, np.floor(typical / MOST_LOTS + 0.4))
    features.goods["book_price"] = np.append(board.skus["book_price"], rules["driver_book_price"])
    features.limits["money"] = money = (stakes * lots[:-1]).mean()
    features.goods["stake"] = np.append(stakes, stakes.min() * rules["driver_load"]) * lots / money
    for site, links in enumerate(features.links):
        routes = board.routes[:, site]
        nearest = np.lexsort((routes["unit_cost"][:sites], routes["rounds"][:sites]))
        links["giver"] = givers = np.append(nearest[nearest != site][: len(links) - 1], sites)
        links["rounds"], links["cost"] = routes["rounds"][givers], routes["unit_cost"][givers] / money
        links["driver_cost"] = routes["driver_cost"][givers] / money
    return features


@entry
def fill_features(
    boards: Board, turns: Any, history: HistoryStatistics, batch: Features, remembers: bool
) -> None:
    """`turns` has each board's. Those of finished games are left as they were."""
    for index in range(len(turns)):
        board, noted, features = nth(boards, index), nth(history, index), nth(batch, index)
        if board.clock["phase"] == Phase.OVER:
            continue
        if turns[index] == 0 or not remembers:
            update_statistics(board, noted, remembers)
        _write_limits(board, features)
        for holder in range(board.rules["warehouses"] + 1):
            _site_features(board, noted, features, holder, features.site_features[holder])
            for good in range(board.rules["skus"] + 1):
                _write_cell(board, noted, features, holder, good)
                _cell_features(board, noted, features, holder, good, features.cell_features[holder, good])
        for site in range(board.rules["warehouses"]):
            for link in features.links[site, : features.links.shape[1] - 1]:
                link["allied"] = are_allies(board, link["giver"], site)
                link["helped"] = min(2.0, noted.pairs[site, link["giver"]]["helped"])
                asked = noted.pairs[link["giver"], site]
                link["owing"], link["owed"] = noted.pairs[site, link["giver"]]["obliged"], asked["obliged"]
                link["refused"] = asked["refused"] / (1 + 0.3 * asked["refused"] + 2 * asked["helped"])


@rule
def _write_limits(board: Board, features: Features) -> None:
    rules, limits = board.rules, features.limits
    limits["budget"] = board.clock["budget"] if rules["budget_on"] else LARGEST_PAYMENT
    limits["fair_share"], limits["lowball_share"] = rules["fair_share"], rules["lowball_share"]
    limits["deals"], limits["capacity"] = rules["deals_per_round"], rules["transfer_capacity"]
    limits["trucks"], limits["truck_load"] = free_trucks(board), rules["truck_load"]
    limits["procurement"] = rules["procurement_cap"] * rules["procurement_on"]
    limits["invitation_load"] = rules["invitation_load"]
    limits["may_defer"], limits["may_invite"] = rules["deferrals_on"], rules["coalitions_on"]


@rule
def _write_cell(board: Board, history: HistoryStatistics, features: Features, holder: int, good: int) -> None:
    cell, signal, drivers = features.cells[holder, good], board.signals[holder, good], is_drivers(board, good)
    if holder == board.rules["warehouses"]:
        cell["givable"] = 0 if drivers else board.shelves[holder, good]["units"]
        return
    cell["givable"] = givable(board, holder, good) * (board.rules["loans_on"] or not drivers)
    cell["offer"], cell["ask"], cell["request"] = signal["offer"], signal["ask"], signal["request"]
    cell["urgency"] = history.shelves[holder, good]["urgency"]
    cell["spare"] = reported_spare(board, holder, good)
    cell["expiring"] = not drivers and board.shelves[holder, good]["expiring"] > 0
    cell["free"] = board.sites[holder]["coalition"] == NOBODY


@rule
def soft(value: float) -> float:
    """Nearly itself up to 1 or 2, and never beyond 6."""
    return value / (1 + abs(value) / 6)


@rule
def _put_soft(out: Vector, at: int, scale: float, values: Any) -> int:
    for index in range(len(values)):
        out[at + index] = soft(scale * values[index])
    return at + len(values)


@rule
def _cell_features(
    board: Board, history: HistoryStatistics, features: Features, holder: int, good: int, out: Vector
) -> None:
    drivers, is_depot = is_drivers(board, good), holder == board.rules["warehouses"]
    cell, noted, facts = features.cells[holder, good], history.shelves[holder, good], features.goods[good]
    scale, money = 1 / (3 * facts["lot"]), features.limits["money"]
    out[:] = 0.0
    at = put(out, 0, (1.0 * drivers, 1.0 * is_depot, facts["stake"] - 1))
    at = put(out, at, (facts["book_price"] / scale / money - 1,))
    ask = log_price(cell["ask"] / facts["book_price"]) - 0.7 if cell["offer"] > 0 else 0.0
    at = put(out, at, (1.0 * (cell["offer"] > 0), ask, 1.0 * (cell["request"] > 0), cell["urgency"]))
    at = put(out, at, (1.0 * noted["deferred"], 1.0 * noted["was_short"]))
    at = put(out, at, (soft(noted["keeping"]), 1.0 * (noted["kept"] > 0)))
    at = _put_soft(out, at, scale, (1.0 * cell["offer"], 0.5 * cell["request"]))
    at = _put_soft(out, at, scale, (1.0 * noted["gave"], 1.0 * noted["kept"]))
    if not drivers:
        _shelf_features(board, history, holder, good, scale, out, at)
    elif not is_depot:
        _driver_features(board, holder, scale, out, at)


@rule
def _needs(out: Vector, at: int, scale: float, held: float, now: float, waiting: float, soon: float) -> int:
    at = _put_soft(out, at, scale, (0.5 * held, now, waiting, 0.5 * (held - waiting - soon)))
    for gap in (now - held, waiting - held):
        at = put(out, at, (min(2.0, max(-1.0, 1.5 * scale * gap)),))
    return at


@rule
def _shelf_features(
    board: Board, history: HistoryStatistics, holder: int, sku: int, scale: float, out: Vector, at: int
) -> None:
    shelf, noted, facts = board.shelves[holder, sku], history.shelves[holder, sku], board.skus[sku]
    is_depot, now, soon = holder == board.rules["warehouses"], board.clock["round"], shelf["supply_soon"]
    if is_depot:  # its stock serves every site
        scale *= min(1.0, 5 / board.rules["warehouses"])
    needed = 1.0 * (shelf["expected"] - soon - shelf["inbound"])
    at = _needs(out, at, scale, 1.0 * shelf["units"], 1.0 * shelf["expiring"], 1.0 * shelf["waiting"], needed)
    rate = 0.0 if is_depot else board.supply[holder, sku]["per_round"]
    next_round = standing_delivery(board, holder, sku, now + 1, 1) if soon > 0 else 0
    arriving = 0.0
    for index in range(board.clock["shipments"]):
        load = board.shipments[index]
        arriving += load["units"] * (
            load["target"] == holder and load["sku"] == sku and load["arrives"] <= now + 1
        )
    foreseen = max(1, min(board.rules["forecast_rounds"], board.rules["rounds"] - now - 1))
    at = _put_soft(out, at, scale, (shelf["expected"] / foreseen, 1.0 * shelf["inbound"], arriving))
    at = _put_soft(out, at, scale, (1.0 * next_round, soon / foreseen, rate))
    at = _put_soft(
        out, at, scale, (1.0 * shelf["served"], 1.0 * shelf["lost"], noted["demand"], 3 * noted["losses"])
    )
    for ahead in range(4):
        spoiling = 0.0
        for slot in range(shelf["lots"]):
            lot = board.lots[holder, sku, slot]
            spoiling += lot["units"] * spoils_now(board, sku, lot["born"] - ahead)
        at = _put_soft(out, at, scale, (spoiling,))
    stake = max(1e-6, facts["value"] + facts["stockout_penalty"])
    perishes = 5 / max(3, facts["shelf_life"]) if facts["shelf_life"] > 0 else 0.0
    at = put(
        out, at, (perishes, 10 * facts["late_penalty"] / stake - 1, 5 * facts["procurement_cost"] / stake - 3)
    )
    depot = board.shelves[board.rules["warehouses"], sku]
    scale *= 1.0 if is_depot else min(1.0, 5 / board.rules["warehouses"])
    _put_soft(out, at, scale, (0.5 * depot["units"], 0.5 * depot["inbound"]))


@rule
def _driver_needs(board: Board, site: int) -> tuple[float, float, float]:
    """By its reports: drivers for what expires now, for all that its stock allows, and for a coming round."""
    expiring = waiting = expected = 0.0
    for sku in range(board.rules["skus"]):
        shelf = board.shelves[site, sku]
        expiring += min(shelf["expiring"], shelf["units"])
        waiting += min(shelf["waiting"], shelf["units"])
        expected += shelf["expected"] / max(1, board.rules["forecast_rounds"])
    load = board.rules["driver_load"]
    return expiring / load, waiting / load, expected / load


@rule
def _driver_features(board: Board, site: int, scale: float, out: Vector, at: int) -> None:
    row, (expiring, waiting, expected) = board.sites[site], _driver_needs(board, site)
    at = _needs(out, at, 2 * scale, 1.0 * row["free_drivers"], expiring, waiting, expected - waiting)
    at = _put_soft(out, at, 2 * scale, (expected, 1.0 * row["borrowed_drivers"], 1.0 * row["lent_drivers"]))
    _put_soft(out, at, 2 * scale, (1.0 * row["absent_drivers"], 0.0, 0.5 * board.own_drivers[site]))


@rule
def _shared_features(board: Board, features: Features, out: Vector) -> int:
    rules, limits, sites = board.rules, features.limits, board.rules["warehouses"]
    left, per_site = rules["rounds"] - board.clock["round"], 5 / (limits["money"] * sites)
    at = put(out, 0, (1.0 * (left == 1), 1.0 * (left == 2), max(0, 6 - left) / 3, max(0, 20 - left) / 10))
    at = put(
        out, at, (2 / (1 + board.clock["round"] / 2), 1.0 * limits["trucks"] / max(1, len(board.trucks)))
    )
    budget, income = limits["budget"] * per_site, rules["budget_income"] * per_site
    at = put(out, at, (min(3.0, math.log(0.1 + budget)), soft(budget / left), soft(3 * income) - 1.5))
    at = put(out, at, (2 * rules["fair_share"] - 1, 2 * rules["lowball_share"] - 1))
    unattached = 0
    for site in board.sites:
        unattached += site["coalition"] == NOBODY
    return put(
        out, at, (soft(rules["deals_per_round"] / sites), 2 * unattached / sites - 1, min(unattached, 5) / 3)
    )


@rule
def _site_features(
    board: Board, history: HistoryStatistics, features: Features, holder: int, out: Vector
) -> None:
    out[:] = 0.0
    at = _shared_features(board, features, out)
    for tally in history.tallies[holder]:
        at = put(out, at, (tally["now"] / max(1.0, tally["count"]), min(2.0, tally["count"])))
        at = put(
            out, at, (tally["total"] / (tally["weight"] + 0.1), 2 * tally["weight"] / (tally["weight"] + 2))
        )
    if holder == board.rules["warehouses"]:
        out[at] = 1.0
        return
    site, noted, track = board.sites[holder], history.sites[holder], board.records[holder]
    member, allies = site["coalition"] != NOBODY, 0
    for other in range(board.rules["warehouses"]):
        allies += other != holder and are_allies(board, holder, other)
    left = (
        member * (site["coalition_last_round"] + 1 - board.clock["round"]) / board.rules["longest_coalition"]
    )
    at = put(out, at + 1, (1.0 * site["supplier_down"], 1.0 * member, left, min(allies, 4) / 3))
    scale = 5 / unit_scale(board, holder, board.rules["skus"])
    slack = scale * (site["free_drivers"] - _driver_needs(board, holder)[1])
    at = put(out, at, (min(1.0, max(-2.0, slack)), scale * site["absent_drivers"] / 2))
    gain = noted["gain"] / features.limits["money"]
    at = put(out, at, (noted["floor"], noted["ceiling"], soft(gain), 1.0 * (gain > 0), 1.0 * (gain < 0)))
    ordered = track["served"] + track["lost"] + 2 * board.rules["skus"]
    padding = 2 * math.log((track["reported_waiting"] + 1) / ordered) - 1
    trip = board.routes[board.rules["warehouses"], holder]["rounds"]
    at = put(out, at, (5 * track["lost"] / ordered, padding, min(3, trip) - 1.0))
    accepts = (2 * track["accepted"] - track["asked"]) / (track["asked"] + 2)
    joins = (2 * track["joined"] - track["invited"]) / (track["invited"] + 1)
    at = put(out, at, (accepts, joins))
    for price in (track["accepted_price"], track["refused_price"], track["quoted_price"]):
        at = put(out, at, (log_price(price) if price > 0 else 0.0, 1.0 * (price > 0)))
    owing = owed = 0.0
    for other in range(board.rules["warehouses"]):
        owing += history.pairs[other, holder]["obliged"]
        owed += history.pairs[holder, other]["obliged"]
    at = put(out, at, (soft(owing), soft(owed), 2 * noted["courted"] / (1 + noted["courted"])))
    surplus = 0.0
    for sku in range(board.rules["skus"]):
        surplus += book_price(board, sku) * reported_spare(board, holder, sku)
    put(out, at, (soft(surplus / (features.limits["money"] * board.rules["skus"])),))
