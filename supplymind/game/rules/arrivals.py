"""Steps 1 and 2: what arrives, and what the warehouses make public."""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import NOBODY
from supplymind.game.rules.facts import book_price, drivers_for, standing_delivery
from supplymind.game.rules.state import World, board_of
from supplymind.game.rules.stock import shelve


@rule
def return_drivers(world: World) -> None:
    """Trucks need nothing here: each knows the round from which it is free."""
    now, running = world.clock["round"], 0
    for index in range(world.clock["loans"]):
        loan = world.loans[index]
        if loan["arrives"] == now:
            world.sites[loan["target"]]["borrowed_drivers"] += loan["drivers"]
        if loan["returns"] == now:
            world.sites[loan["target"]]["borrowed_drivers"] -= loan["drivers"]
            world.sites[loan["source"]]["lent_drivers"] -= loan["drivers"]
        else:
            world.loans[running] = loan
            running += 1
    world.clock["loans"] = running
    for index in range(world.rules["warehouses"]):
        site = world.sites[index]
        at_home = world.own_drivers[index] - site["lent_drivers"]
        site["absent_drivers"] = min(at_home, world.weather[now, index]["absent_drivers"])
        site["free_drivers"] = at_home - site["absent_drivers"] + site["borrowed_drivers"]


@rule
def receive_supplies(world: World) -> None:
    """A supplier that is down is expected to stay down."""
    board, now = board_of(world), world.clock["round"]
    for site in range(world.rules["warehouses"]):
        down = world.sites[site]["supplier_down"] = world.weather[now, site]["supplier_down"]
        for sku in range(world.rules["skus"]):
            shelf = world.shelves[site, sku]
            if down:
                shelf["supply_soon"] = 0
                continue
            shelf["supply_soon"] = standing_delivery(
                board, site, sku, now + 1, world.rules["forecast_rounds"]
            )
            top_up = world.supply[site, sku]["top_up_to"] - shelf["units"]
            shelve(board, site, sku, max(top_up, standing_delivery(board, site, sku, now, 1)), now, NOBODY, 0)


@rule
def receive_orders(world: World) -> None:
    hidden = world.hidden
    while hidden["next_order"] < hidden["orders"]:
        order = world.orders[hidden["next_order"]]
        if order["round"] > world.clock["round"]:
            break
        mind = world.minds[order["site"]]
        queued = world.queues[order["site"], mind["queued"]]
        queued["sku"], queued["left"] = order["sku"], order["units"]
        queued["value"], queued["due"], queued["expiry"] = order["value"], order["due"], order["expiry"]
        queued["deferred"] = False
        mind["queued"] += 1
        hidden["next_order"] += 1


@rule
def expires_now(world: World, expiry: int) -> bool:
    return world.clock["round"] >= min(expiry, world.rules["rounds"] - 1)


@rule
def count_needs(world: World, site: int) -> None:
    """The truth that a warehouse knows about itself, and may or may not report."""
    board, needs, skus = board_of(world), world.needs[site], world.rules["skus"]
    for sku in range(skus):
        needs[sku]["waiting"] = needs[sku]["expiring"] = needs[sku]["promised"] = 0
    for index in range(world.minds[site]["queued"]):
        order = world.queues[site, index]
        needs[order["sku"]]["waiting"] += order["left"]
        needs[order["sku"]]["expiring"] += order["left"] * expires_now(world, order["expiry"])
    deliverable = coming = 0
    for sku in range(skus):
        need, shelf = needs[sku], world.shelves[site, sku]
        need["forecast"] = world.outlook[world.clock["round"], site, sku]["forecast"]
        need["safety"] = math.ceil(world.characters[site]["safety_rounds"] * world.demand_rates[site, sku])
        need["cushion"] = max(0, need["forecast"] + need["safety"] - shelf["supply_soon"])
        need["spare"] = shelf["units"] - need["waiting"] - need["cushion"]
        deliverable += min(need["waiting"], shelf["units"])
        coming += need["forecast"]
    drivers = needs[skus]
    drivers["waiting"], drivers["promised"] = drivers_for(board, deliverable), 0
    drivers["forecast"] = drivers_for(board, coming / max(1, world.rules["forecast_rounds"]))
    drivers["cushion"] = max(0, drivers["forecast"] - drivers["waiting"])
    drivers["spare"] = world.sites[site]["free_drivers"] - drivers["waiting"] - drivers["cushion"]


@rule
def publish_reports(world: World) -> None:
    for site in range(world.rules["warehouses"]):
        for sku in range(world.rules["skus"]):
            draft, shelf = world.drafts[site, sku], world.shelves[site, sku]
            shelf["waiting"], shelf["expiring"] = draft["waiting"], draft["expiring"]
            shelf["expected"] = draft["expected"]
            world.records[site]["reported_waiting"] += draft["waiting"] * world.rules["report_totals"]
        _post_signals(world, site)


@rule
def _post_signals(world: World, site: int) -> None:
    last_offered = NOBODY
    for good in range(world.rules["skus"] + 1):
        draft, signal = world.drafts[site, good], world.signals[site, good]
        signal["offer"], signal["request"] = draft["offer"], draft["request"]
        signal["ask"] = draft["ask"] * min(1, draft["offer"])
        last_offered = good if draft["offer"] > 0 else last_offered
    if last_offered != NOBODY:
        ask = world.signals[site, last_offered]["ask"]
        world.records[site]["quoted_price"] = ask / book_price(board_of(world), last_offered)


@rule
def withdraw_reports(world: World) -> None:
    """They hold for one round, so that no view shows a stale one."""
    if world.social["panic_share"] < 1:
        _take_fright(world)
    for signal in world.signals.flat:
        signal["offer"], signal["ask"], signal["request"] = 0, 0.0, 0
    for shelf in world.shelves.flat:
        shelf["waiting"] = shelf["expiring"] = shelf["expected"] = 0


@rule
def _take_fright(world: World) -> None:
    """When too many sites ask for a good, truthfully or not, the scripts hoard it for a round."""
    for good in range(world.rules["skus"] + 1):
        asking = 0
        for site in range(world.rules["warehouses"]):
            asking += world.signals[site, good]["request"] > 0
        world.panics[good] = asking > world.social["panic_share"] * world.rules["warehouses"]
