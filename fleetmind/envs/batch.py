"""Many cities in one step, as arrays of zones × cities, under the rules that a single city plays by."""

from typing import Any, cast

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from fleetmind.environment import ENVIRONMENT
from fleetmind.generator import Conditions, generate_batch
from fleetmind.rules.round import Outcome, cheapest_moves, cost_of, penalty_for, serve
from fleetmind.rules.shifts import all_shifts, legal_shifts, steered_in_batch
from fleetmind.scenario import Fares, Scenario
from fleetmind.views.arrays import FleetArrays
from supplymind.harness.adapters.batch import BatchEnv, Infos, Mask, Observations, Rewards, Seeds
from supplymind.harness.adapters.single_seat import no_mask
from supplymind.harness.core.tasks import TaskLike, load_task
from supplymind.harness.errors import ActionError

MOST_REMEMBERED_COSTS = 100_000
BYTES_TO_DRAW = 160  # for a zone and a round, at the peak of a reset


class FleetmindVectorEnv(BatchEnv):
    def __init__(
        self,
        num_envs: int = 1,
        task: TaskLike = ENVIRONMENT.default_task,
        *,
        pool: str = "train",
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        render_mode: None = None,
    ) -> None:
        loaded = load_task(task, environment=ENVIRONMENT.name)
        self._scenario = cast(Scenario, loaded.scenario)
        self._view = FleetArrays(self._scenario)
        spaces = self._view.observation_space, self._view.action_space
        super().__init__(loaded, num_envs, pool, autoreset_mode, render_mode, spaces)
        self._is_discrete = isinstance(self.single_action_space, Discrete)
        self._known_costs = _KnownCosts(self._scenario.fares)

    def action_masks(self) -> NDArray[np.bool_]:
        """A row an env."""
        self._check_started()
        if not self._is_discrete:
            raise no_mask(self.task)
        return legal_shifts(self._couriers, self._view.cap).view(np.bool_)

    def _bytes_of_an_env(self) -> int:
        scenario, actions = self._scenario, self._view.action_space
        drawn_rounds = 0 if scenario.demand is None else scenario.total_rounds
        masks = 4 * int(actions.n) if isinstance(actions, Discrete) else 0
        return BYTES_TO_DRAW * len(scenario.zones) * (drawn_rounds + 1) + masks

    def _start(self, case_seeds: Seeds) -> tuple[Observations, Infos]:
        self._couriers, self._table = generate_batch(self._scenario, case_seeds)
        self._round_index = 0
        return self._show()

    def _checked(self, actions: Any) -> Any:
        try:
            values = np.asarray(actions)
        except ValueError:  # ragged
            values = np.empty(0)
        shape, kinds = self.action_space.shape, "iu" if self._is_discrete else "fiu"
        if values.shape != shape or values.dtype.kind not in kinds:
            raise ActionError(
                f"malformed action: expected {'integers' if self._is_discrete else 'numbers'} of shape"
                f" {shape}, not {values.dtype} of shape {values.shape}"
            )
        space = self.single_action_space
        fine = (values >= 0) & (values < space.n) if isinstance(space, Discrete) else np.isfinite(values)
        if not fine.all():
            place = tuple(np.argwhere(~fine)[0])
            raise ActionError(
                f"malformed action: env {place[0]} has {values[place]}, which is not in {space}"
            )
        return values

    def _play(self, actions: Any) -> tuple[Observations, Rewards, Infos]:
        scenario, couriers = self._scenario, self._couriers
        today = Conditions(*self._table[:, self._round_index])
        outcome = Outcome((), *serve(scenario, couriers, today))
        self._round_index += 1
        if self._round_index < scenario.total_rounds:
            changes = self._changes(actions)
            penalty = penalty_for(scenario, couriers + changes, changes)
            changes *= penalty == 0
            self._couriers = couriers + changes
            cost = self._move_costs(changes, today.congestion)
            outcome = outcome._replace(move_cost=cost, invalid_penalty=penalty)
        observations, infos = self._show()
        return observations, np.asarray(outcome.reward), infos

    def _over(self) -> Mask:
        return np.full(self.num_envs, self._round_index == self._scenario.total_rounds)

    def _changes(self, actions: Any) -> NDArray[np.int64]:
        couriers, cap = self._couriers, self._view.cap
        if self._is_discrete:
            return all_shifts(len(couriers), cap).T.take(actions.astype(np.intp), axis=1)
        return steered_in_batch(couriers, np.clip(actions.T.astype(float), -1, 1), cap) - couriers

    def _move_costs(self, changes: NDArray[np.int64], congestion: Any) -> Any:
        """The assignment is solved city by city; with few shifts, the same problems keep coming back."""
        if not self._is_discrete:
            cities = zip(changes.T.tolist(), congestion.T.tolist(), strict=True)
            return np.array([_move_cost(self._scenario.fares, *city) for city in cities])
        problems = np.concatenate([changes, congestion * (changes > 0)]).T.copy()
        keys = problems.view(f"V{problems[0].nbytes}").ravel().tolist()
        return np.fromiter(map(self._known_costs.__getitem__, keys), float, len(keys))

    def _show(self) -> tuple[Observations, Infos]:
        observations = self._view.features(self._table, self._round_index, self._couriers).T.copy()
        return observations, {"action_mask": self.action_masks().view(np.int8)} if self._is_discrete else {}


class _KnownCosts(dict[bytes, float]):
    """By the bytes of a city's changes and congestion, which are much quicker to look up than tuples."""

    def __init__(self, fares: Fares) -> None:
        self._fares = fares

    def __missing__(self, problem: bytes) -> float:
        if len(self) >= MOST_REMEMBERED_COSTS:
            self.clear()
        changes, congestion = np.frombuffer(problem).reshape(2, -1)
        cost = self[problem] = _move_cost(self._fares, changes.astype(int).tolist(), congestion.tolist())
        return cost


def _move_cost(fares: Fares, changes: list[int], congestion: list[float]) -> float:
    return cost_of(cheapest_moves(changes, fares, congestion), fares, congestion)
