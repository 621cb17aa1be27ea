"""An episode as the page plays it: with a log that outlives a reload, and a policy to ask for advice."""

import secrets
from typing import Any

from supplymind.harness.core.driver import Seated
from supplymind.harness.core.environment import Policy
from supplymind.harness.core.policies import start_policy
from supplymind.harness.episode import Episode
from supplymind.harness.serving.wire import Wire

PERSON = "a person"


class Adviser:
    """A policy that follows an episode. It sees each observation once, as it would when playing."""

    def __init__(self, name: str, policy: Policy | type, episode: Episode) -> None:
        self._name, self._episode = name, episode
        self._act = start_policy(policy, episode.game)
        self._step = episode.steps - 1
        self._action: Any = None

    def follows(self, name: str) -> bool:
        return name == self._name and self._episode.steps <= self._step + 1

    def action(self) -> Any:
        episode = self._episode
        if episode.steps > self._step:
            model = episode.task.environment.action_model
            self._action, self._step = model.model_validate(self._act(episode.observation)), episode.steps
        return self._action


class Table:
    def __init__(self, episode: Episode, wire: Wire) -> None:
        self.episode, self._wire = episode, wire
        self._name = secrets.token_hex(4)
        self._log: dict[int, dict[str, Any]] = {}  # by round
        self._adviser: Adviser | None = None

    @property
    def moment(self) -> str:
        """A move names the moment that it was made for, so one that is sent twice is played once."""
        return f"{self._name}:{self.episode.steps}"

    def scene(self) -> dict[str, Any]:
        episode, wire, seed = self.episode, self._wire, self.episode.game.public_seed
        return {
            "moment": self.moment,
            "task": episode.task.name,
            "seed": None if seed is None else str(seed),  # JavaScript would round a large one
            "seat": episode.seat,
            "partners": episode.driver.lineup.labels,
            "steps": episode.steps,
            "rounds": wire.rounds_played(episode),
            "done": episode.done,
            "total_reward": episode.total_reward,
            "observation": episode.observation,
            "frame": wire.frame(episode),
            "log": list(self._log.values()),
            "idle_action": None if episode.done else wire.idle_action(episode),
        }

    def play(self, action: Any, player: str) -> None:
        """And then whatever steps leave the seat nothing to decide."""
        self._step(action, player)
        while not (self.episode.done or self._wire.has_a_choice(self.episode)):
            self._step(self._wire.idle_action(self.episode), player)

    def _step(self, action: Any, player: str) -> None:
        episode, wire = self.episode, self._wire
        round, before = wire.rounds_played(episode), episode.observation
        reward, _ = episode.driver.step_by(Seated(player, lambda _: action))
        told = self._log[round]["lines"] if round in self._log else []
        self._log[round] = {
            "round": round,
            "player": "you" if player == PERSON else player,
            "reward": reward if wire.rounds_played(episode) > round else None,
            "lines": wire.narrate(episode, before, action, told),
        }

    def advice(self, name: str, policy: Policy | type) -> Any:
        if not (self._adviser and self._adviser.follows(name)):
            self._adviser = Adviser(name, policy, self.episode)
        return self._adviser.action()
