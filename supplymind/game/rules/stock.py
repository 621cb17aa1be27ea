"""Stock as lots that know their age and origin, on shelves and on the road."""

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import NOBODY
from supplymind.game.rules.state import Board


@rule
def shelve(board: Board, holder: int, sku: int, units: int, born: int, origin: int, marks: int) -> None:
    if units == 0:
        return
    shelf, lots = board.shelves[holder, sku], board.lots[holder, sku]
    shelf["units"] += units
    shelf["mixed"] |= origin != NOBODY
    if shelf["lots"] == len(lots):
        _merge_closest_lots(board, holder, sku)
    place = shelf["lots"]
    while place > 0 and lots[place - 1]["born"] > born:
        lots[place] = lots[place - 1]
        place -= 1
    lot = lots[place]
    lot["units"], lot["born"], lot["origin"], lot["marks"] = units, born, origin, marks
    shelf["lots"] += 1


@rule
def _merge_closest_lots(board: Board, holder: int, sku: int) -> None:
    """A shelf has more slots than a perishable has ages, so no perishable's age is ever changed."""
    lots = board.lots[holder, sku]
    first, closest = 0, lots[1]["born"] - lots[0]["born"]
    for slot in range(1, len(lots) - 1):
        gap = lots[slot + 1]["born"] - lots[slot]["born"]
        first, closest = slot if gap < closest else first, min(gap, closest)
    kept, merged = lots[first], lots[first + 1]
    kept["units"] += merged["units"]
    kept["marks"] &= merged["marks"]
    if kept["origin"] != merged["origin"]:
        kept["origin"], kept["marks"] = NOBODY, 0
    _drop_lot(board, holder, sku, first + 1)


@rule
def _drop_lot(board: Board, holder: int, sku: int, slot: int) -> None:
    shelf, lots = board.shelves[holder, sku], board.lots[holder, sku]
    shelf["lots"] -= 1
    for later in range(slot, shelf["lots"]):
        lots[later] = lots[later + 1]


@rule
def take_from_oldest(board: Board, holder: int, sku: int, most: int) -> int:
    """Takes from the oldest lot alone, and returns how many units that gave."""
    oldest = board.lots[holder, sku, 0]
    units = min(most, oldest["units"])
    oldest["units"] -= units
    board.shelves[holder, sku]["units"] -= units
    if oldest["units"] == 0:
        _drop_lot(board, holder, sku, 0)
    return units


@rule
def dispatch(
    board: Board, target: int, sku: int, units: int, born: int, origin: int, marks: int, rounds: int
) -> None:
    if rounds == 0:
        shelve(board, target, sku, units, born, origin, marks)
        return
    shipment = board.shipments[board.clock["shipments"]]
    board.clock["shipments"] += 1
    shipment["units"], shipment["born"], shipment["origin"], shipment["marks"] = units, born, origin, marks
    shipment["target"], shipment["sku"], shipment["arrives"] = target, sku, board.clock["round"] + rounds
    board.shelves[target, sku]["inbound"] += units


@rule
def move_stock(board: Board, source: int, target: int, sku: int, units: int, marks: int) -> None:
    """Oldest first, and it keeps its age."""
    while units > 0:
        born = board.lots[source, sku, 0]["born"]
        taken = take_from_oldest(board, source, sku, units)
        dispatch(board, target, sku, taken, born, source, marks, board.routes[source, target]["rounds"])
        units -= taken
    board.shelves[target, sku]["helped"] = True


@rule
def receive_shipments(board: Board) -> None:
    travelling = 0
    for index in range(board.clock["shipments"]):
        load = board.shipments[index]
        if load["arrives"] <= board.clock["round"]:
            board.shelves[load["target"], load["sku"]]["inbound"] -= load["units"]
            shelve(
                board, load["target"], load["sku"], load["units"], load["born"], load["origin"], load["marks"]
            )
        elif load["units"] > 0:
            board.shipments[travelling] = load
            travelling += 1
    board.clock["shipments"] = travelling


@rule
def spoils_now(board: Board, sku: int, born: int) -> bool:
    """Stock can be used in `shelf_life` rounds, counting the one in which it was born."""
    life = board.skus[sku]["shelf_life"]
    return life > 0 and board.clock["round"] >= born + life - 1


@rule
def discard_spoilt(board: Board, holder: int, sku: int) -> int:
    shelf, wasted = board.shelves[holder, sku], 0
    while shelf["lots"] > 0 and spoils_now(board, sku, board.lots[holder, sku, 0]["born"]):
        wasted += take_from_oldest(board, holder, sku, shelf["units"])
    return wasted
