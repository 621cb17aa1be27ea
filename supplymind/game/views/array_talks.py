"""What the talks add to the array observations. It follows the usual features, which keep their places."""

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import NOBODY, Kind, Phase, Reason, Status
from supplymind.game.rules.facts import book_price, free_trucks
from supplymind.game.rules.proposals import is_request_to_give
from supplymind.game.rules.state import Row
from supplymind.game.talks.messages import coming_demand, outage_in
from supplymind.game.talks.promises import credit
from supplymind.game.talks.proposing import has_another_turn, is_recent
from supplymind.game.talks.state import (
    PAGES,
    Speech,
    TalkBoard,
    TalkWorld,
    Topic,
    Verdict,
    orchestrator_seat,
    talk_board_of,
)
from supplymind.game.views import arrays
from supplymind.game.views.arrays import Vector, money_scale, next_addressed, put, unit_scale

PROMISE_SCALE = 0.25  # of a site's typical stock, at book value


@rule
def _blank(out: Vector, at: int, count: int) -> int:
    for index in range(at, at + count * (len(out) > 0)):
        out[index] = 0.0
    return at + count


@rule
def promise_scale(board: TalkBoard) -> float:
    return PROMISE_SCALE * money_scale(board)


@rule
def _facts(board: TalkBoard) -> int:
    """How many things can be asked or stated."""
    return 2 * board.rules["warehouses"] + 2 * board.rules["skus"] + 1


@rule
def _place(board: TalkBoard, message: Row) -> int:
    sites, skus, topic = board.rules["warehouses"], board.rules["skus"], message["topic"]
    if message["speech"] == Speech.PROMISE:
        return 2 * _facts(board) + (message["sku"] if topic == Topic.SPARE else skus + topic - Topic.PAYMENT)
    first = _facts(board) * (message["speech"] != Speech.QUESTION)
    if topic <= Topic.HONESTY:
        return first + topic * sites + message["about"]
    return first + 2 * sites + (topic - Topic.SPARE) * skus + max(0, message["sku"])


@rule
def amount_scale(board: TalkBoard, topic: int, sku: int) -> float:
    if topic == Topic.SPARE or topic == Topic.DEMAND:
        return board.skus[sku]["typical_units"]
    if topic == Topic.OUTAGE:
        return 1.0 * board.talk_rules["notice_rounds"]
    return promise_scale(board) if topic >= Topic.PAYMENT else 1.0


@large_rule
def _inbox(board: TalkBoard, log: Row, counts: Row, seat: int, out: Vector, at: int) -> int:
    """For each sender, a place for every act: 1 plus its amount, negated for a warning or a broken word."""
    width = (2 * _facts(board) + board.rules["skus"] + 2) * board.talk_rules["messages_on"]
    end = _blank(out, at, width * (orchestrator_seat(board) + 1))
    for age in range(PAGES * (len(out) > 0)):
        page = (board.clock["round"] + 1 + age) % PAGES
        for index in range(counts[page]):
            message = log[page, index]
            if (
                message["to"] >> seat & 1
                and message["speech"] != Speech.TEXT
                and (age or is_recent(board, message))
            ):
                size = 1 + message["amount"] / amount_scale(board, message["topic"], message["sku"])
                alarming = message["speech"] == Speech.WARNING or message["verdict"] == Verdict.BROKEN
                put(
                    out,
                    at + width * message["sender"] + _place(board, message),
                    (-size if alarming else size,),
                )
    return end


@rule
def _terms(row: Row, shown: bool, out: Vector, at: int) -> int:
    return put(
        out, at, (row["split"] * shown, 1.0 * (row["takes_all"] and shown), 1.0 * (row["closed"] and shown))
    )


@large_rule
def _public(board: TalkBoard, out: Vector, at: int) -> int:
    sites, scale = board.rules["warehouses"], 1 / promise_scale(board)
    at = put(out, at, (board.talks["turn"] / board.talk_rules["most_turns"], 1.0 * has_another_turn(board)))
    for site in range(sites):
        standing, charter, motion = board.standings[site], board.charters[site], board.motions[site]
        member, settled = board.sites[site]["coalition"] != NOBODY, standing["kept"] + standing["broken"]
        at = put(
            out, at, (standing["kept"] / (settled + 1 / scale), standing["broken"] / (settled + 1 / scale))
        )
        given = got = 0.0
        for index in range(board.talks["poolings"]):
            pooling = board.poolings[index]
            worth = pooling["units"] * board.skus[pooling["sku"]]["book_price"] * scale
            given, got = (
                given + worth * (pooling["source"] == site),
                got + worth * (pooling["target"] == site),
            )
        at = put(
            out, at, (1.0 * standing["walked_out"], given, got, 1.0 * (member and charter["founder"] == site))
        )
        at = _terms(motion, motion["rounds"] > 0, out, _terms(charter, member, out, at))
        at = put(out, at, (motion["rounds"] / board.rules["longest_coalition"],))
        for other in range(sites):
            at = put(out, at, (1.0 * (motion["rounds"] > 0 and board.guests[site, other]),))
    return at


@rule
def _debts(board: TalkBoard, site: int, scale: float, out: Vector, at: int) -> int:
    """Money and help owed to the site, the same that is due now, and how soon any is."""
    money = help = money_now = help_now = urgency = 0.0
    for index in range(board.talks["debts"]):
        debt = board.debts[index]
        if debt["creditor"] == site and debt["verdict"] == Verdict.OPEN:
            left = debt["due"] - board.clock["round"]
            unpaid, unsent = (
                (debt["payment"] - debt["repaid"]) * scale,
                (debt["help"] - debt["delivered"]) * scale,
            )
            money, money_now = money + unpaid, money_now + unpaid * (left == 0)
            help, help_now = help + unsent, help_now + unsent * (left == 0)
            urgency = max(urgency, 1 / (1 + max(0, left)))
    return put(out, at, (money, help, money_now, help_now, urgency))


@rule
def next_bargain(board: TalkBoard, after: int) -> int:
    """The next transfer or loan that was answered in the round's last turn so far; else the count of rows."""
    for index in range(after + 1, board.clock["agreed"]):
        entry = board.entries[index]
        just_now = board.riders[index]["turn"] + 1 == board.talks["turn"]
        if just_now and is_request_to_give(entry) and entry["status"] != Status.ILLEGAL:
            return index
    return board.clock["agreed"]


@rule
def _bargains(board: TalkBoard, out: Vector, at: int) -> int:
    sites, goods, index = board.rules["warehouses"], board.rules["skus"] + 1, -1
    for _ in range(board.rules["deals_per_round"] * board.talk_rules["turns_on"]):
        index, first = next_bargain(board, index), at
        at = _blank(out, at, 4 + 2 * sites + goods)
        if index < board.clock["agreed"]:
            entry = board.entries[index]
            worth = book_price(board, entry["good"]) * entry["units"]
            verdict = (
                1.0 * (entry["status"] == Status.ACCEPTED),
                1.0 * (entry["reason"] == Reason.PRICE_TOO_LOW),
            )
            first = put(out, put(out, first, verdict), (entry["price"] / worth, entry["counter"] / worth))
            put(out, first + entry["source"], (1.0,))
            put(out, first + sites + entry["target"], (1.0,))
            share = entry["units"] / unit_scale(board, entry["target"], entry["good"])
            put(out, first + 2 * sites + entry["good"], (share,))
    return at


@rule
def _unspent(board: TalkBoard, scale: float, out: Vector, at: int) -> int:
    rules, left = board.rules, board.unreserved
    fresh = board.talks["turn"] == 0 and board.clock["phase"] != Phase.RESPOND
    budget = (
        (board.clock["budget"] if fresh else left["budget"]) * scale if rules["budget_on"] else arrays.BOUND
    )
    deals = 1.0 if fresh else left["deals"] / max(1, rules["deals_per_round"])
    capacity = 1.0 if fresh else left["capacity"] / max(1, rules["transfer_capacity"])
    trucks = (free_trucks(board) if fresh else left["trucks"]) / max(1, len(board.trucks))
    return put(out, at, (budget, deals, capacity, trucks))


@rule
def _of_orchestrator(board: TalkBoard, out: Vector, at: int) -> int:
    scale = 1 / promise_scale(board)
    at = _bargains(board, out, _unspent(board, scale, out, _public(board, out, at)))
    for site in range(board.rules["warehouses"]):
        at = _debts(board, site, scale, out, at)
    return _inbox(board, board.heard, board.heard_counts, orchestrator_seat(board), out, at)


@rule
def orchestrator_features(board: TalkBoard, out: Vector, at: int) -> int:
    return _of_orchestrator(board, out, arrays.orchestrator_features(board, out, at))


@rule
def depot_features(world: TalkWorld, out: Vector, at: int) -> int:
    board, depot = talk_board_of(world), world.rules["warehouses"]
    at = _public(board, out, arrays.depot_features(world, out, at))
    return _inbox(board, world.log, world.log_counts, depot, out, at)


@rule
def _insight(world: TalkWorld, site: int, out: Vector, at: int) -> int:
    manner, scale = world.manners[site], 1 / promise_scale(talk_board_of(world))
    at = put(out, at, (manner["opening"], manner["patience"] / 2, manner["candour"], manner["initiative"]))
    gain = world.bearings[site]["pool_gain"] * scale * (world.sites[site]["coalition"] != NOBODY)
    at = put(out, at, (manner["clannishness"], manner["tolerance"] * scale, credit(world, site), gain))
    rounds = outage_in(world, site)
    at = put(out, at, (1 / rounds if rounds else 0.0,))
    for sku in range(world.rules["skus"]):
        at = put(out, at, (coming_demand(world, site, sku) / world.skus[sku]["typical_units"],))
    for other in range(world.rules["warehouses"]):
        tip = world.opinions[site, other]
        at = put(out, at, (1.0 * tip["has_tip"], tip["price"], tip["honesty"]))
    return at


@rule
def _offered(board: TalkBoard, site: int, out: Vector, at: int) -> int:
    """The promise on each deal that waits for its answer, and then the first invitation that does."""
    index, sites = -1, board.rules["warehouses"]
    for _ in range(board.rules["deals_per_round"]):
        index, first = next_addressed(board, site, index), at
        at = _blank(out, at, 3)
        if index < board.clock["entries"]:
            entry, rider = board.entries[index], board.riders[index]
            worth = book_price(board, entry["good"]) * entry["units"]
            wait = max(0, rider["due"] - board.clock["round"]) / board.talk_rules["longest_promise"]
            put(out, first, (rider["payment"] / worth, rider["help"] / worth, wait))
    end, note = _blank(out, at, 4 + sites), 0
    for index in range(board.clock["entries"]):
        entry = board.entries[index]
        note = index if entry["kind"] == Kind.COALITION else note
        if entry["kind"] == Kind.INVITATION and entry["status"] == Status.PENDING and entry["source"] == site:
            at = put(
                out,
                _terms(board.riders[note], True, out, at),
                (1.0 * (board.riders[note]["founder"] != NOBODY),),
            )
            for row in range(note + 1, note + 1 + board.entries[note]["good"]):
                put(out, at + board.entries[row]["source"], (1.0,))
            break
    return end


@rule
def warehouse_features(world: TalkWorld, site: int, out: Vector, at: int, another: Vector) -> int:
    board = talk_board_of(world)
    at = _public(board, out, arrays.warehouse_features(world, site, out, at, another))
    at = _offered(board, site, out, _insight(world, site, out, at))
    at = _debts(board, site, 1 / promise_scale(board), out, at)
    return _inbox(board, world.log, world.log_counts, site, out, at)


@rule
def state_features(world: TalkWorld, out: Vector, at: int) -> int:
    at = _of_orchestrator(talk_board_of(world), out, arrays.state_features(world, out, at))
    for site in range(world.rules["warehouses"]):
        at = _insight(world, site, out, at)
    return at
