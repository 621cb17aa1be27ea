"""Any task as text, in the shape of TRL's `environment_factory`."""

import copy
from typing import Any

from pydantic_core import to_json

from supplymind.harness.core.episode import Episode, compute_anchors
from supplymind.harness.core.grading import Anchors
from supplymind.harness.core.models import Action
from supplymind.harness.core.pools import Case, check_pool
from supplymind.harness.core.rng import MASK
from supplymind.harness.core.tasks import TaskLike, load_task
from supplymind.harness.errors import ActionError, UsageError, unknown
from supplymind_agents.llm.briefings import briefing_for
from supplymind_agents.llm.settings import DEFAULT_RETRIES

REWARDS = ("normalized", "score", "raw_reward")
ANSWER_BY_TOOL = "At each step, call the tool `act` with one JSON object as its `action`."
OVER = "The episode is over."

_known_anchors: dict[tuple[str, int], Anchors] = {}


class TextEnv:
    """`reset` and `act` return text. TRL makes every other public method a tool, so there is none."""

    def __init__(
        self, task: TaskLike | None = None, *, pool: str = "train", reward: str = "normalized"
    ) -> None:
        if reward not in REWARDS:
            raise UsageError(unknown("reward", reward, REWARDS))
        self._task = None if task is None else load_task(task)
        self._pool, self._reward = check_pool(pool), reward
        self._next_seed = 0
        self._faults = 0  # at this step
        # No property, since TRL reads every attribute of an instance before its first reset.
        self.episode: Episode | None = None

    def reset(self, task: TaskLike | None = None, seed: int | None = None, **row: Any) -> str:
        """The rules and the first situation. A dataset row's other columns are ignored."""
        task = task or self._task
        if task is None:
            raise UsageError("give TextEnv a task, or give the dataset a 'task' column")
        # Never at random: the rollouts of a group must meet the same case.
        self.episode = Episode(task, self._next_seed if seed is None else seed, pool=self._pool)
        self._next_seed, self._faults = (self.episode.seed + 1) & MASK, 0
        rules = briefing_for(self.episode.observation).rules(ANSWER_BY_TOOL)
        return f"\n\n{rules}\n\n{self._next_situation()}"  # TRL appends this to the row's prompt

    def act(self, action: dict) -> str:
        """Plays one step, and returns the next situation or what is wrong with the action.

        Args:
            action: One JSON object, with the fields that the rules list.
        """
        episode = self._started()
        if episode.done:
            return OVER
        briefing = briefing_for(episode.observation)
        parsed: Action | None = None
        try:
            parsed = briefing.read(_as_text(action))
            fault = briefing.fault(parsed)
        except ActionError as error:
            fault = str(error)
        news = ""
        if fault and self._faults < DEFAULT_RETRIES:
            self._faults += 1
            return f"Error: {fault}. Nothing was played. Act again."
        if fault:
            parsed, outcome = briefing.forfeit(parsed)
            news = f"Error: {fault}. {outcome}\n\n"
        self._faults = 0
        episode.step(parsed)
        return news + self._next_situation()

    def get_reward(self) -> float:
        """An unfinished episode is graded as if the model did nothing from here on."""
        episode = copy.copy(self._started()).play("noop")
        if self._reward == "raw_reward":
            return episode.result
        episode.case = Case(episode.case.seed, episode.case.anchors or _anchors(episode))
        return getattr(episode.grade(), self._reward)

    def _started(self) -> Episode:
        if self.episode is None:
            raise UsageError("call reset() first")
        return self.episode

    def _next_situation(self) -> str:
        episode = self._started()
        while not episode.done:
            briefing = briefing_for(episode.observation)
            if (forced := briefing.forced_action()) is None:
                return briefing.situation()
            episode.step(forced)
        return OVER


def _as_text(action: object) -> str:
    return action if isinstance(action, str) else to_json(action, fallback=repr).decode()


def _anchors(episode: Episode) -> Anchors:
    """The rollouts of a group share a case, so its reference is played once for all of them."""
    key = episode.task.scenario.fingerprint(), episode.case.seed
    if key not in _known_anchors:
        _known_anchors[key] = compute_anchors(episode.task, episode.case.seed)
    return _known_anchors[key]
