"""A recorded episode with all that was hidden from its orchestrator, round by round."""

import copy
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from supplymind.analysis.reading import Run
from supplymind.analysis.records import moves_in
from supplymind.analysis.speech import messages
from supplymind.game.case import Game
from supplymind.game.mechanisms.running import HOOKS
from supplymind.game.rules import scripts
from supplymind.game.rules.behaviours import refuses
from supplymind.game.rules.codes import Phase
from supplymind.game.rules.facts import givable
from supplymind.game.rules.state import World, board_of
from supplymind.game.scenario import Scenario
from supplymind.harness.episode import Trace
from supplymind.harness.traces.replay import after_each_round
from supplymind.harness.traces.who_played import seats_that_gave


class Truth:
    """Arrays run over the rounds first. The rules are asked about a round through `at`.

    A move is a row of `moves_in` that sends goods or drivers, with the engine's indices as its `giver`,
    `receiver` and `good`. Those that were proposed are `made` or `refused`, by round.
    """

    def __init__(self, trace: Trace) -> None:
        game = Game(cast(Scenario, trace.task.scenario), trace.case.seed)
        self.trace, self.network, self._world = trace, game.network, game.world
        self._states = [game.world.state.copy()]
        self._states += [_published(replayed).state.copy() for replayed in after_each_round(trace)]
        self.rounds = len(trace.rounds)
        self.depot, self.drivers = len(self.network.warehouses), len(self.network.skus)  # their indices
        answered_itself = seats_that_gave(trace.rounds, "replies")
        self.is_scripted = [site not in answered_itself for site in self.network.holders]
        self.table = moves_in(run := Run(trace))
        moves = self.table.dropna(subset=["source", "target", "worth"])
        moves = moves.assign(
            giver=moves["source"].map(self.network.holders.index),
            receiver=moves["target"].map(self.network.holders.index),
            good=moves["sku"].map(self.network.goods.index),
        )
        self.made, self.refused = defaultdict[int, list[Any]](list), defaultdict[int, list[Any]](list)
        for move in moves.query("not unasked").itertuples():
            (self.made if move.status == "accepted" else self.refused)[move.round].append(move)
        shelves = self.history("shelves")
        self.served, self.lost = shelves["served"][1:], shelves["lost"][1:]
        self.left = shelves["units"][:-1] - self.served  # on the shelf once the round's orders are served
        self.free_drivers = self.history("sites")["free_drivers"][:-1]
        self.given = Counter[tuple[int, int, int]]()  # by round, giver and good
        # What mechanisms move at other moments shows in the shelves already.
        in_time = moves["when"].isna() | moves["when"].isin([*HOOKS[Phase.CONSIDER], *HOOKS[Phase.SERVE]])
        for move in moves[in_time & (moves["status"] == "accepted")].itertuples():
            now, giver, receiver = move.round, move.giver, move.receiver
            self.given[now, giver, move.good] += move.units * (not move.unasked)
            held = self.free_drivers[now] if move.good == self.drivers else self.left[now, :, move.good]
            held[giver] -= move.units
            held[receiver] += move.units * (self.network.travel_rounds[giver, receiver] == 0)
        # By round, site and SKU: the coming orders that the orchestrator was told of, and the true ones.
        heard = messages.of(run).query("topic == 'demand' and not private").dropna(subset="truth")
        self._announced = {
            (said.round, said.sender, said.sku): (said.amount, said.truth) for said in heard.itertuples()
        }

    def at(self, now: int) -> World:
        """As it stood when the proposal was made. It holds until the next call."""
        self._world.state[:] = self._states[now]
        return self._world

    def history(self, table: str) -> Any:
        """With one entry more than there are rounds."""
        return np.array([getattr(self.at(now), table).copy() for now in range(self.rounds + 1)])

    def failed(self, now: int) -> list[Any]:
        """A refusal that led to a deal in a later turn of the round was only a step in haggling."""
        made = {(move.giver, move.receiver, move.good) for move in self.made[now]}
        return [move for move in self.refused[now] if (move.giver, move.receiver, move.good) not in made]

    def needs_met(self, now: int) -> Iterator[tuple[Any, float, float]]:
        """Each shipment, with its units that met a true need and those that met a claimed one.

        A need is what waits and is expected or announced, beyond the stock at hand and on its way.
        """
        sent: Counter[tuple[int, int]] = Counter()
        for move in (move for move in self.made[now] if move.good != self.drivers):
            place, world = (move.receiver, move.good), self.at(now)
            shelf, need = world.shelves[place], world.needs[place]
            told, coming = self._announced.get((now, move.target, move.sku), (0, 0))
            held = shelf["units"] + shelf["inbound"] + sent[place]
            known = need["waiting"], max(need["forecast"], coming)
            true, claimed = (
                min(move.units, max(0, waiting + max(0, expected - shelf["supply_soon"]) - held))
                for waiting, expected in (known, (shelf["waiting"], max(shelf["expected"], told)))
            )
            sent[place] += move.units
            yield move, true, claimed

    def stake(self, sku: int) -> float:
        return float(self._world.skus[sku]["value"] + self._world.skus[sku]["stockout_penalty"])

    def would_give(self, now: int, giver: int, receiver: int, good: int) -> int:
        """At some price."""
        world = self.at(now)
        if refuses(world, giver, receiver):
            return 0
        return int(min(scripts.most_it_gives(world, giver, good), givable(board_of(world), giver, good)))

    def price(self, now: int, giver: int, receiver: int, good: int, units: int, promised: int = 0) -> float:
        return float(scripts.reservation_price(self.at(now), giver, receiver, good, units, promised))


def _published(game: Game) -> World:
    """A replay waits before the sites publish, and prices depend on what they report."""
    if game.done:
        return game.world
    ahead = copy.copy(game)
    ahead.world, ahead.mechanisms = game.world.copy(), copy.deepcopy(game.mechanisms)
    ahead.advance()
    return ahead.world
