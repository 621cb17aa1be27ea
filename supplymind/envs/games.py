"""Many games of one task side by side, and the policies that play in them."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

import numpy as np

from supplymind.compiled.blocks import nth
from supplymind.compiled.threads import in_parts
from supplymind.envs.encodings import is_in_entries, write_entries
from supplymind.envs.kernels import NO_SEEDS, STAY, play_seats
from supplymind.envs.spaces import Floats, check_array, layout_of, new_scratch
from supplymind.game.case import Game
from supplymind.game.network import Network, network_of
from supplymind.game.phases import ROLES, phases_of, role_of
from supplymind.game.rules.codes import Phase
from supplymind.game.scenario import ORCHESTRATOR, Scenario
from supplymind.game.talks.state import public_part
from supplymind.game.views.acting import SPARE_ENTRIES
from supplymind.game.windows import new_worlds, open_windows
from supplymind.harness.adapters.batch import BatchEnv, Indices, Mask, Seeds, refuse_plugins
from supplymind.harness.core.driver import Driver
from supplymind.harness.core.environment import Write
from supplymind.harness.core.lineups import LineUp, Partner
from supplymind.harness.core.policies import start_policy, takes_arrays
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task
from supplymind.harness.errors import ActionError, PartnerError

Arrays = tuple[Floats, ...]  # for each role, games × its agents × numbers
NO_ARRAYS = tuple(np.zeros((0, 0, 0), np.float32) for _ in ROLES)


class Games:
    """`count` worlds in a row. It waits for the `open_seats`, and plays the others in between.

    They stay `in_step`, always in the same phase, unless a round can have several turns.
    """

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
        self.in_step, self._layout = not network.scenario.switches.turns, layout_of(network)
        self._open, self._stops = phases_of(*open_seats), phases_of(*open_seats, *partners)
        self._first_stops = STAY if self._stops >> Phase.PUBLISH & 1 else self._stops
        self.worlds = new_worlds(network.scenario, count, spare_entries)
        self.case_seeds = np.zeros(count, np.uint64)
        self._lineup = BatchLineUp(self, partners) if partners else None

    @property
    def phases(self) -> Any:
        return self.table("clock")["phase"]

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

    @contextmanager
    def poolings_kept(self) -> Iterator[None]:
        """A policy on the engine's own boards works out the coming pools where the last round's are shown."""
        has_pools = self.network.scenario.switches.pools
        shown = [self.table("poolings"), self.table("talks")["poolings"]] if has_pools else []
        copies = [table.copy() for table in shown]
        yield
        for table, copy in zip(shown, copies, strict=True):
            table[:] = copy

    def prepare(self, which: Any, case_seeds: Seeds) -> None:
        """Before those of them start a case each."""
        open_windows(self.network.scenario, self.worlds, self.count, which, case_seeds, self._spare)

    def start(self, case_seeds: Seeds, wanted: Collection[str] = (), which: Indices | None = None) -> Arrays:
        """Starts all or some, and plays up to an open seat's first decision. Observes the `wanted` seats."""
        started = np.arange(self.count) if which is None else which
        self.case_seeds[started] = case_seeds[started]
        self.prepare(started, case_seeds[started])
        if which is None and not self._lineup:
            return self.run(self._first_stops, wanted, seeds=case_seeds)
        self.run(self._first_stops, seeds=case_seeds, which=started)
        if self._lineup:
            self._lineup.start(started)
        return self._play_closed_phases(wanted)

    def play(self, given: Collection[str] = (), actions: Arrays = (), wanted: Collection[str] = ()) -> Arrays:
        """Plays this phase with the array actions of the `given` seats, and on to an open seat's next one."""
        if not self._lineup:
            return self.run(self._stops, wanted, given, actions)
        self._lineup.act()
        self.run(self._stops, (), given, actions)
        return self._play_closed_phases(wanted)

    def _play_closed_phases(self, wanted: Collection[str]) -> Arrays:
        waits = self._open | 1 << Phase.OVER
        while self._lineup and len(closed := np.flatnonzero(waits >> self.phases & 1 == 0)):
            self._lineup.act(closed)
            self.run(self._stops, which=closed)
        return self.observe(wanted)

    def observe(self, wanted: Collection[str]) -> Arrays:
        return self.run(STAY, wanted) if wanted else ()

    def run(
        self,
        stops: int,
        wanted: Collection[str] = (),
        given: Collection[str] = (),
        actions: Arrays = (),
        seeds: Seeds = NO_SEEDS,
        which: Indices | None = None,
    ) -> Arrays:
        """`play_seats` on all the games, or on some."""
        network, actions = self.network, actions or NO_ARRAYS
        is_given, is_wanted = (
            np.array([agent in seats for agent in network.agents]) for seats in (given, wanted)
        )
        out = self._layout.observations.new_arrays(network, self.count if wanted else 0)

        def play(first: int, end: int) -> None:
            play_seats(
                self.worlds, first, end, seeds, is_given, actions, new_scratch(network), stops, is_wanted, out
            )

        if which is None or len(which) == self.count:
            in_parts(play, self.count, self.threads)
        else:
            for index in which.tolist():
                play(index, index + 1)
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
        return self._games.in_step

    def _bytes_of_an_env(self) -> int:
        return self._network.new_world(self._spare).bytes_in_a_row

    def _over(self) -> Mask:
        return self._games.phases == Phase.OVER.value


class BatchLineUp:
    """Policies in the seats of a batch's games, each by its quickest way to play.

    A class that plays straight on the engine's boards has `on_boards(task, boards, count)` or, for one
    board, `on_board(task, board)`. An array policy with `takes_batches` is given a row for each game.
    Games that are not in step start and act at different times, so there each has policies of its own.
    """

    def __init__(self, games: Games, partners: Mapping[str, Partner]) -> None:
        self._games, self._partners = games, partners
        self._turns: dict[int, Callable[[], None]] = {}  # the orchestrator's, by the first game that it plays
        self._drivers: dict[int, Driver] = {}
        self._batched: dict[str, Any] = {}

    @property
    def is_typed(self) -> bool:
        return bool(self._drivers)

    def start(self, which: Indices) -> None:
        """For the episodes that those games have just begun."""
        games = self._games
        typed = {seat: each for seat, each in self._partners.items() if not self._seat(seat, each, which)}
        lineup = LineUp(LineUp.of(games.task).seating, "", typed)
        for index in which.tolist() if typed else ():
            case = Case(int(games.case_seeds[index]))
            self._drivers[index] = driver = Driver(games.task, case, lineup=lineup, game=games.game(index))
            for seat in typed:
                driver.seat_partner(seat)

    def _seat(self, seat: str, partner: Partner, which: Indices) -> bool:
        """Whether it has a quick way."""
        games, policy = self._games, partner.fresh()
        if takes_arrays(policy) and _offers(policy, "takes_batches") and games.in_step:
            self._batched[seat] = start_policy(policy, games.game(0))
        elif seat == ORCHESTRATOR and _offers(policy, "on_boards") and games.in_step:
            started: Any = start_policy(policy, games.game(0))
            self._turns[0] = started.on_boards(games.task.name, public_part(games.worlds), games.count)
        elif seat == ORCHESTRATOR and _offers(policy, "on_board"):
            for index in which.tolist():
                game = games.game(index)
                started = start_policy(partner.fresh(), game)
                self._turns[index] = started.on_board(games.task.name, public_part(game.world))
        else:
            return False
        return True

    def act(self, which: Indices | None = None) -> None:
        """Writes the actions of those who act in their game's phase. None sees another's."""
        phases, writes = self._games.phases.tolist(), list[Write]()
        for index in range(len(phases)) if which is None else which.tolist():
            if index in self._drivers:
                writes += self._drivers[index].ask_partners()
            if index in self._turns and phases[index] == Phase.PROPOSE:
                writes.append(self._turns[index])
        if acting := [seat for seat in self._batched if phases_of(seat) >> phases[0] & 1]:
            self._act_in_batches(acting)
        with self._games.poolings_kept():
            for write in writes:
                write()

    def _act_in_batches(self, seats: list[str]) -> None:
        games, layout = self._games, layout_of(self._games.network)
        seen, actions = games.observe(seats), layout.actions.new_arrays(games.network, games.count)
        for seat in list(seats):
            role, place = games.place_of(seat)
            action, rows = self._batched[seat](seen[role][:, place]), actions[role][:, place]
            try:
                if seat == ORCHESTRATOR and is_in_entries(games.network, action):
                    write_entries(games.worlds, check_array(action, (games.count, np.shape(action)[-1])))
                    seats.remove(seat)
                else:
                    rows[:] = check_array(action, rows.shape, usual=layout.usual_actions[role])
            except ActionError as error:
                now = games.worlds.clock["round"]
                raise PartnerError(f"the partner in {seat} failed in round {now}: {error}", seat) from error
        games.run(STAY, (), seats, actions)


def _offers(policy: Any, name: str) -> bool:
    """A subclass that plays in its own way must not be played in its parent's."""
    owner = getattr(policy, "func", policy)
    for each in (owner if isinstance(owner, type) else type(owner)).__mro__:
        if vars(each).get(name):
            return True
        if "__call__" in vars(each):
            break
    return False
