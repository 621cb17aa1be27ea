"""SplitMix64. NumPy does not promise the same stream across releases, and a case must never change."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")

MASK = 2**64 - 1
GAMMA = 0x9E3779B97F4A7C15
FIRST_MULTIPLIER = 0xBF58476D1CE4E5B9
SECOND_MULTIPLIER = 0x94D049BB133111EB


def mix(value: int) -> int:
    """SplitMix64's first output from the state `value`: a one-to-one scramble of 64 bits."""
    bits = (value + GAMMA) & MASK
    bits = ((bits ^ (bits >> 30)) * FIRST_MULTIPLIER) & MASK
    bits = ((bits ^ (bits >> 27)) * SECOND_MULTIPLIER) & MASK
    return bits ^ (bits >> 31)


class SplitMix64:
    def __init__(self, seed: int) -> None:
        self._state = seed & MASK

    def bits(self) -> int:
        result = mix(self._state)
        self._state = (self._state + GAMMA) & MASK
        return result

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        return low + (high - low) * (self.bits() >> 11) / 2**53

    def integer(self, low: int, high: int) -> int:
        """Both ends included."""
        return low + self.bits() % (high - low + 1)

    def choice(self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options) - 1)]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self.bits())
