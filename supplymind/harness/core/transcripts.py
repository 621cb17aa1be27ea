"""What a model was sent, step by step. A message that is sent again is stored as its number."""

from collections.abc import Iterable, Iterator
from typing import Any

from supplymind.harness.core.policies import unwrapped

Exchange = dict[str, Any]  # `sent`, a list of chat messages, and whatever else the policy tells of a step


def is_model(policy: Any) -> bool:
    """Such a policy tells of its last step in `exchange()`, and its `settings()` hold no secret."""
    return all(callable(getattr(unwrapped(policy), method, None)) for method in ("exchange", "settings"))


class Transcript:
    """Of one episode, which may go on from `earlier` exchanges."""

    def __init__(self, earlier: Iterable[Exchange] = ()) -> None:
        self._numbers: dict[tuple[str, str], int] = {}
        for exchange in in_full(earlier):
            self.shortened(exchange)

    def shortened(self, exchange: Exchange) -> Exchange:
        sent = []
        for message in exchange["sent"]:
            key = message["role"], message["content"]
            sent.append(self._numbers.get(key, message))
            self._numbers.setdefault(key, len(self._numbers))
        return exchange | {"sent": sent}


def in_full(exchanges: Iterable[Exchange]) -> Iterator[Exchange]:
    """An episode's exchanges, with messages in place of their numbers."""
    known: list[Any] = []
    for exchange in exchanges:
        known += [each for each in exchange["sent"] if not isinstance(each, int)]
        yield exchange | {
            "sent": [known[each] if isinstance(each, int) else each for each in exchange["sent"]]
        }
