"""Learns by which rule each site joins a coalition."""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import Joins, Kind, Reason, Status
from supplymind.game.rules.facts import book_price
from supplymind.game.rules.state import Board
from supplymind_agents.planning.memory import Memory
from supplymind_agents.planning.odds import chance_below

FICKLENESS = 0.01  # a round: the chance that it takes up another rule
SURPRISE = 0.02  # the least likelihood of an answer


@rule
def chance_it_joins(board: Board, memory: Memory, joins: int, site: int) -> float:
    if joins == Joins.WHEN_GAINING:
        return 1.0 * (memory.dealings[site]["gain"] > 0)
    if joins == Joins.WHEN_SAFE or joins == Joins.WHEN_NEEDY:
        surplus = variance = 0.0
        for sku in range(board.rules["skus"]):
            estimate = memory.estimates[site, sku]
            surplus += book_price(board, sku) * estimate["spare"]
            variance += (book_price(board, sku) * estimate["sd"]) ** 2
        safe = chance_below(surplus / math.sqrt(variance + 1e-12))
        return safe if joins == Joins.WHEN_SAFE else 1 - safe
    return 1.0 * (joins == Joins.ALWAYS)


@rule
def read_invitations(board: Board, memory: Memory) -> None:
    for entry in board.entries[: board.clock["entries"]]:
        answered = entry["status"] == Status.ACCEPTED or entry["status"] == Status.REJECTED
        if answered and entry["kind"] == Kind.INVITATION and entry["reason"] != Reason.ALREADY_A_MEMBER:
            chances = memory.joining[entry["source"]]
            for joins in range(len(chances)):
                chance = chance_it_joins(board, memory, joins, entry["source"])
                chances[joins] *= SURPRISE + (chance if entry["status"] == Status.ACCEPTED else 1 - chance)


@rule
def normalise_joining(memory: Memory, site: int) -> None:
    chances, total = memory.joining[site], 0.0
    for chance in chances:
        total += chance
    for joins in range(len(chances)):
        chances[joins] = (1 - FICKLENESS) * chances[joins] / total + FICKLENESS / len(chances)
