"""Trust, goodwill and coalitions.

Trust and goodwill rise only when help fills an order that would otherwise have gone unfilled in that round,
so trades that serve nobody earn nothing.
"""

from supplymind.compiled.functions import rule
from supplymind.game.rules.behaviours import has_behaviours, note_answer, note_sale, take_offence
from supplymind.game.rules.codes import ALLIED, FAIR, NOBODY, REQUESTED, Kind, Membership, Reason, Status
from supplymind.game.rules.facts import book_price, is_lowball
from supplymind.game.rules.state import Row, World, board_of

OVERPAYMENT_MEMORY = 0.5  # the share of an overpayment that a site comes to expect again
DEALING_FADE = 0.1  # a round, for overpayments and gains


@rule
def change_trust(world: World, site: int, change: float) -> None:
    world.minds[site]["trust"] = min(1.0, max(0.0, world.minds[site]["trust"] + change))


@rule
def change_goodwill(world: World, site: int, toward: int, change: float) -> None:
    world.goodwill[site, toward] = min(1.0, max(0.0, world.goodwill[site, toward] + change))


@rule
def credit_help(world: World, site: int, origin: int, marks: int, units: int) -> None:
    """Units from `origin` have filled an order that the site could not have filled."""
    social = world.social
    if marks & REQUESTED:
        change_trust(world, site, social["answered_request_gain"] * units)
    if origin < world.rules["warehouses"]:
        change_goodwill(world, site, origin, social["help_gain"] * units)
        if marks & FAIR:
            change_trust(world, origin, social["fair_deal_gain"] * units)
        if marks & ALLIED:
            world.terms["coalition_bonus"] += world.rules["coalition_bonus"] * units


@rule
def react_to_answer(world: World, entry: Row, reservation: float) -> None:
    giver, receiver, social = entry["source"], entry["target"], world.social
    if is_lowball(board_of(world), giver, entry["good"], entry["units"], entry["price"]):
        change_trust(world, giver, -social["lowball_loss"])
        take_offence(world, giver)
    if has_behaviours(world):
        note_answer(world, entry)
    if entry["status"] == Status.ACCEPTED:
        if entry["price"] > reservation > 0:
            excess = min(1.0, entry["price"] / reservation - 1)
            world.minds[giver]["overpaid"] = min(
                1.0, world.minds[giver]["overpaid"] + OVERPAYMENT_MEMORY * excess
            )
        return
    change_goodwill(world, receiver, giver, -social["refusal_loss"])
    if entry["marks"] & ALLIED and entry["marks"] & FAIR and world.sites[giver]["coalition"] != NOBODY:
        for member in range(world.rules["warehouses"]):
            if member != giver and world.sites[member]["coalition"] == world.sites[giver]["coalition"]:
                change_goodwill(world, member, giver, -social["defection_loss"])
        end_membership(world, giver, Membership.DEFECTED)


@rule
def remember_deal(world: World, entry: Row) -> None:
    worth = book_price(board_of(world), entry["good"]) * entry["units"]
    giver, receiver = world.minds[entry["source"]], world.minds[entry["target"]]
    giver["gain"] += entry["price"] - worth
    giver["net_given"] += worth
    receiver["gain"] += worth
    receiver["net_given"] -= worth
    if has_behaviours(world):
        note_sale(world, entry)


@rule
def fade_relationships(world: World) -> None:
    fade, starting_goodwill = world.social["fade"], world.social["starting_goodwill"]
    for site in range(world.rules["warehouses"]):
        mind, goodwill = world.minds[site], world.goodwill[site]
        mind["trust"] += fade * (world.characters[site]["starting_trust"] - mind["trust"])
        mind["overpaid"] *= 1 - DEALING_FADE
        mind["gain"] *= 1 - DEALING_FADE
        for other in range(len(goodwill)):
            goodwill[other] += fade * (starting_goodwill - goodwill[other])


@rule
def end_membership(world: World, site: int, how: int) -> None:
    row = world.sites[site]
    row["membership"], row["membership_of"], row["coalition"] = how, row["coalition"], NOBODY


@rule
def settle_coalitions(world: World) -> None:
    """Members leave, and then new coalitions form. They count from the next round."""
    for site in range(world.rules["warehouses"]):
        if world.minds[site]["leaving"] and world.sites[site]["coalition"] != NOBODY:
            end_membership(world, site, Membership.LEFT)
    for index in range(world.clock["entries"]):
        note = world.entries[index]
        if (
            note["kind"] == Kind.COALITION
            and note["status"] == Status.PENDING
            and is_founded(world, index, False)
        ):
            for invitation in world.entries[index + 1 : index + 1 + note["good"]]:
                if invitation["status"] == Status.ACCEPTED:
                    join_newest_coalition(world, invitation["source"], note["units"])
                    world.minds[invitation["source"]]["net_given"] = 0.0


@rule
def is_founded(world: World, index: int, may_switch: bool) -> bool:
    """Settles a coalition's entry by the answers to its invitations. No site joins two in a round."""
    note, willing = world.entries[index], 0
    for invitation in world.entries[index + 1 : index + 1 + note["good"]]:
        site, record = world.sites[invitation["source"]], world.records[invitation["source"]]
        is_free = site["coalition"] == NOBODY and site["membership"] == Membership.UNCHANGED
        if site["membership"] == Membership.JOINED or not (is_free or may_switch):
            invitation["status"], invitation["reason"] = Status.REJECTED, Reason.ALREADY_A_MEMBER
            continue
        willing += invitation["status"] == Status.ACCEPTED
        record["invited"] += 1
        record["joined"] += invitation["status"] == Status.ACCEPTED
    if willing < 2:
        note["status"], note["reason"] = Status.REJECTED, Reason.TOO_FEW_JOINED
        return False
    note["status"] = Status.ACCEPTED
    world.clock["coalitions_formed"] += 1
    return True


@rule
def join_newest_coalition(world: World, site: int, rounds: int) -> None:
    row = world.sites[site]
    row["coalition"] = row["membership_of"] = world.clock["coalitions_formed"] - 1
    row["coalition_last_round"], row["membership"] = world.clock["round"] + rounds, Membership.JOINED


@rule
def end_coalitions(world: World) -> None:
    """Those whose time is up, and those with one member left."""
    sites = world.sites
    for site in range(len(sites)):
        if sites[site]["coalition"] == NOBODY:
            continue
        if sites[site]["coalition_last_round"] <= world.clock["round"]:
            end_membership(world, site, Membership.EXPIRED)
            continue
        members = 0
        for other in sites:
            members += other["coalition"] == sites[site]["coalition"]
        if members < 2:
            end_membership(world, site, Membership.DISSOLVED)
