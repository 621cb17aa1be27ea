"""A plugged-in environment, of which only the models and the baseline are known."""

from typing import Any

from supplymind.harness.core import registry
from supplymind.harness.errors import UsageError
from supplymind_agents.llm.briefings.base import Briefing
from supplymind_agents.llm.briefings.words import as_json
from supplymind_agents.llm.settings import Play


class GenericBriefing(Briefing):
    def __init__(self, observation: Any, play: Play) -> None:
        for environment in registry.environments():
            if isinstance(observation, environment.observation_model):
                self.environment, self.action_model = environment.name, environment.action_model
                super().__init__(observation, play)
                return
        raise UsageError(
            f"a language model needs a typed observation, not a {type(observation).__name__}. Use"
            " episode.observation or env.typed_observation(agent), or Observation.model_validate(json)"
        )

    @property
    def seat(self) -> tuple[str, ...]:
        return (self.environment,)

    def game_rules(self) -> str:
        return (
            f"You play {self.environment}, for the highest total reward. At each step you are sent an"
            f" observation with this JSON schema: {as_json(type(self.observation).model_json_schema())}"
        )

    def situation(self) -> str:
        return as_json(self.observation.model_dump(mode="json"))
