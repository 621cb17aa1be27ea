"""A trained network as a policy. It needs no PyTorch."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import numpy as np

from supplymind.harness.core import registry
from supplymind.harness.core.models import Scenario
from supplymind.harness.errors import FatalPolicyError, UsageError
from supplymind_agents.learning.archives import read_archive, write_archive
from supplymind_agents.learning.heads import Seen
from supplymind_agents.learning.networks import Array, Layers, Weights, new_weights
from supplymind_agents.learning.seats import PARTNER_ROLES, first_design, seat_for
from supplymind_agents.learning.seats.base import BROKER, TALKING_BROKER, Design

SHIPPED = {name: Path(__file__).with_name(f"{name}.npz") for name in ("learned", "trained")}


def design_in(header: dict[str, Any], environment: str, path: Path) -> Design:
    if header["format_version"] == 1:
        return first_design(environment)
    match header.get("design"):
        case {"role": str(role), "network": str(network), "memory": bool(memory)}:
            return Design(role, network, memory)
    raise UsageError(f"{path} is damaged: it does not say which network it holds")


class Saved(NamedTuple):
    scenario: Scenario  # that it was trained on; of several, the first
    design: Design
    weights: Weights

    def write(self, path: Path, training: dict[str, Any]) -> None:
        """`training` is kept for people to read."""
        header = {
            "environment": self.scenario.environment,
            "design": self.design._asdict(),
            "scenario": self.scenario.model_dump(mode="json", exclude_unset=True),
            "training": training,
        }
        write_archive(path, "policy", header, self.weights)

    @classmethod
    def read(cls, path: Path, environment: str | None = None) -> Self:
        header, weights = read_archive(path, "policy")
        owner = registry.environment(header.get("environment", ""))
        if environment not in (None, owner.name):
            raise UsageError(f"{path} is a policy for {owner.name}, not for {environment}")
        scenario = owner.scenario_model.parse(header.get("scenario", {}), str(path))
        saved = cls(scenario, design_in(header, owner.name, path), weights)
        if not saved.fits(scenario):
            raise UsageError(f"{path} is damaged: its weights do not fit the network")
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise UsageError(f"{path} is damaged: some weights are not finite")
        return saved

    def fits(self, scenario: Scenario) -> bool:
        def forms(weights: Weights) -> dict[str, Any]:
            return {name: (np.shape(array), np.asarray(array).dtype) for name, array in weights.items()}

        seat = seat_for(scenario, self.design)
        return forms(self.weights) == forms(new_weights(seat.network, seat.example(), 0))

    def policy(self) -> Any:
        """What makes a policy for each episode."""
        design = self.design
        kind = TrainedBroker if design.network in (BROKER, TALKING_BROKER) else TrainedPolicy
        maker: Any = partial(TrainedPartner if design.role in PARTNER_ROLES else kind, self)
        maker.roles = (design.role,)
        return maker

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # playing never changes it


class TrainedPolicy:
    """Plays the likeliest action, so the same case gives the same episode."""

    def __init__(self, saved: Saved) -> None:
        self._saved, self._seat = saved, seat_for(saved.scenario, saved.design)
        self.roles = (saved.design.role,)
        self._begin()
        self.takes_arrays = self._seat.takes_arrays
        typed = registry.environment(saved.scenario.environment).observation_model
        self._expected = np.ndarray if self.takes_arrays else typed

    def __call__(self, observation: Any) -> Any:
        if not isinstance(observation, self._expected):
            kind, environment = type(observation), self._saved.scenario.environment
            needed = f"a {self.roles[0]}'s array" if self.takes_arrays else f"a {environment}.Observation"
            raise FatalPolicyError(
                f"this is a policy for {environment}, and cannot play from {kind.__module__}."
                f"{kind.__name__}: it needs {needed}"
            )
        seat = self._seat
        if seat.begins(observation):
            self._begin()
        seen = seat.observe(observation)
        return seat.decode(seat.head.likeliest(self._outputs(seen), seen))

    def _begin(self) -> None:
        self._layers = Layers(self._saved.weights)

    def _outputs(self, seen: Seen) -> Array:
        return self._seat.network(self._layers, seen.observations)[0]


class TrainedPartner(TrainedPolicy):
    takes_arrays = takes_batches = True


class TrainedBroker(TrainedPolicy):
    def on_boards(self, task: str, boards: Any, count: int) -> Callable[[], None]:
        broker = cast(Any, self._seat).head_for(boards, count)
        self._begin()

        def take_turn() -> None:
            seen = Seen(broker.look(boards))
            broker.write(boards, broker.likeliest(self._outputs(seen), seen))

        return take_turn


def load_policy(path: str, environment: str) -> Any:
    """The entry point for .npz files. It reads one now, and returns what makes a policy for each episode."""
    return Saved.read(Path(path).expanduser(), environment).policy()


@cache
def _shipped(name: str) -> Saved:
    return Saved.read(SHIPPED[name])


class Learned(TrainedPolicy):
    """The policy in a file that `train` saved. The default is the shipped `learned`."""

    def __init__(self, path: str | Path | None = None) -> None:
        super().__init__(_shipped("learned") if path is None else Saved.read(Path(path).expanduser()))


class Trained(TrainedBroker):
    """The shipped orchestrator with a memory, for any SupplyMind task."""

    def __init__(self) -> None:
        super().__init__(_shipped("trained"))
