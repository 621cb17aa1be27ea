from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from supplymind.harness.core.models import Real, Whole
from supplymind.harness.errors import UsageError, describe

Share = Annotated[Real, Field(ge=0, le=1)]
Rate = Annotated[Real, Field(gt=0, le=1)]
Weight = Annotated[Real, Field(ge=0, le=1000)]
Steps = Annotated[Whole, Field(ge=1, le=10**12)]
Epochs = Annotated[Whole, Field(ge=1, le=1000)]


class Hyperparameters(BaseModel):
    """A run's hyper-parameters. Each seat has its own defaults."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    steps: Steps  # of PPO
    envs: Annotated[Whole, Field(ge=1, le=100_000)]
    twins: Annotated[Whole, Field(ge=1)] = 8  # envs that play the same case, as common random numbers
    rollout: Annotated[Whole, Field(ge=0, le=100_000)]  # steps of each env between updates; 0 for an episode
    batch: Steps
    epochs: Epochs = 1
    learning_rate: Rate  # at the start; it falls to 0
    gamma: Share
    gae_lambda: Share
    clip: Annotated[Real, Field(gt=0, le=10)] = 0.3
    value_weight: Weight = 0.5
    entropy: Weight = 0.0
    noise: Rate = 0.35  # see `Head`; it falls to a third
    imitation_steps: Steps = 100_000  # before PPO, if there is a teacher
    imitation_rate: Rate = 3e-3
    imitation_epochs: Epochs = 2

    def changed(self, changes: Mapping[str, Any]) -> Self:
        try:
            params = self.model_validate(dict(self) | dict(changes))
        except ValidationError as error:
            raise UsageError(describe(error, lambda _: list(Hyperparameters.model_fields))) from None
        if params.envs % params.twins:
            raise UsageError(f"envs ({params.envs}) must be a multiple of twins ({params.twins})")
        return params
