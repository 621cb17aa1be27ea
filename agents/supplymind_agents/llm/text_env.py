"""Any task as text: the messages that the llm policy would send, and a reward for the answers."""

import copy
from typing import Any

from pydantic_core import to_json

from supplymind.harness.core.driver import Seated, compute_anchors
from supplymind.harness.core.fresh import secret_for
from supplymind.harness.core.grading import Anchors
from supplymind.harness.core.lineups import Partners
from supplymind.harness.core.models import Action, View
from supplymind.harness.core.pools import FRESH, Case, check_pool
from supplymind.harness.core.rng import MASK
from supplymind.harness.core.tasks import TaskLike, load_task
from supplymind.harness.episode import Episode
from supplymind.harness.errors import UsageError, unknown
from supplymind.harness.traces.places import TracePlace
from supplymind.harness.traces.series import TraceSeries
from supplymind_agents.llm.briefings import briefing_for
from supplymind_agents.llm.briefings.words import lines
from supplymind_agents.llm.conversation import Message, Reply
from supplymind_agents.llm.player import Decision, Player
from supplymind_agents.llm.settings import check_play

REWARDS = ("normalized", "score", "raw_reward")
BY_TOOL = "If you have tools, call the tool `act` with that object as its `action`."
OVER = "The episode is over."
LABEL = "text"  # the player's name in a trace

_known_anchors: dict[tuple[str, int], Anchors] = {}
_process_secret = secret_for()


class _TextPlayer(Player):
    """As a policy, it plays what has been decided, so that a trace keeps the prompts and the replies."""

    def __call__(self, observation: View) -> Action | None:
        return self.decision.action if self.decision else None


class TextEnv:
    """Send `messages` to a model, and give its reply to `act`.

    It also has the shape of TRL's `environment_factory`, which makes a tool of each public method but
    `reset` and `get_reward`. So `act` is the only other one.

    Args:
        task: Or give one to `reset`.
        pool: In "fresh", `reset()` draws a new case. `reset(seed=...)` gives all instances in a process the
            same one, as the rollouts of a group need.
        key: A secret under which seeds lead to other cases, the same in every process.
        reward: "normalized", "score" or "raw_reward".
        trace: A folder or a file to record the episodes in, or True for `episode.trace` alone.
        **settings: `retries`, `history`, `terse`, `notes`, `beliefs` and `fallback`, as for `LlmPolicy`.
    """

    def __init__(
        self,
        task: TaskLike | None = None,
        *,
        pool: str = "train",
        key: str | None = None,
        reward: str = "normalized",
        partners: Partners | None = None,
        seat: str | None = None,
        trace: TracePlace = None,
        **settings: Any,
    ) -> None:
        if reward not in REWARDS:
            raise UsageError(unknown("reward", reward, REWARDS))
        self._task = None if task is None else load_task(task)
        self._pool = pool if pool == FRESH else check_pool(pool)
        self._key, self._reward = key, reward
        self._traces = None if trace is None or trace is False else TraceSeries(trace)
        self._play = check_play(**settings)
        self._partners, self._seat = partners, seat
        self._next_seed = 0
        self._decision: Decision | None = None
        # No property, since TRL reads every attribute of an instance before its first reset.
        self.episode: Episode | None = None

    @property
    def messages(self) -> list[Message]:
        """The chat that asks for the next answer. Empty before a reset, and once the episode is over."""
        return self._decision.messages if self._decision else []

    def reset(self, task: TaskLike | None = None, seed: int | None = None, **row: Any) -> str:
        """The rules and the first situation. A dataset row's other columns are ignored."""
        task = task or self._task
        if task is None:
            raise UsageError("give TextEnv a task, or give the dataset a 'task' column")
        key = self._key
        if self._pool == FRESH and seed is not None:
            key = key or _process_secret
        # Never at random: the rollouts of a group must meet the same case.
        seed = self._next_seed if seed is None else seed
        self.episode = Episode(
            task,
            seed,
            pool=self._pool,
            key=key,
            trace=self._traces is not None,
            partners=self._partners,
            seat=self._seat,
        )
        if self._traces:
            self._traces.add(self.episode.driver.recorder, self.episode.task.name, self.episode.seed)
        self._next_seed, self._player = (self.episode.seed + 1) & MASK, _TextPlayer(self._play, model=LABEL)
        rules = briefing_for(self.episode.observation, self._play).rules()
        return f"\n\n{rules}\n{BY_TOOL}\n\n{self._next_question()}"  # TRL appends this to the row's prompt

    def act(self, action: dict) -> str:
        """Plays one step, and returns the next situation or what is wrong with the action.

        Args:
            action: One JSON object, with the fields that the rules list.
        """
        decision = self._decision
        if self._started().done or decision is None:
            return OVER
        decision.take(Reply(action if isinstance(action, str) else to_json(action, fallback=repr).decode()))
        if decision.action is None:
            return decision.messages[-1]["content"]
        self._play_decision()
        return self._next_question(decision.seat.news)

    def get_reward(self) -> float:
        """An unfinished episode is graded as if the model did nothing from here on."""
        episode = copy.copy(self._started())
        while not episode.done:
            episode.step(briefing_for(episode.observation).idle())
        return reward_of(episode, self._reward)

    def _started(self) -> Episode:
        if self.episode is None:
            raise UsageError("call reset() first")
        return self.episode

    def _play_decision(self) -> None:
        driver = self._started().driver
        driver.usage.update(self._player.usage())
        driver.step_by(Seated(LABEL, self._player))

    def _next_question(self, news: str = "") -> str:
        episode = self._started()
        while not episode.done:
            self._decision = self._player.decide(episode.observation)
            if self._decision.action is None:
                return self._decision.question
            self._play_decision()
        self._decision = None
        return news + lines(briefing_for(episode.observation).outcome(), OVER)


def reward_of(episode: Episode, kind: str) -> float:
    """The rollouts of a group share a case, so its reference is played once for all of them."""
    if kind == "raw_reward":
        return episode.result
    if episode.case.anchors is None:
        key = episode.task.scenario.fingerprint(), episode.case.seed
        if key not in _known_anchors:
            _known_anchors[key] = compute_anchors(episode.task, episode.case.seed)
        episode.case = Case(episode.case.seed, _known_anchors[key])
    return getattr(episode.grade(), kind)
