"""The orchestrator's seat alone, as a Gymnasium env and as a native batch."""

from collections.abc import Mapping
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from supplymind.compiled.threads import MOST_THREADS, in_parts
from supplymind.envs.array_seat import ArraySeat
from supplymind.envs.base import NetworkEnv
from supplymind.envs.encodings import FLOWS, layout_in, spare_rows, write_entries
from supplymind.envs.games import Games, WorldBatch
from supplymind.envs.kernels import FIGURES, NO_ACTIONS, NO_SEEDS, play_orchestrator
from supplymind.envs.spaces import Floats, action_box, check_array, new_scratch, observation_box
from supplymind.game.case import Game
from supplymind.game.network import network_of
from supplymind.game.rules.state import World
from supplymind.game.scenario import ORCHESTRATOR, Scenario
from supplymind.game.tasks import DEFAULT_TASK, load_network_task
from supplymind.harness.adapters import seats
from supplymind.harness.adapters.batch import Indices, Infos, Rewards, Seeds, Seen
from supplymind.harness.core.models import Action
from supplymind.harness.core.tasks import TaskLike
from supplymind.harness.errors import check_count
from supplymind.harness.traces.places import TracePlace


def _for_the_kernel(worlds: World, actions: Floats, encoding: str) -> Floats:
    """It decodes only flows."""
    if encoding == FLOWS:
        return actions
    write_entries(worlds, actions)
    return np.zeros((len(actions), 0), np.float32)


class SupplyMindEnv(NetworkEnv, gym.Env[Floats, Any]):
    """A step is a round, or one of its turns. It takes an array action, or a typed proposal."""

    metadata = {"render_modes": seats.RENDER_MODES, "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        task: TaskLike = DEFAULT_TASK,
        *,
        encoding: str = FLOWS,
        pool: str = "train",
        render_mode: str | None = None,
        trace: TracePlace = None,
    ) -> None:
        super().__init__(task, pool, render_mode, trace)
        self._encoding, self._layout = encoding, layout_in(self.network, encoding)
        self._action_size = self._layout.actions.orchestrator
        self._usual_size = self._layout.usual_actions.orchestrator
        self.observation_space = observation_box(self._layout.observations.orchestrator)
        self.action_space = action_box(self._action_size)
        self._scratch = new_scratch(self.network)
        self._figures = np.zeros((len(FIGURES), 1))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Floats, dict[str, Any]]:
        game = self._begin(seed).game
        super().reset(seed=None if seed is None else int(seed))
        return self._play(game, NO_ACTIONS)

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        driver = self._running()
        game, recorder = driver.game, None if driver.partners else driver.recorder
        is_typed = not isinstance(action, np.ndarray) and isinstance(action, Mapping | Action)
        if not is_typed:
            action = check_array(action, (self._action_size,), usual=self._usual_size)
        if recorder:
            recorder.before_phase()
        if driver.partners:  # the driver plays them, and records
            driver.step(action)
            actions = NO_ACTIONS
        elif is_typed or game.mechanisms:  # for which the kernel would not stop
            write = (
                game.check(ORCHESTRATOR, action) if is_typed else ArraySeat(game, ORCHESTRATOR).check(action)
            )
            write()
            game.advance()
            actions = NO_ACTIONS
        else:
            game.clear_proposal()
            actions = _for_the_kernel(game.world, action[None], self._encoding)
        observation, info = self._play(game, actions)
        if recorder:
            recorder.after_phase()
        done = game.done
        if done:
            self._finish()
        return observation, info["welfare"], done, False, info

    def _play(self, game: Game, actions: Floats) -> tuple[Floats, dict[str, Any]]:
        observations = np.empty((1, self._layout.observations.orchestrator), np.float32)
        play_orchestrator(game.world, 0, 1, NO_SEEDS, actions, self._scratch, observations, self._figures)
        if self.render_mode == "human":
            self.render()
        figures = self._figures.ravel().tolist()
        return observations[0], dict(zip(FIGURES, figures))  # noqa: B905  (`strict` costs 2% of a step)


class SupplyMindVectorEnv(WorldBatch):
    """Many worlds in one compiled call, or in one call for each of `threads`."""

    def __init__(
        self,
        num_envs: int = 1,
        task: TaskLike = DEFAULT_TASK,
        *,
        encoding: str = FLOWS,
        pool: str = "train",
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        threads: int = 1,
        render_mode: None = None,
    ) -> None:
        loaded = load_network_task(task)
        self._network = network_of(cast(Scenario, loaded.scenario))
        threads = check_count("threads", threads, MOST_THREADS)
        self._encoding, self._spare = encoding, spare_rows(self._network, encoding)
        self._layout = layout = layout_in(self._network, encoding)
        spaces = observation_box(layout.observations.orchestrator), action_box(layout.actions.orchestrator)
        super().__init__(loaded, num_envs, pool, autoreset_mode, render_mode, spaces)
        self._games = Games(loaded, self.num_envs, [ORCHESTRATOR], {}, threads, self._spare)

    def _start(self, case_seeds: Seeds) -> tuple[Floats, Infos]:
        self._games.prepare(range(self.num_envs), case_seeds)
        return self._run(case_seeds, NO_ACTIONS)

    def _checked(self, actions: Any) -> Floats:
        shape = self.num_envs, self._layout.actions.orchestrator
        return check_array(actions, shape, usual=self._layout.usual_actions.orchestrator)

    def _restart(self, which: Indices, case_seeds: Seeds, seen: Seen | None) -> Seen:
        self._games.prepare(which, case_seeds[which])
        out, infos = seen or self._run(NO_SEEDS, NO_ACTIONS)
        figures, scratch = np.array([infos[name] for name in FIGURES]), new_scratch(self._network)
        for env in which.tolist():
            play_orchestrator(self._games.worlds, env, env + 1, case_seeds, NO_ACTIONS, scratch, out, figures)
        return out, dict(zip(FIGURES, figures, strict=True))

    def _play(self, actions: Floats) -> tuple[Floats, Rewards, Infos]:
        observations, infos = self._run(
            NO_SEEDS, _for_the_kernel(self._games.worlds, actions, self._encoding)
        )
        return observations, infos["welfare"].copy(), infos

    def _run(self, seeds: Seeds, actions: Floats) -> tuple[Floats, Infos]:
        out = np.empty((self.num_envs, self._layout.observations.orchestrator), np.float32)
        figures = np.empty((len(FIGURES), self.num_envs))

        def play(first: int, end: int) -> None:
            scratch = new_scratch(self._network)
            play_orchestrator(self._games.worlds, first, end, seeds, actions, scratch, out, figures)

        in_parts(play, self.num_envs, self._games.threads)
        return out, dict(zip(FIGURES, figures, strict=True))
