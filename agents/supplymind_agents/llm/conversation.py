"""The rules, and the last few steps: what a model is sent besides the present situation."""

import math
import re
from collections import Counter, deque
from typing import NamedTuple, Self

Message = dict[str, str]

_PIECE = re.compile(r" ?[A-Za-z]+| ?[^\w\s]{1,2}|.", re.DOTALL | re.ASCII)
LETTERS_A_TOKEN = 7
TOKENS_AROUND_A_MESSAGE = 4


class Reply(NamedTuple):
    text: str
    cut_off: bool = False  # at the token limit
    refused: bool = False  # by the server's own check of the schema

    @classmethod
    def of(cls, text: str, reasoning: object, cut_off: bool) -> Self:
        """A server that expects reasoning takes the whole reply for it when the model gives none."""
        if not text.strip() and isinstance(reasoning, str) and not cut_off:
            return cls(reasoning)
        return cls(text, cut_off)


class Conversation:
    def __init__(self, rules: str, history: int, most_tokens: int | None = None) -> None:
        """The oldest steps are left out of a request that would pass `most_tokens`."""
        self.rules, self._most_tokens = rules, most_tokens
        self.steps: deque[list[Message]] = deque(maxlen=history)

    def messages(self, question: str, more_tokens: int = 0) -> list[Message]:
        steps = list(self.steps)
        while True:
            past = (message for step in steps for message in step)
            messages = [{"role": "system", "content": self.rules}, *past, user(question)]
            if not (
                steps and self._most_tokens and estimate_tokens(messages) > self._most_tokens + more_tokens
            ):
                return messages
            del steps[0]

    def remember(self, question: str, answer: str) -> None:
        self.steps.append([user(question), assistant(answer)])


def usual_tokens(messages: list[Message]) -> int:
    """A token for each word, digit and pair of marks."""
    return sum(len(_PIECE.findall(message["content"])) + TOKENS_AROUND_A_MESSAGE for message in messages)


def estimate_tokens(messages: list[Message]) -> int:
    """On the high side: a digit, and a word or sign that the rules do not use, count a token a byte."""
    known = set(_PIECE.findall(messages[0]["content"].lower()))
    pieces = Counter(piece for message in messages for piece in _PIECE.findall(message["content"]))

    def tokens(piece: str) -> int:
        is_common = piece.isascii() and (piece.lower() in known or f" {piece.lower()}" in known)
        return math.ceil(len(piece) / LETTERS_A_TOKEN) if is_common else len(piece.encode(errors="replace"))

    return sum(count * tokens(piece) for piece, count in pieces.items())


def user(text: str) -> Message:
    return {"role": "user", "content": text}


def assistant(text: str) -> Message:
    return {"role": "assistant", "content": text}
