"""Any seats, as PettingZoo's parallel and AEC envs."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from pettingzoo import AECEnv, ParallelEnv

from supplymind.envs.base import NetworkEnv, check_reward, open_seats_of
from supplymind.envs.encodings import ENTRIES, FLOWS, layout_in, write_entries, written_action
from supplymind.envs.kernels import NO_SEEDS, STAY, play_seats, write_states
from supplymind.envs.spaces import (
    Floats,
    action_box,
    by_agent,
    check_array,
    layout_of,
    new_scratch,
    observation_box,
)
from supplymind.game.case import Game
from supplymind.game.phases import phases_of
from supplymind.game.rules.codes import TERMS, Phase
from supplymind.game.scenario import ORCHESTRATOR
from supplymind.game.tasks import DEFAULT_TASK
from supplymind.harness.adapters import seats
from supplymind.harness.core.environment import Write
from supplymind.harness.core.grading import Grade
from supplymind.harness.core.lineups import Partner, Partners, place
from supplymind.harness.core.models import Action, View
from supplymind.harness.core.tasks import TaskLike
from supplymind.harness.errors import ActionError, UsageError, brief, unknown
from supplymind.harness.traces.places import TracePlace


class SupplyMindParallelEnv(NetworkEnv, ParallelEnv):
    """A step plays one phase in which an open agent acts, and any that follow in which none does.

    `open_agents` are the seats that the caller plays: by default, all that are given no policy.
    `partners` seats a copy of a policy in others, and `policies` the very object. The rest play their
    scripts, and the orchestrator `reactive`.
    """

    metadata = {"name": "SupplyMind-v0", "render_modes": seats.RENDER_MODES, "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        task: TaskLike = DEFAULT_TASK,
        *,
        open_agents: Iterable[str] | None = None,
        partners: Partners | None = None,
        policies: Partners | None = None,
        encoding: str = FLOWS,
        reward: str = "global",
        pool: str = "train",
        max_cycles: int | None = None,
        render_mode: str | None = None,
        trace: TracePlace = None,
    ) -> None:
        super().__init__(task, pool, render_mode, trace)
        self._local_rewards = check_reward(reward) == "local"
        self.max_cycles = seats.check_max_cycles(max_cycles)
        if partners and policies:
            raise UsageError("give either partners or policies")
        self.possible_agents = open_seats_of(self.network, open_agents, partners or policies or {})
        self.agents: list[str] = []
        placed = place(self.task, partners or policies, self.possible_agents)
        seated = {
            agent: (Partner.of if partners else Partner.lent)(policy, self.task.environment)
            for agent, policy in placed.items()
        }
        self._lineup = replace(self._lineup, partners=seated)
        self._acted: set[str] = set()  # the open seats that were given an action
        self._acted_in_finished = self._acted

        everyone, layout = self.network.agents, layout_in(self.network, encoding)
        self._rows = {agent: everyone.index(agent) for agent in self.possible_agents}
        self._encoding, self._action_sizes = encoding, layout.actions.by_agent(self.network)
        self._usual_sizes = layout.usual_actions.by_agent(self.network)
        self._observation_sizes = layout.observations
        sizes = layout.observations.by_agent(self.network)
        self.observation_spaces = {agent: observation_box(sizes[row]) for agent, row in self._rows.items()}
        self.action_spaces = {agent: action_box(self._action_sizes[row]) for agent, row in self._rows.items()}
        self.state_space = observation_box(layout.state)
        self._wanted = np.array([agent in self._rows for agent in everyone])
        self._actions = layout_of(self.network).actions.new_arrays(self.network, 1)  # the kernel's, in flows
        self._phases = {agent: phases_of(agent) for agent in self.possible_agents}
        self._scratch = new_scratch(self.network)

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
        game = self._begin(seed, self.possible_agents).game
        self._acted = {ORCHESTRATOR} & self._rows.keys()  # given no action, it does not play a script
        self._acted |= game.personality_policies().keys() & self._rows.keys()  # nor these their policies
        self.agents = list(self.possible_agents)
        return self._play(game, self._no_arrays(), STAY), self._infos(game, round_ended=False, over=False)

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        driver = self._running()
        game = driver.game
        if not isinstance(actions, Mapping):
            raise ActionError(f"malformed action: expected a dict by agent, not {brief(actions)}")
        given, writes, buffers = self._no_arrays(), [], by_agent(self._actions)
        for agent, action in actions.items():
            checked = self.check_action(agent, action)
            if isinstance(checked, np.ndarray):
                row = self._rows[agent]
                given[row], buffers[row][:] = True, checked
            elif checked:
                writes.append(checked)
        if driver.partners:
            writes += driver.ask_partners()
        if len(self._acted) < len(self._rows):
            self._acted.update(agent for agent in actions if actions[agent] is not None and game.acts(agent))
        if game.phase == Phase.PROPOSE:
            game.clear_proposal()
        for write in writes:
            write()

        round_before = game.round
        if driver.recorder or game.mechanisms:
            self._play(game, given, STAY)
            driver.advance(agent for agent, action in actions.items() if action is not None)
            observations = self._play(game, self._no_arrays(), STAY)
        else:
            observations = self._play(game, given, game.stops)
        if driver.partners and driver.play_closed_phases():
            observations = self._play(game, self._no_arrays(), STAY)
        if self.render_mode == "human":
            self.render()
        return observations, *self._outcome(game, round_ended=game.round > round_before)

    def check_action(self, agent: str, action: Any) -> Floats | Write | None:
        row = self._rows[self._open(agent)]
        if action is None:
            return None
        if not isinstance(action, np.ndarray) and isinstance(action, Mapping | Action):
            return self.game.check(agent, action)
        array = check_array(action, (self._action_sizes[row],), f"{agent}'s action", self._usual_sizes[row])
        if agent != ORCHESTRATOR or self._encoding != ENTRIES:
            return array
        return partial(write_entries, self.game.world, array[None])

    def _no_arrays(self) -> Any:
        return np.zeros(len(self._wanted), bool)

    def _play(self, game: Game, given: Any, stops: int) -> dict[str, Floats]:
        out = self._observation_sizes.new_arrays(self.network, 1)
        play_seats(game.world, 0, 1, NO_SEEDS, given, self._actions, self._scratch, stops, self._wanted, out)
        observations = by_agent(out)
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
                "final_utilities": totals.copy(),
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
        return game.partner_action(agent) if typed else written_action(self.network, game.world, agent)[0]

    def state(self) -> Floats:
        """The orchestrator's observation, and every site's hidden state: for centralised critics."""
        out = np.empty(self.state_space.shape, np.float32)
        write_states(self.game.world, out[None])
        return out

    def _finish(self) -> None:
        super()._finish()
        self._acted_in_finished = self._acted

    def grade(self, seat: str | None = None) -> Grade:
        """Of a seat in the last episode that ended, if every other was played by a script or a policy.

        By default it is the open seat that was given actions, or else the orchestrator's. Several warehouses
        that were, or all of them as "warehouses", are graded as a team, by their mean utility.
        """
        finished, sites = self._gradable(), self.network.warehouses
        acted = [agent for agent in self.possible_agents if agent in self._acted_in_finished]
        if seat is None:
            team = acted if acted and set(acted) <= set(sites) else acted[:1] or [ORCHESTRATOR]
        else:
            team = list(sites) if seat == "warehouses" and seat not in sites else [self._seat(seat)]
        if others := [agent for agent in acted if agent not in team]:
            raise UsageError(
                f"the grade of {seat or team[0]} needs scripted warehouses or known policies in the other"
                f" seats, and others played {', '.join(others)} from outside. Seat those as partners"
            )
        partners = {agent: partner for agent, partner in self._lineup.partners.items() if agent not in team}
        return finished.grade(replace(self._lineup, seat=team[0], partners=partners, fellows=tuple(team[1:])))


parallel_env = SupplyMindParallelEnv


class _CheckedTurns(seats.TakingTurns):
    """Refuses a malformed action on its own agent's turn; the wrapper would wait for the last one's."""

    passed_on = (*seats.TakingTurns.passed_on, "typed_observation", "scripted_action")

    def step(self, action: Any) -> None:
        if not self.agents:
            raise UsageError("the episode is over: call reset() before step()")
        if not (self.terminations[self.agent_selection] or self.truncations[self.agent_selection]):
            self.env.check_action(self.agent_selection, action)
        super().step(copy.deepcopy(action))  # it waits for the others', and the caller may reuse its array


def env(*args: Any, **kwargs: Any) -> AECEnv:
    """`parallel_env` with the agents taking turns. Those of one phase still do not see each other's moves."""
    return seats.InOrder(_CheckedTurns(parallel_env(*args, **kwargs)))
