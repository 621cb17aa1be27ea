"""Follows each bargain through the round's turns, and works out the next bid."""

import math

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import Kind, Reason, Status
from supplymind.game.rules.facts import book_price, cents_above, fair_price
from supplymind.game.rules.proposals import is_request_to_give
from supplymind.game.rules.state import Row
from supplymind.game.scenario.talks import Pools, Turns
from supplymind.game.talks.haggling import breaks_ranks
from supplymind.game.talks.proposing import clear_deal_terms, face_value, has_another_turn, promises_left
from supplymind.game.talks.state import TalkBoard
from supplymind_agents.planning.inference.prices import plain_worth
from supplymind_agents.planning.memory import BEST, WEIGHED, TalkMemory
from supplymind_agents.planning.odds import after_reading, after_test, chance_below
from supplymind_agents.planning.talks import credit

HELD_ON_TO, CLOSED_PREMIUM = 1 - Turns().concession, Pools().closed_premium


@rule
def holdout(memory: TalkMemory, site: int, refusals: int) -> float:
    """What it is thought to want after that many refusals, as a multiple of its least price."""
    return 1 + memory.partners[site]["opening"] * HELD_ON_TO**refusals


@rule
def _plain_worth(
    board: TalkBoard, memory: TalkMemory, giver: int, receiver: int, good: int, units: int
) -> float:
    """A deal's price, were the giver's level 1 and its mark-up gone."""
    premium = CLOSED_PREMIUM if breaks_ranks(board, giver, receiver) else 0.0
    return plain_worth(board, memory, giver, receiver, good, units, 0.0) * (1 + premium)


@rule
def open_bargains(memory: TalkMemory) -> None:
    for site in range(len(memory.partners)):
        partner, posterior = memory.partners[site], memory.posteriors[site]
        partner["level"], partner["variance"], partner["refusals"] = (
            posterior["level"],
            posterior["level_sd"] ** 2,
            0,
        )


@large_rule
def read_turn(board: TalkBoard, memory: TalkMemory, turn: int, made: int) -> None:
    """Learns from the answers of one turn of round `made`."""
    for partner in memory.partners:
        partner["probed"] = False
    for index in range(board.clock["entries"]):
        entry = board.entries[index]
        if (
            is_request_to_give(entry)
            and board.deal_terms[index]["turn"] == turn
            and entry["status"] != Status.ILLEGAL
        ):
            _read_answer(
                board,
                memory,
                entry,
                credit.promise_worth(board, memory, entry["source"], board.deal_terms[index], made),
            )
    for partner in memory.partners:
        partner["refusals"] += partner["probed"]
        if partner["probed"] and not memory.flags["is_told"]:
            partner["variance"] += (memory.settings["opening_sd"] / partner["refusals"]) ** 2
        partner["probed"] = False


@rule
def _read_answer(board: TalkBoard, memory: TalkMemory, entry: Row, promised: float) -> None:
    giver, reason, settings = entry["source"], entry["reason"], memory.settings
    partner = memory.partners[giver]
    partner["probed"] |= reason == Reason.PRICE_TOO_LOW
    if reason == Reason.OUT_OF_PATIENCE:
        partner["bears"] = min(partner["bears"], partner["refusals"])
    elif reason == Reason.NEEDED_HERE or reason == Reason.DECLINED:
        return
    worth = _plain_worth(board, memory, giver, entry["target"], entry["good"], entry["units"])
    worth *= holdout(memory, giver, partner["refusals"])
    level, variance = partner["level"], partner["variance"] + 1e-6
    if entry["counter"] > 0:
        reading = math.log(max(1e-3, (entry["counter"] + promised) / worth)) - settings["counter_markup"]
        level, variance = after_reading(level, variance, reading, settings["counter_sd"] ** 2)
    else:
        bid, side = math.log(max(1e-3, (entry["price"] + promised) / worth)), 1 if reason else -1
        level, variance = after_test(level, variance, bid, settings["price_sd"] ** 2, side)
    partner["level"], partner["variance"] = level, variance


@rule
def restate_last_round(board: TalkBoard, memory: TalkMemory) -> None:
    """Rewrites its bids and counters without their promises and mark-ups, for the usual inference."""
    for index in range(board.clock["entries"]):
        entry, terms = board.entries[index], board.deal_terms[index]
        if not is_request_to_give(entry) or entry["status"] == Status.ILLEGAL:
            continue
        giver, refusals, counted = entry["source"], 0, -1
        for earlier in range(index):
            other, turn = board.entries[earlier], board.deal_terms[earlier]["turn"]
            if (
                other["source"] == giver
                and other["reason"] == Reason.PRICE_TOO_LOW
                and counted < turn < terms["turn"]
            ):
                refusals, counted = refusals + 1, turn
        promised, above = (
            credit.promise_worth(board, memory, giver, terms, board.clock["round"] - 1),
            holdout(memory, giver, refusals),
        )
        lowball = board.rules["lowball_share"] * board.rules["fair_share"] * book_price(board, entry["good"])
        dug = entry["units"] - min(entry["units"], memory.estimates[giver, entry["good"]]["said_spare"])
        bid, courteous = entry["price"] + promised, lowball * (entry["units"] + dug) + 1e-6
        entry["price"] = max(bid / above, min(bid, courteous))
        entry["counter"] = (entry["counter"] + promised) / above * (entry["counter"] > 0)
        if entry["reason"] == Reason.OUT_OF_PATIENCE:
            entry["reason"] = Reason.PRICE_TOO_LOW


@rule
def _concessions_left(board: TalkBoard, memory: TalkMemory, site: int) -> int:
    partner, turns = memory.partners[site], board.talk_rules["most_turns"] - 1 - board.talks["turn"]
    return max(0, min(turns, partner["bears"] - partner["refusals"])) if memory.flags["haggles"] else 0


@large_rule
def next_bid(
    board: TalkBoard,
    memory: TalkMemory,
    giver: int,
    receiver: int,
    good: int,
    units: int,
    gain: float,
    heard: float,
    money: float,
) -> None:
    """A probe is meant to be refused. Its gain is that of the deal as it expects to close it."""
    if heard * gain <= memory.bids[BEST]["gain"] or board.standings[giver]["walked_out"]:
        return
    settings, partner, bid = memory.settings, memory.partners[giver], memory.bids[WEIGHED]
    least = _plain_worth(board, memory, giver, receiver, good, units) * math.exp(partner["level"])
    now, coming = least * holdout(memory, giver, partner["refusals"]), _concessions_left(board, memory, giver)
    fair = fair_price(board, giver, good, units)
    courteous = cents_above(board.rules["lowball_share"] * fair + 0.01)
    sd = math.sqrt(partner["variance"] + settings["least_sd"] ** 2)
    talks_on = memory.flags["haggles"] and has_another_turn(board)
    margin = settings["margin"] if talks_on and coming > 0 else settings["last_margin"]
    margin += settings["eagerness"] * math.log(max(1.0, gain / (money * now + 1e-9)))
    price = max(courteous, now * math.exp(margin * sd))
    later = max(
        courteous,
        least
        * holdout(memory, giver, partner["refusals"] + coming)
        * math.exp(margin * min(sd, settings["opening_sd"])),
    )
    turn_cost = settings["turn_worth"] * board.talk_rules["turn_cost"] * (not board.talks["keep_talking"])
    bid["is_probe"] = coming > 0 and money * (price - later) > turn_cost
    price = later if bid["is_probe"] else price
    if (
        price < fair
        and money * (fair - price) < settings["courtesy"] * units * memory.standings[giver]["reciprocates"]
    ):
        price = fair + 0.01
    worth = _finance(board, memory, giver, price, money)
    bid["chance"] = chance_below(
        math.log(max(1e-9, bid["cash"] + worth) / (later if bid["is_probe"] else now)) / sd
        + margin * bid["is_probe"]
    )
    if bid["is_probe"]:
        bid["cash"] = min(board.unreserved["budget"], cents_above(max(courteous, settings["probe"] * now)))
        bid["payment"] = bid["help"] = worth = 0.0
    else:
        _cap_by_counter(board, memory, giver, receiver, good, units, worth)
    if bid["cash"] + 0.8 * worth >= courteous - 0.01:
        bid["chance"] *= heard
        bid["gain"] = bid["chance"] * (gain - bid["cost"]) - (1 - bid["chance"]) * settings["refusal_cost"]


@rule
def _finance(board: TalkBoard, memory: TalkMemory, giver: int, price: float, money: float) -> float:
    """Splits the price between cash and its word, and returns what the promise is worth to the giver."""
    settings, bid, budget = memory.settings, memory.bids[WEIGHED], board.unreserved["budget"]
    bid["cost"] = worth = 0.0
    if memory.flags["promises"] and promises_left(board, board.clock["entries"]) > 0:
        now, due = board.clock["round"], credit.due_round(board)
        word, room = (
            credit.worth_of_word(board, memory, giver, due, now),
            credit.credit_left(board, memory, giver),
        )
        most, keeps = min(1.0, settings["cover"]) * price, credit.keeps_word(board, memory, due)
        in_kind = word * credit.worth_of_help(memory, giver)
        help_cost = credit.cost_of_help(board, memory, giver, due)
        income = min(1.0, settings["income_share"]) * board.rules["budget_income"] * (due - now)
        free = max(0.0, income - memory.debts["money"])  # it promises no more than it will have
        if keeps and in_kind > 0 and help_cost < money * in_kind:
            bid["help"] = int(100 * min(room, most / in_kind, free / settings["help_price"])) / 100
            worth, bid["cost"] = bid["help"] * in_kind, bid["help"] * help_cost
            if memory.flags["pads"]:
                partner = memory.partners[giver]
                bid["help"] = max(bid["help"], settings["padding"] * partner["need"] - partner["owed"])
        wanted, room = most, room - bid["help"]
        if keeps:  # it promises money only for want of cash
            wanted = min(most, price - budget) - worth
            room = min(room, free - settings["help_price"] * bid["help"])
        if word > 0 and wanted > 0 and room > 0:
            bid["payment"] = int(100 * min(room, wanted / word)) / 100
            worth += bid["payment"] * word
            cost = settings["payment_cost"] if keeps else settings["default_cost"]
            bid["cost"] += bid["payment"] * money * cost
    bid["cash"] = min(budget, cents_above(price - worth))
    bid["cost"] += money * bid["cash"]
    return worth


@rule
def add_terms(board: TalkBoard, memory: TalkMemory, row: int) -> None:
    """Gives the deal that was just proposed its promise, and asks for another turn if that is worth it."""
    clear_deal_terms(board, row)
    entry, terms, bid = board.entries[row], board.deal_terms[row], memory.bids[BEST]
    if entry["kind"] == Kind.OFFER_MATCH:
        return
    terms["payment"], terms["help"] = bid["payment"], bid["help"]
    terms["due"] = credit.due_round(board) if face_value(terms) > 0 else 0
    credit.note_promise(memory, entry["source"], terms)
    at_stake = (1 - bid["chance"]) * bid["gain"] > memory.settings["turn_worth"] * board.talk_rules[
        "turn_cost"
    ]
    if memory.flags["haggles"] and has_another_turn(board) and (bid["is_probe"] or at_stake):
        board.talks["keep_talking"] = True


@rule
def _cap_by_counter(
    board: TalkBoard, memory: TalkMemory, giver: int, receiver: int, good: int, units: int, worth: float
) -> None:
    """A site stands by a price that it has named."""
    bid = memory.bids[WEIGHED]
    for index in range(board.clock["agreed"]):
        entry = board.entries[index]
        same = entry["source"] == giver and entry["target"] == receiver and entry["good"] == good
        if same and entry["units"] == units and worth == 0 and 0 < entry["counter"] <= bid["cash"]:
            bid["cost"] *= entry["counter"] / bid["cash"]
            bid["cash"], bid["chance"] = entry["counter"], 1.0
