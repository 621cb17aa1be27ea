"""One graded episode of any task, through typed observations and actions."""

import copy
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from supplymind.harness.core.environment import Policy
from supplymind.harness.core.grading import Anchors, Grade, grade
from supplymind.harness.core.models import parse_action
from supplymind.harness.core.policies import PolicyLike, find_policy, policy_label, start_policy, usage_of
from supplymind.harness.core.pools import Case, check_seed
from supplymind.harness.core.tasks import Task, TaskLike, load_task
from supplymind.harness.errors import UsageError, unknown

if TYPE_CHECKING:
    from supplymind.harness.traces.recorder import Recorder
    from supplymind.harness.traces.trace import Trace

TracePlace = str | os.PathLike[str] | bool | None  # True records in memory alone

BASELINE = "reactive"
REFERENCE = "reference"


@dataclass(frozen=True)
class Step:
    observation: Any
    reward: float
    done: bool
    info: dict[str, Any]


class Episode:
    """A task's name or a scenario file's path, and a seed, lead to one case. `seed=None` picks at random.

    `trace` is a file to record the episode in, or True to record it for `episode.trace` alone.
    """

    def __init__(
        self,
        task: TaskLike,
        seed: int | None = 0,
        *,
        pool: str = "test",
        key: str | None = None,
        trace: TracePlace = None,
    ) -> None:
        self.task = load_task(task)
        self.seed = check_seed(seed)
        self.pool = pool
        self._start(self.task.case(self.seed, pool, key), self.seed, trace)

    def _start(self, case: Case, public_seed: int | None, trace: TracePlace) -> None:
        self.case = case
        self.game = self.task.new_game(case)
        self.game.public_seed = public_seed
        self._action_model = self.task.environment.action_model
        self.total_reward = 0.0
        self.steps = 0
        self._observation: Any = None
        self.usage: dict[str, float] = {}  # what policies have counted in this episode: tokens, say
        self._ungradable: str | None = None
        self._recorder: Recorder | None = None
        if trace is not None and trace is not False:
            from supplymind.harness.traces.recorder import recorder_class

            self._recorder = recorder_class(self.task.scenario)(self.game, case, public_seed, self.pool)
            if trace is not True:
                self._recorder.write_to(trace)

    @property
    def trace(self) -> "Trace":
        """What has been recorded so far."""
        from supplymind.harness.traces.trace import not_recorded, trace_of

        if self._recorder is None:
            raise not_recorded()
        return trace_of(self._recorder.lines)

    @property
    def observation(self) -> Any:
        if self._observation is None:
            self._observation = self.game.observe()
        return self._observation

    @property
    def done(self) -> bool:
        return self.game.done

    @property
    def result(self) -> float:
        """What is graded: the task's own score where it has one, and otherwise the total reward."""
        own_score = self.game.own_score()
        return self.total_reward if own_score is None else own_score

    def step(self, action: Any) -> Step:
        """A malformed action raises `ActionError`. Neither it nor a step after the end changes anything."""
        reward, info = self._advance(action)
        return Step(self.observation, reward, self.done, info)

    def _advance(self, action: Any) -> tuple[float, dict[str, Any]]:
        """A step's reward and info. The observation, which costs more, is built only if it is then read."""
        parsed = parse_action(self._action_model, action)
        if self.done:
            return 0.0, {"error": "The episode is over: start a new one."}
        reward, info = (self._recorder or self.game).step(parsed)
        self.total_reward += reward
        self.steps += 1
        self._observation = None
        return reward, info

    def _step_by(self, act: Policy, label: str) -> Step:
        """A step by a policy that has been started. A trace names it, and keeps its `remarks()`."""
        before = usage_of(act)
        try:
            action = act(self.observation)
        finally:  # tokens spent on a step that fails are still spent
            for name, count in usage_of(act).items():
                self.usage[name] = self.usage.get(name, 0) + count - before.get(name, 0)
        if self._recorder:
            action = parse_action(self._action_model, action)
            self._recorder.credit(label, act)
        return self.step(action)

    def rollout(self, policy: PolicyLike) -> Iterator[Step]:
        """Lets a policy play on to the end, a step at a time."""
        act = start_policy(find_policy(policy, self.task.environment), self.game)
        while not self.done:
            yield self._step_by(act, policy_label(policy))

    def play(self, policy: PolicyLike) -> Self:
        for _ in self.rollout(policy):
            pass
        return self

    def grade(self) -> Grade:
        """Instant for a case from a bank; any other is first played by the baseline and the reference."""
        if not self.done:
            raise UsageError(f"the episode can be graded once it is done; it is at round {self.steps}")
        if self._ungradable:
            raise UsageError(self._ungradable)
        anchors = self.case.anchors or compute_anchors(self.task, self.case.seed)
        self.case = Case(self.case.seed, anchors)
        return grade(self.result, anchors, self.game.own_score())

    def render(self, mode: str = "ansi") -> Any:
        if mode not in ("ansi", "rgb_array"):
            raise UsageError(unknown("render mode", mode, ("ansi", "rgb_array")))
        return self.game.render_text() if mode == "ansi" else self.game.render_image()

    def __repr__(self) -> str:
        state = f"{self.steps} steps{', done' * self.done}, reward {self.total_reward:,.2f}"
        return f"<Episode of {self.task.name!r}, seed {self.seed}: {state}>"

    def _repr_html_(self) -> str:
        from supplymind.harness.display.notebook import episode_html

        return episode_html(self)

    def __copy__(self) -> Self:
        # A shallow copy would share the game, which nobody wants; the task is immutable.
        return copy.deepcopy(self, {id(self.task): self.task})


def episode_of_case(
    task: Task, case: Case, public_seed: int | None = None, pool: str = "none", trace: TracePlace = None
) -> Episode:
    """For a case that is known by its generator's seed, whichever public seed led to it."""
    episode = Episode.__new__(Episode)
    episode.task, episode.seed, episode.pool = task, public_seed or 0, pool
    episode._start(case, public_seed, trace)
    return episode


def compute_anchors(task: Task, case_seed: int) -> Anchors:
    return Anchors(*(episode_of_case(task, Case(case_seed)).play(p).result for p in (BASELINE, REFERENCE)))
