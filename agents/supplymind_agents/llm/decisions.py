"""A reward for a single decision, so that GRPO trains on the prompts and answers of exported chats."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from supplymind.harness.core.lineups import LineUp, Partners
from supplymind.harness.core.policies import PolicyLike, policy_label
from supplymind.harness.core.tasks import TaskLike, load_task
from supplymind.harness.episode import Episode
from supplymind.harness.errors import UsageError
from supplymind_agents.llm.briefings import briefing_for
from supplymind_agents.llm.briefings.base import NOTES_RULE, TERSE_RULES
from supplymind_agents.llm.conversation import Message, Reply
from supplymind_agents.llm.settings import Play
from supplymind_agents.llm.text_env import reward_of


class DecisionReward:
    """A reward function for TRL, over the rows that `read_chats` gives for this policy, task and seat.

    The policy plays up to a row's step, the model's answer is played there, and the policy plays on to the
    end. The reward is that episode's normalized result, less `penalty` if the answer was not legal.
    """

    __name__ = "decision"  # TRL's name for it in the logs

    def __init__(
        self,
        policy: PolicyLike,
        task: TaskLike,
        *,
        penalty: float = 1.0,
        seat: str | None = None,
        partners: Partners | None = None,
    ) -> None:
        self._task, self._penalty, self._label = load_task(task), penalty, policy_label(policy)
        self._policy = LineUp.of(self._task, partners, seat).find(policy, self._task.environment)
        self._episode = partial(Episode, self._task, seat=seat, partners=partners)

    def __call__(
        self,
        prompts: Sequence[list[Message]],
        completions: Sequence[list[Message]],
        pool: Sequence[str],
        seed: Sequence[int],
        step: Sequence[int],
        **other_columns: Any,
    ) -> list[float | None]:
        return [self._reward(*row) for row in zip(prompts, completions, pool, seed, step, strict=True)]

    def _reward(self, prompt: list[Message], answer: list[Message], pool: str, seed: int, step: int) -> float:
        episode = self._episode(seed, pool=pool)
        act, fault = episode.driver.start(self._policy).act, None
        rules, briefing = prompt[0]["content"], None
        play = Play(terse=rules == TERSE_RULES, notes=NOTES_RULE in rules)
        while not episode.done:
            action = act(episode.observation)  # also at the model's step, since the policy may learn from it
            if episode.steps <= step:
                briefing = briefing_for(episode.observation, play, briefing)
            if briefing and episode.steps == step:
                briefing.focus_on(briefing.parse(action))
                if briefing.situation() != prompt[-1]["content"]:
                    raise self._mismatch(seed, step)
                action, fault = briefing.judge(Reply(answer[-1].get("content") or ""))
                action = briefing.forfeit(action)[0] if fault else action
            episode.step(action)
        if step >= episode.steps:
            raise self._mismatch(seed, step)
        return reward_of(episode, "normalized") - (self._penalty if fault else 0)

    def _mismatch(self, seed: int, step: int) -> UsageError:
        return UsageError(
            f"the chat of seed {seed}, step {step} is not what {self._label} meets on {self._task.name}:"
            " export the chats with this release, task, seat and policy, which must repeat its play"
        )
