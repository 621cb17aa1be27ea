"""Worlds to look ahead in, which know no more than the orchestrator does."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from supplymind.game.case import Game
from supplymind.game.network import network_of
from supplymind.game.rules.codes import Membership, Phase
from supplymind.game.rules.state import World
from supplymind.game.rules.truth import true_traits
from supplymind.game.talks.state import PAGES, TalkWorld
from supplymind.game.tasks import load_network_task
from supplymind.game.views.acting import SPARE_ENTRIES
from supplymind.game.views.messages import Moment, Outbox
from supplymind.game.views.observed_board import rebuilt
from supplymind.game.views.public_rules import typed_rules
from supplymind.game.views.typed import Observation
from supplymind.game.views.typed_actions import Proposal
from supplymind.harness.core.driver import Driver
from supplymind.harness.core.models import parse_action
from supplymind.harness.core.pools import Case, check_seed
from supplymind.harness.core.tasks import TaskLike
from supplymind.harness.episode import Episode
from supplymind.harness.errors import UsageError, brief, check_count, unknown
from supplymind.simulator.claims import Claims
from supplymind.simulator.futures import Futures
from supplymind.simulator.particles import Particles
from supplymind.simulator.replay import Replay

PARTICLES, MOST_PARTICLES = 200, 10_000


class Simulator:
    """Draws worlds that agree with the orchestrator's observations, from those and the scenario alone.

    Args:
        task: A task's name, a scenario or its file's path. Its personalities are what is expected of a site.
        particles: How many guesses at the secrets it keeps. More are slower, and better calibrated.
        seed: Of those guesses. It has nothing to do with the episode's.
    """

    def __init__(self, task: TaskLike, *, particles: int = PARTICLES, seed: int = 0) -> None:
        self.task, self._seed = load_network_task(task), check_seed(seed)
        scenario: Any = self.task.scenario
        for place in scenario.plugins():
            raise UsageError(f"{scenario.name}: {place}: a simulator cannot guess the state of Python code")
        if scenario.orders is not None or scenario.recorded_demand is not None or scenario.disruptions:
            raise UsageError(f"{scenario.name} lists its orders or disruptions, so a sample would know them")
        self._network = network_of(scenario)
        self._count, self._moment = check_count("particles", particles, MOST_PARTICLES), (-1, 0)
        self._seen: list[str] = []

    def __getstate__(self) -> tuple[Any, ...]:
        """The worlds are views of one piece of memory, which no copy would keep. So a copy sees all again."""
        return self.task, self._count, self._seed, self._seen

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        task, particles, seed, seen = state
        Simulator.__init__(self, task, particles=particles, seed=seed)
        for each in seen:
            self.see(Observation.model_validate_json(each))

    def see(self, observation: Observation) -> None:
        """Takes each of the orchestrator's observations, in order. An episode's first starts it afresh."""
        if not isinstance(observation, Observation):
            raise UsageError(f"a simulator sees the orchestrator's observations, not {brief(observation)}")
        talks, (now, turn) = observation.talks, self._moment
        moment = observation.round, talks.turn if talks else 0
        follows = moment == (now + 1, 0) and (not talks or talks.last_rounds_turns == turn + 1)
        if moment == (0, 0):
            self._start(observation)
        elif moment == self._moment:
            return
        elif not (follows or moment == (now, turn + 1)):
            raise UsageError(f"a simulator needs each observation, and missed one before round {moment[0]}")
        self._rebuilt.show(observation)
        shown = self._rebuilt.board
        for change in reversed(observation.feedback.membership_changes):  # a site leaves before it joins
            site = shown.sites[self._network.site_index[change.warehouse_id]]
            site["membership"] = Membership[change.change.upper()]
        self._keep_words(observation)
        self._claims.hear(shown)
        self._replay.catch_up(shown, moment == (0, 0))
        self._moment = moment
        self._seen.append(observation.model_dump_json())

    def sample(self, seed: int | None = None, *, beliefs: Mapping[str, Any] | None = None) -> Episode:
        """An episode at this moment: the same public facts, with the secrets and the future drawn anew.

        `beliefs` are your own, by warehouse, as in a proposal. They replace a drawn `price` or `inflation`.
        """
        number = check_seed(seed)
        game = Game(self._network.scenario, number, world=self.sample_world(number))
        if beliefs is not None:
            self._impose(game.world, beliefs)
        game.wording = dict(self._wording)
        game.transcript.update(self._transcript)
        driver = Driver(self.task, Case(number), number, game=game).begin()
        driver.steps, driver.total_reward = len(self._seen) - 1, float(game.world.clock["total_welfare"])
        driver.ungradable = "a sample is no case of the task, and has no grade: compare its total_reward"
        return Episode.driven_by(driver)

    def sample_world(self, seed: int) -> World:
        """The engine's own form of a sample, for compiled policies."""
        if self._moment[0] < 0:
            raise UsageError("a simulator must see an observation before it can sample")
        rng, world = np.random.default_rng([self._seed, seed]), self._network.new_world(SPARE_ENTRIES)
        guess = self.particles.likely[rng.integers(self._count)]
        for name in vars(self.particles.tables):
            np.asarray(getattr(world, name))[...] = getattr(guess, name)
        self._futures.redraw(world, self._claims.believed(world, rng), rng)
        if isinstance(world, TalkWorld):
            world.dice["seed"] = rng.integers(2**63)
        return world

    def _start(self, observation: Observation) -> None:
        network, rng = self._network, np.random.default_rng(self._seed)
        blank = network.new_world(SPARE_ENTRIES)
        own = typed_rules(network, blank), network.scenario.rounds, isinstance(blank, TalkWorld)
        if own != (observation.rules, observation.total_rounds, bool(observation.talks)):
            raise UsageError(f"{observation.task_id} is played by other rules than the simulator's")
        self._rebuilt: Any = rebuilt(observation)
        self.particles, self._seen = Particles(network, self._count, rng), []
        self._futures, self._claims = Futures(self.particles), Claims(self.particles)
        self._replay = Replay(self.particles, rng)

    def _keep_words(self, observation: Observation) -> None:
        """The engine holds no text: notes, messages, and what an illegal entry asked for."""
        answers, board = observation.feedback.answers, self._rebuilt.board
        self._wording = {
            each.proposal_id: each.model_dump() for each in answers if each.status == "illegal" or each.note
        }
        self._transcript: dict[Moment, Outbox] = {}
        rows = [0] * PAGES
        for said in observation.talks.messages if observation.talks else ():
            moment = said.round, said.turn, Phase[said.phase.upper()], self._network.seats.index(said.sender)
            texts, page = self._transcript.setdefault(moment, Outbox()).texts, said.round % PAGES
            board.heard[page, rows[page]]["slot"] = len(texts)
            rows[page] += 1
            texts.append(said.text)

    def _impose(self, world: World, beliefs: Mapping[str, Any]) -> None:
        sites = self._network.site_index
        true_traits(world, drawn := np.empty((len(sites), 2)))
        for name, belief in (parse_action(Proposal, {"beliefs": beliefs}).beliefs or {}).items():
            if name not in sites:
                raise UsageError(f"beliefs: {unknown('warehouse', name, sites)}")
            character, (price, inflation) = world.characters[sites[name]], drawn[sites[name]]
            if belief.price is not None and price > 0:
                character["greed"] *= belief.price / price
            if belief.inflation is not None:
                character["inflation"] += belief.inflation - inflation
