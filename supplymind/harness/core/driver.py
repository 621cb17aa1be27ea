"""The one driver of an episode. `Episode` and the single envs are views of it."""

import copy
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Self, cast

import numpy as np

from supplymind.harness.core.environment import Game, Policy, SharedGame, Write
from supplymind.harness.core.grading import Anchors, Grade, Standing, grade, grade_among
from supplymind.harness.core.lineups import LineUp, Partner
from supplymind.harness.core.models import Scenario, parse_action
from supplymind.harness.core.policies import (
    BASELINE,
    REFERENCE,
    PolicyLike,
    policy_label,
    start_policy,
    takes_arrays,
    usage_of,
)
from supplymind.harness.core.pools import Case, keyed_seed
from supplymind.harness.core.rng import mix
from supplymind.harness.core.seeding import seeded_globals
from supplymind.harness.core.snapshots import deep_copy
from supplymind.harness.core.tasks import Task
from supplymind.harness.errors import FatalPolicyError, PartnerError, UsageError

OTHERS_PLAYED = "the anchors hold only against the scripted partners, and others played"


@dataclass
class Seated:
    """A policy that has been started for an episode."""

    label: str
    act: Policy
    usage: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.takes_arrays = takes_arrays(self.act)
        self._counts = callable(getattr(self.act, "usage", None))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Seated":
        other = copy.copy(self)
        other.act, other.usage = deep_copy(self.act, memo), dict(self.usage)
        return other

    def decide(self, observation: Any) -> Any:
        if not self._counts:
            return self.act(observation)
        before = usage_of(self.act)
        try:
            return self.act(observation)
        finally:  # tokens spent on a step that fails are still spent
            for name, count in usage_of(self.act).items():
                self.usage[name] = self.usage.get(name, 0) + count - before.get(name, 0)


class _Personality(Seated):
    """A scenario's own partner. What it draws at random is part of the case, so the anchors meet the same."""

    def __init__(self, partner: Partner, game: Game, seat: str) -> None:
        self._seed = keyed_seed(seat, "personality", game.case_seed)
        with seeded_globals(self._seed):
            super().__init__(partner.label, start_policy(partner.fresh(), game))

    def decide(self, observation: Any) -> Any:
        self._seed = mix(self._seed)
        with seeded_globals(self._seed):
            return super().decide(observation)


class Driver:
    """Holds a case, its line-up, the recorder and the grade.

    It waits for the `open_seats`, by default the graded one, and plays the partners in between. A view with
    a faster way to play a step may use it on `game`.
    """

    def __init__(
        self,
        task: Task,
        case: Case,
        public_seed: int | None = None,
        pool: str = "none",
        lineup: LineUp | None = None,
        *,
        recorder: Callable[..., Any] | None = None,  # its class, to record the episode
        open_seats: Collection[str] | None = None,
        game: Any = None,  # one that is under way, to go on with
    ) -> None:
        environment = task.environment
        self.task, self.case, self.public_seed, self.pool = task, case, public_seed, pool
        self.lineup = lineup = lineup or LineUp.of(task)
        self.open_seats = [lineup.seat] if open_seats is None else open_seats
        taken, has_plugins = [*self.open_seats, *lineup.partners], bool(task.scenario.plugins())
        if game is None and lineup.seating:
            # Until the case is drawn, any seat may turn out to have a policy.
            game = lineup.seating.game(
                task.scenario, case.seed, lineup.seating.roles if has_plugins else taken
            )
        self.game: Any = game or environment.game(task.scenario, case.seed)
        self.game.public_seed = public_seed
        drawn = cast(SharedGame, self.game).personality_policies() if has_plugins else {}
        self.others = {**lineup.partners, **lineup.personalities(task, drawn, taken)}  # all that Python plays
        self.steps, self.total_reward = 0, 0.0
        self.usage: dict[str, float] = {}  # what policies have counted in the graded seat: tokens, say
        self.partners: dict[str, Seated] = {}
        self.ungradable: str | None = None
        self.recorder: Any = None
        if recorder:
            graded_seat = None if lineup.in_main_seat else lineup.seat
            self.recorder = recorder(self.game, case, public_seed, pool, graded_seat)
        self._action_model = environment.action_model
        self._observation: Any = None
        self._defaults: dict[tuple[str, ...], Standing] = {}  # by graded seats
        self._arrays: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A copy observes for itself, since a policy may have edited what it was shown."""
        return vars(self) | {"_observation": None}

    def begin(self) -> Self:
        """Seats the partners that are not yet seated, and plays up to the first decision of an open seat."""
        if self.lineup.seating:
            for seat in self.others:
                self.seat_partner(seat)
            self.game.wait_for([*self.open_seats, *self.others])
            self.play_closed_phases()
        return self

    # The graded seat

    @property
    def observation(self) -> Any:
        if self._observation is None:
            lineup = self.lineup
            self._observation = (
                self.game.observe() if lineup.in_main_seat else self.game.observe_as(lineup.seat)
            )
        return self._observation

    def step(self, action: Any) -> tuple[float, dict[str, Any]]:
        """A step's reward and info. The observation, which costs more, is built only if it is then read."""
        return self._step(action, None)

    def start(self, policy: PolicyLike, label: str | None = None) -> Seated:
        found = self.lineup.find(policy, self.task.environment)
        if takes_arrays(found) and not self.lineup.seating:
            raise UsageError(f"{self.task.name} takes an array policy only through its envs")
        return Seated(label or policy_label(policy), start_policy(found, self.game), self.usage)

    def step_by(self, player: Seated) -> tuple[float, dict[str, Any]]:
        """A trace names the policy, and keeps its `remarks()`."""
        seen = self.shown_to(player, self.lineup.seat) if player.takes_arrays else self.observation
        return self._step(player.decide(seen), player)

    def play(self, policy: PolicyLike) -> Self:
        player = self.start(policy)
        while not self.game.done:
            self.step_by(player)
        return self

    def _step(self, action: Any, player: Seated | None) -> tuple[float, dict[str, Any]]:
        game, seat = self.game, self.lineup.seat
        alone = not self.partners and not (player and player.takes_arrays)
        checked = parse_action(self._action_model, action) if alone else self._check(seat, action)
        if game.done:
            return 0.0, {"error": "The episode is over: start a new one."}
        self._observation = None
        if alone:
            if self.recorder and player:
                self.recorder.credit(player.label, player.act)
            reward, info = (self.recorder or game).step(checked)
        else:
            reward, info = self._step_among_partners(checked, player)
        self.total_reward += reward
        self.steps += 1
        if game.public_seed is None and game.done:  # a seed that was drawn can no longer give the future away
            game.public_seed = self.public_seed
        return reward, info

    def _step_among_partners(self, write: Any, player: Seated | None) -> tuple[float, dict[str, Any]]:
        game, seat, round_before = self.game, self.lineup.seat, self.game.round
        for each in [write, *self.ask_partners()]:
            each()
        if self.recorder and player:
            self.recorder.credit(player.label, player.act)
        self.advance([seat])
        self.play_closed_phases()
        return game.payoff(seat) if game.round > round_before else (0.0, {})

    # The other seats

    def seat_partner(self, seat: str) -> Seated:
        if seat not in self.partners:
            partner = self.others[seat]
            try:
                if seat in self.lineup.partners:
                    self.partners[seat] = Seated(partner.label, start_policy(partner.fresh(), self.game))
                else:
                    self.partners[seat] = _Personality(partner, self.game, seat)
            except (Exception, SystemExit) as error:
                raise self._blamed(seat, error) from error
        return self.partners[seat]

    def ask_partners(self) -> list[Write]:
        """All are asked before any action is written, so that none sees another's."""
        writes = []
        for seat, partner in self.partners.items():
            if self.game.acts(seat):
                seen = self.shown_to(partner, seat)
                try:
                    writes.append(self._check(seat, partner.decide(seen)))
                except (Exception, SystemExit) as error:
                    raise self._blamed(seat, error) from error
        return writes

    def advance(self, acted: Iterable[str] = ()) -> None:
        """Plays the actions that have been written. `acted` are the open seats that gave one."""
        game, recorder = self.game, self.recorder
        if recorder is None:
            game.advance()
            return
        for seat, partner in self.partners.items():
            if game.acts(seat):
                recorder.credit(partner.label, partner.act, seat, seat not in self.lineup.partners)
        recorder.before_phase([*acted, *self.partners])
        game.advance()
        recorder.after_phase()

    def play_closed_phases(self) -> bool:
        """Those in which no open seat acts. Returns whether there were any."""
        game, played = self.game, False
        while not (game.done or any(map(game.acts, self.open_seats))):
            for write in self.ask_partners():
                write()
            self.advance()
            played = True
        return played

    def usage_of_all(self) -> dict[str, float]:
        """The graded seat's counts, and each partner's as SEAT/NAME."""
        seats = self.partners.items()
        return self.usage | {f"{seat}/{name}": n for seat, each in seats for name, n in each.usage.items()}

    def shown_to(self, player: Seated, seat: str) -> Any:
        if player.takes_arrays:
            return self._arrays_of(seat).observe()
        return self.game.observe_as(seat) if self.lineup.seating else self.game.observe()

    def _check(self, seat: str, action: Any) -> Write:
        return (
            self._arrays_of(seat).check(action)
            if isinstance(action, np.ndarray)
            else self.game.check(seat, action)
        )

    def _arrays_of(self, seat: str) -> Any:
        if seat not in self._arrays and self.lineup.seating:
            self._arrays[seat] = self.lineup.seating.arrays(self.game, seat)
        return self._arrays[seat]

    def _blamed(self, seat: str, error: BaseException) -> BaseException:
        partner = self.others[seat]
        who = f"the partner in {seat} ({partner.label})"
        if partner.borrowed:
            error.add_note(f"Raised by {who}.")
            raise error
        if isinstance(error, FatalPolicyError) or (
            isinstance(error, UsageError) and seat not in self.partners
        ):
            return FatalPolicyError(f"{who} cannot play: {error}")
        return PartnerError(f"{who} failed in round {self.game.round}: {type(error).__name__}: {error}", seat)

    # The grade

    @property
    def result(self) -> float:
        """What is graded: the task's own score where it has one, and otherwise the seat's total reward."""
        if self.lineup.seating:
            return self.game.total_utilities()[self.lineup.seat]
        own_score = self.game.own_score()
        return self.total_reward if own_score is None else own_score

    @property
    def conduct(self) -> dict[str, float]:
        """The graded seat's. None is told before the end, when it would give the truth away."""
        if not (self.lineup.seating and self.game.done):
            return {}
        return self.game.conduct(self.lineup.seat, {*self.others, *self.open_seats})

    def standing(self, lineup: LineUp | None = None) -> Standing:
        lineup = lineup or self.lineup
        if not lineup.seating:
            return Standing(self.result)
        totals = self.game.total_utilities()
        result = fmean(totals[seat] for seat in (lineup.seat, *lineup.fellows))
        return Standing(result, None if lineup.in_main_seat else totals[lineup.seating.main])

    def grade(self, lineup: LineUp | None = None) -> Grade:
        """Instant for a case from a bank. Otherwise the anchors are played first, and with partners the
        seat's default player is. `lineup` tells the same episode from another of its seats."""
        if self.ungradable:
            raise UsageError(self.ungradable)
        anchors = self.case.anchors or compute_anchors(self.task, self.case.seed)
        self.case = Case(self.case.seed, anchors)
        lineup = lineup or self.lineup
        if not lineup.partners:
            return grade(self.standing(lineup).result, anchors, self.game.own_score())
        if (seats := (lineup.seat, *lineup.fellows)) not in self._defaults:
            self._defaults[seats] = play_default(self.task, self.case, lineup, self.public_seed)
        return grade_among(self.standing(lineup), self._defaults[seats], anchors)


def play_default(task: Task, case: Case, lineup: LineUp, public_seed: int | None = None) -> Standing:
    """What the seat's default player achieves among the same partners."""
    return Driver(task, case, public_seed, lineup=lineup).begin().play(lineup.default_player).standing()


def compute_anchors(task: Task, case_seed: int) -> Anchors:
    """The reference cannot see a scenario's Python, so there the plain case's gap is the scale."""

    def result(scenario: Scenario, policy: str) -> float:
        return Driver(Task(scenario), Case(case_seed)).begin().play(policy).result

    if not task.scenario.plugins():
        return Anchors(result(task.scenario, BASELINE), result(task.scenario, REFERENCE))
    plain = Task(task.scenario.plain())
    anchors = plain.stored_anchors(case_seed) or compute_anchors(plain, case_seed)
    baseline = result(task.scenario, BASELINE)
    return Anchors(baseline, max(anchors) + (baseline - anchors.baseline))
