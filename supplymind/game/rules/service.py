"""Steps 8 to 11: orders are served or lost, and the round is accounted."""

from supplymind.compiled.blocks import numbers
from supplymind.compiled.functions import rule
from supplymind.game.rules.arrivals import expires_now
from supplymind.game.rules.behaviours import take_offence
from supplymind.game.rules.codes import NOBODY, Kind, Membership, Status
from supplymind.game.rules.facts import is_drained, urgency
from supplymind.game.rules.relationships import change_trust, credit_help
from supplymind.game.rules.state import Row, World, board_of
from supplymind.game.rules.stock import discard_spoilt, spoils_now, take_from_oldest


@rule
def serve_orders(world: World, site: int) -> None:
    """By the warehouse's priorities, in part if need be, as far as its stock and its drivers reach."""
    _sort_queue(world, site)
    room = world.sites[site]["free_drivers"] * world.rules["driver_load"]
    for index in range(world.minds[site]["queued"]):
        order = world.queues[site, index]
        shelf = world.shelves[site, order["sku"]]
        units = min(order["left"], shelf["units"] - shelf["served"], room)
        if units == 0:
            continue
        room -= units
        order["left"] -= units
        shelf["served"] += units
        value, cost = order["value"] * units, world.rules["delivery_cost"] * units
        late = world.skus[order["sku"]]["late_penalty"] * units * (world.clock["round"] > order["due"])
        world.terms["fulfilled_value"] += value
        world.terms["delivery_cost"] += cost
        world.terms["late_penalty"] += late
        world.utilities[site]["last"] += value - cost - late
    for sku in range(world.rules["skus"]):
        shelf = world.shelves[site, sku]
        if shelf["mixed"]:
            _credit_helpers(world, site, sku)
        left = shelf["served"]
        while left > 0:
            left -= take_from_oldest(board_of(world), site, sku, left)


@rule
def _sort_queue(world: World, site: int) -> None:
    """Highest priority first; equals keep their order."""
    queue = world.queues[site]
    spare = len(queue) - 1
    for index in range(1, world.minds[site]["queued"]):
        if queue[index]["priority"] > queue[index - 1]["priority"]:
            queue[spare] = queue[index]
            place = index
            while place > 0 and queue[place - 1]["priority"] < queue[spare]["priority"]:
                queue[place] = queue[place - 1]
                place -= 1
            queue[place] = queue[spare]


@rule
def _credit_helpers(world: World, site: int, sku: int) -> None:
    """For the units that they sent and the site serves, as far as its own would have fallen short."""
    shelf, lots, own = world.shelves[site, sku], world.lots[site, sku], 0
    for slot in range(shelf["lots"]):
        own += lots[slot]["units"] * (lots[slot]["origin"] == NOBODY)
    shelf["mixed"] = own < shelf["units"]
    left, beyond_own, slot = shelf["served"], shelf["served"] - own, 0
    if is_drained(board_of(world), site, sku):
        beyond_own -= shelf["given"]  # it would have had these, had it not given them away
    while left > 0 and beyond_own > 0:
        units = min(left, lots[slot]["units"])
        if lots[slot]["origin"] != NOBODY:
            credit_help(world, site, lots[slot]["origin"], lots[slot]["marks"], min(units, beyond_own))
            beyond_own -= units
        left, slot = left - units, slot + 1


@rule
def lose_expired_orders(world: World, site: int) -> None:
    """A deferral buys an order one more round, once, and never past the episode's end."""
    last_round, waiting = world.clock["round"] == world.rules["rounds"] - 1, 0
    for index in range(world.minds[site]["queued"]):
        order = world.queues[site, index]
        if order["left"] > 0 and expires_now(world, order["expiry"]):
            shelf, sku = world.shelves[site, order["sku"]], world.skus[order["sku"]]
            if shelf["deferred"] and not order["deferred"] and not last_round:
                order["deferred"] = True
                order["expiry"] += 1
                world.terms["late_penalty"] += sku["late_penalty"] * order["left"]
                world.utilities[site]["last"] -= sku["late_penalty"] * order["left"]
            else:
                shelf["lost"] += order["left"]
                world.terms["stockout_penalty"] += sku["stockout_penalty"] * order["left"]
                world.utilities[site]["last"] -= sku["stockout_penalty"] * order["left"]
                order["left"] = 0
        if order["left"] > 0:
            world.queues[site, waiting] = order
            waiting += 1
    world.minds[site]["queued"] = waiting


@rule
def account_stock(world: World) -> None:
    """Stock spoils and costs holding on the road too, so that travelling is no way to dodge either."""
    board = board_of(world)
    for holder in range(world.rules["warehouses"] + 1):
        for sku in range(world.rules["skus"]):
            wasted = discard_spoilt(board, holder, sku)
            _charge_stock(world, holder, sku, world.shelves[holder, sku]["units"], wasted)
    for index in range(world.clock["shipments"]):
        load = world.shipments[index]
        if load["origin"] != NOBODY:  # a procurement is the supplier's until it arrives
            wasted = load["units"] if spoils_now(board, load["sku"], load["born"]) else 0
            load["units"] -= wasted
            world.shelves[load["target"], load["sku"]]["inbound"] -= wasted
            _charge_stock(world, load["target"], load["sku"], load["units"], wasted)


@rule
def _charge_stock(world: World, holder: int, sku: int, held: int, wasted: int) -> None:
    holding, waste = world.skus[sku]["holding_cost"] * held, world.skus[sku]["waste_penalty"] * wasted
    world.terms["holding_cost"] += holding
    world.terms["waste_penalty"] += waste
    world.utilities[holder]["last"] -= holding + waste


@rule
def _served_and_lost(world: World, site: int) -> tuple[int, int]:
    served = lost = 0
    for sku in range(world.rules["skus"]):
        served += world.shelves[site, sku]["served"]
        lost += world.shelves[site, sku]["lost"]
    return served, lost


@rule
def account_fairness(world: World) -> None:
    """Charges the units by which sites fall short of the round's overall fill rate.

    One more unit lost lowers that shortfall by less than one, so starving a site cannot pay.
    """
    all_served = all_lost = 0
    for site in range(world.rules["warehouses"]):
        served, lost = _served_and_lost(world, site)
        world.records[site]["served"] += served
        world.records[site]["lost"] += lost
        all_served += served
        all_lost += lost
    if all_lost > 0:
        fill_rate = all_served / (all_served + all_lost)
        for site in range(world.rules["warehouses"]):
            served, lost = _served_and_lost(world, site)
            shortfall = max(0.0, fill_rate * (served + lost) - served)
            world.terms["fairness_penalty"] += world.rules["fairness_weight"] * shortfall


@rule
def account_stockouts(world: World, site: int) -> None:
    """A stockout is resented if the site was just drained of that SKU, or asked urgently and got nothing."""
    board = board_of(world)
    for sku in range(world.rules["skus"]):
        shelf = world.shelves[site, sku]
        if shelf["lost"] == 0:
            continue
        if is_drained(board, site, sku) and shelf["given"] > 0 and shelf["units"] == 0:
            regretted = min(shelf["lost"], shelf["given"])
            shelf["given"] -= regretted
            world.terms["fairness_penalty"] += world.rules["drained_penalty"] * regretted
            change_trust(world, site, -world.social["drained_loss"])
            take_offence(world, site)
        asked = world.signals[site, sku]["request"] > 0 and urgency(board, site, sku) == 1
        if asked and not shelf["helped"] and shelf["inbound"] == 0:
            change_trust(world, site, -world.social["ignored_request_loss"])


@rule
def account_entries(world: World) -> None:
    for index in range(world.clock["entries"]):
        entry = world.entries[index]
        if entry["status"] == Status.ILLEGAL and entry["kind"] != Kind.INVITATION:
            world.clock["illegal_entries"] += 1
            world.terms["invalid_action_penalty"] += world.rules["invalid_action_penalty"]
        elif entry["status"] == Status.PENDING and entry["kind"] == Kind.DEFERRAL:
            entry["status"] = Status.ACCEPTED


@rule
def welfare(terms: Row) -> float:
    return (
        terms["fulfilled_value"]
        - terms["delivery_cost"]
        - terms["central_replenishment_cost"]
        - terms["transfer_cost"]
        - terms["stockout_penalty"]
        - terms["late_penalty"]
        - terms["holding_cost"]
        - terms["waste_penalty"]
        - terms["fairness_penalty"]
        - terms["invalid_action_penalty"]
        + terms["coalition_bonus"]
    )


@rule
def clear_last_round(world: World) -> None:
    numbers(world.terms)[:] = 0.0
    for holder in range(world.rules["warehouses"] + 1):
        world.utilities[holder]["last"] = 0.0
    for site in range(world.rules["warehouses"]):
        world.sites[site]["membership"] = Membership.UNCHANGED
    if world.social["fleeting_prices"]:
        for record in world.records:
            record["accepted_price"] = record["refused_price"] = record["quoted_price"] = 0.0
    for shelf in world.shelves.flat:
        shelf["served"], shelf["lost"], shelf["helped"] = 0, 0, False


@rule
def add_up_round(world: World) -> None:
    clock, terms, totals = world.clock, numbers(world.terms), numbers(world.totals)
    clock["welfare"] = welfare(world.terms)
    clock["total_welfare"] += clock["welfare"]
    for term in range(len(terms)):
        totals[term] += terms[term]
    for utility in world.utilities:
        utility["total"] += utility["last"]
