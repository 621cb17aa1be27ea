"""Between the broker's picks and the entries on the board."""

import math
from typing import Any

from supplymind.compiled.blocks import nth
from supplymind.compiled.functions import entry, rule
from supplymind.game.rules.codes import DEALS, Kind, Phase
from supplymind.game.rules.facts import is_drivers
from supplymind.game.rules.proposals import is_deal, propose, propose_coalition, start_proposal
from supplymind.game.rules.scripts import most_it_gives, price_level
from supplymind.game.rules.state import Board, Row, World
from supplymind_agents.learning.broker.features import Features
from supplymind_agents.learning.broker.history_statistics import log_price
from supplymind_agents.learning.broker.picks import ASK, BUY, MATCH, NONE, TRUCK, Picks, fair_total, lot_size

KINDS = (Kind.REPLENISHMENT, Kind.PROCUREMENT, *DEALS)  # of picks, in the order of a typed proposal


@rule
def _entry_kind(board: Board, pick: Row) -> int:
    if pick["kind"] == ASK:
        return Kind.LOAN.value if is_drivers(board, pick["good"]) else Kind.TRANSFER.value
    if pick["kind"] == MATCH:
        return Kind.OFFER_MATCH.value
    return Kind.REPLENISHMENT.value if pick["kind"] == TRUCK else Kind.PROCUREMENT.value


@entry
def write_entries(boards: Board, count: int, batch: Features, rows: Picks) -> None:
    """In the order of a typed proposal, so that both play the same game."""
    for index in range(count):
        board, features, picks = nth(boards, index), nth(batch, index), nth(rows, index)
        depot = board.rules["warehouses"]
        start_proposal(board)
        for kind in KINDS:
            for pick in picks.picks:
                if pick["kind"] != NONE and _entry_kind(board, pick) == kind:
                    giver = features.links[pick["site"], pick["link"]]["giver"]
                    target = depot if pick["kind"] == BUY else pick["site"]
                    propose(board, kind, giver, target, pick["good"], pick["units"], pick["bid"])
        for site in range(depot):
            for sku in range(board.rules["skus"]):
                if picks.deferred[site, sku]:
                    propose(board, Kind.DEFERRAL, site, site, sku, 0, 0.0)
        propose_coalition(board, picks.guests, board.rules["longest_coalition"])


@entry
def read_entries(boards: Board, count: int, batch: Features, rows: Picks) -> None:
    """The picks that come nearest to a teacher's legal entries. Deals from far away are left out."""
    for index in range(count):
        board, features, picks = nth(boards, index), nth(batch, index), nth(rows, index)
        picks.state[:] = 0
        deals, trucks, budget = 0, features.limits["deals"], features.limits["budget"]
        for row in board.entries[board.clock["agreed"] : board.clock["entries"]]:
            if row["reason"] != 0 or board.clock["phase"] == Phase.OVER:
                continue
            if row["kind"] == Kind.DEFERRAL:
                picks.deferred[row["target"], row["good"]] = True
            elif row["kind"] == Kind.INVITATION:
                picks.invited[row["source"]] = picks.guests[row["source"]] = True
                picks.invited[len(picks.guests)] = True
            elif row["kind"] == Kind.PROCUREMENT:
                _read(features, row, picks.picks[len(picks.picks) - 1], BUY, 0)
            elif row["kind"] == Kind.REPLENISHMENT:
                trucks += _read(features, row, picks.picks[trucks], TRUCK, row["target"])
            elif is_deal(row):
                pick = picks.picks[deals]
                if _read(
                    features, row, pick, MATCH if row["kind"] == Kind.OFFER_MATCH else ASK, row["target"]
                ):
                    _read_bid(features, row, pick, budget)
                    deals += 1
                budget -= row["price"]


@rule
def _read(features: Features, row: Row, pick: Row, kind: int, site: int) -> bool:
    for link in range(features.links.shape[1]):
        if features.links[site, link]["giver"] == row["source"]:
            pick["kind"], pick["site"], pick["link"], pick["good"] = kind, site, link, row["good"]
            pick["units"] = row["units"]
            pick["lots"] = (row["units"] - 1) // lot_size(features, pick) + 1
            return True
    return False


@rule
def _read_bid(features: Features, row: Row, pick: Row, budget: float) -> None:
    """A bid of the fair price, or of all that is left, does not show what the teacher thought enough."""
    fair = fair_total(features, pick, row["units"])
    pick["bid"], pick["fair"] = row["price"], 0 <= row["price"] - fair < 0.011
    multiple = row["price"] / (features.goods[row["good"]]["book_price"] * row["units"])
    pick["log_price"] = (
        math.nan if pick["fair"] or row["price"] > budget - 1e-6 else math.log(max(0.01, multiple))
    )


@entry
def write_hints(worlds: World, batch: Features, hints: Any) -> None:
    """Privileged, and used only as targets in training: each site's price, and its true needs."""
    for index in range(len(hints)):
        world, features = nth(worlds, index), nth(batch, index)
        for site in range(world.rules["warehouses"]):
            for good in range(len(features.goods)):
                need = world.needs[site, good]
                out = hints[index, site, good]
                lot = features.goods[good]["lot"]
                held = features.cells[site, good]["givable"]
                out[0] = 2 * log_price(price_level(world, site))
                out[1] = min(4.0, max(-0.5, most_it_gives(world, site, good) / lot / 2))
                out[2] = min(4.0, max(-2.0, need["spare"] / lot / 3))
                out[3] = min(3.0, max(-1.0, (need["waiting"] - held) / lot / 2))
                out[4] = min(3.0, max(-1.0, (need["expiring"] - held) / lot / 2))
                out[5] = min(4.0, need["forecast"] / lot / 6)
