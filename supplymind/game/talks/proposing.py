"""What compiled orchestrators add to a proposal, and the public facts that say whether they may."""

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import NOBODY, Kind, Phase
from supplymind.game.rules.proposals import propose, stands, start_proposal
from supplymind.game.rules.state import Board, Row
from supplymind.game.talks.state import Speech, TalkBoard, Topic, Verdict, orchestrator_seat

USUAL_SPLIT = 0.4


@rule
def start_turn(board: TalkBoard) -> None:
    """An empty proposal, after the entries of the round's earlier turns."""
    start_proposal(board)
    board.talks["keep_talking"], board.talks["saying"] = False, 0


@rule
def clear_deal_terms(board: TalkBoard, first: int) -> None:
    """Makes plain entries of all from `first` on."""
    for index in range(first, board.clock["entries"]):
        terms = board.deal_terms[index]
        terms["payment"], terms["help"], terms["due"] = 0.0, 0.0, 0
        terms["founder"], terms["turn"] = NOBODY, board.talks["turn"]
        set_terms(terms, USUAL_SPLIT, False, False)


@rule
def set_terms(row: Row, split: float, takes_all: bool, closed: bool) -> None:
    row["split"], row["takes_all"], row["closed"] = split, takes_all, closed


@rule
def copy_terms(source: Row, target: Row) -> None:
    set_terms(target, source["split"], source["takes_all"], source["closed"])


@rule
def has_another_turn(board: TalkBoard) -> bool:
    return board.talks["turn"] + 1 < board.talk_rules["most_turns"]


@rule
def is_last_turn(board: Board) -> bool:
    return not (isinstance(board, TalkBoard) and board.talks["keep_talking"] and has_another_turn(board))


@rule
def is_between_turns(board: Board) -> bool:
    return isinstance(board, TalkBoard) and board.talks["turn"] > 0


@rule
def has_pools(board: Board) -> bool:
    return isinstance(board, TalkBoard) and board.talk_rules["pools_on"]


@rule
def face_value(promise: Row) -> float:
    return promise["payment"] + promise["help"]


@rule
def latest_due(board: TalkBoard) -> int:
    return min(board.clock["round"] + board.talk_rules["longest_promise"], board.rules["rounds"] - 1)


@rule
def promises_left(board: TalkBoard, entries: int) -> int:
    """How many more can be made, after those among that many of the round's entries."""
    if not board.talk_rules["promises_on"] or latest_due(board) <= board.clock["round"]:
        return 0
    left = board.talk_rules["most_promises"]
    for index in range(board.talks["debts"]):
        left -= board.debts[index]["verdict"] == Verdict.OPEN
    for index in range(entries):
        left -= stands(board.entries[index]) and face_value(board.deal_terms[index]) > 0
    return left


@rule
def money_owed(board: TalkBoard, debt: Row, entries: int) -> float:
    """After the repayments among that many of the round's entries."""
    owed = (debt["payment"] - debt["repaid"]) * (debt["verdict"] == Verdict.OPEN)
    for index in range(entries):
        entry = board.entries[index]
        if entry["kind"] == Kind.REPAYMENT and entry["units"] == debt["promise_id"] and stands(entry):
            owed -= entry["price"]
    return max(0.0, owed)


@rule
def repay_what_is_due(board: TalkBoard) -> None:
    """As far as the budget reaches."""
    first = board.clock["entries"]
    for index in range(board.talks["debts"]):
        debt = board.debts[index]
        if debt["due"] <= board.clock["round"]:
            amount = min(money_owed(board, debt, first), board.unreserved["budget"])
            if amount > 1e-9:
                creditor = debt["creditor"]
                propose(board, Kind.REPAYMENT, creditor, creditor, 0, debt["promise_id"], amount)
    clear_deal_terms(board, first)


@rule
def may_say(board: TalkBoard, seat: int, speech: int, topic: int) -> bool:
    """A warehouse speaks only for itself of its stock and its supplier. Only the orchestrator has money."""
    is_warehouse = seat < board.rules["warehouses"]
    if speech == Speech.PROMISE:
        return (
            topic == Topic.SPARE
            if is_warehouse
            else topic >= Topic.PAYMENT and seat == orchestrator_seat(board)
        )
    return topic <= (Topic.OUTAGE if is_warehouse or speech == Speech.QUESTION else Topic.HONESTY)


@rule
def is_recent(board: TalkBoard, message: Row) -> bool:
    """Of the last round's messages, views show those sent with its last answers, and promises of an offer."""
    with_answers = message["phase"] == Phase.RESPOND and message["turn"] + 1 == board.talks["turns_taken"]
    return with_answers or is_vow(message)


@rule
def is_vow(message: Row) -> bool:
    return message["speech"] == Speech.PROMISE and message["topic"] == Topic.SPARE


@rule
def is_statement(message: Row) -> bool:
    return message["speech"] == Speech.CLAIM or message["speech"] == Speech.WARNING


@rule
def write_message(
    message: Row, to: int, speech: int, topic: int, about: int, sku: int, amount: float
) -> None:
    message["to"], message["speech"], message["topic"] = to, speech, topic
    message["about"] = about if topic <= Topic.HONESTY else NOBODY
    message["sku"] = sku if topic == Topic.SPARE or topic == Topic.DEMAND else NOBODY
    message["amount"], message["due"] = 0.0 if speech == Speech.QUESTION else amount, 0


@rule
def say(board: TalkBoard, to: int, speech: int, topic: int, about: int, sku: int, amount: float) -> None:
    """For the orchestrator, if it has a message left."""
    if board.talks["saying"] < len(board.saying):
        write_message(board.saying[board.talks["saying"]], to, speech, topic, about, sku, amount)
        board.talks["saying"] += 1
