"""Any seats, as a PettingZoo parallel env."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from pettingzoo import ParallelEnv

from supplymind.environment import ENVIRONMENT
from supplymind.envs.base import GameHolder, check_reward
from supplymind.envs.kernels import NO_SEEDS, STAY, play_seats, write_states
from supplymind.envs.spaces import Floats, action_box, check_array, layout_of, new_scratch, observation_box
from supplymind.game.case import Game, phases_of
from supplymind.game.rules.codes import TERMS, Phase
from supplymind.game.scenario import ORCHESTRATOR
from supplymind.game.views import acting, array_partners
from supplymind.harness.adapters import seats
from supplymind.harness.core.environment import Policy
from supplymind.harness.core.episode import BASELINE, TracePlace
from supplymind.harness.core.grading import Grade
from supplymind.harness.core.models import Action, View
from supplymind.harness.core.policies import PolicyLike, find_policy, policy_label, start_policy
from supplymind.harness.core.tasks import TaskLike
from supplymind.harness.errors import ActionError, UsageError, brief, unknown


class SupplyMindParallelEnv(GameHolder, ParallelEnv):
    """A step plays one phase in which an open agent acts, and any that follow in which none does.

    `open_agents` are the seats that the caller plays (all but those in `policies`, by default).
    `policies` seats typed policies in others. The rest play their scripts, the orchestrator `reactive`.
    """

    metadata = {"name": "SupplyMind-v0", "render_modes": seats.RENDER_MODES, "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        task: TaskLike = ENVIRONMENT.default_task,
        *,
        open_agents: Iterable[str] | None = None,
        policies: Mapping[str, PolicyLike] | None = None,
        reward: str = "global",
        pool: str = "train",
        max_cycles: int | None = None,
        render_mode: str | None = None,
        trace: TracePlace = None,
    ) -> None:
        super().__init__(task, pool, render_mode, trace)
        self._local_rewards = check_reward(reward) == "local"
        self.max_cycles = seats.check_max_cycles(max_cycles)
        self.possible_agents = self._check_seats(open_agents, policies or {})
        self.agents: list[str] = []
        closed = {} if ORCHESTRATOR in self.possible_agents else {ORCHESTRATOR: BASELINE}
        self._policies = {
            agent: self._find(agent, policy) for agent, policy in {**closed, **(policies or {})}.items()
        }
        self._label = policy_label({**closed, **(policies or {})}.get(ORCHESTRATOR, ""))
        self._started: dict[str, Policy] = {}
        self._partners_scripted = True
        self._open_phases = _phases(self.possible_agents)

        everyone, layout = self.network.agents, layout_of(self.network)
        self._rows = {agent: everyone.index(agent) for agent in self.possible_agents}
        self._action_sizes = layout.actions.by_agent(self.network)
        self._observation_sizes = layout.observations
        sizes = layout.observations.by_agent(self.network)
        self.observation_spaces = {agent: observation_box(sizes[row]) for agent, row in self._rows.items()}
        self.action_spaces = {agent: action_box(self._action_sizes[row]) for agent, row in self._rows.items()}
        self.state_space = observation_box(layout.state)
        self._wanted = np.array([agent in self._rows for agent in everyone])
        self._actions = layout.actions.new_arrays(self.network, 1)
        self._phases = {agent: phases_of(agent) for agent in self.possible_agents}
        self._scratch = new_scratch(self.network)

    def _check_seats(
        self, open_agents: Iterable[str] | None, policies: Mapping[str, PolicyLike]
    ) -> list[str]:
        everyone = self.network.agents
        if open_agents is None:
            open_agents = [agent for agent in everyone if agent not in policies]
        chosen = [open_agents] if isinstance(open_agents, str) else list(open_agents)
        for agent in [*chosen, *policies]:
            if agent not in everyone:
                raise UsageError(unknown("agent", agent, everyone))
            if agent in chosen and agent in policies:
                raise UsageError(f"{agent} is open, so it cannot have a policy too")
        if not chosen:
            raise UsageError("at least one agent must be open")
        return [agent for agent in everyone if agent in chosen]

    @staticmethod
    def _find(agent: str, policy: PolicyLike) -> Any:
        if agent != ORCHESTRATOR and isinstance(policy, str) and policy in ENVIRONMENT.policies:
            raise UsageError(
                f"{policy!r} plays only the orchestrator's seat; {agent} plays its script by default"
            )
        return find_policy(policy, ENVIRONMENT)

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[self._open(agent)]

    def action_space(self, agent: str) -> Box:
        return self.action_spaces[self._open(agent)]

    def _open(self, agent: str) -> str:
        if agent not in self._rows:
            raise ActionError(unknown("open agent", agent, self._rows))
        return agent

    def _seat(self, agent: str) -> str:
        if agent not in self.network.agents:
            raise UsageError(unknown("agent", agent, self.network.agents))
        return agent

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Floats], dict[str, Any]]:
        game = self._new_game(seed, _phases([*self.possible_agents, *self._policies]))
        self._started = {agent: start_policy(policy, game) for agent, policy in self._policies.items()}
        self._partners_scripted = set(self._policies) <= {ORCHESTRATOR}
        self.agents = list(self.possible_agents)
        self._play_closed_phases(game)
        return self._play(game, self._no_arrays(), STAY), self._infos(game, round_ended=False, over=False)

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        game = self._running_game()
        if not isinstance(actions, Mapping):
            raise ActionError(f"malformed action: expected a dict by agent, not {brief(actions)}")
        given, writes, buffers = self._no_arrays(), [], _by_agent(self._actions)
        for agent, action in actions.items():
            checked = self.check_action(agent, action)
            if isinstance(checked, np.ndarray):
                row = self._rows[agent]
                given[row], buffers[row][:] = True, checked
            elif checked:
                writes.append(checked)
        writes += self._ask_policies(game)
        if self._partners_scripted:
            self._partners_scripted = not any(
                a != ORCHESTRATOR and actions[a] is not None and game.acts(a) for a in actions
            )
        if game.phase == Phase.PROPOSE:
            game.world.clock["entries"], game.wording = 0, {}
        for write in writes:
            write()

        round_before = game.round
        if self._recording:
            self._play(game, given, STAY)
            self._record_phase(game, [agent for agent, action in actions.items() if action is not None])
            observations = self._play(game, self._no_arrays(), STAY)
        else:
            observations = self._play(game, given, game.stops)
        if self._play_closed_phases(game):
            observations = self._play(game, self._no_arrays(), STAY)
        if self.render_mode == "human":
            self.render()
        return observations, *self._outcome(game, round_ended=game.round > round_before)

    def check_action(self, agent: str, action: Any) -> Floats | acting.Write | None:
        row = self._rows[self._open(agent)]
        if action is None:
            return None
        if not isinstance(action, np.ndarray) and isinstance(action, Mapping | Action):
            return self.game.check(agent, action)
        return check_array(action, (self._action_sizes[row],), f"{agent}'s action")

    def _no_arrays(self) -> Any:
        return np.zeros(len(self._wanted), bool)

    def _ask_policies(self, game: Game) -> list[acting.Write]:
        acting_now = [(agent, act) for agent, act in self._started.items() if game.acts(agent)]
        return [game.check(agent, act(game.observe_as(agent))) for agent, act in acting_now]

    def _play_closed_phases(self, game: Game) -> bool:
        played = False
        while not game.done and not self._open_phases >> game.phase & 1:
            for write in self._ask_policies(game):
                write()
            if self._recording:
                self._record_phase(game, [])
            else:
                game.advance()
            played = True
        return played

    def _record_phase(self, game: Game, acted: list[str]) -> None:
        """Plays what the buffers hold, as `game.advance()` does."""
        recorder = self._recording.recorder  # type: ignore[union-attr]
        for agent, act in self._started.items():
            if game.acts(agent):
                recorder.credit(self._label, act, None if agent == ORCHESTRATOR else agent)
        recorder.before_phase([*acted, *self._started])
        game.advance()
        recorder.after_phase()

    def _play(self, game: Game, given: Any, stops: int) -> dict[str, Floats]:
        out = self._observation_sizes.new_arrays(self.network, 1)
        play_seats(game.world, 0, 1, NO_SEEDS, given, self._actions, self._scratch, stops, self._wanted, out)
        observations = _by_agent(out)
        return {agent: observations[row] for agent, row in self._rows.items()}

    def _outcome(self, game: Game, round_ended: bool) -> tuple[dict[str, Any], ...]:
        terminated = game.done
        truncated = not terminated and self.max_cycles is not None and game.round >= self.max_cycles
        infos = self._infos(game, round_ended, over=terminated or truncated)
        if self._local_rewards:
            rewards = {agent: info["local_utility"] for agent, info in infos.items()}
        else:
            rewards = dict.fromkeys(infos, float(game.world.clock["welfare"]) if round_ended else 0.0)
        if terminated or truncated:
            self.agents = []
            self._finish()
        return rewards, dict.fromkeys(infos, terminated), dict.fromkeys(infos, truncated), infos

    def _infos(self, game: Game, round_ended: bool, over: bool) -> dict[str, dict[str, Any]]:
        world, phase, now = game.world, game.phase, game.round
        utilities = [0.0] * len(self._wanted)
        if round_ended:
            *warehouses, depot = world.utilities["last"].tolist()
            utilities = [float(world.clock["welfare"]), depot, *warehouses]
        totals = np.array(list(game.total_utilities().values())) if over else np.zeros(len(utilities))
        infos = {
            agent: {
                "acts": not over and bool(self._phases[agent] >> phase & 1),
                "round": now,
                "phase": phase,
                "local_utility": utilities[row],
                "final_utilities": totals,
            }
            for agent, row in self._rows.items()
        }
        if ORCHESTRATOR in infos:
            infos[ORCHESTRATOR].update(
                zip(TERMS, world.terms.item() if round_ended else [0.0] * len(TERMS), strict=True)
            )
        return infos

    def typed_observation(self, agent: str) -> View:
        return self.game.observe_as(self._seat(agent))

    def scripted_action(self, agent: str, typed: bool = False) -> Any:
        """What a warehouse or the depot will do in this phase if it is given no action."""
        if self._seat(agent) == ORCHESTRATOR:
            raise UsageError("the orchestrator has no script: given no action, it proposes nothing")
        game = self.game
        if typed:
            return acting.read_partner_action(self.network, game.world, game.holder(agent))
        action = np.zeros(self._action_sizes[self.network.agents.index(agent)], np.float32)
        array_partners.encode_partner(game.world, game.holder(agent), action)
        return action

    def state(self) -> Floats:
        """The orchestrator's observation, and every site's hidden state: for centralised critics."""
        out = np.empty(self.state_space.shape, np.float32)
        write_states(self.game.world, out[None])
        return out

    def _finish(self) -> None:
        super()._finish()
        self._gradable = self._partners_scripted

    def grade(self) -> Grade:
        if self._finished and not self._gradable:
            raise UsageError(
                "the anchors hold only against the scripted warehouses and depot, and others played"
            )
        return super().grade()


parallel_env = SupplyMindParallelEnv


def _by_agent(by_role: tuple[Floats, ...]) -> list[Floats]:
    orchestrator, depot, warehouses = by_role
    return [orchestrator[0, 0], depot[0, 0], *warehouses[0]]


def _phases(agents: Iterable[str]) -> int:
    phases = 0
    for agent in agents:
        phases |= phases_of(agent)
    return phases
