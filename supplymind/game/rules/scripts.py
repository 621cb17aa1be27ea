"""The scripted warehouses and depot. Each decides from the board and its own hidden state alone."""

from supplymind.compiled.functions import rule
from supplymind.game.rules.behaviours import (
    are_fellows,
    behaved_level,
    distortion,
    has_behaviours,
    is_sulking,
    naming_markup,
    refuses,
)
from supplymind.game.rules.codes import NOBODY, Joins, Kind, Leaves, Reason
from supplymind.game.rules.facts import are_allies, book_price, cents_above, givable, is_drivers, urgency
from supplymind.game.rules.proposals import ROUNDING, is_request_to_give, stands
from supplymind.game.rules.state import LUCK_STEPS, Row, World, board_of


@rule
def price_level(world: World, site: int) -> float:
    """What the site wants for a spare unit from anyone, as a multiple of the book price."""
    return _level(world, site, False)


@rule
def price_level_for(world: World, giver: int, receiver: int) -> float:
    return _level(world, giver, has_behaviours(world) and are_fellows(world, giver, receiver))


@rule
def _level(world: World, site: int, for_a_fellow: bool) -> float:
    character, mind = world.characters[site], world.minds[site]
    level = character["greed"] * (1 + character["ratchet"] * mind["overpaid"])
    level *= 1 - world.social["trust_discount"] * mind["trust"]
    return behaved_level(world, site, level, for_a_fellow) if has_behaviours(world) else level


@rule
def most_it_gives(world: World, site: int, good: int) -> int:
    """Never what its waiting orders need, and never the share of its cushion that it keeps."""
    diggable = int(world.needs[site, good]["cushion"] * (1 - world.characters[site]["keep"]))
    return world.needs[site, good]["spare"] + diggable


@rule
def reservation_price(world: World, giver: int, receiver: int, good: int, units: int, promised: int) -> float:
    """The least that the giver takes for `units`, on top of those that it has promised in this round."""
    board, character = board_of(world), world.characters[giver]
    dug = units - min(units, max(0, world.needs[giver, good]["spare"] - promised))
    price = book_price(board, good) * price_level_for(world, giver, receiver)
    price *= units + character["dig_premium"] * dug
    price *= 1 + character["urgency_premium"] * urgency(board, receiver, good)
    price *= 1 - world.social["goodwill_discount"] * world.goodwill[giver, receiver]
    return price * (1 - world.rules["coalition_discount"] * are_allies(board, giver, receiver))


@rule
def _price_luck(world: World, site: int, good: int) -> float:
    now = world.clock["round"]
    if is_drivers(board_of(world), good):
        return world.weather[now, site]["driver_price_luck"] / LUCK_STEPS
    return world.outlook[now, site, good]["price_luck"] / LUCK_STEPS


@rule
def named_price(world: World, site: int, price: float, margin: Row, luck: float) -> float:
    """What a site asks in public, or names in a counter, when it would take `price`."""
    markup = naming_markup(world, site) if has_behaviours(world) else 1.0
    if world.social["list_price"] > 0 and price > 0:
        markup = max(markup, world.social["list_price"] / price_level(world, site))
    price *= markup
    return cents_above(price * (1 + margin["low"] + (margin["high"] - margin["low"]) * luck))


@rule
def script_publication(world: World, site: int) -> None:
    for sku in range(world.rules["skus"]):
        _draft_stock(world, site, sku)
    _draft_drivers(world, site)


@rule
def _draft_stock(world: World, site: int, sku: int) -> None:
    draft, shelf = world.drafts[site, sku], world.shelves[site, sku]
    outlook = world.outlook[world.clock["round"], site, sku]
    _report(world, site, sku, outlook["report_luck"] / LUCK_STEPS)
    short = draft["waiting"] - shelf["units"]
    short += max(0, draft["expected"] - shelf["supply_soon"] - shelf["inbound"])
    _offer_or_request(world, site, sku, shelf["units"], short)


@rule
def _draft_drivers(world: World, site: int) -> None:
    board, drivers, on = board_of(world), world.rules["skus"], world.rules["loans_on"]
    _report(world, site, drivers, 0.5)
    short = world.drafts[site, drivers]["waiting"] - world.sites[site]["free_drivers"]
    _offer_or_request(world, site, drivers, givable(board, site, drivers) * on, short * on)


@rule
def _report(world: World, site: int, good: int, luck: float) -> None:
    social, character = world.social, world.characters[site]
    need, draft = world.needs[site, good], world.drafts[site, good]
    excess = character["inflation"] + character["scarce_inflation"] * (need["spare"] < 0)
    if has_behaviours(world):
        excess += distortion(world, site, good)
    excess *= 1 + social["report_noise"] * (2 * luck - 1)
    excess *= 1 - social["coalition_honesty"] * (world.sites[site]["coalition"] != NOBODY)
    factor = max(0.0, 1 + excess) if social["misreporting_on"] else 1.0
    batch = world.demand[good]["batch"] if social["whole_batches"] and good < len(world.demand) else 1
    draft["waiting"] = _bent(need["waiting"], factor, batch)
    draft["expiring"] = _bent(need["expiring"], factor, batch)
    draft["expected"] = _bent(need["forecast"], factor, batch)


@rule
def _bent(units: int, factor: float, batch: int) -> int:
    """What is left of an order that was served in part stays as it is."""
    return units % batch + batch * int(units // batch * factor + 0.5)


@rule
def _offer_or_request(world: World, site: int, good: int, most: int, short: int) -> None:
    character, draft = world.characters[site], world.drafts[site, good]
    offer = int(max(0, world.needs[site, good]["spare"]) * character["offer_share"] + 0.5)
    if world.panics[good] or (has_behaviours(world) and is_sulking(world, site)):
        offer = 0
    draft["offer"], draft["ask"], draft["request"] = min(offer, most) * (short <= 0), 0.0, max(0, short)
    if draft["offer"] > 0:  # binding whoever the buyer is, so priced for the most urgent stranger
        price = book_price(board_of(world), good) * price_level(world, site)
        price *= 1 + character["urgency_premium"]
        draft["ask"] = named_price(
            world, site, price, world.social["ask_margin"], _price_luck(world, site, good)
        )


@rule
def script_service(world: World) -> None:
    for site in range(world.rules["warehouses"]):
        world.minds[site]["leaving"] = _wants_to_leave(world, site)
        for index in range(world.minds[site]["queued"]):
            world.queues[site, index]["priority"] = usual_priority(world, world.queues[site, index])


@rule
def script_answer(world: World, index: int) -> None:
    entry, answer = world.entries[index], world.answers[index]
    if is_request_to_give(entry):
        answer_request(world, entry, answer)
    elif entry["kind"] == Kind.INVITATION and not wants_to_join(world, entry["source"]):
        answer["reason"] = Reason.DECLINED
    elif entry["kind"] == Kind.REPLENISHMENT and _guards_reserve(world, index):
        answer["reason"] = Reason.RESERVE_GUARDED
    elif entry["kind"] == Kind.PROCUREMENT and not _has_use_for(world, entry["good"]):
        answer["reason"] = Reason.NO_USE_FOR_IT


@rule
def usual_priority(world: World, order: Row) -> float:
    """What is at stake a unit, over the rounds left to serve it."""
    rounds_left = min(order["expiry"], world.rules["rounds"] - 1) - world.clock["round"] + 1
    return (order["value"] + world.skus[order["sku"]]["stockout_penalty"]) / rounds_left


@rule
def answer_request(world: World, entry: Row, answer: Row) -> None:
    giver, good, units = entry["source"], entry["good"], entry["units"]
    need, chance = world.needs[giver, good], world.social["counter_chance"]
    promised = (
        need["promised"] + world.signals[giver, good]["offer"] - world.signals[giver, good]["offer_left"]
    )
    answer["reservation"] = reservation_price(world, giver, entry["target"], good, units, promised)
    if refuses(world, giver, entry["target"]):
        answer["reason"] = Reason.DECLINED
    elif promised + units > most_it_gives(world, giver, good):
        answer["reason"] = Reason.NEEDED_HERE
    elif entry["price"] < answer["reservation"] - ROUNDING:
        answer["reason"] = Reason.PRICE_TOO_LOW
        luck = _price_luck(world, giver, good) * 256 % 1  # the low bits, which an ask hardly depends on
        if luck < chance:
            answer["counter"] = named_price(
                world, giver, answer["reservation"], world.social["counter_margin"], luck / chance
            )
    else:
        need["promised"] += units


@rule
def wants_to_join(world: World, site: int) -> bool:
    joins, surplus = world.characters[site]["joins"], 0.0
    for sku in range(world.rules["skus"]):
        surplus += world.skus[sku]["book_price"] * world.needs[site, sku]["spare"]
    return (
        joins == Joins.ALWAYS
        or (joins == Joins.WHEN_SAFE and surplus >= 0)
        or (joins == Joins.WHEN_NEEDY and surplus < 0)
        or (joins == Joins.WHEN_GAINING and world.minds[site]["gain"] > 0)
    )


@rule
def _wants_to_leave(world: World, site: int) -> bool:
    leaves, mind = world.characters[site]["leaves"], world.minds[site]
    return world.sites[site]["coalition"] != NOBODY and (
        (leaves == Leaves.WHEN_NET_GIVER and mind["net_given"] > 0)
        or (leaves == Leaves.WHEN_LOSING and mind["gain"] < 0)
    )


@rule
def _guards_reserve(world: World, index: int) -> bool:
    """A guarded depot dips into its reserve only for a site that reports orders expiring now."""
    entry, depot = world.entries[index], world.rules["warehouses"]
    left = world.shelves[depot, entry["good"]]["units"] - entry["units"]
    for earlier in range(index):
        other = world.entries[earlier]
        shipped = stands(other) and world.answers[earlier]["reason"] == Reason.NONE
        if shipped and other["kind"] == Kind.REPLENISHMENT and other["good"] == entry["good"]:
            left -= other["units"]
    reserve = world.hidden["depot_reserve"] * world.supply[depot, entry["good"]]["starting_units"]
    return left < reserve and urgency(board_of(world), entry["target"], entry["good"]) < 1


@rule
def _has_use_for(world: World, sku: int) -> bool:
    rules, shelf = world.rules, world.shelves[world.rules["warehouses"], sku]
    in_time = world.clock["round"] + rules["procurement_rounds"] < rules["rounds"] - 1
    return in_time and shelf["units"] + shelf["inbound"] < rules["depot_storage"]
