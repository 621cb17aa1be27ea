"""Follows each bargain through the round's turns, and works out the next bid."""

import math

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import Reason, Status
from supplymind.game.rules.facts import book_price, cents_above, fair_price
from supplymind.game.rules.proposals import is_request_to_give
from supplymind.game.rules.state import Row
from supplymind.game.scenario.talks import Pools, Turns
from supplymind.game.talks.haggling import breaks_ranks
from supplymind.game.talks.proposing import has_another_turn, promises_left
from supplymind.game.talks.state import TalkBoard
from supplymind_agents.planning.bargaining import credit
from supplymind_agents.planning.bargaining.notes import Notes
from supplymind_agents.planning.beliefs import dug_share, markup
from supplymind_agents.planning.odds import after_reading, after_test, chance_below

HELD_ON_TO, CLOSED_PREMIUM = 1 - Turns().concession, Pools().closed_premium


@rule
def holdout(notes: Notes, site: int, refusals: int) -> float:
    """What it is thought to want after that many refusals, as a multiple of its least price."""
    return 1 + notes.partners[site]["opening"] * HELD_ON_TO**refusals


@rule
def plain_worth(board: TalkBoard, notes: Notes, giver: int, receiver: int, good: int, units: int) -> float:
    """A deal's price, were the giver's level 1 and its mark-up gone."""
    sight = notes.sights[giver, good]
    worth = book_price(board, good) * units * (1 + CLOSED_PREMIUM * breaks_ranks(board, giver, receiver))
    return worth * markup(
        board, notes, notes.portraits[giver], giver, receiver, good, dug_share(sight, units)
    )


@rule
def open_bargains(notes: Notes) -> None:
    for site in range(len(notes.partners)):
        partner, portrait = notes.partners[site], notes.portraits[site]
        partner["level"], partner["variance"], partner["refusals"] = (
            portrait["level"],
            portrait["level_doubt"] ** 2,
            0,
        )


@large_rule
def read_turn(board: TalkBoard, notes: Notes, turn: int, made: int) -> None:
    """Learns from the answers of one turn of round `made`."""
    for partner in notes.partners:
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
                notes,
                entry,
                credit.promise_worth(board, notes, entry["source"], board.deal_terms[index], made),
            )
    for partner in notes.partners:
        partner["refusals"] += partner["probed"]
        if partner["probed"] and not notes.habits["is_told"]:
            partner["variance"] += (notes.tactics["opening_doubt"] / partner["refusals"]) ** 2
        partner["probed"] = False


@rule
def _read_answer(board: TalkBoard, notes: Notes, entry: Row, promised: float) -> None:
    giver, reason, settings = entry["source"], entry["reason"], notes.settings
    partner = notes.partners[giver]
    partner["probed"] |= reason == Reason.PRICE_TOO_LOW
    if reason == Reason.OUT_OF_PATIENCE:
        partner["bears"] = min(partner["bears"], partner["refusals"])
    elif reason == Reason.NEEDED_HERE or reason == Reason.DECLINED:
        return
    worth = plain_worth(board, notes, giver, entry["target"], entry["good"], entry["units"])
    worth *= holdout(notes, giver, partner["refusals"])
    level, variance = partner["level"], partner["variance"] + 1e-6
    if entry["counter"] > 0:
        reading = math.log(max(1e-3, (entry["counter"] + promised) / worth)) - settings["counter_markup"]
        level, variance, _ = after_reading(level, variance, reading, settings["counter_doubt"] ** 2)
    else:
        bid, side = math.log(max(1e-3, (entry["price"] + promised) / worth)), 1 if reason else -1
        level, variance, _ = after_test(level, variance, bid, settings["price_doubt"] ** 2, side)
    partner["level"], partner["variance"] = level, variance


@rule
def restate_last_round(board: TalkBoard, notes: Notes) -> None:
    """Rewrites its bids and counters without their promises and mark-ups, for the usual inference."""
    for index in range(board.clock["entries"]):
        entry, rider = board.entries[index], board.deal_terms[index]
        if not is_request_to_give(entry) or entry["status"] == Status.ILLEGAL:
            continue
        giver, refusals, counted = entry["source"], 0, -1
        for earlier in range(index):
            other, turn = board.entries[earlier], board.deal_terms[earlier]["turn"]
            if (
                other["source"] == giver
                and other["reason"] == Reason.PRICE_TOO_LOW
                and counted < turn < rider["turn"]
            ):
                refusals, counted = refusals + 1, turn
        promised, above = (
            credit.promise_worth(board, notes, giver, rider, board.clock["round"] - 1),
            holdout(notes, giver, refusals),
        )
        lowball = board.rules["lowball_share"] * board.rules["fair_share"] * book_price(board, entry["good"])
        dug = entry["units"] - min(entry["units"], notes.sights[giver, entry["good"]]["said_spare"])
        bid, courteous = entry["price"] + promised, lowball * (entry["units"] + dug) + 1e-6
        entry["price"] = max(bid / above, min(bid, courteous))
        entry["counter"] = (entry["counter"] + promised) / above * (entry["counter"] > 0)
        if entry["reason"] == Reason.OUT_OF_PATIENCE:
            entry["reason"] = Reason.PRICE_TOO_LOW


@rule
def _concessions_left(board: TalkBoard, notes: Notes, site: int) -> int:
    partner, turns = notes.partners[site], board.talk_rules["most_turns"] - 1 - board.talks["turn"]
    return max(0, min(turns, partner["bears"] - partner["refusals"])) * notes.ways["haggles"]


@large_rule
def work_out_bid(
    board: TalkBoard,
    notes: Notes,
    giver: int,
    receiver: int,
    good: int,
    units: int,
    money: float,
    budget: float,
) -> None:
    """Writes `notes.bid`. Its `cost` is in welfare, for the deal as it expects to close it."""
    tactics, partner, bid = notes.tactics, notes.partners[giver], notes.bid
    least = plain_worth(board, notes, giver, receiver, good, units) * math.exp(partner["level"])
    now, coming = least * holdout(notes, giver, partner["refusals"]), _concessions_left(board, notes, giver)
    fair = fair_price(board, giver, good, units)
    courteous = cents_above(board.rules["lowball_share"] * fair + 0.01)
    doubt = math.sqrt(partner["variance"] + tactics["least_doubt"] ** 2)
    talks_on = notes.ways["haggles"] and has_another_turn(board)
    margin = tactics["margin"] if talks_on and coming > 0 else tactics["last_margin"]
    price = max(courteous, now * math.exp(margin * doubt))
    later = max(
        courteous,
        least
        * holdout(notes, giver, partner["refusals"] + coming)
        * math.exp(margin * min(doubt, tactics["opening_doubt"])),
    )
    turn_cost = tactics["turn_worth"] * board.talk_rules["turn_cost"] * (not board.talks["keep_talking"])
    bid["is_probe"] = coming > 0 and money * (price - later) > turn_cost
    price = later if bid["is_probe"] else price
    if (
        price < fair
        and money * (fair - price) < tactics["courtesy"] * units * notes.standings[giver]["reciprocates"]
    ):
        price = fair + 0.01
    worth = _finance(board, notes, giver, price, money, budget)
    bid["chance"] = chance_below(
        math.log(max(1e-9, bid["cash"] + worth) / (later if bid["is_probe"] else now)) / doubt
        + margin * bid["is_probe"]
    )
    if bid["is_probe"]:
        bid["cash"] = min(budget, cents_above(max(courteous, tactics["probe"] * now)))
        bid["payment"] = bid["help"] = worth = 0.0
    else:
        _cap_by_counter(board, notes, giver, receiver, good, units, worth)
    if bid["cash"] + 0.8 * worth < courteous - 0.01:
        bid["chance"] = 0.0


@rule
def _finance(board: TalkBoard, notes: Notes, giver: int, price: float, money: float, budget: float) -> float:
    """Splits the price between cash and its word, and returns what the promise is worth to the giver."""
    tactics, bid, due = notes.tactics, notes.bid, credit.due_round(board)
    bid["payment"] = bid["help"] = bid["cost"] = worth = 0.0
    if notes.ways["promises"] and promises_left(board, board.clock["entries"]) > 0:
        word, room = (
            credit.worth_of_word(board, notes, giver, due, board.clock["round"]),
            credit.credit_left(board, notes, giver),
        )
        most, keeps = min(1.0, tactics["cover"]) * price, credit.keeps_word(board, notes, due)
        in_kind = word * credit.worth_of_help(notes, giver)
        help_cost = tactics["help_cost"] + tactics["debt_cost"] * notes.partners[giver]["owed"]
        if keeps and in_kind > 0 and help_cost < money * in_kind:
            bid["help"] = int(100 * min(room, most / in_kind)) / 100
            worth, bid["cost"] = bid["help"] * in_kind, bid["help"] * help_cost
        wanted = min(most - worth, price - worth - budget) if keeps else most
        if word > 0 and wanted > 0:
            bid["payment"] = int(100 * min(max(0.0, room - bid["help"]), wanted / word)) / 100
            worth += bid["payment"] * word
            bid["cost"] += (
                bid["payment"] * money * (tactics["payment_cost"] if keeps else 0.1 * tactics["help_cost"])
            )
    bid["cash"] = min(budget, cents_above(price - worth))
    bid["cost"] += money * bid["cash"]
    return worth


@rule
def _cap_by_counter(
    board: TalkBoard, notes: Notes, giver: int, receiver: int, good: int, units: int, worth: float
) -> None:
    """A site stands by a price that it has named."""
    bid = notes.bid
    for index in range(board.clock["agreed"]):
        entry = board.entries[index]
        same = entry["source"] == giver and entry["target"] == receiver and entry["good"] == good
        if same and entry["units"] == units and worth == 0 and 0 < entry["counter"] <= bid["cash"]:
            bid["cost"] *= entry["counter"] / bid["cash"]
            bid["cash"], bid["chance"] = entry["counter"], 1.0
