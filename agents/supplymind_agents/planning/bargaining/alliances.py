"""Brings honest sites together, and warns them of those who would drain their pool."""

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import NOBODY, Kind, Reason
from supplymind.game.rules.facts import are_allies, cents_above
from supplymind.game.rules.proposals import propose_coalition
from supplymind.game.talks.pooling import plan_pools
from supplymind.game.talks.proposing import clear_deal_terms, say, set_terms
from supplymind.game.talks.state import Speech, TalkBoard, Topic
from supplymind_agents.planning.bargaining.deals import expect_deal
from supplymind_agents.planning.bargaining.notes import Notes
from supplymind_agents.planning.worth import rounds_left


@rule
def note_shyness(board: TalkBoard, notes: Notes) -> None:
    """Of those who declined its invitation in the last round."""
    for index in range(board.clock["entries"]):
        entry = board.entries[index]
        if (
            entry["kind"] == Kind.INVITATION
            and entry["reason"] == Reason.DECLINED
            and board.deal_terms[index]["founder"] == NOBODY
        ):
            notes.partners[entry["source"]]["shy_until"] = (
                board.clock["round"] + notes.tactics["retry_rounds"] - 1
            )


@rule
def count_on_pools(board: TalkBoard, notes: Notes) -> None:
    """Their rule is public, so it can work out what they would move if it did nothing."""
    plan_pools(board)
    for pooling in board.poolings[: board.talks["poolings"]]:
        units = min(1.0, notes.tactics["pool_trust"]) * pooling["units"]
        expect_deal(board, notes, pooling["source"], pooling["target"], pooling["sku"], units)


@rule
def _is_welcome(notes: Notes, site: int) -> bool:
    portrait, tactics = notes.portraits[site], notes.tactics
    lie = portrait["inflation"] + tactics["lie_doubt"] * portrait["inflation_doubt"]
    return lie < tactics["most_lie"] or not notes.ways["chooses_guests"]


@rule
def choose_guests(board: TalkBoard, notes: Notes) -> int:
    """Marks whom to invite, unless they are together already, and returns the capacity that it takes."""
    sites, now, guests, first, unsettled = board.rules["warehouses"], board.clock["round"], 0, NOBODY, False
    for site in range(sites):
        affordable = (guests + 1) * board.rules["invitation_load"] <= board.unreserved["capacity"]
        notes.invited[site] = affordable and _is_welcome(notes, site)
        guests += notes.invited[site]
        if notes.invited[site] and notes.partners[site]["shy_until"] <= now:
            first = site if first == NOBODY else first
            unsettled |= (
                not are_allies(board, first, site) or board.sites[site]["coalition_last_round"] <= now
            )
    for site in range(sites * (first != NOBODY)):
        unsettled |= are_allies(board, first, site) and not notes.invited[site]
    return guests * board.rules["invitation_load"] * (unsettled and guests > 1 and rounds_left(board) > 1)


@rule
def invite(board: TalkBoard, notes: Notes) -> None:
    note = board.clock["entries"]
    if propose_coalition(board, notes.invited, min(board.rules["longest_coalition"], rounds_left(board) - 1)):
        clear_deal_terms(board, note)
        set_terms(
            board.deal_terms[note], min(1.0, notes.tactics["split"]), notes.tactics["takes_all"] > 1, False
        )


@rule
def warn(board: TalkBoard, notes: Notes) -> None:
    """Those who share a coalition with a site that it knows to lie, or are invited into one."""
    sites = board.rules["warehouses"]
    for liar in range(sites):
        portrait, to = notes.portraits[liar], 0
        if (
            _is_welcome(notes, liar)
            or portrait["inflation"] - 2 * portrait["inflation_doubt"] < notes.tactics["most_lie"]
        ):
            continue
        for site in range(sites):
            together = are_allies(board, site, liar)
            for founder in range(sites):
                together |= (
                    board.motions[founder]["rounds"] > 0
                    and board.guests[founder, site]
                    and board.guests[founder, liar]
                )
            to += (together and site != liar) << site
        if to:
            say(
                board,
                to,
                Speech.WARNING,
                Topic.HONESTY,
                liar,
                NOBODY,
                cents_above(min(100.0, portrait["inflation"])),
            )
