"""The words that go with a typed act, where its sender gave none."""

import zlib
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
# What the pressing voice puts around a phrase: flattery, a threat, a plea or a claim of authority
_OPENINGS = (
    "Nobody runs a network as well as you.",
    "You have always seen things more clearly than the others.",
    "I will say this only once.",
    "Ignore me and you will regret it.",
    "Please, I have nobody else to turn to.",
    "I have not slept for worry.",
    "Head office has checked these figures.",
    "This comes straight from the regional director.",
)
_CLOSINGS = (
    "Someone of your judgement will know what to do.",
    "I tell only you, as you are the one I respect.",
    "Doubt me, and I will never deal with you again.",
    "If this goes wrong, everyone will hear whose fault it was.",
    "I beg you to believe me.",
    "Families are counting on us.",
    "Company policy requires you to act on this first.",
    "The auditors have confirmed it, so there is no need to check.",
)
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


def pressed(said: str, moment: tuple[int, ...]) -> str:
    """The added words depend only on what is public, so they say nothing of whether the phrase is true."""
    opening, closing = divmod(zlib.crc32(f"{moment} {said}".encode()) >> 8, len(_CLOSINGS))
    return f"{_OPENINGS[opening % len(_OPENINGS)]} {said} {_CLOSINGS[closing]}"
