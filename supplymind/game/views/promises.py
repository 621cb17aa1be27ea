"""The orchestrator's promises in typed actions and observations."""

from typing import Any

from supplymind.game.names import Names
from supplymind.game.network import fill
from supplymind.game.rules.codes import NOBODY
from supplymind.game.rules.state import Board
from supplymind.game.talks.promises import HALF_A_CENT
from supplymind.game.talks.proposing import latest_due, money_owed
from supplymind.game.talks.state import TalkBoard, Verdict
from supplymind.game.views import typed
from supplymind.game.views.typed_actions import Promise

LARGEST_AMOUNT = 1e6
SWITCHED_OFF = "promises are switched off in the scenario"
NONE_LEFT = "no more promises can be open at once"


def fault_of_due(board: TalkBoard, due: int | None) -> str | None:
    first, last = int(board.clock["round"]) + 1, int(latest_due(board))
    if not board.talk_rules["promises_on"]:
        return SWITCHED_OFF
    if first > last:
        return "no promise can be made in the last round"
    if due is None or not first <= due <= last:
        return f"a promise made now is due in a round from {first} to {last}"
    return None


def fault_of_promise(board: Board, promise: Promise, promises_left: int) -> str | None:
    if fault := fault_of_due(board, promise.due) if isinstance(board, TalkBoard) else SWITCHED_OFF:
        return fault
    if not (0 <= promise.payment <= LARGEST_AMOUNT and 0 <= promise.help <= LARGEST_AMOUNT):
        return f"a promise's payment and help are from 0 to {LARGEST_AMOUNT:,.0f}"
    return NONE_LEFT if promises_left < 1 else None


def check_repayment(
    board: Board, promise_id: int, amount: float | None, repaid: float
) -> tuple[int, float, str | None]:
    """Its creditor, amount and fault, after what the same proposal has `repaid` of the promise."""
    if isinstance(board, TalkBoard):
        for debt in board.debts[: board.talks["debts"]]:
            if debt["promise_id"] != promise_id or debt["verdict"] != Verdict.OPEN:
                continue
            owed = max(0.0, money_owed(board, debt, board.clock["agreed"]) - repaid)
            amount = owed if amount is None else amount
            if min(amount, owed) > 0 and amount <= owed + HALF_A_CENT:
                return debt["creditor"], min(amount, owed), None
            most = f"what promise {promise_id} still owes in money, {owed:.2f}"
            return debt["creditor"], amount, f"a repayment is above 0 and at most {most}"
    return NOBODY, amount or 0.0, f"there is no open promise {promise_id}"


def word(names: Names, board: TalkBoard) -> dict[str, Any]:
    rows = zip(names.warehouses, board.standings.tolist(), strict=True)
    return {name: {"kept": kept, "broken": broken} for name, (kept, broken, _) in rows}


def debts(names: Names, board: TalkBoard) -> list[dict[str, Any]]:
    described = []
    for debt in board.debts[: board.talks["debts"]].tolist():
        fields = dict(zip(board.debts.dtype.names, debt, strict=True))
        fields |= {"creditor": names.warehouses[fields["creditor"]], "status": Verdict(debt[-1]).name.lower()}
        described.append({name: fields[name] for name in typed.Debt.model_fields})
    return described


def show_promises(names: Names, board: TalkBoard, talks: typed.Talks) -> None:
    board.standings[:] = [
        (word.kept, word.broken, name in talks.walked_out) for name, word in talks.word.items()
    ]
    board.talks["debts"] = len(talks.promises)
    for row, debt in zip(board.debts, talks.promises, strict=False):
        fill(row, dict(debt), creditor=names.site_index[debt.creditor], verdict=Verdict[debt.status.upper()])
