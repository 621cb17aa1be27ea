"""A recorded episode with all that was hidden from its orchestrator, round by round."""

import copy
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import numpy as np

from supplymind.analysis.records import poolings_of
from supplymind.game.case import Game
from supplymind.game.mechanisms.running import HOOKS
from supplymind.game.rules import scripts
from supplymind.game.rules.behaviours import refuses
from supplymind.game.rules.codes import Phase
from supplymind.game.rules.facts import book_price, givable
from supplymind.game.rules.state import World, board_of
from supplymind.game.scenario import Scenario
from supplymind.harness.episode import Trace
from supplymind.harness.traces.lines import Json
from supplymind.harness.traces.replay import after_each_round
from supplymind.harness.traces.who_played import seats_that_gave

DEALS = ("offer_match", "transfer", "loan")


class Move(NamedTuple):
    """A legal entry that sends goods or drivers, by the engine's indices."""

    kind: str
    source: int
    target: int
    good: int
    units: int
    paid: float
    floor: float | None  # the least that a scripted giver would have taken, if it was asked
    reason: str | None  # of a refusal


class Truth:
    """Arrays run over the rounds first. The rules are asked about a round through `at`."""

    def __init__(self, trace: Trace) -> None:
        game = Game(cast(Scenario, trace.task.scenario), trace.case.seed)
        self.trace, self.network, self._world = trace, game.network, game.world
        self._states = [game.world.state.copy()]
        self._states += [_published(replayed).state.copy() for replayed in after_each_round(trace)]
        self.rounds = len(trace.rounds)
        self.depot, self.drivers = len(self.network.warehouses), len(self.network.skus)  # their indices
        answered_itself = seats_that_gave(trace.rounds, "replies")
        self.is_scripted = [site not in answered_itself for site in self.network.holders]
        self.moves = [list(self._moves(line)) for line in trace.rounds]
        self.made = [[move for move in moves if move.reason is None] for moves in self.moves]
        self.refused = [[move for move in moves if move.reason is not None] for moves in self.moves]
        shelves = self.history("shelves")
        self.served, self.lost = shelves["served"][1:], shelves["lost"][1:]
        self.left = shelves["units"][:-1] - self.served  # on the shelf once the round's orders are served
        self.free_drivers = self.history("sites")["free_drivers"][:-1]
        self.given = Counter[tuple[int, int, int]]()  # by round, giver and good
        for now, line in enumerate(trace.rounds):
            for move in self.made[now]:
                self.given[now, move.source, move.good] += move.units
            for move in *self.made[now], *self._unasked(line):
                held = self.free_drivers[now] if move.good == self.drivers else self.left[now, :, move.good]
                held[move.source] -= move.units
                held[move.target] += move.units * (self.network.travel_rounds[move.source, move.target] == 0)

    def at(self, now: int) -> World:
        """As it stood when the proposal was made. It holds until the next call."""
        self._world.state[:] = self._states[now]
        return self._world

    def history(self, table: str) -> Any:
        """With one entry more than there are rounds."""
        return np.array([getattr(self.at(now), table).copy() for now in range(self.rounds + 1)])

    def would_give(self, now: int, giver: int, receiver: int, good: int) -> int:
        """At some price."""
        world = self.at(now)
        if refuses(world, giver, receiver):
            return 0
        return int(min(scripts.most_it_gives(world, giver, good), givable(board_of(world), giver, good)))

    def price(self, now: int, giver: int, receiver: int, good: int, units: int, promised: int = 0) -> float:
        return float(scripts.reservation_price(self.at(now), giver, receiver, good, units, promised))

    def book_price(self, good: int) -> float:
        return float(book_price(board_of(self._world), good))

    def _moves(self, line: Json) -> Iterator[Move]:
        floors = line["hidden"]["reservation_prices"]
        for entry, floor in zip(line["public"]["entries"], floors, strict=False):
            if entry["kind"] in (*DEALS, "replenishment") and entry["status"] != "illegal":
                yield self._move(entry, floor)

    def _move(self, entry: Json, floor: float | None = None) -> Move:
        source, target = (self.network.holders.index(entry[end]) for end in ("source", "target"))
        good = self.network.goods.index(entry["sku"])
        reason = None if entry["status"] == "accepted" else entry["reason"] or "declined"
        return Move(entry["kind"], source, target, good, entry["units"], entry["compensation"], floor, reason)

    def _unasked(self, line: Json) -> Iterator[Move]:
        """What pools and mechanisms moved, between the proposal and the serving of orders."""
        yield from map(self._move, poolings_of(line))
        for each in line["public"].get("mechanisms", {}).get("moves", ()):
            if each["when"] in (*HOOKS[Phase.CONSIDER], *HOOKS[Phase.SERVE]):
                yield self._move(each | {"kind": "mechanism", "status": "accepted", "compensation": 0.0})


def _published(game: Game) -> World:
    """A replay waits before the sites publish, and prices depend on what they report."""
    if game.done:
        return game.world
    ahead = copy.copy(game)
    ahead.world, ahead.mechanisms = game.world.copy(), copy.deepcopy(game.mechanisms)
    ahead.advance()
    return ahead.world
