"""Who founds, joins and leaves a coalition that pools its stock. Each site goes by its own gain."""

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.behaviours import are_fellows, has_behaviours, is_enemy
from supplymind.game.rules.codes import NOBODY, Joins, Kind, Membership, Reason, Status
from supplymind.game.rules.facts import are_allies
from supplymind.game.rules.proposals import is_deal, write_entry
from supplymind.game.rules.relationships import end_membership, is_founded, join_newest_coalition
from supplymind.game.rules.scripts import price_level
from supplymind.game.rules.state import Row
from supplymind.game.talks.haggling import breaks_ranks
from supplymind.game.talks.pooling import LIKELY_USED, unit_gain
from supplymind.game.talks.proposing import clear_deal_terms, copy_terms, set_terms
from supplymind.game.talks.state import TalkBoard, TalkWorld

NEVER = -1e9
LOYALTY = 0.15  # by how much another coalition must appeal more than its own
TAKERS_SPLIT, GIVERS_SPLIT = 0.2, 0.6
SUSPECT = 0.5  # from here on a founder leaves a site out


@rule
def _share_taken(world: TalkWorld, site: int) -> float:
    """Of the units that it expects to pool, by its own reports, and in the long run half."""
    short = spare = 0.0
    for sku in range(world.rules["skus"]):
        shelf, draft = world.shelves[site, sku], world.drafts[site, sku]
        left = shelf["units"] - draft["waiting"] - max(0, draft["expected"] - shelf["supply_soon"])
        short += max(0, -left) + world.skus[sku]["typical_units"] / 2
        spare += max(0, left) + world.skus[sku]["typical_units"] / 2
    return short / (short + spare)


@large_rule
def appeal(world: TalkWorld, site: int, company: Row, split: float, takes_all: bool, closed: bool) -> float:
    """What it expects from a pooled unit, in book prices, less its suspicion of the company."""
    customs, worst, gain = world.customs, 0.0, 0.0
    for other in range(world.rules["warehouses"]):
        if company[other] and other != site:
            if has_behaviours(world) and is_enemy(world, site, other):
                return NEVER
            worst = max(worst, world.opinions[site, other]["suspicion"])
    for sku in range(world.rules["skus"]):
        gain += unit_gain(world, sku) / world.skus[sku]["book_price"] / world.rules["skus"]
    taken, character = _share_taken(world, site), world.characters[site]
    cost = price_level(world, site) * (1 + takes_all * (character["keep"] + character["dig_premium"]) / 2)
    expected = taken * (LIKELY_USED - split) * gain + (1 - taken) * (split * gain - cost)
    expected += closed * (world.manners[site]["clannishness"] - 0.25)
    return (
        NEVER
        if character["joins"] == Joins.NEVER
        else expected - customs["reluctance"] - customs["wariness"] * worst
    )


@rule
def _present_appeal(world: TalkWorld, site: int) -> float:
    pool_terms = world.coalition_terms[site]
    for other in range(world.rules["warehouses"]):
        world.company[other] = are_allies(world, site, other)
    return appeal(
        world, site, world.company, pool_terms["split"], pool_terms["takes_all"], pool_terms["closed"]
    )


@rule
def script_invitation(world: TalkWorld, invitation: int) -> int:
    """Its reason to refuse, if any. A promise that came in a message counts for the orchestrator's."""
    note, site = invitation, world.entries[invitation]["source"]
    while world.entries[note]["kind"] != Kind.COALITION:
        note -= 1
    terms, bar, row = world.deal_terms[note], 0.0, world.sites[site]
    if terms["founder"] == site:
        return Reason.NONE
    if row["coalition"] != NOBODY and row["coalition_last_round"] > world.clock["round"]:
        bar = max(0.0, _present_appeal(world, site) + LOYALTY)
    world.company[:] = False
    for index in range(note + 1, note + 1 + world.entries[note]["good"]):
        world.company[world.entries[index]["source"]] = True
    if terms["founder"] == NOBODY:
        bar -= world.negotiations[site]["inducement"] / world.customs["credit_line"]
    liking = appeal(world, site, world.company, terms["split"], terms["takes_all"], terms["closed"])
    return Reason.NONE if liking > bar else Reason.DECLINED


@rule
def wants_out(world: TalkWorld, site: int) -> bool:
    """When it has lost more than it tolerates, or has come to dislike the company and has gained nothing."""
    if world.sites[site]["coalition"] == NOBODY:
        return False
    gain = world.negotiations[site]["pool_gain"]
    return gain < -world.manners[site]["tolerance"] or (gain <= 0 and _present_appeal(world, site) < -LOYALTY)


@rule
def script_motion(world: TalkWorld, site: int, luck: float) -> None:
    """It invites its ring, or else the free neighbours that it does not suspect, on terms that suit it."""
    motion, guests, manner = world.drafted_motions[site], world.drafted_guests[site], world.manners[site]
    rounds = min(world.rules["longest_coalition"], world.rules["rounds"] - 1 - world.clock["round"])
    if luck >= manner["initiative"] or world.sites[site]["coalition"] != NOBODY or rounds < 2:
        return
    in_a_ring, invited = has_behaviours(world) and are_fellows(world, site, site), 0
    for other in range(world.rules["warehouses"]):
        near = world.routes[site, other]["rounds"] == 0 and world.opinions[site, other]["suspicion"] < SUSPECT
        wanted = are_fellows(world, site, other) if in_a_ring else near
        guests[other] = other == site or (wanted and world.sites[other]["coalition"] == NOBODY)
        invited += guests[other]
    takes = _share_taken(world, site) > 0.5
    set_terms(motion, TAKERS_SPLIT if takes else GIVERS_SPLIT, takes, manner["clannishness"] > 0.5)
    if invited > 1 and appeal(world, site, guests, motion["split"], takes, motion["closed"]) > 0:
        motion["rounds"] = rounds


@rule
def post_motions(world: TalkWorld) -> None:
    for site in range(world.rules["warehouses"]):
        world.motions[site] = world.drafted_motions[site]
        for other in range(world.rules["warehouses"]):
            world.guests[site, other] = (
                world.drafted_guests[site, other] and world.motions[site]["rounds"] > 0
            )


@rule
def table_motions(board: TalkBoard) -> None:
    """They join the entries in the round's last turn, so that the orchestrator has had its say."""
    for founder in range(board.rules["warehouses"]):
        motion, note, invited = board.motions[founder], board.clock["entries"], 0
        if motion["rounds"] == 0:
            continue
        for site in range(board.rules["warehouses"]):
            if board.guests[founder, site]:
                invited += 1
                write_entry(board, note + invited, Kind.INVITATION, site, site, 0, motion["rounds"], 0.0)
        write_entry(board, note, Kind.COALITION, 0, 0, invited, motion["rounds"], 0.0)
        board.clock["entries"] += 1 + invited
        clear_deal_terms(board, note)
        for index in range(note, board.clock["entries"]):
            board.deal_terms[index]["founder"], board.entries[index]["marks"] = founder, 0
        copy_terms(motion, board.deal_terms[note])


@large_rule
def settle_alliances(world: TalkWorld) -> None:
    """Those who broke ranks are out, and then coalitions form. A site may leave one for another."""
    for site in range(world.rules["warehouses"]):
        world.coalition_terms[site]["former_ended"] = Membership.UNCHANGED
    for index in range(world.clock["entries"]):
        entry = world.entries[index]
        sold = is_deal(entry) and entry["status"] == Status.ACCEPTED
        if sold and breaks_ranks(world, entry["source"], entry["target"]):
            end_membership(world, entry["source"], Membership.DEFECTED)
    for site in range(world.rules["warehouses"]):
        if world.minds[site]["leaving"] and world.sites[site]["coalition"] != NOBODY:
            _leave(world, site)
    for index in range(world.clock["entries"]):
        note = world.entries[index]
        if (
            note["kind"] == Kind.COALITION
            and note["status"] == Status.PENDING
            and is_founded(world, index, True)
        ):
            for invitation in world.entries[index + 1 : index + 1 + note["good"]]:
                if invitation["status"] == Status.ACCEPTED:
                    _join(world, invitation["source"], world.deal_terms[index], note["units"])


@rule
def _leave(world: TalkWorld, site: int) -> None:
    early = world.sites[site]["coalition_last_round"] > world.clock["round"]
    end_membership(world, site, Membership.LEFT if early else Membership.EXPIRED)


@rule
def _join(world: TalkWorld, site: int, terms: Row, rounds: int) -> None:
    row, pool_terms = world.sites[site], world.coalition_terms[site]
    if row["coalition"] != NOBODY:
        _leave(world, site)
    pool_terms["former"], pool_terms["former_ended"] = row["membership_of"], row["membership"]
    pool_terms["founder"] = terms["founder"]
    copy_terms(terms, pool_terms)
    join_newest_coalition(world, site, rounds)
    world.negotiations[site]["pool_gain"] = -world.negotiations[site][
        "last_pool_gain"
    ]  # which is yet to be added
