"""The warehouses' and the depot's array actions, and the way back from their buffers to an array.

A warehouse: for each SKU three reports (0 is the truth) and a priority; for each good an offer, an ask and a
request; for each deal of the round an answer and a counter price; then joining, leaving and haste.
The depot: an answer for each truck, then for each SKU's procurement. An answer above 0 is yes.
"""

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import Kind, Phase, Reason, Status
from supplymind.game.rules.facts import book_price, givable
from supplymind.game.rules.scripts import usual_priority
from supplymind.game.rules.state import Board, World, board_of
from supplymind.game.views.arrays.common import Vector, clipped, next_addressed, unit_scale

JOIN, LEAVE, HASTE = 3, 2, 1  # places before the end
MIDDLE_PRICE = 2.0  # an ask or a counter price at 0, in book prices; at 1 it is 16 times that
STRETCH = 1.05  # at 1 a count is 20 times its scale


@rule
def _goods_at(board: Board) -> int:
    return 4 * board.rules["skus"]


@rule
def _answers_at(board: Board) -> int:
    return _goods_at(board) + 3 * (board.rules["skus"] + 1)


@rule
def usual_warehouse_size(board: Board) -> int:
    return _answers_at(board) + 2 * board.rules["deals_per_round"] + 3


@rule
def usual_depot_size(board: Board) -> int:
    return len(board.trucks) + board.rules["skus"]


@rule
def _count(value: float, start: int, scale: float) -> int:
    return max(0, int(start + scale * (value if value < 0 else value / (STRETCH - value)) + 0.5))


def _count_lever(count: int, start: int, scale: float) -> float:
    excess = (count - start) / scale
    return excess if excess < 0 else min(1.0, STRETCH * excess / (1 + excess))


@rule
def _price(value: float, worth: float) -> float:
    return int(100 * MIDDLE_PRICE * (1 + value) ** 4 * worth + 0.5) / 100


def _price_lever(price: float, worth: float) -> float:
    return min(1.0, (price / (MIDDLE_PRICE * worth)) ** 0.25 - 1)


@rule
def decode_publication(world: World, site: int, action: Vector) -> None:
    board = board_of(world)
    for sku in range(world.rules["skus"]):
        need, draft = world.needs[site, sku], world.drafts[site, sku]
        draft["waiting"] = _count(clipped(action[4 * sku]), need["waiting"], need["waiting"] + 1.0)
        draft["expiring"] = _count(clipped(action[4 * sku + 1]), need["expiring"], need["expiring"] + 1.0)
        draft["expected"] = _count(clipped(action[4 * sku + 2]), need["forecast"], need["forecast"] + 1.0)
    for good in range(world.rules["skus"] + 1):
        draft, at = world.drafts[site, good], _goods_at(board) + 3 * good
        draft["offer"] = int(max(0.0, clipped(action[at])) * givable(board, site, good) + 0.5)
        draft["ask"] = _price(clipped(action[at + 1]), book_price(board, good))
        draft["request"] = _count(clipped(action[at + 2]), 0, unit_scale(board, site, good))


@rule
def decode_response(world: World, site: int, action: Vector) -> None:
    board = board_of(world)
    index, at = next_addressed(board, site, -1), _answers_at(board)
    while index < world.clock["entries"]:
        entry, answer, value = world.entries[index], world.answers[index], clipped(action[at])
        answer["reason"] = (
            Reason.NONE if value > 0 else Reason.PRICE_TOO_LOW if value > -0.5 else Reason.NEEDED_HERE
        )
        counter = _price(clipped(action[at + 1]), book_price(board, entry["good"]) * entry["units"])
        answer["counter"] = counter if answer["reason"] == Reason.PRICE_TOO_LOW else 0.0
        index, at = next_addressed(board, site, index), at + 2
    for index in range(world.clock["entries"]):
        if world.entries[index]["kind"] == Kind.INVITATION and world.entries[index]["source"] == site:
            world.answers[index]["reason"] = (
                Reason.NONE if action[len(action) - JOIN] > 0 else Reason.DECLINED
            )
    world.minds[site]["leaving"] = action[len(action) - LEAVE] > 0
    for index in range(world.minds[site]["queued"]):
        order = world.queues[site, index]
        haste = (order["expiry"] - world.clock["round"] + 1.0) ** (-2 * clipped(action[len(action) - HASTE]))
        order["priority"] = (
            usual_priority(world, order) * haste * 100.0 ** clipped(action[4 * order["sku"] + 3])
        )


@rule
def decode_depot_answers(world: World, action: Vector) -> None:
    truck = 0
    for index in range(world.clock["entries"]):
        entry, answer = world.entries[index], world.answers[index]
        if entry["status"] == Status.PENDING and entry["kind"] == Kind.REPLENISHMENT:
            answer["reason"] = Reason.NONE if action[truck] > 0 else Reason.RESERVE_GUARDED
            truck += 1
        elif entry["status"] == Status.PENDING and entry["kind"] == Kind.PROCUREMENT:
            answer["reason"] = (
                Reason.NONE if action[len(world.trucks) + entry["good"]] > 0 else Reason.NO_USE_FOR_IT
            )


def encode_partner(world: World, holder: int, action: Vector) -> None:
    """Writes, into a vector of zeros, the array that decodes to the script's move in this phase."""
    is_depot = holder == world.rules["warehouses"]
    if world.clock["phase"] == Phase.RESPOND:
        _encode_response(world, holder, is_depot, action)
    elif world.clock["phase"] == Phase.PUBLISH and not is_depot:
        _encode_publication(world, holder, action)


def _encode_publication(world: World, site: int, action: Vector) -> None:
    for good, (need, draft) in enumerate(zip(world.needs[site], world.drafts[site], strict=True)):
        if good < world.rules["skus"]:
            for lever, (told, true) in enumerate(
                [("waiting",) * 2, ("expiring",) * 2, ("expected", "forecast")]
            ):
                action[4 * good + lever] = _count_lever(draft[told], need[true], need[true] + 1.0)
        action[_goods_at(world) + 3 * good :][:3] = (
            draft["offer"] / max(1, givable(world, site, good)),
            _price_lever(draft["ask"], book_price(world, good)),
            _count_lever(draft["request"], 0, unit_scale(world, site, good)),
        )


def _encode_response(world: World, holder: int, is_depot: bool, action: Vector) -> None:
    at = 0 if is_depot else _answers_at(world)
    for entry, answer in zip(world.entries[: world.clock["entries"]], world.answers, strict=False):
        if entry["status"] != Status.PENDING or entry["source"] != holder:
            continue
        value = {Reason.NONE: 1.0, Reason.PRICE_TOO_LOW: -0.25}.get(answer["reason"], -1.0)
        if entry["kind"] == Kind.INVITATION:
            action[len(action) - JOIN] = value
        elif entry["kind"] == Kind.PROCUREMENT:
            action[len(world.trucks) + entry["good"]] = value
        elif entry["kind"] == Kind.REPLENISHMENT:
            action[at], at = value, at + 1
        elif entry["kind"] in (Kind.TRANSFER, Kind.LOAN):
            action[at : at + 2] = (
                value,
                _price_lever(answer["counter"], book_price(world, entry["good"]) * entry["units"]),
            )
            at += 2
    if not is_depot:
        action[len(action) - LEAVE] = 1.0 if world.minds[holder]["leaving"] else -1.0
