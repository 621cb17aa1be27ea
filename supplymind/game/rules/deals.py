"""Steps 4 to 7: answers are given, and goods, drivers and money move."""

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import DEALS, NOBODY, Kind, Reason, Status
from supplymind.game.rules.facts import book_price, is_drained, is_drivers
from supplymind.game.rules.relationships import remember_deal
from supplymind.game.rules.state import Board, Row, World, board_of
from supplymind.game.rules.stock import dispatch, move_stock


@rule
def _is_agreed(entry: Row, kind: int) -> bool:
    return entry["kind"] == kind and entry["status"] == Status.ACCEPTED


@rule
def take_answer(world: World, index: int) -> None:
    entry, answer = world.entries[index], world.answers[index]
    accepted = answer["reason"] == Reason.NONE
    entry["status"] = Status.ACCEPTED if accepted else Status.REJECTED
    entry["reason"], entry["counter"] = answer["reason"], 0.0 if accepted else answer["counter"]


@rule
def ship_from_depot(world: World) -> None:
    board, depot = board_of(world), world.rules["warehouses"]
    for index in range(world.clock["entries"]):
        entry = world.entries[index]
        if _is_agreed(entry, Kind.REPLENISHMENT):
            move_stock(board, depot, entry["target"], entry["good"], entry["units"], entry["marks"])
            _charge_depot(world, send_truck(board, entry["target"], entry["units"]))
            worth = book_price(board, entry["good"]) * entry["units"]
            world.utilities[depot]["last"] += worth
            world.utilities[entry["target"]]["last"] -= worth


@rule
def send_truck(board: Board, site: int, units: int) -> float:
    """One that is free. Returns the cost of the trip."""
    route, truck = board.routes[board.rules["warehouses"], site], 0
    while board.trucks[truck] > board.clock["round"]:
        truck += 1
    board.trucks[truck] = board.clock["round"] + 2 * route["rounds"]
    return board.rules["truck_trip_cost"] + route["unit_cost"] * units


@rule
def procure(world: World) -> None:
    lead, depot = world.rules["procurement_rounds"], world.rules["warehouses"]
    for sku in range(world.rules["skus"]):
        units = 0
        for index in range(world.clock["entries"]):
            entry = world.entries[index]
            if _is_agreed(entry, Kind.PROCUREMENT) and entry["good"] == sku:
                units += entry["units"]
        if units > 0:
            dispatch(board_of(world), depot, sku, units, world.clock["round"] + lead, NOBODY, 0, lead)
            _charge_depot(world, world.skus[sku]["procurement_cost"] * units)


@rule
def _charge_depot(world: World, cost: float) -> None:
    world.terms["central_replenishment_cost"] += cost
    world.utilities[world.rules["warehouses"]]["last"] -= cost


@rule
def update_track_record(world: World, entry: Row) -> None:
    record = world.records[entry["source"]]
    worth = book_price(board_of(world), entry["good"]) * entry["units"]
    record["asked"] += 1
    if entry["status"] == Status.ACCEPTED:
        record["accepted"] += 1
        record["accepted_price"] = entry["price"] / worth
    elif entry["reason"] == Reason.PRICE_TOO_LOW:
        record["refused_price"] = entry["price"] / worth
    if entry["counter"] > 0:
        record["quoted_price"] = entry["counter"] / worth


@rule
def move_goods(world: World) -> None:
    for kind in DEALS:
        for index in range(world.clock["entries"]):
            entry = world.entries[index]
            if _is_agreed(entry, kind):
                if is_drivers(board_of(world), entry["good"]):
                    lend_drivers(world, entry["source"], entry["target"], entry["units"])
                else:
                    _transfer_stock(world, entry)
                pay(world, entry)
                remember_deal(world, entry)


@rule
def _transfer_stock(world: World, entry: Row) -> None:
    board = board_of(world)
    source, target, sku, units = entry["source"], entry["target"], entry["good"], entry["units"]
    move_stock(board, source, target, sku, units, entry["marks"])
    world.terms["transfer_cost"] += world.routes[source, target]["unit_cost"] * units
    world.utilities[target]["last"] -= book_price(board, sku) * units
    shelf = world.shelves[source, sku]
    shelf["given"] = units + (shelf["given"] if is_drained(board, source, sku) else 0)
    shelf["drained_until"] = world.clock["round"] + world.rules["drained_rounds"]


@rule
def lend_drivers(world: World, source: int, target: int, drivers: int) -> None:
    route, lender, borrower = world.routes[source, target], world.sites[source], world.sites[target]
    lender["free_drivers"] -= drivers
    lender["lent_drivers"] += drivers
    if route["rounds"] == 0:
        borrower["free_drivers"] += drivers
        borrower["borrowed_drivers"] += drivers
    loan = world.loans[world.clock["loans"]]
    world.clock["loans"] += 1
    loan["drivers"], loan["source"], loan["target"] = drivers, source, target
    loan["arrives"] = world.clock["round"] + route["rounds"]
    loan["returns"] = loan["arrives"] + world.rules["loan_rounds"]
    world.terms["transfer_cost"] += route["driver_cost"] * drivers


@rule
def pay(world: World, entry: Row) -> None:
    """Money moves between the budget and a site's utility. No welfare term sees it."""
    if world.rules["budget_on"]:
        world.clock["budget"] = max(0.0, world.clock["budget"] - entry["price"])
    world.clock["spent"] += entry["price"]
    world.utilities[entry["source"]]["last"] += entry["price"]
