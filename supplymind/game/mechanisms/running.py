"""Plays a game that has mechanisms: the engine stops between its steps, and each mechanism is called."""

import copy
import traceback
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from supplymind.game.engine import play
from supplymind.game.mechanisms.market import Ledger, Market, as_data
from supplymind.game.network import Network
from supplymind.game.phases import role_of
from supplymind.game.rules.codes import Phase
from supplymind.game.rules.state import World
from supplymind.game.scenario import DRIVERS, ORCHESTRATOR
from supplymind.game.scenario.mechanisms import mechanism_class
from supplymind.game.talks.proposing import is_between_turns, is_last_turn
from supplymind.game.views import typed
from supplymind.game.views.observing import Wording
from supplymind.game.views.public_rules import RulesBySeat
from supplymind.harness.core.models import parse_action
from supplymind.harness.errors import ActionError, MechanismError, UsageError, brief

# The hooks that are called where the engine stops
HOOKS: dict[int, tuple[str, ...]] = {
    Phase.DRAFT: ("before publish",),
    Phase.PROPOSE: ("after publish", "before propose"),
    Phase.CONSIDER: ("after propose", "before respond"),
    Phase.SERVE: ("after respond", "before serve"),
    Phase.CLOSE: ("after serve",),
}
STOPS = sum(1 << phase for phase in HOOKS)


def parse_extras(mechanisms: Mapping[str, Any], seat: str, extras: Mapping[str, Any]) -> dict[str, BaseModel]:
    """What a seat's action gives to each of a scenario's mechanisms."""
    parsed = {}
    for name, given in extras.items():
        if name not in mechanisms:
            has = f"it has {', '.join(mechanisms) or 'none'}"
            raise ActionError(f"malformed action: extras: the scenario has no mechanism {brief(name)}; {has}")
        kind = mechanism_class(name)
        if kind.action_model is None or role_of(seat) not in kind.actors:
            raise ActionError(f"malformed action: extras.{name}: it takes no action from the {role_of(seat)}")
        try:
            # By way of JSON, so that the mechanism is given the very same in a replay.
            parsed[name] = parse_action(kind.action_model, as_data(given))
        except ValueError as error:
            fault = str(error).removeprefix("malformed action: ")
            raise ActionError(f"malformed action: extras.{name}: {fault}") from None
    return parsed


class Running:
    """The mechanisms of one game, in the scenario's order."""

    def __init__(self, network: Network, world: World, case_seed: int) -> None:
        self.network, self._settings = network, network.scenario.mechanisms
        self._mechanisms = {
            name: mechanism_class(name).parse(copy.deepcopy(settings))
            for name, settings in self._settings.items()
        }
        self.streams = {
            name: np.random.default_rng([int(case_seed), zlib.crc32(name.encode())])
            for name in self._settings
        }
        self.rules = RulesBySeat()
        self.ledger, self.last_round = Ledger(), Ledger()
        self.trust: list[float] = []  # as the last round left it
        self.written: dict[str, dict[str, Any]] = {}  # the extras of this phase's actions, by seat
        self.proposed: dict[str, Any] = {}  # those of the orchestrator's last action
        self._failure: str | None = None
        play(world, STOPS, True, np.uint64(case_seed))
        self._stop(world, {})

    def play_until(self, world: World, wording: Wording, stops: int) -> None:
        self._check_sound()
        if world.clock["phase"] == Phase.PROPOSE:
            self.proposed = self.written.get(ORCHESTRATOR, {})
        for seat, extras in self.written.items():
            for name, action in parse_extras(self._settings, seat, extras).items():
                self.ledger.actions.setdefault(name, {})[seat] = action
        self.written = {}
        while True:
            play(world, stops | STOPS, False, np.uint64(0))
            self._stop(world, wording)
            if world.clock["phase"] == Phase.OVER or stops >> int(world.clock["phase"]) & 1:
                return

    def _stop(self, world: World, wording: Wording) -> None:
        phase = int(world.clock["phase"])
        if phase in (Phase.DRAFT, Phase.OVER):
            self.last_round, self.ledger = self.ledger, Ledger()
            self.trust = world.minds["trust"].tolist()
        if (phase == Phase.PROPOSE and is_between_turns(world)) or (
            phase == Phase.CONSIDER and not is_last_turn(world)
        ):
            return
        # A round that is left halfway, if only by Ctrl-C, cannot go on: the engine would trust its state.
        self._failure = "the round was interrupted"
        if phase == Phase.SERVE:
            self._restore_signals(world)
        for hook in HOOKS.get(phase, ()):
            method, of_phase = hook.split()
            for name in self._mechanisms:
                self._call(name, hook, world, wording, method, of_phase)
        if phase == Phase.CLOSE:
            self._book(world)
        self._failure = None

    def _restore_signals(self, world: World) -> None:
        """The sites go by what was asked for and what came of it, whoever sent it."""
        ledger, names = self.ledger, self.network
        for (side, holder, good), units in ledger.withdrawn.items():
            world.signals[holder, good][side] += units
        ledger.moved.update(ledger.withdrawn)
        for move in ledger.moves:
            if move["sku"] != DRIVERS:
                world.shelves[names.holders.index(move["target"]), names.sku_index[move["sku"]]]["helped"] = (
                    True
                )

    def _book(self, world: World) -> None:
        for term, amount in self.ledger.terms.items():
            world.terms[term] += amount
        for holder, amount in self.ledger.utilities.items():
            world.utilities[holder]["last"] += amount

    def _call(self, name: str, hook: str, world: World, wording: Wording, method: str, argument: str) -> Any:
        market = Market(self, name, hook, world, wording)
        try:
            result = getattr(self._mechanisms[name], method)(argument, market)
            return as_data(result) if method == "observe" else None
        except (Exception, SystemExit) as error:
            where = f"in {method}({argument!r}) of round {world.clock['round']}"
            self._failure = f"the mechanism {name!r} failed {where}: {_in_words(error)}"
            raise MechanismError(self._failure) from error
        finally:
            market._open_world = None

    def _check_sound(self) -> None:
        if self._failure:
            raise MechanismError(f"this episode cannot go on, as {self._failure}")

    def shown_to(self, seat: str, world: World, wording: Wording) -> dict[str, Any]:
        """The fields that they add to the seat's observation."""
        self._check_sound()
        extras = {
            name: self._call(name, "observe", world, wording, "observe", seat) for name in self._mechanisms
        }
        events = copy.deepcopy(self.last_round.events + self.ledger.events)
        return {
            "extras": {name: shown for name, shown in extras.items() if shown is not None},
            "events": [typed.Event(**event) for event in events],
        }


def _in_words(error: BaseException) -> str:
    """With the last line that it reached in the mechanism's file, as the command line shows no traceback."""
    words = str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if frame.filename == frames[0].filename and frame.name != "as_data"]
    return f"{words} ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else words
