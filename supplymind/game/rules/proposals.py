"""Step 3: which entries of a proposal are legal, and what each reserves. It reads the board alone."""

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import ALLIED, FAIR, NOBODY, REQUESTED, Kind, Reason, Status
from supplymind.game.rules.facts import are_allies, free_trucks, givable, is_drivers, is_fair
from supplymind.game.rules.state import Board, Row

LARGEST_PAYMENT = 1e12  # even with the budget switched off
ROUNDING = 1e-9


@rule
def screen_proposal(board: Board) -> None:
    if not board.clock["reserved"]:
        _reserve_in_turn(board)
    board.clock["reserved"] = False
    for index in range(board.clock["agreed"], board.clock["entries"]):
        entry = board.entries[index]
        entry["counter"] = 0.0
        entry["marks"] = _marks(board, entry) if entry["status"] == Status.PENDING else 0


@rule
def _reserve_in_turn(board: Board) -> None:
    """An entry that is written as illegal stays so."""
    _release_reservations(board)
    for index in range(board.clock["agreed"], board.clock["entries"]):
        entry = board.entries[index]
        if entry["kind"] == Kind.INVITATION:  # which stands or falls with its coalition
            entry["reason"] = board.entries[index - 1]["reason"]
        elif entry["status"] != Status.ILLEGAL:
            entry["reason"] = _reserve(board, index)
        entry["status"] = Status.PENDING if entry["reason"] == Reason.NONE else Status.ILLEGAL


@rule
def is_deal(entry: Row) -> bool:
    return entry["kind"] == Kind.OFFER_MATCH or is_request_to_give(entry)


@rule
def is_request_to_give(entry: Row) -> bool:
    return entry["kind"] == Kind.TRANSFER or entry["kind"] == Kind.LOAN


@rule
def brings_goods(entry: Row) -> bool:
    return is_deal(entry) or entry["kind"] == Kind.REPLENISHMENT


@rule
def is_answered(entry: Row) -> bool:
    """By its `source`."""
    to_the_depot = entry["kind"] == Kind.REPLENISHMENT or entry["kind"] == Kind.PROCUREMENT
    return to_the_depot or is_request_to_give(entry) or entry["kind"] == Kind.INVITATION


@rule
def _marks(board: Board, entry: Row) -> int:
    marks = 0
    if brings_goods(entry):
        marks += REQUESTED * (board.signals[entry["target"], entry["good"]]["request"] > 0)
    if is_deal(entry):
        marks += FAIR * is_fair(board, entry["source"], entry["good"], entry["units"], entry["price"])
        marks += ALLIED * are_allies(board, entry["source"], entry["target"])
    return marks


@rule
def _release_reservations(board: Board) -> None:
    rules, left = board.rules, board.unreserved
    left["budget"] = board.clock["budget"] if rules["budget_on"] else LARGEST_PAYMENT
    left["deals"], left["capacity"] = rules["deals_per_round"], rules["transfer_capacity"]
    left["trucks"], left["procurement"] = free_trucks(board), rules["procurement_cap"]
    for signal in board.signals.flat:
        signal["offer_left"], signal["request_left"] = signal["offer"], signal["request"]
    for holder in range(rules["warehouses"] + 1):
        for sku in range(rules["skus"]):
            shelf = board.shelves[holder, sku]
            board.signals[holder, sku]["units_left"], shelf["deferred"] = shelf["units"], False
    for site in range(rules["warehouses"]):
        board.signals[site, rules["skus"]]["units_left"] = givable(board, site, rules["skus"])
    if board.clock["agreed"] > 0:
        _hold_agreed(board)


@rule
def stands(entry: Row) -> bool:
    return entry["status"] == Status.PENDING or entry["status"] == Status.ACCEPTED


@large_rule
def _hold_agreed(board: Board) -> None:
    """What was refused in an earlier turn is free again."""
    for index in range(board.clock["agreed"]):
        if stands(board.entries[index]) and board.entries[index]["kind"] != Kind.INVITATION:
            _reserve(board, index)


@rule
def _reserve(board: Board, index: int) -> int:
    """Reserves all that the entry needs, or nothing, and then says why."""
    entry = board.entries[index]
    if entry["kind"] == Kind.COALITION:
        return _reserve_invitations(board, index)
    if entry["kind"] == Kind.REPAYMENT:
        return _reserve_money(board, entry)
    if entry["kind"] == Kind.OFFER_MATCH and NOBODY in (entry["source"], entry["target"], entry["good"]):
        return Reason.UNKNOWN_SIGNAL
    if entry["source"] == NOBODY or entry["target"] == NOBODY:
        return Reason.UNKNOWN_WAREHOUSE
    if entry["good"] == NOBODY:
        return Reason.UNKNOWN_SKU
    if entry["kind"] == Kind.DEFERRAL:
        return _reserve_deferral(board, entry)
    if entry["units"] < 1:
        return Reason.COUNT_BELOW_ONE
    if entry["kind"] == Kind.REPLENISHMENT:
        return _reserve_truck(board, entry)
    if entry["kind"] == Kind.PROCUREMENT:
        return _reserve_procurement(board, entry)
    return _reserve_deal(board, entry)


@rule
def _reserve_money(board: Board, entry: Row) -> int:
    if entry["price"] > board.unreserved["budget"] + ROUNDING:
        return Reason.OVER_BUDGET
    board.unreserved["budget"] -= entry["price"]
    return Reason.NONE


@rule
def _reserve_truck(board: Board, entry: Row) -> int:
    depot = board.signals[entry["source"], entry["good"]]
    if entry["units"] > board.rules["truck_load"]:
        return Reason.OVER_TRUCK_LOAD
    if entry["units"] > depot["units_left"]:
        return Reason.OVER_STOCK
    if board.unreserved["trucks"] == 0:
        return Reason.NO_TRUCK
    depot["units_left"] -= entry["units"]
    board.unreserved["trucks"] -= 1
    return Reason.NONE


@rule
def _reserve_procurement(board: Board, entry: Row) -> int:
    if not board.rules["procurement_on"]:
        return Reason.SWITCHED_OFF
    if entry["units"] > board.unreserved["procurement"]:
        return Reason.OVER_PROCUREMENT_CAP
    board.unreserved["procurement"] -= entry["units"]
    return Reason.NONE


@rule
def _reserve_deal(board: Board, entry: Row) -> int:
    left, units, drivers = board.unreserved, entry["units"], is_drivers(board, entry["good"])
    giver = board.signals[entry["source"], entry["good"]]
    receiver = board.signals[entry["target"], entry["good"]]
    matched = entry["kind"] == Kind.OFFER_MATCH
    if drivers and not board.rules["loans_on"]:
        return Reason.SWITCHED_OFF
    if matched and (giver["offer"] == 0 or receiver["request"] == 0):
        return Reason.UNKNOWN_SIGNAL
    if entry["source"] == entry["target"]:
        return Reason.SAME_WAREHOUSE
    if matched:
        if units > min(giver["offer_left"], receiver["request_left"]):
            return Reason.OVER_SIGNAL
        entry["price"] = giver["ask"] * units
    if entry["price"] < 0:
        return Reason.NEGATIVE_PRICE
    if left["deals"] == 0:
        return Reason.NO_DEAL_LEFT
    if not drivers and units > left["capacity"]:
        return Reason.OVER_CAPACITY
    if units > giver["units_left"]:
        return Reason.OVER_DRIVERS if drivers else Reason.OVER_STOCK
    if entry["price"] > left["budget"] + ROUNDING:
        return Reason.OVER_BUDGET
    left["deals"] -= 1
    left["capacity"] -= 0 if drivers else units
    left["budget"] -= entry["price"]
    giver["units_left"] -= units
    if matched:
        giver["offer_left"] -= units
        receiver["request_left"] -= units
    return Reason.NONE


@rule
def _reserve_deferral(board: Board, entry: Row) -> int:
    shelf = board.shelves[entry["target"], entry["good"]]
    if not board.rules["deferrals_on"]:
        return Reason.SWITCHED_OFF
    if shelf["deferred"]:
        return Reason.REPEATED
    shelf["deferred"] = True
    return Reason.NONE


@rule
def _reserve_invitations(board: Board, index: int) -> int:
    rounds, invited = board.entries[index]["units"], board.entries[index]["good"]
    if not board.rules["coalitions_on"]:
        return Reason.SWITCHED_OFF
    for row in range(index + 1, index + 1 + invited):
        if board.entries[row]["source"] == NOBODY:
            return Reason.UNKNOWN_WAREHOUSE
        for earlier in range(index + 1, row):
            if board.entries[earlier]["source"] == board.entries[row]["source"]:
                return Reason.REPEATED
    if invited < 2:
        return Reason.TOO_FEW_INVITED
    if rounds < 1:
        return Reason.COUNT_BELOW_ONE
    if rounds > board.rules["longest_coalition"]:
        return Reason.TOO_LONG
    if invited * board.rules["invitation_load"] > board.unreserved["capacity"]:
        return Reason.OVER_CAPACITY
    board.unreserved["capacity"] -= invited * board.rules["invitation_load"]
    return Reason.NONE


# Compiled orchestrators build a proposal with these, and so never make an illegal one.


@rule
def start_proposal(board: Board) -> None:
    board.clock["entries"], board.clock["reserved"] = board.clock["agreed"], False
    _release_reservations(board)


@rule
def finish_proposal(board: Board) -> None:
    """Spares screening its work. No entry may have been moved or changed since it was added."""
    board.clock["reserved"] = True


@rule
def write_entry(
    board: Board, index: int, kind: int, source: int, target: int, good: int, units: int, price: float
) -> None:
    entry = board.entries[index]
    entry["kind"], entry["source"], entry["target"] = kind, source, target
    entry["good"], entry["units"], entry["price"] = good, units, price
    entry["status"], entry["reason"], entry["counter"] = Status.PENDING, Reason.NONE, 0.0


@rule
def propose(board: Board, kind: int, source: int, target: int, good: int, units: int, price: float) -> bool:
    """Adds the entry if it is legal. A procurement goes from depot to depot, a deferral from site to site."""
    index = board.clock["entries"]
    if index == len(board.entries):
        return False
    write_entry(board, index, kind, source, target, good, units, price)
    legal = _reserve(board, index) == Reason.NONE
    board.clock["entries"] += legal
    return legal


@rule
def propose_coalition(board: Board, wanted: Row, rounds: int) -> bool:
    """Invites the sites at which the array `wanted` is above 0, if that is legal."""
    index, invited = board.clock["entries"], 0
    if index + board.rules["warehouses"] >= len(board.entries):
        return False
    for site in range(board.rules["warehouses"]):
        if wanted[site] > 0:
            invited += 1
            write_entry(board, index + invited, Kind.INVITATION, site, site, 0, rounds, 0.0)
    write_entry(board, index, Kind.COALITION, 0, 0, invited, rounds, 0.0)
    legal = _reserve_invitations(board, index) == Reason.NONE
    board.clock["entries"] += (1 + invited) * legal
    return legal
