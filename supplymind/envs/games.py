"""Many games of one task in step with each other, and the policies that play in them."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, cast

import numpy as np

from supplymind.compiled.blocks import nth
from supplymind.compiled.threads import in_parts
from supplymind.envs.encodings import is_in_entries, refuse_talks, write_entries
from supplymind.envs.kernels import NO_SEEDS, STAY, play_seats
from supplymind.envs.spaces import Floats, check_array, layout_of, new_scratch
from supplymind.game.case import Game
from supplymind.game.network import Network, network_of
from supplymind.game.phases import ROLES, phases_of, role_of
from supplymind.game.rules.codes import Phase
from supplymind.game.rules.state import Board
from supplymind.game.scenario import ORCHESTRATOR, Scenario
from supplymind.game.talks.state import public_part
from supplymind.game.views.acting import SPARE_ENTRIES
from supplymind.game.windows import new_worlds, open_windows
from supplymind.harness.adapters.batch import BatchEnv, Mask, Seeds, refuse_plugins
from supplymind.harness.core.driver import Driver
from supplymind.harness.core.environment import Write
from supplymind.harness.core.lineups import LineUp, Partner
from supplymind.harness.core.policies import start_policy, takes_arrays
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task
from supplymind.harness.errors import ActionError, PartnerError

Arrays = tuple[Floats, ...]  # for each role, games × its agents × numbers


class Games:
    """`count` worlds in a row. It waits for the `open_seats`, and plays the others in between."""

    def __init__(
        self,
        task: Task,
        count: int,
        open_seats: Collection[str],
        partners: Mapping[str, Partner],
        threads: int = 1,
        spare_entries: int = SPARE_ENTRIES,  # room for any typed proposal
    ) -> None:
        refuse_plugins(task)
        self.task, self.count, self.threads, self._spare = task, count, threads, spare_entries
        self.network = network = network_of(cast(Scenario, task.scenario))
        if partners:
            refuse_talks(network, "A batch with policies in closed seats")
        self._layout = layout_of(network)
        self._open, self._stops = phases_of(*open_seats), phases_of(*open_seats, *partners)
        self._first_stops = STAY if self._stops >> Phase.PUBLISH & 1 else self._stops
        self._no_actions = tuple(np.zeros((0, 0, 0), np.float32) for _ in ROLES)
        self._partners, self._lineup = partners, BatchLineUp(self, {})
        self.worlds, self.case_seeds = new_worlds(network.scenario, count, spare_entries), NO_SEEDS

    @property
    def phase(self) -> int:
        return int(self.worlds.clock["phase"])

    @property
    def round(self) -> int:
        return int(self.worlds.clock["round"])

    def table(self, name: str) -> Any:
        return self.worlds.across(name, self.count)

    def utilities(self, kind: str) -> Any:
        """Games × agents: "last" for the last round's, or "total"."""
        welfare = self.table("clock")["welfare" if kind == "last" else "total_welfare"]
        holders = self.table("utilities")[kind]
        return np.column_stack([welfare, holders[:, -1], holders[:, :-1]])

    def game(self, index: int) -> Game:
        """A typed view of one of them."""
        return Game(self.network.scenario, int(self.case_seeds[index]), world=nth(self.worlds, index))

    def prepare(self, which: Any, case_seeds: Seeds) -> None:
        """Before those of them start a case each."""
        open_windows(self.network.scenario, self.worlds, self.count, which, case_seeds, self._spare)

    def start(self, case_seeds: Seeds, wanted: Collection[str] = ()) -> Arrays:
        """Plays up to the first decision of an open seat. Returns the observations of the `wanted` seats."""
        self.case_seeds = case_seeds
        self.prepare(range(self.count), case_seeds)
        seen = self.run(case_seeds, (), self._no_actions, self._first_stops, () if self._partners else wanted)
        if not self._partners:
            return seen
        self._lineup = BatchLineUp(self, self._partners)
        return self._play_closed_phases(wanted)

    def restart(self, which: list[int], case_seeds: Seeds) -> None:
        """Some of them, which is possible only without partners."""
        self.prepare(which, case_seeds[which])
        nobody, none = np.zeros(len(self.network.agents), bool), self._no_actions
        scratch, stops = new_scratch(self.network), self._first_stops
        for index in which:
            play_seats(self.worlds, index, index + 1, case_seeds, nobody, none, scratch, stops, nobody, none)

    def play(self, given: Collection[str] = (), actions: Arrays = (), wanted: Collection[str] = ()) -> Arrays:
        """Plays this phase with the array actions of the `given` seats, and on to an open seat's next one."""
        self._lineup.act()
        seen = self.run(
            NO_SEEDS, given, actions or self._no_actions, self._stops, () if self._partners else wanted
        )
        return self._play_closed_phases(wanted) if self._partners else seen

    def _play_closed_phases(self, wanted: Collection[str]) -> Arrays:
        while self.phase != Phase.OVER and not self._open >> self.phase & 1:
            self._lineup.act()
            self.run(NO_SEEDS, (), self._no_actions, self._stops, ())
        return self.observe(wanted)

    def observe(self, wanted: Collection[str]) -> Arrays:
        return self.run(NO_SEEDS, (), self._no_actions, STAY, wanted) if wanted else ()

    def run(
        self, seeds: Seeds, given: Collection[str], actions: Arrays, stops: int, wanted: Collection[str]
    ) -> Arrays:
        network = self.network
        is_given, is_wanted = (
            np.array([agent in seats for agent in network.agents]) for seats in (given, wanted)
        )
        out = self._layout.observations.new_arrays(network, self.count if wanted else 0)

        def play(first: int, end: int) -> None:
            play_seats(
                self.worlds, first, end, seeds, is_given, actions, new_scratch(network), stops, is_wanted, out
            )

        in_parts(play, self.count, self.threads)
        return out

    def place_of(self, seat: str) -> tuple[int, int]:
        """In `Arrays`: its role, and its place among that role's agents."""
        return ROLES.index(role_of(seat)), self.network.site_index.get(seat, 0)


class WorldBatch(BatchEnv):
    """What both batch envs share. Their games end together, unless a round can have several turns."""

    # A subclass sets the first two before `__init__`, which sees whether there is room for the games.
    _network: Network
    _spare: int
    _games: Games

    def _ends_together(self) -> bool:
        return not self._network.scenario.switches.turns

    def _bytes_of_an_env(self) -> int:
        return self._network.new_world(self._spare).bytes_in_a_row

    def _over(self) -> Mask:
        return self._games.table("clock")["phase"] == Phase.OVER.value


class BatchLineUp:
    """Policies that have been started for the games' current episodes, each by its quickest way to play.

    A class that plays straight on the engine's boards has `on_boards(task, boards, count)` or, for one
    board, `on_board(task, board)`. An array policy with `takes_batches` is given a row for each game.
    """

    def __init__(self, games: Games, partners: Mapping[str, Partner]) -> None:
        self._games, self._seats = games, list(partners)
        self._turns: list[Callable[[], None]] = []  # the orchestrator's
        self._batched: dict[str, Any] = {}
        one_by_one = {seat: partner for seat, partner in partners.items() if not self._seat(seat, partner)}
        self.is_typed = bool(one_by_one)
        lineup = LineUp(LineUp.of(games.task).seating, "", one_by_one) if one_by_one else None
        self._drivers = [
            Driver(games.task, Case(int(seed)), lineup=lineup, game=games.game(index))
            for index, seed in enumerate(games.case_seeds if one_by_one else ())
        ]
        for driver in self._drivers:
            for seat in one_by_one:
                driver.seat_partner(seat)

    def _seat(self, seat: str, partner: Partner) -> bool:
        """Whether it has a quick way."""
        games, policy = self._games, partner.fresh()
        if takes_arrays(policy) and _offers(policy, "takes_batches"):
            self._batched[seat] = start_policy(policy, games.game(0))
        elif seat == ORCHESTRATOR and _offers(policy, "on_boards"):
            started: Any = start_policy(policy, games.game(0))
            self._turns = [started.on_boards(games.task.name, Board(games.worlds.words), games.count)]
        elif seat == ORCHESTRATOR and _offers(policy, "on_board"):
            for index in range(games.count):
                game = games.game(index)
                started = start_policy(partner.fresh(), game)
                self._turns.append(started.on_board(games.task.name, public_part(game.world)))
        else:
            return False
        return True

    def act(self) -> None:
        """Writes the actions of those who act in this phase. None sees another's."""
        if not self._seats:
            return
        phase = self._games.phase
        writes: list[Write] = [write for driver in self._drivers for write in driver.ask_partners()]
        if acting := [seat for seat in self._batched if phases_of(seat) >> phase & 1]:
            self._act_in_batches(acting)
        if phase == Phase.PROPOSE:
            writes += self._turns
        for write in writes:
            write()

    def _act_in_batches(self, seats: list[str]) -> None:
        games = self._games
        seen = games.observe(seats)
        actions = layout_of(games.network).actions.new_arrays(games.network, games.count)
        for seat in list(seats):
            role, place = games.place_of(seat)
            action = self._batched[seat](seen[role][:, place])
            try:
                if seat == ORCHESTRATOR and is_in_entries(games.network, action):
                    write_entries(games.worlds, check_array(action, (games.count, np.shape(action)[-1])))
                    seats.remove(seat)
                else:
                    actions[role][:, place] = check_array(action, actions[role][:, place].shape)
            except ActionError as error:
                raise PartnerError(
                    f"the partner in {seat} failed in round {games.round}: {error}", seat
                ) from error
        games.run(NO_SEEDS, seats, actions, STAY, ())


def _offers(policy: Any, name: str) -> bool:
    """A subclass that plays in its own way must not be played in its parent's."""
    owner = getattr(policy, "func", policy)
    for each in (owner if isinstance(owner, type) else type(owner)).__mro__:
        if vars(each).get(name):
            return True
        if "__call__" in vars(each):
            break
    return False
