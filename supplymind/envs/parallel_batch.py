"""A batch in which every seat is open, with arrays grouped by role."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from gymnasium.spaces import Dict
from gymnasium.vector import AutoresetMode

from supplymind.compiled.threads import MOST_THREADS, in_parts
from supplymind.environment import ENVIRONMENT
from supplymind.envs.base import check_reward
from supplymind.envs.batch import WorldBatch
from supplymind.envs.kernels import NO_SEEDS, STAY, play_seats, write_states
from supplymind.envs.spaces import (
    Floats,
    action_box,
    check_array,
    layout_of,
    new_scratch,
    observation_box,
)
from supplymind.game.network import network_of
from supplymind.game.phases import ACTING, EVERY_PHASE, ROLES, phases_of
from supplymind.game.rules.codes import Phase
from supplymind.game.scenario import DEPOT, ORCHESTRATOR, Scenario
from supplymind.harness.adapters.batch import Infos, Rewards, Seeds
from supplymind.harness.adapters.staggered import Indices, Seen
from supplymind.harness.core.tasks import TaskLike, load_task
from supplymind.harness.errors import ActionError, brief, check_count, unknown

ByRole = dict[str, Any]
NO_ARRAY = np.zeros((0, 0, 0), np.float32)


class SupplyMindParallelBatch(WorldBatch):
    """Env `i` plays what `parallel_env()` would from the same seed, so a step is a phase.

    Observations, actions and rewards are dicts by role, of arrays whose first axes are envs × agents.
    A role that is given no action plays its script, and the orchestrator proposes nothing.
    """

    def __init__(
        self,
        num_envs: int = 1,
        task: TaskLike = ENVIRONMENT.default_task,
        *,
        reward: str = "global",
        pool: str = "train",
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        threads: int = 1,
    ) -> None:
        loaded = load_task(task, environment=ENVIRONMENT.name)
        self._network = network = network_of(cast(Scenario, loaded.scenario))
        self._layout = layout = layout_of(network)
        self._local_rewards = check_reward(reward) == "local"
        self._threads = check_count("threads", threads, MOST_THREADS)
        self.roles = dict(zip(ROLES, ([ORCHESTRATOR], [DEPOT], list(network.warehouses)), strict=True))
        self.single_state_space = observation_box(layout.state)
        observations, actions = (
            Dict([(role, box(*shape)) for role, shape in zip(ROLES, sizes.shapes(network), strict=True)])
            for box, sizes in ((observation_box, layout.observations), (action_box, layout.actions))
        )
        super().__init__(loaded, num_envs, pool, autoreset_mode, None, (observations, actions), len(ACTING))
        self._utilities = np.zeros((self.num_envs, len(network.agents)))  # paid in this step

    def step(self, actions: Mapping[str, Any]) -> Any:
        self._utilities[:] = 0
        observations, welfare, terminated, truncated, infos = super().step(actions)
        paid = self._utilities if self._local_rewards else np.broadcast_to(welfare, self._utilities.T.shape).T
        rewards = {role: part.copy() for role, part in zip(ROLES, np.hsplit(paid, [1, 2]), strict=True)}
        return observations, rewards, terminated, truncated, infos

    def state(self) -> Floats:
        """A row an env, as `parallel_env().state()` gives it."""
        self._check_started()
        out = np.empty((self.num_envs, self._layout.state), np.float32)
        write_states(self._worlds, out)
        return out

    def _start(self, case_seeds: Seeds) -> Any:
        return self._run(case_seeds, {}, STAY)

    def _checked(self, actions: Any) -> ByRole:
        if not isinstance(actions, Mapping):
            raise ActionError(f"malformed action: expected a dict by role, not {brief(actions)}")
        for role in actions:
            if role not in ROLES:
                raise ActionError(unknown("role", role, ROLES))
        spaces: Any = self.action_space
        return {
            role: check_array(
                action,
                spaces[role].shape,
                f"the action for {role!r}",
                getattr(self._layout.usual_actions, role),
            )
            for role, action in actions.items()
            if action is not None
        }

    def _play(self, actions: ByRole) -> tuple[Any, Rewards, Infos]:
        clocks = self._worlds.across("clock", self.num_envs)
        before, proposing = clocks["round"].copy(), clocks["phase"] == Phase.PROPOSE
        np.copyto(clocks["entries"], clocks["agreed"], where=proposing)
        observations, infos = self._run(NO_SEEDS, actions, EVERY_PHASE)
        ended = infos["round"] > before
        if ended.any():
            holders = self._worlds.across("utilities", self.num_envs)["last"]
            utilities = np.column_stack([clocks["welfare"], holders[:, -1], holders[:, :-1]])
            self._utilities = np.where(ended[:, None], utilities, 0.0)
        return observations, self._utilities[:, 0].copy(), infos

    def _restart(self, which: Indices, case_seeds: Seeds, seen: Seen | None) -> Seen:
        observations, _ = seen or self._run(NO_SEEDS, {}, STAY)
        out, scratch = tuple(observations[role] for role in ROLES), new_scratch(self._network)
        everyone, absent = np.ones(len(self._network.agents), bool), (NO_ARRAY,) * len(ROLES)
        for env in which.tolist():
            play_seats(
                self._worlds, env, env + 1, case_seeds, ~everyone, absent, scratch, STAY, everyone, out
            )
        return observations, self._infos()

    def _run(self, seeds: Seeds, actions: ByRole, stops: int) -> tuple[ByRole, Infos]:
        network = self._network
        given = np.array([role in actions for role, agents in self.roles.items() for _ in agents])
        arrays, everyone = tuple(actions.get(role, NO_ARRAY) for role in ROLES), np.ones_like(given)
        out = self._layout.observations.new_arrays(network, self.num_envs)

        def play(first: int, end: int) -> None:
            scratch = new_scratch(network)
            play_seats(self._worlds, first, end, seeds, given, arrays, scratch, stops, everyone, out)

        in_parts(play, self.num_envs, self._threads)
        return dict(zip(ROLES, out, strict=True)), self._infos()

    def _infos(self) -> Infos:
        clocks = self._worlds.across("clock", self.num_envs)
        infos = {name: clocks[name].copy() for name in ("round", "phase", "total_welfare")}
        for role, agents in self.roles.items():
            infos[f"{role}_acts"] = phases_of(agents[0]) >> infos["phase"] & 1 > 0
        return infos


parallel_batch = SupplyMindParallelBatch
