"""One graded episode of any task, through typed observations and actions."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from supplymind.harness.errors import UsageError, unknown
from supplymind.harness.grading import Anchors, Grade, grade
from supplymind.harness.models import parse_action
from supplymind.harness.policies import PolicyLike, find_policy, start_policy
from supplymind.harness.pools import Case, check_seed
from supplymind.harness.tasks import Task, TaskLike, load_task

BASELINE = "reactive"
REFERENCE = "reference"


@dataclass(frozen=True)
class Step:
    observation: Any
    reward: float
    done: bool
    info: dict[str, Any]


class Episode:
    """A task's name or a scenario file's path, and a seed, lead to one case. `seed=None` picks at random."""

    def __init__(
        self, task: TaskLike, seed: int | None = 0, *, pool: str = "test", key: str | None = None
    ) -> None:
        self.task = load_task(task)
        self.seed = check_seed(seed)
        self.pool = pool
        self._start(self.task.case(self.seed, pool, key), self.seed)

    @classmethod
    def of_case(cls, task: Task, case: Case, public_seed: int | None = None) -> Self:
        """Plays a case that is known by its generator's seed, whichever public seed led to it."""
        episode = cls.__new__(cls)
        episode.task, episode.seed, episode.pool = task, public_seed or 0, "none"
        episode._start(case, public_seed)
        return episode

    def _start(self, case: Case, public_seed: int | None) -> None:
        self.case = case
        self.game = self.task.new_game(case)
        self.game.public_seed = public_seed
        self.total_reward = 0.0
        self.steps = 0
        self.observation: Any = self.game.observe()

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
        parsed = parse_action(self.task.environment.action_model, action)
        if self.done:
            return Step(self.observation, 0.0, True, {"error": "The episode is over: start a new one."})
        reward, info = self.game.step(parsed)
        self.total_reward += reward
        self.steps += 1
        self.observation = self.game.observe()
        return Step(self.observation, reward, self.done, info)

    def rollout(self, policy: PolicyLike) -> Iterator[Step]:
        """Lets a policy play on to the end, a step at a time."""
        act = start_policy(find_policy(policy, self.task.environment), self.game)
        while not self.done:
            yield self.step(act(self.observation))

    def play(self, policy: PolicyLike) -> Self:
        for _ in self.rollout(policy):
            pass
        return self

    def grade(self) -> Grade:
        """Instant for a case from a bank; any other is first played by the baseline and the reference."""
        if not self.done:
            raise UsageError(f"the episode can be graded once it is done; it is at step {self.steps}")
        anchors = self.case.anchors or compute_anchors(self.task, self.case.seed)
        self.case = Case(self.case.seed, anchors)
        return grade(self.result, anchors, self.game.own_score())

    def render(self, mode: str = "ansi") -> Any:
        if mode not in ("ansi", "rgb_array"):
            raise UsageError(unknown("render mode", mode, ("ansi", "rgb_array")))
        return self.game.render_text() if mode == "ansi" else self.game.render_image()

    def __copy__(self) -> Self:
        # A shallow copy would share the game, which nobody wants; the task is immutable.
        return copy.deepcopy(self, {id(self.task): self.task})


def compute_anchors(task: Task, case_seed: int) -> Anchors:
    return Anchors(*(Episode.of_case(task, Case(case_seed)).play(p).result for p in (BASELINE, REFERENCE)))
