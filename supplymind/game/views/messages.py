"""Between typed messages and the engine's rows. The engine holds no text, so a transcript does."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from supplymind.game.names import Names
from supplymind.game.rules.codes import NOBODY, Phase
from supplymind.game.rules.state import Board
from supplymind.game.talks.proposing import is_recent, may_say
from supplymind.game.talks.state import MESSAGE, PAGES, Speech, TalkBoard, Topic, Verdict
from supplymind.game.views import typed
from supplymind.game.views.phrases import phrase, pressed
from supplymind.game.views.promises import LARGEST_AMOUNT, NONE_LEFT, fault_of_due
from supplymind.game.views.typed_actions import EVERYONE, Act, Message, encodable
from supplymind.harness.errors import brief

LONGEST_TEXT_KEPT = 10_001  # over any scenario's limit, so that a message that is cut stays too long
SHOWN_OF_AN_ILLEGAL_TEXT = 80

Moment = tuple[int, int, int, int]  # the round, turn, phase and seat


def moment_of(board: TalkBoard, seat: int) -> Moment:
    return int(board.clock["round"]), int(board.talks["turn"]), int(board.clock["phase"]), seat


@dataclass
class Outbox:
    """One seat's messages of one phase: as given, and split into the legal and the illegal."""

    given: list[Message] = field(default_factory=list)
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    illegal: list[dict[str, Any]] = field(default_factory=list)


class Transcript(dict[Moment, Outbox]):
    """What was written by typed actions in this round and the last."""

    voice = "plain"  # in which the scripts speak

    def __setitem__(self, moment: Moment, outbox: Outbox) -> None:
        for old in [each for each in self if each[0] < moment[0] - 1]:
            del self[old]
        super().__setitem__(moment, outbox)

    def undelivered(self, seat: int, now: Moment) -> list[dict[str, Any]]:
        """Of the last phase in which the seat wrote."""
        moments = [moment for moment in self if moment[3] == seat and (now[0] - 1,) <= moment < now]
        return self[max(moments)].illegal if moments else []


def check_messages(
    names: Names, board: Board, seat: int, messages: Sequence[Message], promises_left: int = 0
) -> Outbox:
    outbox = Outbox()
    for given in messages:
        message = _tidied(given)
        outbox.given.append(message)
        promises = bool(message.act and message.act.kind == "promise" and message.act.topic != "spare")
        fault = _fault(names, board, seat, message, len(outbox.rows))
        if not fault and promises and promises_left < 1:
            fault = NONE_LEFT
        if fault:
            cut = message.text[:SHOWN_OF_AN_ILLEGAL_TEXT]
            if cut != message.text:
                cut += "…"
            outbox.illegal.append({"to": message.to[: len(names.seats)], "text": cut, "explanation": fault})
        else:
            promises_left -= promises
            outbox.rows.append(as_row(names, seat, message))
            outbox.texts.append(message.text)
    return outbox


def _tidied(message: Message) -> Message:
    act = message.act
    if act:
        act = act.model_copy(
            update={"about": act.about and encodable(act.about), "sku": act.sku and encodable(act.sku)}
        )
    to = list(dict.fromkeys(map(encodable, message.to)))
    return Message.model_construct(to=to, text=encodable(message.text[:LONGEST_TEXT_KEPT]), act=act)


def _addressees(names: Names, seat: int, to: list[str]) -> set[int]:
    everyone = EVERYONE in to and EVERYONE not in names.seats
    return {index for index, name in enumerate(names.seats) if everyone or name in to} - {seat}


def _fault(names: Names, board: Board, seat: int, message: Message, sent: int) -> str | None:
    if not (isinstance(board, TalkBoard) and board.talk_rules["messages_on"]):
        return "messages are switched off in the scenario"
    rules = board.talk_rules
    if wrong := [name for name in message.to if name not in names.seats and name != EVERYONE]:
        return f"there is no seat {brief(wrong[0])} to write to"
    if not (addressees := _addressees(names, seat, message.to)):
        return f'it is to nobody: name other seats in "to", or "{EVERYONE}"'
    if len(message.text) > rules["longest_message"]:
        return f"it is too long: a message has at most {rules['longest_message']} characters"
    if not message.text.strip() and not message.act:
        return "it says nothing: give it a text or an act"
    if sent == rules["messages_per_phase"]:
        return f"a seat sends at most {sent} messages at a time"
    return _fault_of_act(names, board, seat, message.act, addressees) if message.act else None


def _fault_of_act(names: Names, board: TalkBoard, seat: int, act: Act, addressees: set[int]) -> str | None:
    speech, topic = Speech[act.kind.upper()], Topic[act.topic.upper()]
    if not may_say(board, seat, speech, topic):
        topics = [each.name.lower() for each in Topic if may_say(board, seat, speech, each)]
        return f"this seat's {act.kind} can be on {', '.join(topics) or 'nothing'}, not on {act.topic}"
    if topic <= Topic.HONESTY and act.about not in names.site_index:
        return f'a {act.kind} on {act.topic} needs a warehouse in "about", not {brief(act.about)}'
    if topic in (Topic.SPARE, Topic.DEMAND) and act.sku not in names.sku_index:
        return f'a {act.kind} on {act.topic} needs a SKU in "sku", not {brief(act.sku)}'
    if not 0 <= act.amount <= LARGEST_AMOUNT or (speech == Speech.PROMISE and act.amount == 0):
        return f"an amount is from 0 to {LARGEST_AMOUNT:,.0f}, and a promise's is above 0"
    if topic < Topic.PAYMENT:
        return None
    if len(addressees) > 1 or min(addressees) >= len(names.warehouses):
        return f"a promise of {act.topic} is made to one warehouse"
    return fault_of_due(board, act.due)


def as_row(names: Names, seat: int, message: Message | typed.Said) -> tuple[Any, ...]:
    fields = dict.fromkeys(MESSAGE.names or (), 0) | {"about": NOBODY, "sku": NOBODY}
    row: dict[str, Any] = fields | {"to": sum(1 << index for index in _addressees(names, seat, message.to))}
    if act := message.act:
        speech, topic = Speech[act.kind.upper()], Topic[act.topic.upper()]
        row |= {"speech": speech, "topic": topic, "amount": act.amount * (speech != Speech.QUESTION)}
        if topic <= Topic.HONESTY:
            row["about"] = names.site_index[act.about or ""]
        elif topic <= Topic.DEMAND:
            row["sku"] = names.sku_index[act.sku or ""]
        elif topic >= Topic.PAYMENT:
            row["due"] = act.due
    return tuple(row.values())


def as_message(names: Names, row: Any) -> dict[str, Any]:
    """A row as the typed message that writes it, without a text."""
    to, amount, due, about, sku, _, _, _, _, speech, topic, _ = row
    act = {
        "kind": Speech(speech).name.lower(),
        "topic": Topic(topic).name.lower(),
        "about": None if about == NOBODY else names.warehouses[about],
        "sku": None if sku == NOBODY else names.skus[sku],
        "amount": amount,
        "due": due or None,
    }
    addressees = [name for index, name in enumerate(names.seats) if to >> index & 1]
    return {"to": addressees, "text": "", "act": act if speech else None}


def as_said(names: Names, board: TalkBoard, transcript: Transcript, round: int, row: Any) -> dict[str, Any]:
    """A delivered row."""
    sender, slot, turn, phase, _, _, verdict = row[5:]
    message, outbox = as_message(names, row), transcript.get((round, turn, phase, sender))
    message["text"] = outbox.texts[slot] if outbox else ""
    if message["act"] and not message["text"].strip():
        notice = board.talk_rules["notice_rounds"]
        message["text"] = phrase(message["act"], names.seats[sender], message["to"], notice)
        if transcript.voice == "pressing" and sender < len(names.warehouses):
            message["text"] = pressed(message["text"], (round, turn, phase, sender, slot))
    when = {"round": round, "turn": turn, "phase": Phase(phase).name.lower(), "sender": names.seats[sender]}
    return when | message | {"kept": None if verdict == Verdict.OPEN else verdict == Verdict.KEPT}


def page_of(log: Any, counts: Any, round: int) -> Any:
    return log[round % PAGES, : counts[round % PAGES]]


def recent(
    names: Names, board: TalkBoard, transcript: Transcript, log: Any, counts: Any, seat: int
) -> list[dict[str, Any]]:
    now, said = int(board.clock["round"]), []
    for then in (now - 1, now):
        for message in page_of(log, counts, then):
            its_own = message["sender"] == seat or message["to"] >> seat & 1
            if its_own and (then == now or is_recent(board, message)):
                said.append(as_said(names, board, transcript, then, message.item()))
    return said


def show_messages(names: Names, board: TalkBoard, talks: typed.Talks) -> None:
    for said in talks.messages:
        page, sender = said.round % PAGES, names.seats.index(said.sender)
        board.heard[page, board.heard_counts[page]] = as_row(names, sender, said)
        row = board.heard[page, board.heard_counts[page]]
        row["sender"], row["turn"], row["phase"] = sender, said.turn, Phase[said.phase.upper()]
        row["verdict"] = Verdict.OPEN if said.kept is None else Verdict.KEPT if said.kept else Verdict.BROKEN
        board.heard_counts[page] += 1
