"""A batch of `parallel_env()`s, with arrays grouped by role."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Dict
from gymnasium.vector import AutoresetMode

from supplymind.compiled.threads import MOST_THREADS
from supplymind.envs.base import check_reward, open_seats_of
from supplymind.envs.encodings import ENTRIES, FLOWS, layout_in, spare_rows, write_entries
from supplymind.envs.games import Arrays, Games, WorldBatch
from supplymind.envs.kernels import write_states
from supplymind.envs.spaces import Floats, action_box, check_array, observation_box
from supplymind.game.network import network_of
from supplymind.game.phases import ROLES, phases_of, role_of
from supplymind.game.rules.codes import Phase
from supplymind.game.scenario import ORCHESTRATOR
from supplymind.game.tasks import DEFAULT_TASK, load_network_task
from supplymind.game.views.acting import SPARE_ENTRIES
from supplymind.harness.adapters.batch import Indices, Infos, Rewards, Seeds, Seen
from supplymind.harness.core.lineups import Partner, Partners, place
from supplymind.harness.core.tasks import TaskLike
from supplymind.harness.errors import ActionError, brief, check_count, unknown

ByRole = dict[str, Any]


class SupplyMindParallelBatch(WorldBatch):
    """Env `i` plays what `parallel_env()` would from the same seed, so a step is a phase with an open seat.

    Observations, actions and rewards are dicts by role, of arrays whose first axes are envs × open agents.
    A role that is given no action plays its script, and the orchestrator proposes nothing.
    """

    def __init__(
        self,
        num_envs: int = 1,
        task: TaskLike = DEFAULT_TASK,
        *,
        open_agents: Iterable[str] | None = None,
        partners: Partners | None = None,
        encoding: str = FLOWS,
        reward: str = "global",
        pool: str = "train",
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        threads: int = 1,
    ) -> None:
        loaded: Any = load_network_task(task)
        self._network = network = network_of(loaded.scenario)
        self._layout = layout = layout_in(network, encoding)
        self._local_rewards, self._encoding = check_reward(reward) == "local", encoding
        self._open = seats = open_seats_of(network, open_agents, partners or {})
        seated = {
            seat: Partner.of(each, loaded.environment)
            for seat, each in place(loaded, partners, seats).items()
        }
        by_role = {role: [seat for seat in seats if role_of(seat) == role] for role in ROLES}
        self.roles = {role: agents for role, agents in by_role.items() if agents}
        self.single_state_space = observation_box(layout.state)
        observations, actions = (
            Dict([(role, box(len(agents), getattr(sizes, role))) for role, agents in self.roles.items()])
            for box, sizes in ((observation_box, layout.observations), (action_box, layout.actions))
        )
        threads = check_count("threads", threads, MOST_THREADS)
        self._spare = SPARE_ENTRIES if ORCHESTRATOR in seated else spare_rows(network, encoding)
        super().__init__(loaded, num_envs, pool, autoreset_mode, None, (observations, actions))
        self._games = Games(loaded, self.num_envs, seats, seated, threads, self._spare)
        self._utilities = np.zeros((self.num_envs, len(network.agents)))  # paid in this step
        sites = [network.site_index[seat] for seat in by_role["warehouse"]]
        self._sites: Any = slice(None) if len(sites) == len(network.warehouses) else sites

    def step(self, actions: Mapping[str, Any]) -> Any:
        self._utilities[:] = 0
        observations, welfare, terminated, truncated, infos = super().step(actions)
        paid = self._utilities if self._local_rewards else np.broadcast_to(welfare, self._utilities.T.shape).T
        return observations, self._of_open_seats(np.hsplit(paid.copy(), [1, 2])), terminated, truncated, infos

    def state(self) -> Floats:
        """A row an env, as `parallel_env().state()` gives it."""
        self._check_started()
        out = np.empty((self.num_envs, self._layout.state), np.float32)
        write_states(self._games.worlds, out)
        return out

    def _start(self, case_seeds: Seeds) -> Any:
        return self._shown(self._games.start(case_seeds, self._open))

    def _checked(self, actions: Any) -> ByRole:
        if not isinstance(actions, Mapping):
            raise ActionError(f"malformed action: expected a dict by role, not {brief(actions)}")
        for role in actions:
            if role not in self.roles:
                raise ActionError(unknown("open role" if role in ROLES else "role", role, self.roles))
        spaces: Any = self.action_space
        usual = self._layout.usual_actions
        return {
            role: check_array(action, spaces[role].shape, f"the action for {role!r}", getattr(usual, role))
            for role, action in actions.items()
            if action is not None
        }

    def _play(self, actions: ByRole) -> tuple[Any, Rewards, Infos]:
        games, clocks = self._games, self._games.table("clock")
        before, proposing = clocks["round"].copy(), clocks["phase"] == Phase.PROPOSE
        proposals = actions.pop("orchestrator", None) if self._encoding == ENTRIES else None
        np.copyto(clocks["entries"], clocks["agreed"], where=proposing)
        if proposals is not None:
            write_entries(games.worlds, proposals[:, 0])
        given = [seat for role in actions for seat in self.roles[role]]
        observations, infos = self._shown(games.play(given, self._for_every_seat(actions), self._open))
        ended = infos["round"] > before
        if ended.any():
            self._utilities = np.where(ended[:, None], games.utilities("last"), 0.0)
        return observations, self._utilities[:, 0].copy(), infos

    def _restart(self, which: Indices, case_seeds: Seeds, seen: Seen | None) -> Seen:
        return self._shown(self._games.start(case_seeds, self._open, which))

    def _for_every_seat(self, actions: ByRole) -> Arrays:
        if "warehouse" in actions and isinstance(self._sites, list):
            shape = self.num_envs, len(self._network.warehouses), self._layout.actions.warehouse
            given, actions["warehouse"] = actions["warehouse"], np.zeros(shape, np.float32)
            actions["warehouse"][:, self._sites] = given
        return tuple(actions.get(role, np.zeros((0, 0, 0), np.float32)) for role in ROLES)

    def _of_open_seats(self, arrays: Any) -> ByRole:
        by_role = dict(zip(ROLES, arrays, strict=True))
        return {
            role: by_role[role][:, self._sites if role == "warehouse" else slice(None)] for role in self.roles
        }

    def _shown(self, observations: Arrays) -> tuple[ByRole, Infos]:
        clocks = self._games.table("clock")
        infos = {name: clocks[name].copy() for name in ("round", "phase", "total_welfare")}
        for role, agents in self.roles.items():
            infos[f"{role}_acts"] = phases_of(agents[0]) >> infos["phase"] & 1 > 0
        return self._of_open_seats(observations), infos


parallel_batch = SupplyMindParallelBatch
