"""What a talking broker knows of the talks, and what it adds to its entries there.

It haggles, listens, and founds pools on terms of its choice. It sends no message and makes no promise.
"""

import math

from supplymind.compiled.blocks import nth
from supplymind.compiled.functions import entry, rule
from supplymind.game.rules.codes import Kind, Phase, Reason, Status
from supplymind.game.rules.facts import book_price
from supplymind.game.rules.proposals import brings_goods, is_request_to_give, start_proposal
from supplymind.game.talks import proposing
from supplymind.game.talks.pooling import plan_pools
from supplymind.game.talks.state import PAGES, TalkBoard, Topic
from supplymind_agents.learning.broker.features import Features, soft
from supplymind_agents.learning.broker.history_statistics import FADE, HistoryStatistics, log_price
from supplymind_agents.learning.broker.picks import ASK, Picks, count_moved, fair_total

# A cell's numbers, in lots. The first six are this round's, and the others are about its orders as claimed.
GIVEN, GOT, KEPT, MISSED, POOL_GIVES, POOL_GETS, CLAIMED, IS_CLAIMED, CLAIM_LEFT, OVERCLAIMED = range(10)
# A holder's numbers. Each of the first five is a value, and then whether there is one.
TOOK, REFUSED, COUNTERED, SAID_PRICE, SAID_HONESTY = range(0, 10, 2)
OUTAGE, WALKED_OUT, IN_A_MOTION, OVERCLAIMS, IS_LATER, MAY_GO_ON, SPENT, NEIGHBOURS = range(10, 18)


@entry
def fill_talk_features(boards: TalkBoard, count: int, history: HistoryStatistics, batch: Features) -> None:
    """After the usual ones, whose limits it narrows to what the round's earlier turns have left."""
    for index in range(count):
        board, noted, features = nth(boards, index), nth(history, index), nth(batch, index)
        if board.clock["phase"] == Phase.OVER:
            continue
        features.talk_cells[:] = features.talk_sites[:] = 0.0
        _read_turns(board, features)
        _read_messages(board, noted, features)
        _read_pools(board, features)


@rule
def _lots(features: Features, good: int, units: float) -> float:
    return soft(units / (3 * features.goods[good]["lot"]))


@rule
def _show(features: Features, site: int, place: int, value: float) -> None:
    features.talk_sites[site, place], features.talk_sites[site, place + 1] = value, 1.0


@rule
def _read_turns(board: TalkBoard, features: Features) -> None:
    limits, is_later, whole = features.limits, board.talks["turn"] > 0, features.limits["budget"]
    limits["may_go_on"], limits["has_pools"] = proposing.has_another_turn(board), board.talk_rules["pools_on"]
    for moved in features.agreed.flat:
        moved["given"] = moved["matched"] = moved["wanted"] = 0
        moved["got"] = moved["coming"] = moved["later"] = 0
    if is_later:
        start_proposal(board)
        limits["budget"], limits["may_invite"] = max(0.0, board.unreserved["budget"]), False
        limits["deals"], limits["capacity"] = board.unreserved["deals"], board.unreserved["capacity"]
    for holder in range(board.rules["warehouses"] + 1):
        out = features.talk_sites[holder]
        out[IS_LATER], out[MAY_GO_ON] = 1.0 * is_later, 1.0 * limits["may_go_on"]
        out[SPENT] = 2 * (whole - limits["budget"]) / (whole + 1e-9)
    for row in board.entries[: board.clock["agreed"]]:
        if not brings_goods(row) or row["status"] == Status.ILLEGAL:
            continue
        giver, target, good, units = row["source"], row["target"], row["good"], row["units"]
        accepted, worth = row["status"] == Status.ACCEPTED, book_price(board, good) * units
        if accepted:
            rounds = board.routes[giver, target]["rounds"]
            count_moved(features.agreed, giver, target, good, units, rounds, row["kind"] == Kind.OFFER_MATCH)
        if accepted or row["reason"] != Reason.PRICE_TOO_LOW:
            features.talk_cells[giver, good, GIVEN if accepted else KEPT] = _lots(features, good, units)
        features.talk_cells[target, good, GOT if accepted else MISSED] = _lots(features, good, units)
        if is_request_to_give(row) and (accepted or row["reason"] == Reason.PRICE_TOO_LOW):
            _show(features, giver, TOOK if accepted else REFUSED, log_price(row["price"] / worth))
        if row["counter"] > 0:
            _show(features, giver, COUNTERED, log_price(row["counter"] / worth))


@rule
def _read_messages(board: TalkBoard, history: HistoryStatistics, features: Features) -> None:
    """This round's. Whom to believe is left to the network, which is shown how earlier claims turned out."""
    now, sites = board.clock["round"], board.rules["warehouses"]
    for site in range(sites * (board.talks["turn"] == 0)):
        for sku in range(board.rules["skus"]):
            _check_claim(board, history, features, site, sku)
    for said in board.heard[now % PAGES, : board.heard_counts[now % PAGES]]:
        site, topic, amount = said["sender"], said["topic"], said["amount"]
        if site >= sites or not proposing.is_statement(said):
            continue
        if topic == Topic.PRICE:
            _show(features, said["about"], SAID_PRICE, log_price(amount))
        elif topic == Topic.HONESTY:
            _show(features, said["about"], SAID_HONESTY, soft(amount))
        elif topic == Topic.OUTAGE and amount > 0:
            features.talk_sites[site, OUTAGE] = 1 / max(1.0, amount)
        elif topic == Topic.DEMAND:
            out, claim = features.talk_cells[site, said["sku"]], history.claims[site, said["sku"]]
            out[CLAIMED], out[IS_CLAIMED] = _lots(features, said["sku"], amount), 1.0
            if claim["checked_in"] <= now:
                claim["left"], claim["checked_in"] = amount, now + 1 + board.talk_rules["notice_rounds"]
    for site in range(sites):
        overclaims = 0.0
        for sku in range(board.rules["skus"]):
            out, claim = features.talk_cells[site, sku], history.claims[site, sku]
            out[CLAIM_LEFT] = _lots(features, sku, claim["left"]) * (claim["checked_in"] > now)
            out[OVERCLAIMED], overclaims = soft(claim["excess"]), overclaims + claim["excess"]
        features.talk_sites[site, OVERCLAIMS] = soft(overclaims)


@rule
def _check_claim(
    board: TalkBoard, history: HistoryStatistics, features: Features, site: int, sku: int
) -> None:
    """Orders that were announced show later as served or lost."""
    claim, shelf, now = history.claims[site, sku], board.shelves[site, sku], board.clock["round"]
    claim["excess"] *= FADE
    if now <= claim["checked_in"] < now + board.talk_rules["notice_rounds"]:
        claim["left"] -= shelf["served"] + shelf["lost"]
    if claim["checked_in"] == now:
        claim["excess"] += math.tanh(abs(claim["left"]) / (3 * features.goods[sku]["lot"])) - 0.4 * (now > 0)


@rule
def _read_pools(board: TalkBoard, features: Features) -> None:
    """Their rule is public, so it is shown what they would move if it did nothing."""
    plan_pools(board)
    for pooling in board.poolings[: board.talks["poolings"]]:
        sku, lots = pooling["sku"], _lots(features, pooling["sku"], pooling["units"])
        features.talk_cells[pooling["source"], sku, POOL_GIVES] += lots
        features.talk_cells[pooling["target"], sku, POOL_GETS] += lots
    for site in range(board.rules["warehouses"]):
        neighbours = 0  # their pooled stock would reach it within the round
        for other in range(board.rules["warehouses"]):
            neighbours += other != site and board.routes[other, site]["rounds"] == 0
        features.talk_sites[site, NEIGHBOURS] = soft(2.0 * neighbours - 2)
        features.talk_sites[site, WALKED_OUT] = 1.0 * board.standings[site]["walked_out"]
        features.cells[site, 0]["free"] |= board.talk_rules["pools_on"]  # it may leave one pool for another
        for founder in range(board.rules["warehouses"]):
            if board.motions[founder]["rounds"] > 0 and board.guests[founder, site]:
                features.talk_sites[site, IN_A_MOTION] = 1.0


@entry
def write_talks(boards: TalkBoard, count: int, rows: Picks) -> None:
    """After the entries."""
    for index in range(count):
        board, talk = nth(boards, index), nth(rows, index).talk
        proposing.clear_deal_terms(board, board.clock["agreed"])
        board.talks["keep_talking"], board.talks["saying"] = talk["goes_on"], 0
        for row in range(board.clock["agreed"], board.clock["entries"]):
            if board.entries[row]["kind"] == Kind.COALITION:
                board.deal_terms[row]["split"] = min(1.0, max(0.0, proposing.USUAL_SPLIT + talk["split"]))


@entry
def read_talks(boards: TalkBoard, count: int, batch: Features, rows: Picks) -> None:
    """After a teacher's entries. While it goes on talking, a bid under the fair price is a probe."""
    for index in range(count):
        board, features, picks = nth(boards, index), nth(batch, index), nth(rows, index)
        picks.talk["goes_on"] = not proposing.is_last_turn(board)
        for row in range(board.clock["agreed"], board.clock["entries"]):
            if board.entries[row]["kind"] == Kind.COALITION:
                picks.talk["split"] = board.deal_terms[row]["split"] - proposing.USUAL_SPLIT
        for pick in picks.picks:
            if pick["kind"] == ASK and picks.talk["goes_on"]:
                pick["probe"] = pick["bid"] < fair_total(features, pick, pick["units"])
