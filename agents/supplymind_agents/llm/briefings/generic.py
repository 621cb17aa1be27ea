"""A plugged-in environment, of which only the models and the baseline are known."""

from typing import Any

from supplymind.harness.core import registry
from supplymind.harness.core.policies import BASELINE, is_class
from supplymind.harness.errors import UsageError
from supplymind_agents.llm.briefings.base import Briefing
from supplymind_agents.llm.briefings.words import as_json
from supplymind_agents.llm.settings import Play


class GenericBriefing(Briefing):
    def __init__(self, observation: Any, play: Play) -> None:
        for environment in registry.environments():
            if isinstance(observation, environment.observation_model):
                self.environment, self.action_model = environment, environment.action_model
                super().__init__(observation, play)
                return
        raise UsageError(
            f"a language model needs a typed observation, not a {type(observation).__name__}. Use"
            " episode.observation or env.typed_observation(agent), or Observation.model_validate(json)"
        )

    @property
    def seat(self) -> tuple[str, ...]:
        return (self.environment.name,)

    @property
    def moment(self) -> tuple[int, ...]:
        return ()

    def game_rules(self) -> str:
        return (
            f"You play {self.environment.name}, for the highest total reward. At each step you are sent an"
            f" observation with this JSON schema: {as_json(type(self.observation).model_json_schema())}"
        )

    def situation(self) -> str:
        return as_json(self.observation.model_dump(mode="json"))

    def example(self) -> Any:
        return self.idle()

    def fault(self, action: Any) -> None:
        return None

    def baseline(self) -> Any:
        return self._play(BASELINE)

    def idle(self) -> Any:
        return self._play("noop")

    def _play(self, name: str) -> Any:
        policy: Any = self.environment.policies[name]
        return (policy() if is_class(policy) else policy)(self.observation)
