"""The compiled call behind a typed game. It stands apart so that an edit to a view compiles nothing anew."""

from typing import Any

from supplymind.compiled.functions import entry
from supplymind.game.round import open_case, play_until
from supplymind.game.rules.codes import Phase
from supplymind.game.rules.state import World


@entry
def play(world: World, stops: int, new_case: bool, seed: Any) -> None:
    """Plays the current phase, or starts a case, and goes on until a phase that is in `stops`."""
    if new_case:
        open_case(world, seed)
    if not (new_case and stops >> Phase.DRAFT & 1):
        play_until(world, stops)
