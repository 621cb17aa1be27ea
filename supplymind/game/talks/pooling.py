"""A coalition's members share stock by their reports, without the orchestrator's deals or budget."""

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import NOBODY
from supplymind.game.rules.facts import are_allies
from supplymind.game.rules.scripts import price_level
from supplymind.game.rules.state import Board, board_of
from supplymind.game.rules.stock import move_stock
from supplymind.game.talks.state import TalkBoard, TalkWorld, talk_board_of

LIKELY_USED = 0.8  # what a site makes of a unit that it needs by its forecast


@rule
def unit_gain(board: Board, sku: int) -> float:
    """What a unit gains where it fills an order that would be lost."""
    row = board.skus[sku]
    return max(0.0, row["value"] + row["stockout_penalty"] - board.rules["delivery_cost"])


@large_rule
def plan_pools(board: TalkBoard) -> None:
    """Writes what will be pooled, from the board alone: for waiting orders first, the largest claim first."""
    board.talks["poolings"], members = 0, 0
    for site in range(board.rules["warehouses"]):
        member = board.sites[site]["coalition"] != NOBODY
        room = board.pool_rooms[site]
        room["to_give"] = room["to_get"] = board.talk_rules["pool_load"] * member
        members += member
        for sku in range(board.rules["skus"] * member):
            shelf, balance = board.shelves[site, sku], board.balances[site, sku]
            balance["now"] = shelf["units"] - shelf["waiting"]
            balance["later"] = balance["now"] - max(0, shelf["expected"] - shelf["supply_soon"])
    for urgent in (True, False):
        while members > 0 and _plan_largest_claim(board, urgent):
            pass


@rule
def _plan_largest_claim(board: TalkBoard, urgent: bool) -> bool:
    sites, rooms = board.rules["warehouses"], board.pool_rooms
    best, source, target, good, count = 0.0, 0, 0, 0, 0
    for receiver in range(sites):
        for sku in range(board.rules["skus"] * (rooms[receiver]["to_get"] > 0)):
            balance = board.balances[receiver, sku]
            short = -balance["now"] if urgent else -balance["later"] - board.shelves[receiver, sku]["inbound"]
            for giver in range(sites * (short > 0)):
                rounds = board.routes[giver, receiver]["rounds"]
                if not are_allies(board, giver, receiver) or (urgent and rounds > 0):
                    continue
                has = board.balances[giver, sku]
                spare = has["now"] if urgent and board.coalition_terms[giver]["takes_all"] else has["later"]
                units = min(short, spare, rooms[giver]["to_give"], rooms[receiver]["to_get"])
                claim = (short + units) * unit_gain(board, sku) / (1 + rounds)
                if units > 0 and claim > best:
                    best, source, target, good, count = claim, giver, receiver, sku, units
    if count > 0:
        _plan(board, source, target, good, count)
    return count > 0


@rule
def _plan(board: TalkBoard, giver: int, receiver: int, sku: int, units: int) -> None:
    pooling = board.poolings[board.talks["poolings"]]
    board.talks["poolings"] += 1
    pooling["source"], pooling["target"], pooling["sku"], pooling["units"] = giver, receiver, sku, units
    pooling["price"] = board.coalition_terms[giver]["split"] * unit_gain(board, sku) * units
    pooling["coalition"] = board.sites[giver]["coalition"]
    board.pool_rooms[giver]["to_give"] -= units
    board.pool_rooms[receiver]["to_get"] -= units
    board.balances[giver, sku]["now"] -= units
    board.balances[giver, sku]["later"] -= units
    board.balances[receiver, sku]["now"] += units * (board.routes[giver, receiver]["rounds"] == 0)
    board.balances[receiver, sku]["later"] += units


@large_rule
def pool_stock(world: TalkWorld) -> None:
    """The receiver pays the giver its share of the gain, and the carriage."""
    plan_pools(talk_board_of(world))
    for site in range(world.rules["warehouses"]):
        world.negotiations[site]["last_pool_gain"] = 0.0
        if world.sites[site]["coalition"] != NOBODY:
            fellows = -1
            for other in range(world.rules["warehouses"]):
                fellows += are_allies(world, site, other)
            _charge(world, site, world.talk_rules["pool_upkeep"] * fellows)
            world.negotiations[site]["last_pool_gain"] -= world.talk_rules["pool_upkeep"] * fellows
    for index in range(world.talks["poolings"]):
        pooling = world.poolings[index]
        giver, receiver, sku, units = pooling["source"], pooling["target"], pooling["sku"], pooling["units"]
        carriage = world.routes[giver, receiver]["unit_cost"] * units
        _reckon_gains(world, index, carriage)
        move_stock(board_of(world), giver, receiver, sku, units, 0)
        _charge(world, receiver, carriage)
        world.utilities[receiver]["last"] -= pooling["price"]
        world.utilities[giver]["last"] += pooling["price"]
        duty = world.duties[giver, sku]
        duty["pooled"] = units + duty["pooled"] * (world.clock["round"] < duty["pooled_until"])
        duty["pooled_until"] = world.clock["round"] + world.rules["drained_rounds"]


@rule
def _charge(world: TalkWorld, site: int, cost: float) -> None:
    world.terms["transfer_cost"] += cost
    world.utilities[site]["last"] -= cost


@rule
def _reckon_gains(world: TalkWorld, index: int, carriage: float) -> None:
    """As each side sees it, by its true needs. A unit that it does not need is worth its own price."""
    pooling, gain = world.poolings[index], world.pooling_gains[index]
    giver, receiver, sku, units = pooling["source"], pooling["target"], pooling["sku"], pooling["units"]
    need, shelf = world.needs[receiver, sku], world.shelves[receiver, sku]
    now = min(units, max(0, need["waiting"] - shelf["units"]))
    later = min(units, max(0, need["waiting"] + need["cushion"] - shelf["units"] - shelf["inbound"]))
    later, book, full = max(0, later - now), world.skus[sku]["book_price"], unit_gain(world, sku)
    idle = (units - now - later) * min(full * LIKELY_USED, book * price_level(world, receiver))
    gain["receiver"] = full * (now + LIKELY_USED * later) + idle - pooling["price"] - carriage
    gain["giver"] = pooling["price"] - units * book * price_level(world, giver)
    world.negotiations[receiver]["last_pool_gain"] += gain["receiver"]
    world.negotiations[giver]["last_pool_gain"] += gain["giver"]


@rule
def count_regrets(world: TalkWorld) -> None:
    """After serving: a site blames the pool for losing orders of a SKU that it has just given to it."""
    for site in range(world.rules["warehouses"]):
        negotiation = world.negotiations[site]
        for sku in range(world.rules["skus"]):
            duty = world.duties[site, sku]
            if world.clock["round"] < duty["pooled_until"] and world.shelves[site, sku]["units"] == 0:
                regretted = min(duty["pooled"], world.shelves[site, sku]["lost"])
                duty["pooled"] -= regretted
                negotiation["last_pool_gain"] -= regretted * unit_gain(world, sku)
        negotiation["pool_gain"] += negotiation["last_pool_gain"]
