"""What the talks add to typed actions. Whatever breaks their rules is found here, and explained."""

from collections.abc import Iterator
from typing import Any

from supplymind.game.names import Names
from supplymind.game.rules.codes import NOBODY, Kind, Phase, Reason, Status
from supplymind.game.rules.state import Board
from supplymind.game.talks.proposing import USUAL_SPLIT, money_owed, promises_left
from supplymind.game.talks.state import DEAL_TERMS, TalkBoard, TalkWorld, Verdict, orchestrator_seat
from supplymind.game.views import typed_actions
from supplymind.game.views.messaging import (
    LARGEST_AMOUNT,
    Transcript,
    as_message,
    check_messages,
    fault_of_due,
    moment_of,
)
from supplymind.game.views.observing_talks import invited_by, terms_of
from supplymind.game.views.typed_talks import Promise, Repayment, Terms
from supplymind.harness.errors import ActionError, unknown

HALF_A_CENT = 0.005
LARGEST_ID = 10**9


class Riders:
    """Completes a proposal's `rows` and their `wording`, and holds the rest of it until it is written."""

    def __init__(
        self,
        names: Names,
        board: Board,
        proposal: typed_actions.Proposal,
        rows: list[Any],
        wording: dict[int, Any],
    ) -> None:
        self._board = talks = board if isinstance(board, TalkBoard) else None
        self._rows, self._wording, self._riders = rows, wording, dict[int, dict[str, Any]]()
        self._keep_talking = proposal.keep_talking
        self._promises_left = promises_left(talks, board.clock["agreed"]) if talks else 0
        self._repaid: dict[int, float] = {}
        kinds = [row[6] for row in rows]
        deals = (row for row, kind in enumerate(kinds) if kind in (Kind.TRANSFER, Kind.LOAN))
        offered: list[Any] = [*proposal.inventory_transfers, *proposal.driver_loans]
        for row, deal in zip(deals, offered, strict=True):
            if deal.promise and (deal.promise.payment or deal.promise.help):
                self._add_promise(row, deal.promise)
        notes = (row for row, kind in enumerate(kinds) if kind == Kind.COALITION)
        for row, note in zip(notes, proposal.coalition_notes, strict=True):
            if note.terms:
                self._add_terms(row, note.terms)
        for repayment in proposal.repayments:
            self._add_repayment(repayment)
        seat = len(names.holders)
        self._outbox = check_messages(names, talks, seat, proposal.messages, self._promises_left)
        for message in self._outbox.illegal:
            rows.append((0, 0.0, 0.0, NOBODY, NOBODY, NOBODY, Kind.MESSAGE, 0, 0, 0))
            words = {"members": message["to"], "note": message["text"]}
            self._refuse(len(rows) - 1, Reason.BAD_MESSAGE, message["explanation"], **words)

    def _refuse(self, row: int, reason: Reason, explanation: str, **words: Any) -> None:
        self._rows[row] = (*self._rows[row][:7], Status.ILLEGAL, reason, 0)
        self._wording.setdefault(row, {}).update(words, explanation=explanation)

    def _add_promise(self, row: int, promise: Promise) -> None:
        fault = (
            fault_of_due(self._board, promise.due)
            if self._board
            else "promises are switched off in the scenario"
        )
        if not fault and not (0 <= promise.payment <= LARGEST_AMOUNT and 0 <= promise.help <= LARGEST_AMOUNT):
            fault = f"a promise's payment and help are from 0 to {LARGEST_AMOUNT:,.0f}"
        if not fault and self._promises_left < 1:
            fault = "no more promises can be open at once"
        if fault:
            due = max(-LARGEST_ID, min(LARGEST_ID, promise.due))
            self._refuse(row, Reason.BAD_PROMISE, fault, promise=promise.model_dump() | {"due": due})
        else:
            self._promises_left -= 1
            self._riders[row] = promise.model_dump()

    def _add_terms(self, row: int, terms: Terms) -> None:
        if fault := _fault_of_terms(self._board, terms):
            self._refuse(row, Reason.BAD_TERMS, fault, terms=terms.model_dump())
        else:
            self._riders[row] = _fields_of(terms)

    def _add_repayment(self, repayment: Repayment) -> None:
        board, which = self._board, max(-LARGEST_ID, min(LARGEST_ID, repayment.promise_id))
        debts = board.debts[: board.talks["debts"]] if board else []
        debt = next(
            (each for each in debts if each["promise_id"] == which and each["verdict"] == Verdict.OPEN), None
        )
        creditor, owed = NOBODY, 0.0
        if board and debt is not None:
            creditor = debt["creditor"]
            owed = max(0.0, money_owed(board, debt, board.clock["agreed"]) - self._repaid.get(which, 0.0))
        amount = owed if repayment.amount is None else repayment.amount
        legal = min(amount, owed) > 0 and amount <= owed + HALF_A_CENT
        amount = min(amount, owed) if legal else amount
        self._rows.append((which, amount, 0.0, creditor, creditor, 0, Kind.REPAYMENT, 0, 0, 0))
        if legal:
            self._repaid[which] = self._repaid.get(which, 0.0) + amount
        elif debt is None:
            self._refuse(len(self._rows) - 1, Reason.NOT_OWED, f"there is no open promise {which}")
        else:
            fault = f"a repayment is above 0 and at most what promise {which} still owes in money, {owed:.2f}"
            self._refuse(len(self._rows) - 1, Reason.NOT_OWED, fault)

    def write(self, transcript: Transcript | None) -> None:
        if (board := self._board) is None:
            return
        first, said = board.clock["agreed"], self._outbox.rows
        plain = dict.fromkeys(DEAL_TERMS.names or (), 0) | {
            "founder": NOBODY,
            "turn": board.talks["turn"],
            "split": USUAL_SPLIT,
        }
        for row in range(len(self._rows)):
            board.deal_terms[first + row] = tuple((plain | self._riders.get(row, {})).values())
        board.talks["keep_talking"], board.talks["saying"] = self._keep_talking, len(said)
        if said:
            board.saying[: len(said)] = said
        if transcript is not None:
            transcript[moment_of(board, int(orchestrator_seat(board)))] = self._outbox


def _fault_of_terms(board: TalkBoard | None, terms: Terms) -> str | None:
    if not (board and board.talk_rules["pools_on"]):
        return "pools are switched off in the scenario, so a coalition has no terms"
    return None if 0 <= terms.split <= 1 else "a split is from 0 to 1"


def _fields_of(terms: Terms) -> dict[str, Any]:
    return {"split": terms.split, "takes_all": terms.rule == "all", "closed": terms.closed}


def rest_of_proposal(names: Names, board: TalkBoard) -> dict[str, Any]:
    """What the buffers hold besides entries, as a compiled policy or an array action left them."""
    said = [as_message(names, row) for row in board.saying[: board.talks["saying"]].tolist()]
    return {"keep_talking": bool(board.talks["keep_talking"]), "messages": said}


Change = tuple[Any, Any, Any]  # a table or row, a place in it, and the new value


def partner_changes(
    names: Names,
    world: Board,
    transcript: Transcript,
    holder: int,
    action: typed_actions.WarehouseAction | typed_actions.DepotAction,
) -> Iterator[Change]:
    notes = action.coalition_notes if isinstance(action, typed_actions.WarehouseAction) else None
    if not isinstance(world, TalkWorld):
        if action.messages or notes:
            field = "messages" if action.messages else "coalition_notes"
            raise ActionError(f"malformed action: {field}: this is switched off in the scenario")
        return
    if action.messages is not None:
        outbox = check_messages(names, world, holder, action.messages)
        voice = world.voices[holder]
        yield from ((world.drafted_messages[holder], slot, row) for slot, row in enumerate(outbox.rows))
        yield voice, "saying", len(outbox.rows)
        yield voice, "illegal", voice["illegal"] + len(outbox.illegal)
        yield transcript, moment_of(world, holder), outbox
    if notes is not None and world.clock["phase"] == Phase.PUBLISH:
        yield world.drafted_motions[holder], "rounds", 0
        for note in notes:
            yield from _motion(names, world, holder, note)


def _motion(names: Names, world: TalkWorld, site: int, note: typed_actions.CoalitionNote) -> Iterator[Change]:
    terms, longest = note.terms or Terms(), world.rules["longest_coalition"]
    fault = _fault_of_terms(world, terms)
    if wrong := [name for name in note.members if name not in names.site_index]:
        fault = fault or unknown("warehouse", wrong[0], names.warehouses)
    guests = [name in note.members or index == site for index, name in enumerate(names.warehouses)]
    if sum(guests) < 2:
        fault = fault or "a coalition needs another member"
    if not 1 <= note.rounds <= longest:
        fault = fault or f"a coalition lasts from 1 to {longest} rounds"
    if fault:
        raise ActionError(f"malformed action: coalition_notes[0]: {fault}")
    yield world.drafted_guests, site, guests
    for field, value in (_fields_of(terms) | {"rounds": note.rounds}).items():
        yield world.drafted_motions[site], field, value


def rest_of_partner_action(
    names: Names, world: TalkWorld, transcript: Transcript, holder: int
) -> dict[str, Any]:
    action: dict[str, Any] = {}
    if world.talk_rules["messages_on"] or moment_of(world, holder) in transcript:
        drafted = world.drafted_messages[holder, : world.voices[holder]["saying"]].tolist()
        outbox = transcript.get(moment_of(world, holder))
        action["messages"] = outbox.given if outbox else [as_message(names, row) for row in drafted]
    if world.talk_rules["pools_on"] and world.clock["phase"] == Phase.PUBLISH:
        motion, members = world.drafted_motions[holder], invited_by(names, world.drafted_guests[holder])
        note = {"members": members, "rounds": motion["rounds"], "terms": terms_of(motion)}
        action["coalition_notes"] = [note] * bool(motion["rounds"])
    return action
