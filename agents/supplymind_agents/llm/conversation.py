"""The rules, and the last few steps: what a model is sent besides the present situation."""

from collections import deque
from typing import NamedTuple

Message = dict[str, str]


class Reply(NamedTuple):
    text: str
    cut_off: bool = False  # at the token limit
    refused: bool = False  # by the server's own check of the schema


class Conversation:
    def __init__(self, rules: str, history: int) -> None:
        self.rules = rules
        self.steps: deque[list[Message]] = deque(maxlen=history)

    def messages(self, question: str) -> list[Message]:
        past = (message for step in self.steps for message in step)
        return [{"role": "system", "content": self.rules}, *past, user(question)]

    def remember(self, question: str, answer: str) -> None:
        self.steps.append([user(question), assistant(answer)])


def user(text: str) -> Message:
    return {"role": "user", "content": text}


def assistant(text: str) -> Message:
    return {"role": "assistant", "content": text}
