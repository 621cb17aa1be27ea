"""Looks ahead: tries the planner's turn in a few moods, each in the same sampled worlds."""

import numpy as np

from supplymind.game.engine import play
from supplymind.game.rules.codes import AT_PROPOSAL
from supplymind.game.rules.state import Board, World
from supplymind.game.talks.state import public_part
from supplymind_agents.planning.memory import Memory
from supplymind_agents.planning.settings import NAMES
from supplymind_agents.planning.turn import take_turn, tell

MOODS: list[dict[str, float]] = [  # factors of its settings
    {},
    {"money_worth": 0.4},
    {"money_worth": 2.5},
    {"trust_worth": 3, "goodwill_worth": 3},
    {"depot_thrift": 3, "restock_thrift": 3, "restock_hope": 0.7},
    {"caution": 0.6, "foresight": 1.4},
]
ROUNDS = 5


def best_mood(worlds: list[World], memory: Memory) -> dict[str, float]:
    """It leaves the usual one only for a gain of more than a standard error."""
    worth = np.array([[_roll_out(world.copy(), memory.copy(), mood) for world in worlds] for mood in MOODS])
    gains = worth - worth[0]
    return MOODS[np.argmax(gains.mean(axis=1) - gains.std(axis=1) / len(worlds) ** 0.5)]


def turn_in_mood(board: Board, memory: Memory, mood: dict[str, float]) -> None:
    usual = memory.by_market.copy()
    for name, factor in mood.items():
        memory.by_market[NAMES.index(name)] *= factor
        memory.settings[name] *= factor
    take_turn(board, memory)
    memory.by_market[:] = usual
    for name, factor in mood.items():
        memory.settings[name] /= factor


def _roll_out(world: World, memory: Memory, mood: dict[str, float]) -> float:
    """The welfare after a few rounds, with a guess at what the money, stock and trust left will add."""
    board, clock, settings = public_part(world), world.clock, memory.settings
    end = min(clock["round"] + ROUNDS, world.rules["rounds"])
    while clock["round"] < end:
        turn_in_mood(board, memory, mood)
        play(world, AT_PROPOSAL, False, np.uint64(0))
        tell(world, memory)
        mood = {}
    stock = (world.shelves["units"] + world.shelves["inbound"]) * world.skus["book_price"]
    trust = memory.standings["trust"] @ memory.standings["reciprocates"] / settings["trust_gain"]
    left = (
        settings["money_worth"] * clock["budget"] / 4 + stock.sum() / 2 + settings["trust_worth"] * trust / 2
    )
    return clock["total_welfare"] + left * min(1, (world.rules["rounds"] - end) / ROUNDS)
