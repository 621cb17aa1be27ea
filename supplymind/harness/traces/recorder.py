"""Writes a game's trace as it is played. An environment's subclass says what there is to see."""

import itertools
import json
import platform
from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from supplymind.harness.core import registry
from supplymind.harness.core.environment import Environment, Game
from supplymind.harness.core.models import Action, parse_action
from supplymind.harness.core.policies import is_privileged
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task
from supplymind.harness.core.transcripts import Transcript, is_model
from supplymind.harness.errors import ActionError
from supplymind.harness.traces import lines, places
from supplymind.harness.traces.lines import Json


class Recorder:
    """A round's `public` is the `state` before it and its `outcome`, and its `hidden` is built likewise."""

    @staticmethod
    def setting(game: Any) -> Json:
        """Public facts that never change."""
        return {}

    @staticmethod
    def state(game: Any) -> Json:
        """Public facts that the next decision rests on."""
        return {}

    @staticmethod
    def outcome(game: Any) -> Json:
        """Public facts about the last step, also when there has been none."""
        return {"text": game.render_text()}

    @staticmethod
    def hidden_setting(game: Any) -> Json:
        return {}

    @staticmethod
    def hidden_state(game: Any) -> Json:
        return {}

    @staticmethod
    def hidden_outcome(game: Any) -> Json:
        return {}

    @staticmethod
    def for_report(line: Json) -> Json:
        """A recorded round, with whatever else the report's scripts need."""
        return line

    def __init__(self, game: Game, case: Case, seed: int | None, pool: str, seat: str | None = None) -> None:
        """`seat` is the graded one, if that is not the main seat."""
        self.game: Any = game
        self.seat = seat
        self.rounds = 0
        self.total_reward = 0.0
        self.pending: Json = {}  # more fields for the round's line
        self.watch: Callable[[], None] | None = None  # called in a replay, whenever seats are about to act
        self._before: tuple[Json, Json] = {}, {}
        self._ended = False
        self._transcript: Transcript | None = None
        self._settings: dict[str | None, Json] = {}  # of the model in each seat, as last written
        self._path: Path | None = None
        self._claim: Callable[[], Path] | None = None
        header = {
            "type": "header",
            "format": lines.FORMAT_NAME,
            "format_version": lines.FORMAT,
            "versions": _versions(),
            "environment": game.scenario.environment,
            "task": game.scenario.name,
            "seed": seed,
            "pool": pool,
            **({"seat": seat} if seat else {}),
            "scenario": game.scenario.model_dump(mode="json"),
            "public": self.setting(game),
            "hidden": {"case_seed": case.seed, "anchors": case.anchors, **self.hidden_setting(game)},
        }
        self.lines = [lines.encode(header)]

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in self.lines)

    def write_to(self, place: object) -> None:
        """What has been recorded so far, and each round from now on. An earlier trace waits for a round."""
        path = places.as_path(place)
        places.check_place(path)
        if path.is_file() and not self.rounds:
            self.write_once_played(lambda: path)
            return
        if not self._ended:
            places.set_aside(path)
        places.write_trace(path, self.text)
        self._path = path

    def write_once_played(self, claim: Callable[[], Path]) -> None:
        """So that a reset which no step follows leaves no file."""
        self._claim = claim

    def credit(self, label: str | None, policy: Any, partner: str | None = None, drawn: bool = False) -> None:
        """Notes who chose the graded seat's coming action, or a partner's, and what it says about it.

        A partner that was `drawn` is a personality of the scenario, and no part of the line-up.
        """
        if partner is None:
            self.pending["policy"] = label
        else:
            self.pending.setdefault("personality_policies" if drawn else "partners", {})[partner] = label
        if is_privileged(policy):
            self.pending["privileged"] = True
        if is_model(policy) and (exchange := policy.exchange()):
            self._note_exchange(partner, policy.settings(), exchange)
        said = policy.remarks() if callable(getattr(policy, "remarks", None)) else None
        if isinstance(said, Mapping) and said:
            remarks = self.pending.setdefault("remarks", {})
            for name, text in said.items():
                first = " ".join(filter(None, [partner, str(name), self.moment()]))
                names = itertools.chain([first], (f"{first} ({number})" for number in itertools.count(2)))
                remarks[next(each for each in names if each not in remarks)] = str(text)

    def _note_exchange(self, partner: str | None, settings: Json, exchange: Json) -> None:
        if self._transcript is None:  # a fork goes on from what has been replayed
            earlier = [*map(json.loads, self.lines), self.pending]
            self._transcript = Transcript(each for line in earlier for each in line.get("exchanges", ()))
        about: Json = {"partner": partner} if partner else {}
        if self._settings.get(partner) != settings:
            about["settings"] = self._settings[partner] = settings
        told = {name: part for name, part in exchange.items() if name != "remarks"}  # the line has those
        self.pending.setdefault("exchanges", []).append(self._transcript.shortened(about | told))

    def moment(self) -> str:
        """Tells a remark from those that the same seat makes at another time in the round."""
        return ""

    def step(self, action: Action) -> tuple[float, dict[str, Any]]:
        """`game.step`, recorded."""
        written = action.model_dump()
        try:
            lines.encode(written)
        except ValueError as error:
            raise ActionError(f"malformed action: it cannot be written to the trace ({error})") from None
        self.open_round()
        reward, info = self.game.step(action)
        self.close_round(written, reward)
        return reward, info

    def open_round(self) -> None:
        self._before = self.state(self.game), self.hidden_state(self.game)

    def close_round(self, action: Json, reward: float) -> None:
        game, (public, hidden) = self.game, self._before
        line = {"type": "round", "round": self.rounds, "policy": None, "action": action, **self.pending}
        line |= {
            "reward": float(reward),
            "events": game.narrate(),
            "public": public | self.outcome(game),
            "hidden": hidden | self.hidden_outcome(game),
        }
        self.rounds, self.total_reward, self.pending = self.rounds + 1, self.total_reward + reward, {}
        self._add(line)
        if game.done:
            self.end()

    def end(self) -> None:
        """Of an episode that is over, or is given up."""
        if self._ended or not self.rounds:
            return
        self._ended = True
        self._add(
            {
                "type": "end",
                "rounds": self.rounds,
                "finished": bool(self.game.done),
                "total_reward": float(self.total_reward),
                "own_score": self.game.own_score(),
                "metrics": lines.finite_or_none(self.game.metrics()),
            }
        )
        if self._path and self.game.done:
            places.drop_set_aside(self._path)

    def _add(self, line: Json) -> None:
        self.lines.append(lines.encode(line))
        if self._claim:
            claim, self._claim = self._claim, None
            self.write_to(claim())
        elif self._path:
            # Opened for each line: a crash loses nothing, and there is no handle to close or to pickle.
            with places.writing(self._path), self._path.open("ab") as file:
                file.write(f"{self.lines[-1]}\n".encode())

    def __getstate__(self) -> Json:
        """A copy records in memory, since two games cannot share a file."""
        return vars(self) | {"_path": None, "_claim": None}

    # Replaying. Only a game in which other seats can act needs its own versions of these.

    @staticmethod
    def game_for_replay(task: Task, case: Case) -> Game:
        return task.new_game(case)

    def repeat_lead_up(self, recorded: Json) -> None:
        """Plays what came before the graded seat's decision in a recorded round."""

    def repeat(self, recorded: Json) -> None:
        """Plays the decision, and the rest of the round."""
        model = registry.environment(self.game.scenario.environment).action_model
        self.about_to_act()
        self.step(parse_action(model, recorded["action"]))

    def about_to_act(self) -> None:
        if self.watch:
            self.watch()


def recorder_class(environment: Environment) -> type[Recorder]:
    return environment.recorder or Recorder


def frame(game: Game) -> Json:
    """What a browser draws: the game as it stands and what came of its last step, and nothing hidden."""
    recorder = recorder_class(registry.environment(game.scenario.environment))
    return recorder.setting(game) | recorder.state(game) | recorder.outcome(game)


@cache
def _versions() -> dict[str, str]:
    packages = (registry.DISTRIBUTION, "numpy", "numba", "scipy")
    return {name: version(name) for name in packages} | {"python": platform.python_version()}
