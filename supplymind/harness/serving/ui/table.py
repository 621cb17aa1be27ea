"""An episode as the page plays it: with a log that outlives a reload, and a policy to ask for advice."""

import secrets
from typing import Any

from supplymind.harness.core.driver import Seated
from supplymind.harness.core.environment import Policy
from supplymind.harness.core.policies import start_policy
from supplymind.harness.episode import Episode, Step, episode_of_case
from supplymind.harness.serving.wire import Wire

PERSON = "a person"


class Adviser:
    """A policy that follows an episode. It sees each observation once, as it would when playing."""

    def __init__(self, name: str, policy: Policy | type, episode: Episode) -> None:
        self.name, self._episode = name, episode
        self._act = start_policy(policy, episode.game)
        self._steps_seen = 0
        self._action: Any = None

    def action(self, played: list[Any]) -> Any:
        episode = self._episode
        if self._steps_seen < episode.steps <= len(played):  # it has missed some moves
            again = episode_of_case(episode.task, episode.case, episode.game.public_seed)
            for action in played:
                if again.steps >= self._steps_seen:
                    self._act(again.observation)
                again.driver.step(action)
        if self._steps_seen <= episode.steps:
            model = episode.task.environment.action_model
            self._action = model.model_validate(self._act(episode.observation))
            self._steps_seen = episode.steps + 1
        return self._action


class Table:
    def __init__(self, episode: Episode, wire: Wire) -> None:
        self.episode, self._wire = episode, wire
        self._name = secrets.token_hex(4)
        self._log: list[dict[str, Any]] = []
        self._played: list[Any] = []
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
            "log": self._log,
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
        reward, info = episode.driver.step_by(Seated(player, lambda _: action))
        self._played.append(action)
        lines, ended = wire.narrate(episode, before, action), wire.rounds_played(episode) > round
        if lines or ended:
            self._log.append(
                {
                    "round": round,
                    "player": "you" if player == PERSON else player,
                    "reward": reward if ended else None,
                    "illegal": wire.complaint(Step(episode.observation, reward, episode.done, info)),
                    "lines": lines,
                }
            )

    def advice(self, name: str, policy: Policy | type) -> Any:
        if self._adviser is None or self._adviser.name != name:
            self._adviser = Adviser(name, policy, self.episode)
        return self._adviser.action(self._played)
