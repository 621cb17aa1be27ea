"""How an environment's episodes look on the wire. An environment adapts this in its own `wire.py`."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from pydantic import create_model

from supplymind.harness.core import policies, registry
from supplymind.harness.core.environment import Environment, Policy
from supplymind.harness.core.grading import Grade
from supplymind.harness.core.models import View
from supplymind.harness.core.policies import BASELINE
from supplymind.harness.core.tasks import SCENARIO_SUFFIXES, Task, builtin_task, load_task
from supplymind.harness.episode import Episode, Step
from supplymind.harness.errors import UsageError
from supplymind.harness.traces.recorder import frame

TIERS = 3


class TaskInfo(View):
    id: str
    name: str
    description: str


class Reward(View):
    step_reward: float
    cumulative_reward: float


class Wire:
    """Serves any environment as it is. Subclasses are found in the entry point group `supplymind.wires`."""

    reward_range = (-1e6, 1e6)  # of a step. OpenEnv asks for one, so without a natural bound it is wide
    page_scripts: tuple[str, ...] = ("controls.js",)  # the environment's own, for /ui

    def __init__(self, environment: Environment, own_task: Task | None = None) -> None:
        """`own_task` is the host's scenario file, which is served beside the built-in tasks."""
        self.environment, self.own_task = environment, own_task

    @property
    def title(self) -> str:
        return self.environment.name

    @property
    def public_name(self) -> str:
        """What `GET /` calls the environment."""
        return self.title

    @property
    def summary(self) -> str:
        """A Space's card has room for 60 characters."""
        return f"The {self.title} environment"

    @property
    def tiers(self) -> tuple[str, ...]:
        """The tasks of rising difficulty that a run of the benchmark plays."""
        return self.environment.tasks[:TIERS]

    @cached_property
    def tasks(self) -> dict[str, Task]:
        tasks = {name: builtin_task(name, self.environment.name) for name in self.environment.tasks}
        return tasks | {self.own_task.name: self.own_task} if self.own_task else tasks

    @property
    def first_task(self) -> str:
        return self.own_task.name if self.own_task else self.environment.default_task

    def default_task(self, seed: int) -> str:
        return self.first_task

    def describe(self, task: Task) -> TaskInfo:
        name = task.name.replace("_", " ").capitalize()
        return TaskInfo(id=task.name, name=name, description=task.scenario.description)

    def example(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Reset arguments, and the baseline's first action in the case that they start."""
        environment = self.environment
        episode = Episode(self.tasks[environment.default_task], 0)
        action = policies.start_policy(environment.policies[BASELINE], episode.game)(episode.observation)
        written = environment.action_model.model_validate(action).model_dump(
            mode="json", exclude_defaults=True
        )
        return {"task_id": episode.task.name, "seed": episode.seed}, written

    def loosely_read(self, action: Any) -> Any:
        """The action that the environment's original server would take this for. It is checked afterwards."""
        return action

    def observation(self, episode: Episode) -> Any:
        """Whatever is quickest that has the same JSON: a view, plain data, or bytes that are JSON already."""
        return episode.observation

    def public_policies(self) -> dict[str, Policy | type]:
        """Those that a visitor may watch: none that knows the future, or would spend the host's key."""
        environment, found = self.environment, {}
        partners = self.own_task.scenario.plugins().values() if self.own_task else ()
        for name in policies.policy_names(environment):
            if ("policies", name) in partners:
                continue
            try:
                policy = policies.find_policy(name, environment)
            except UsageError:  # its extra is not installed
                continue
            if not (policies.is_privileged(policy) or policies.waits_on_network(policy)):
                found[name] = policy
        return found

    def lookups(self) -> Mapping[str, Callable[[], Any]]:
        """Further GET routes, by path. A function's docstring and return type go into the OpenAPI schema."""
        return {}

    def episode_lookups(self) -> Mapping[str, Callable[[Episode], Any]]:
        """Likewise, for routes about the caller's episode."""
        return {}

    def needs_grade(self) -> bool:
        """Whether the last step's info is to hold `closing_info`."""
        return True

    def closing_info(self, grade: Grade) -> dict[str, Any]:
        summary = grade.model_dump(include={"raw_reward", "baseline_reward", "target_reward"})
        return {"episode_summary": {**summary, "heuristic_reward": None, "graded_score": grade.score}}

    def step_model(self) -> type[View]:
        """Documents `step_reply`."""
        return create_model(
            "StepReply",
            __base__=View,
            observation=(self.environment.observation_model, ...),
            reward=(Reward, ...),
            done=(bool, ...),
            info=(dict[str, Any], ...),
        )

    def step_reply(self, step: Step, total_reward: float) -> dict[str, Any]:
        reward = {"step_reward": step.reward, "cumulative_reward": total_reward}
        return {"observation": step.observation, "reward": reward, "done": step.done, "info": step.info}

    def read_step(self, reply: dict[str, Any]) -> Step:
        """A client's side of `step_reply`."""
        observation = self.environment.observation_model.model_validate(reply["observation"])
        return Step(observation, reply["reward"]["step_reward"], reply["done"], reply["info"])

    def complaint(self, step: Step) -> str | None:
        """Why the rules refused the action or a part of it, if they did."""
        return step.info.get("invalid_reason") or step.info.get("warning")

    # What the page at /ui needs

    def seats(self, task: Task) -> list[str]:
        """Those that a person may take, the main one first, if there are several."""
        return []

    def frame(self, episode: Episode) -> dict[str, Any]:
        """What the drawing shows: no more than the seat may know."""
        return frame(episode.game)

    def rounds_played(self, episode: Episode) -> int:
        return episode.steps

    def idle_action(self, episode: Episode) -> Any:
        """What the form starts from."""
        return policies.start_policy(self.environment.policies["noop"], episode.game)(episode.observation)

    def has_a_choice(self, episode: Episode) -> bool:
        return True

    def narrate(self, episode: Episode, before: Any, action: Any) -> list[str]:
        """What came of `action`, which was played on the observation `before`."""
        return episode.game.narrate()


def find_wire(name: str) -> Wire:
    """From an environment's name, or a scenario file's path."""
    own_task = load_task(name) if name.lower().endswith(SCENARIO_SUFFIXES) else None
    environment = own_task.environment if own_task else registry.environment(name)
    point = registry.plugins("wires").get(environment.name)
    return (registry.load(point, "wire") if point else Wire)(environment, own_task)
