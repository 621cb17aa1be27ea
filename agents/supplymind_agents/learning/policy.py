"""A trained network as a policy. It needs no PyTorch."""

from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from supplymind.harness.core import registry
from supplymind.harness.core.models import Action, Scenario
from supplymind.harness.errors import FatalPolicyError, UsageError
from supplymind_agents.learning.archives import read_archive, write_archive
from supplymind_agents.learning.networks import Layers, Weights, new_weights
from supplymind_agents.learning.seats import seat_for

SHIPPED = Path(__file__).with_name("learned.npz")


class Saved(NamedTuple):
    scenario: Scenario  # that it was trained on
    weights: Weights

    def write(self, path: Path, training: dict[str, Any]) -> None:
        """`training` is kept for people to read."""
        scenario = self.scenario.model_dump(mode="json", exclude_unset=True)
        header = {"environment": self.scenario.environment, "scenario": scenario, "training": training}
        write_archive(path, "policy", header, self.weights)

    @classmethod
    def read(cls, path: Path, environment: str | None = None) -> Self:
        header, weights = read_archive(path, "policy")
        owner = registry.environment(header.get("environment", ""))
        if environment not in (None, owner.name):
            raise UsageError(f"{path} is a policy for {owner.name}, not for {environment}")
        saved = cls(owner.scenario_model.parse(header.get("scenario", {}), str(path)), weights)
        if not saved.fits(saved.scenario):
            raise UsageError(f"{path} is damaged: its weights do not fit the network")
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise UsageError(f"{path} is damaged: some weights are not finite")
        return saved

    def fits(self, scenario: Scenario) -> bool:
        def forms(weights: Weights) -> dict[str, Any]:
            return {name: (np.shape(array), np.asarray(array).dtype) for name, array in weights.items()}

        seat = seat_for(scenario)
        return forms(self.weights) == forms(new_weights(seat.network, seat.features, 0))


class TrainedPolicy:
    """Plays the likeliest action, so the same case gives the same episode."""

    def __init__(self, saved: Saved) -> None:
        self._seat, self._layers = seat_for(saved.scenario), Layers(saved.weights)
        self._environment = saved.scenario.environment
        self._observation_model = registry.environment(self._environment).observation_model

    def __call__(self, observation: Any) -> Action:
        if not isinstance(observation, self._observation_model):
            kind = type(observation)
            raise FatalPolicyError(
                f"this is a policy for {self._environment}, and cannot play from {kind.__module__}."
                f"{kind.__name__}: it needs a {self._environment}.Observation"
            )
        features = self._seat.observe(observation)
        outputs, mask = self._seat.network(self._layers, features[None])[0][0], self._seat.mask()
        if mask is None:
            return self._seat.decode(np.clip(outputs, -1, 1))
        return self._seat.decode(np.where(mask, outputs, -np.inf).argmax())


def load_policy(path: str, environment: str) -> Any:
    """The entry point for .npz files. It reads one now, and returns what makes a policy for each episode."""
    return partial(TrainedPolicy, Saved.read(Path(path).expanduser(), environment))


@cache
def _shipped() -> Saved:
    return Saved.read(SHIPPED)


class Learned(TrainedPolicy):
    """The policy in a file that `train` saved. The default is the shipped one, for any SupplyMind task."""

    def __init__(self, path: str | Path | None = None) -> None:
        super().__init__(_shipped() if path is None else Saved.read(Path(path).expanduser()))
