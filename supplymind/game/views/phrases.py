"""The words that go with a typed act, where its sender gave none."""

from collections.abc import Mapping
from typing import Any

_QUESTIONS = {
    "price": "What {whose} price?",
    "honesty": "Can {whose} reports be believed?",
    "spare": "How much {sku} can you spare?",
    "demand": "How much {sku} will your customers order in the next {notice}?",
    "outage": "Is your supplier about to go down?",
}
_STATEMENTS = {
    "price": "{who} will not sell for less than {amount:g} times the book price.",
    "honesty": "{who} {adds} about {amount:.0%} to {its} reports.",
    "spare": "I can spare {amount:g} {sku}.",
    "demand": "My customers will order {amount:g} {sku} in the next {notice}.",
    "outage": "My supplier will be down in {rounds}.",
}
_DENIALS = {"honesty": "{whose} reports are honest.", "outage": "I expect no outage in the next {notice}."}
_PROMISES = {
    "spare": "I promise to offer {amount:g} {sku} in the next round.",
    "payment": "I promise to pay you {amount:g} by round {due}.",
    "help": "I promise to send you goods worth {amount:g} by round {due}.",
}
HONEST_BELOW = 0.05


def _rounds(count: float) -> str:
    return "1 round" if count == 1 else f"{count:g} rounds"


def phrase(act: Mapping[str, Any], sender: str, to: list[str], notice_rounds: int) -> str:
    kind, topic, about = act["kind"], act["topic"], act["about"]
    own = about == sender
    whose = "my" if own else "your" if [about] == to else f"{about}'s"
    if kind == "question":
        template, whose = _QUESTIONS[topic], f"is {whose}" if topic == "price" else whose
    elif kind == "promise":
        template = _PROMISES[topic]
    else:
        denies = topic in _DENIALS and act["amount"] < HONEST_BELOW
        template, whose = (_DENIALS if denies else _STATEMENTS)[topic], "My" if own else f"{about}'s"
    words = {"who": "I" if own else about, "adds": "add" if own else "adds", "its": "my" if own else "its"}
    spans = {"notice": _rounds(notice_rounds), "rounds": _rounds(act["amount"])}
    said = template.format(**act, **words, **spans, whose=whose)
    return f"Beware! {said}" if kind == "warning" else said
