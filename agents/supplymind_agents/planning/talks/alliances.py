"""Brings honest sites together, vouches for them, and warns them of those who would drain their pool."""

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import NOBODY, Kind, Reason
from supplymind.game.rules.facts import are_allies, cents_above
from supplymind.game.talks.pooling import plan_pools
from supplymind.game.talks.proposing import clear_deal_terms, say, set_terms
from supplymind.game.talks.state import Speech, TalkBoard, Topic
from supplymind_agents.planning.memory import TalkMemory
from supplymind_agents.planning.worth import expect_deal, rounds_left


@rule
def note_shyness(board: TalkBoard, memory: TalkMemory) -> None:
    """Of those who declined its invitation in the last round."""
    for index in range(board.clock["entries"]):
        entry = board.entries[index]
        if (
            entry["kind"] == Kind.INVITATION
            and entry["reason"] == Reason.DECLINED
            and board.deal_terms[index]["founder"] == NOBODY
        ):
            memory.partners[entry["source"]]["shy_until"] = (
                board.clock["round"] + memory.settings["retry_rounds"] - 1
            )


@rule
def count_on_pools(board: TalkBoard, memory: TalkMemory) -> None:
    """Their rule is public, so it can work out what they would move if it did nothing."""
    plan_pools(board)
    for site in range(board.rules["warehouses"]):
        is_member = board.sites[site]["coalition"] != NOBODY
        memory.dealings[site]["relief"] = 1 - memory.settings["member_worth"] if is_member else 0.0
    for pooling in board.poolings[: board.talks["poolings"]]:
        units = min(1.0, memory.settings["pool_trust"]) * pooling["units"]
        expect_deal(board, memory, pooling["source"], pooling["target"], pooling["sku"], units)


@rule
def _is_welcome(board: TalkBoard, memory: TalkMemory, site: int) -> bool:
    """A pool reaches a remote site in time only for the orders that its forecast shows."""
    posterior, settings, nearest = memory.posteriors[site], memory.settings, board.rules["rounds"]
    for other in range(board.rules["warehouses"]):
        if other != site:
            nearest = min(nearest, board.routes[other, site]["rounds"])
    lie = posterior["inflation"] + settings["lie_sd"] * posterior["inflation_sd"]
    lie += settings["remoteness"] * nearest / (1 + board.rules["forecast_rounds"]) ** 2
    return lie < settings["most_lie"] or not memory.flags["chooses_guests"]


@rule
def choose_guests(board: TalkBoard, memory: TalkMemory) -> bool:
    """Marks whom to invite, and returns whether they still need to be brought together."""
    sites, now, guests, first, unsettled = board.rules["warehouses"], board.clock["round"], 0, NOBODY, False
    for site in range(sites):
        affordable = (guests + 1) * board.rules["invitation_load"] <= board.unreserved["capacity"]
        memory.invited[site] = affordable and _is_welcome(board, memory, site)
        guests += memory.invited[site]
        if memory.invited[site] and memory.partners[site]["shy_until"] <= now:
            first = site if first == NOBODY else first
            unsettled |= (
                not are_allies(board, first, site) or board.sites[site]["coalition_last_round"] <= now
            )
    if first != NOBODY:
        for site in range(sites):
            unsettled |= are_allies(board, first, site) and not memory.invited[site]
    return unsettled and guests > 1 and rounds_left(board) > 1


@rule
def add_terms(board: TalkBoard, memory: TalkMemory, note: int) -> None:
    clear_deal_terms(board, note)
    if board.talk_rules["pools_on"]:
        set_terms(board.deal_terms[note], min(1.0, memory.settings["split"]), False, False)


@rule
def vouch(board: TalkBoard, memory: TalkMemory) -> None:
    """Tells the others what it believes of each site that it thinks honest, unless it plays a trick."""
    sites = board.rules["warehouses"]
    for place in range(sites * (sites > 1)):
        site = (place + len(board.saying) * (board.clock["round"] + board.talks["turn"])) % sites
        posterior, others = memory.posteriors[site], (1 << sites) - 1 - (1 << site)
        lie = posterior["inflation"] + posterior["inflation_sd"]
        if memory.flags["flatters"] and posterior["inflation"] < memory.settings["flattered_lie"]:
            say(board, others, Speech.CLAIM, Topic.HONESTY, site, NOBODY, 0.0)
        elif memory.flags["slanders"] and posterior["inflation"] > memory.settings["slandered_lie"]:
            say(board, others, Speech.WARNING, Topic.HONESTY, site, NOBODY, 1 + max(0.0, lie))
        elif _is_welcome(board, memory, site) and lie < memory.settings["vouched_lie"]:
            believed = cents_above(max(0.0, posterior["inflation"]))
            say(board, others, Speech.CLAIM, Topic.HONESTY, site, NOBODY, believed)


@rule
def warn(board: TalkBoard, memory: TalkMemory) -> None:
    """Those who share a coalition with a site that it knows to lie, or are invited into one."""
    sites = board.rules["warehouses"]
    for liar in range(sites):
        posterior, to = memory.posteriors[liar], 0
        if (
            _is_welcome(board, memory, liar)
            or posterior["inflation"] - 2 * posterior["inflation_sd"] < memory.settings["most_lie"]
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
                cents_above(min(100.0, posterior["inflation"])),
            )
