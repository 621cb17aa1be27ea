"""Observations as flat float32 vectors.

Units of a SKU are divided by its `typical_units`, and prices by its book price. A function writes from `at`
and returns where it stopped; given an empty vector it only counts, which is how the spaces get their sizes.
"""

import math

from supplymind.compiled.blocks import copy_run, numbers
from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import NOBODY, Kind, Phase, Status
from supplymind.game.rules.facts import are_allies, book_price, free_trucks, held, supply_soon, urgency
from supplymind.game.rules.state import Board, World, board_of
from supplymind.game.rules.stock import spoils_now
from supplymind.game.talks.messages import coming_demand, outage_in
from supplymind.game.talks.promises import credit
from supplymind.game.talks.proposing import has_another_turn
from supplymind.game.talks.state import TalkBoard, TalkWorld, orchestrator_seat, talk_board_of
from supplymind.game.views.arrays import messages, pools, promises, turns
from supplymind.game.views.arrays.common import (
    BOUND,
    Parts,
    Vector,
    money_scale,
    next_addressed,
    put,
    unit_scale,
)

FEATURES = Parts(shared=19, sku=7, site=18, shelf=13)
MARKET_FEATURES = 4  # for each site and good


@rule
def _clock(board: Board, acts: bool, out: Vector, at: int) -> int:
    phase, left = board.clock["phase"], board.rules["rounds"] - board.clock["round"]
    phases = (1.0 * acts, 1.0 * (phase == Phase.PUBLISH), 1.0 * (phase == Phase.RESPOND))
    return put(out, put(out, at, phases), (left / board.rules["rounds"], min(left, 5) / 5))


@rule
def _signal(board: Board, site: int, good: int, scale: float) -> tuple[float, float, float]:
    signal = board.signals[site, good]
    return signal["offer"] * scale, signal["ask"] / book_price(board, good), signal["request"] * scale


@rule
def _shelf(board: Board, site: int, sku: int, out: Vector, at: int) -> int:
    shelf = board.shelves[site, sku]
    scale = 1 / board.skus[sku]["typical_units"]
    soon = supply_soon(board, site, sku)
    spoiling = 0
    for slot in range(shelf["lots"]):
        if not spoils_now(board, sku, board.lots[site, sku, slot]["born"] - 1):  # in this round or the next
            break
        spoiling += board.lots[site, sku, slot]["units"]
    surplus = shelf["units"] + shelf["inbound"] + soon - shelf["waiting"] - shelf["expected"]
    at = put(out, at, (shelf["units"] * scale, spoiling * scale, shelf["inbound"] * scale, soon * scale))
    waiting, expiring, expected = shelf["waiting"], shelf["expiring"], shelf["expected"]
    at = put(out, at, (waiting * scale, expiring * scale, expected * scale, surplus * scale))
    offer, ask, request = _signal(board, site, sku, scale)
    return put(out, put(out, at, (shelf["served"] * scale, shelf["lost"] * scale, offer, ask)), (request,))


@rule
def _site(board: Board, index: int, out: Vector, at: int) -> int:
    site, scale = board.sites[index], 1 / max(1, board.own_drivers[index])
    member = site["coalition"] != NOBODY
    left = (
        member * (site["coalition_last_round"] + 1 - board.clock["round"]) / board.rules["longest_coalition"]
    )
    at = put(
        out,
        at,
        (site["free_drivers"] * scale, site["absent_drivers"] * scale, site["borrowed_drivers"] * scale),
    )
    at = put(out, at, _signal(board, index, board.rules["skus"], scale))
    first_ally = 0
    while member and not are_allies(board, index, first_ally):
        first_ally += 1
    label = member * (first_ally + 1) / board.rules["warehouses"]  # equal for the members of one coalition
    return put(out, at, (1.0 * site["supplier_down"], 1.0 * member, left, label))


@rule
def _track_record(board: Board, site: int, out: Vector, at: int) -> int:
    record = board.records[site]
    ordered = record["served"] + record["lost"] + board.rules["skus"]
    at = put(out, at, (record["lost"] / ordered, record["reported_waiting"] / ordered))
    at = put(
        out,
        at,
        ((record["accepted"] + 1) / (record["asked"] + 2), (record["joined"] + 1) / (record["invited"] + 2)),
    )
    return put(out, at, (record["accepted_price"], record["refused_price"], record["quoted_price"]))


@rule
def _free_trucks(board: Board) -> float:
    return free_trucks(board) / max(1, len(board.trucks))


@rule
def _depot(board: Board, out: Vector, at: int) -> int:
    for sku in range(board.rules["skus"]):
        shelf, scale = board.shelves[board.rules["warehouses"], sku], 1 / board.skus[sku]["typical_units"]
        at = put(out, at, (shelf["units"] * scale, shelf["inbound"] * scale))
    return put(out, at, (_free_trucks(board),))


@rule
def _sku(board: Board, index: int, money: float, out: Vector, at: int) -> int:
    """The depot's shelf, and what lets one network serve any SKU."""
    sku, shelf = board.skus[index], board.shelves[board.rules["warehouses"], index]
    scale, per_book = 1 / sku["typical_units"], 1 / sku["book_price"]
    at = put(out, at, (shelf["units"] * scale, shelf["inbound"] * scale, 1 / (sku["shelf_life"] or math.inf)))
    stake = (sku["value"] + sku["stockout_penalty"]) * per_book / 4
    at = put(out, at, (stake, sku["late_penalty"] * per_book, sku["procurement_cost"] * per_book / 4))
    return put(out, at, (len(board.skus) * sku["book_price"] * sku["typical_units"] / money,))


@rule
def orchestrator_features(board: Board, out: Vector, at: int) -> int:
    """In the order of `FEATURES`."""
    rules, money, depot = board.rules, money_scale(board), board.rules["warehouses"]
    per_money = 1 / (money * depot)
    budget = 20 * board.clock["budget"] * per_money if rules["budget_on"] else BOUND
    at = _clock(board, board.clock["phase"] == Phase.PROPOSE, out, at)
    at = put(out, at, (budget, 20 * rules["budget_income"] * per_money, _free_trucks(board)))
    for term in numbers(board.terms):
        at = put(out, at, (term * per_money,))
    for sku in range(rules["skus"]):
        at = _sku(board, sku, money, out, at)
    for site in range(depot):
        at = _track_record(board, site, out, _site(board, site, out, at))
        at = put(out, at, (board.routes[depot, site]["rounds"] / 2,))
    for site in range(depot):
        for sku in range(rules["skus"]):
            at = _shelf(board, site, sku, out, at)
    return _talks_of_orchestrator(board, out, at) if isinstance(board, TalkBoard) else at


@rule
def _market(board: Board, out: Vector, at: int) -> int:
    for site in range(board.rules["warehouses"]):
        for good in range(board.rules["skus"] + 1):
            scale = 1 / unit_scale(board, site, good)
            offer, ask, request = _signal(board, site, good, scale)
            at = put(out, at, (held(board, site, good) * scale, offer, ask, request))
    return at


@rule
def _proposals(board: Board, holder: int, slots: int, out: Vector, at: int) -> int:
    index, end = -1, at + slots * (board.rules["skus"] + 5)
    for _ in range(slots):
        index = next_addressed(board, holder, index)
        if index == board.clock["entries"]:
            out[at:end] = 0.0
            break
        entry = board.entries[index]
        for good in range(board.rules["skus"] + 1):
            at = put(
                out,
                at,
                (entry["units"] / unit_scale(board, entry["target"], good) * (good == entry["good"]),),
            )
        price = entry["price"] / (entry["units"] * book_price(board, entry["good"]))
        allied = holder < board.rules["warehouses"] and are_allies(board, holder, entry["target"])
        receiver = (entry["target"] + 1) / board.rules["warehouses"]
        at = put(out, at, (receiver, price, urgency(board, entry["target"], entry["good"]), 1.0 * allied))
    return end


@rule
def depot_features(world: World, out: Vector, at: int) -> int:
    board, depot = board_of(world), world.rules["warehouses"]
    at = _depot(board, out, _clock(board, world.clock["phase"] == Phase.RESPOND, out, at))
    at = put(out, at, (world.hidden["depot_reserve"],))
    at = _proposals(board, depot, len(world.trucks), out, at)
    for sku in range(world.rules["skus"]):
        units = 0
        for entry in world.entries[: world.clock["entries"]]:
            if (
                entry["kind"] == Kind.PROCUREMENT
                and entry["status"] == Status.PENDING
                and entry["good"] == sku
            ):
                units += entry["units"]
        at = put(out, at, (units / max(1, world.rules["procurement_cap"]),))
    at = _market(board, out, at)
    if isinstance(world, TalkWorld):
        at = _public_talks(talk_board_of(world), out, at)
        at = messages.inbox(talk_board_of(world), world.log, world.log_counts, depot, out, at)
    return at


@rule
def _private(world: World, site: int, out: Vector, at: int) -> int:
    character, mind = world.characters[site], world.minds[site]
    at = put(
        out,
        at,
        (character["greed"], character["keep"], character["dig_premium"], character["urgency_premium"]),
    )
    at = put(
        out, at, (character["ratchet"], character["inflation"], character["scarce_inflation"], mind["trust"])
    )
    at = put(
        out, at, (character["offer_share"], mind["overpaid"], character["joins"] / 4, character["leaves"] / 2)
    )
    for good in range(world.rules["skus"] + 1):
        need, scale = world.needs[site, good], 1 / unit_scale(board_of(world), site, good)
        at = put(
            out,
            at,
            (
                need["waiting"] * scale,
                need["expiring"] * scale,
                need["forecast"] * scale,
                need["safety"] * scale,
            ),
        )
    return put(out, at, world.goodwill[site])


@rule
def warehouse_features(world: World, site: int, out: Vector, at: int, another: Vector) -> int:
    """All see one market, so it is copied from `another` warehouse's features, unless that is empty."""
    board, phase = board_of(world), world.clock["phase"]
    at = _clock(board, phase == Phase.PUBLISH or phase == Phase.RESPOND, out, at)
    at = _site(board, site, out, _private(world, site, out, at))
    for sku in range(world.rules["skus"]):
        at = _shelf(board, site, sku, out, at)
    at = _proposals(board, site, world.rules["deals_per_round"], out, at)
    invited_for = 0
    for index in range(world.clock["entries"]):
        entry = world.entries[index]
        if entry["kind"] == Kind.INVITATION and entry["status"] == Status.PENDING and entry["source"] == site:
            invited_for = entry["units"]
    at = put(out, at, (invited_for / world.rules["longest_coalition"],))
    for other in range(world.rules["warehouses"]):
        at = put(out, at, (1.0 * (other == site), 1.0 * are_allies(board, site, other)))
    end = at + MARKET_FEATURES * world.rules["warehouses"] * (world.rules["skus"] + 1)
    if len(another) == 0:
        _market(board, out, at)
    else:
        copy_run(another[at:end], out[at:end])
    return _talks_of_warehouse(world, site, out, end) if isinstance(world, TalkWorld) else end


@rule
def state_features(world: World, out: Vector, at: int) -> int:
    at = put(out, orchestrator_features(board_of(world), out, at), (world.hidden["depot_reserve"],))
    for site in range(world.rules["warehouses"]):
        at = _private(world, site, out, at)
    if isinstance(world, TalkWorld):
        at = _talks_of_orchestrator(talk_board_of(world), out, at)
        for site in range(world.rules["warehouses"]):
            at = _insight(world, site, out, at)
    return at


@large_rule
def _public_talks(board: TalkBoard, out: Vector, at: int) -> int:
    scale = 1 / promises.promise_scale(board)
    at = put(out, at, (board.talks["turn"] / board.talk_rules["most_turns"], 1.0 * has_another_turn(board)))
    for site in range(board.rules["warehouses"]):
        at = promises.word_features(board, site, scale, out, at)
        at = put(out, at, (1.0 * board.standings[site]["walked_out"],))
        at = pools.pool_features(board, site, scale, out, at)
    return at


@rule
def _talks_of_orchestrator(board: TalkBoard, out: Vector, at: int) -> int:
    scale = 1 / promises.promise_scale(board)
    at = turns.bargains(board, out, turns.unspent(board, scale, out, _public_talks(board, out, at)))
    for site in range(board.rules["warehouses"]):
        at = promises.debts(board, site, scale, out, at)
    return messages.inbox(board, board.heard, board.heard_counts, orchestrator_seat(board), out, at)


@rule
def _talks_of_warehouse(world: TalkWorld, site: int, out: Vector, at: int) -> int:
    board = talk_board_of(world)
    at = _insight(world, site, out, _public_talks(board, out, at))
    at = pools.first_invitation(board, site, out, promises.promises_offered(board, site, out, at))
    at = promises.debts(board, site, 1 / promises.promise_scale(board), out, at)
    return messages.inbox(board, world.log, world.log_counts, site, out, at)


@rule
def _insight(world: TalkWorld, site: int, out: Vector, at: int) -> int:
    manner, scale = world.manners[site], 1 / promises.promise_scale(talk_board_of(world))
    at = put(out, at, (manner["opening"], manner["patience"] / 2, manner["candour"], manner["initiative"]))
    gain = world.negotiations[site]["pool_gain"] * scale * (world.sites[site]["coalition"] != NOBODY)
    at = put(out, at, (manner["clannishness"], manner["tolerance"] * scale, credit(world, site), gain))
    rounds = outage_in(world, site)
    at = put(out, at, (1 / rounds if rounds else 0.0,))
    for sku in range(world.rules["skus"]):
        at = put(out, at, (coming_demand(world, site, sku) / world.skus[sku]["typical_units"],))
    for other in range(world.rules["warehouses"]):
        tip = world.opinions[site, other]
        at = put(out, at, (1.0 * tip["has_tip"], tip["price"], tip["honesty"]))
    return at
