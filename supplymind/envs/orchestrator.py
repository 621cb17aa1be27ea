"""The orchestrator's seat alone, as a Gymnasium env and as a native batch."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from supplymind.compiled.blocks import nth, numbers
from supplymind.compiled.functions import entry
from supplymind.environment import ENVIRONMENT
from supplymind.envs.base import GameHolder
from supplymind.envs.spaces import Floats, action_box, check_array, layout_of, new_scratch, observation_box
from supplymind.game import Game
from supplymind.generator import start_case
from supplymind.harness import seats
from supplymind.harness.episode import TracePlace
from supplymind.harness.errors import UsageError, brief
from supplymind.harness.models import Action
from supplymind.harness.pools import check_seed
from supplymind.harness.rng import MASK
from supplymind.harness.tasks import TaskLike, load_task
from supplymind.network import network_of
from supplymind.rules.codes import TERMS
from supplymind.rules.round import AT_PROPOSAL, play_round
from supplymind.rules.state import World, board_of
from supplymind.scenario import ORCHESTRATOR
from supplymind.views.array_proposal import decode_proposal
from supplymind.views.arrays import orchestrator_features

FIGURES = ("welfare", "total_welfare", *TERMS)
_NO_SEEDS, _NO_ACTIONS = np.zeros(0, np.uint64), np.zeros((0, 0), np.float32)


@entry
def play_arrays(
    worlds: World, seeds: Any, actions: Any, scratch: Any, observations: Any, figures: Any
) -> None:
    """Starts the worlds if there are seeds, plays a round if there are actions, and in any case observes."""
    for index in range(len(observations)):
        world = nth(worlds, index)
        if len(seeds) > 0:
            start_case(world, seeds[index])
        elif len(actions) > 0:
            decode_proposal(board_of(world), actions[index], scratch)
        if len(seeds) + len(actions) > 0:
            play_round(world)
        orchestrator_features(board_of(world), observations[index], 0)
        figures[0, index], figures[1, index] = world.clock["welfare"], world.clock["total_welfare"]
        for term, value in enumerate(numbers(world.terms)):
            figures[2 + term, index] = value


class SupplyMindEnv(GameHolder, gym.Env[Floats, Any]):
    """A step is a round. It takes an array action, or a typed proposal."""

    metadata = {"render_modes": seats.RENDER_MODES, "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        task: TaskLike = ENVIRONMENT.default_task,
        pool: str = "train",
        render_mode: str | None = None,
        trace: TracePlace = None,
    ) -> None:
        super().__init__(task, pool, render_mode, trace)
        self._layout = layout_of(self.network)
        self.observation_space = observation_box(self._layout.observations.orchestrator)
        self.action_space = action_box(self._layout.actions.orchestrator)
        self._scratch = new_scratch(self.network)
        self._figures = np.zeros((len(FIGURES), 1))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Floats, dict[str, Any]]:
        game = self._new_game(seed, AT_PROPOSAL)
        super().reset(seed=None if seed is None else int(seed))
        return self._play(game, _NO_ACTIONS)

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        game = self._running_game()
        if self._recording:
            self._recording.recorder.before_phase()
        if not isinstance(action, np.ndarray) and isinstance(action, Mapping | Action):
            game.check(ORCHESTRATOR, action)()
            game.advance()
            actions = _NO_ACTIONS
        else:
            actions = check_array(action, (self._layout.actions.orchestrator,))[None]
            game.wording = {}
        observation, info = self._play(game, actions)
        if self._recording:
            self._recording.recorder.after_phase()
        done = game.done
        if done:
            self._finish()
        return observation, info["welfare"], done, False, info

    def _play(self, game: Game, actions: Floats) -> tuple[Floats, dict[str, Any]]:
        observations = np.empty((1, self._layout.observations.orchestrator), np.float32)
        play_arrays(game.world, _NO_SEEDS, actions, self._scratch, observations, self._figures)
        if self.render_mode == "human":
            self.render()
        return observations[0], dict(zip(FIGURES, self._figures[:, 0].tolist(), strict=True))


class SupplyMindVectorEnv(VectorEnv[Floats, Floats, Any]):
    """Many worlds in one compiled call. They all end on the same step."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": [], "autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(
        self,
        num_envs: int = 1,
        task: TaskLike = ENVIRONMENT.default_task,
        pool: str = "train",
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        render_mode: None = None,
    ) -> None:
        if not hasattr(num_envs, "__index__") or num_envs < 1:
            raise UsageError(f"num_envs must be a whole number of at least 1, not {brief(num_envs)}")
        if render_mode is not None:
            raise UsageError('the batch env does not render: use vectorization_mode="sync" for that')
        self.task = load_task(task, ENVIRONMENT.name)
        scenario: Any = self.task.scenario
        network = network_of(scenario)
        layout = layout_of(network)
        self.num_envs = num_envs = int(num_envs)
        self._autoreset = AutoresetMode(autoreset_mode)
        vars(self)["metadata"] = self.metadata | {"autoreset_mode": self._autoreset}
        self.single_observation_space = observation_box(layout.observations.orchestrator)
        self.single_action_space = action_box(layout.actions.orchestrator)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._sizes = layout.observations.orchestrator, layout.actions.orchestrator
        self._worlds = network.new_world().copy(num_envs)
        self._scratch = new_scratch(network)
        self._cases = [seats.CaseStream(self.task, pool) for _ in range(num_envs)]
        self._rounds_left: int | None = None
        self.last_returns: Any = None  # of the episodes that ended last

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Any = None
    ) -> tuple[Floats, dict[str, Any]]:
        """With one seed, env `i` gets `seed + i`."""
        if options and not np.all(options.get("reset_mask", True)):
            raise UsageError("the envs of a batch end together, and are reset together")
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != self.num_envs:
                raise UsageError(f"there are {len(seed)} seeds for {self.num_envs} envs")
            seeds = [None if each is None else check_seed(each) for each in seed]
        else:
            seeds = [None if seed is None else (check_seed(seed) + i) & MASK for i in range(self.num_envs)]
        cases = [stream.next(each).seed for stream, each in zip(self._cases, seeds, strict=True)]
        self._rounds_left = int(self._worlds.rules["rounds"])
        return self._play(np.array(cases, np.uint64), _NO_ACTIONS)

    def step(self, actions: Floats) -> tuple[Floats, Any, Any, Any, dict[str, Any]]:
        if self._rounds_left is None:
            raise UsageError("there is no episode yet: call reset() first")
        actions = check_array(actions, (self.num_envs, self._sizes[1]))
        if self._rounds_left > 0:
            observations, infos = self._play(_NO_SEEDS, actions)
            self._rounds_left -= 1
        elif self._autoreset == AutoresetMode.DISABLED:
            raise UsageError("the episodes are over: call reset() before step()")
        else:
            observations, infos = self.reset()
        rewards, ended = infos["welfare"].copy(), np.full(self.num_envs, self._rounds_left == 0)
        if self._rounds_left == 0:
            self.last_returns = infos["total_welfare"].copy()
            if self._autoreset == AutoresetMode.SAME_STEP:
                final = {
                    "final_obs": observations,
                    "_final_obs": ended,
                    "final_info": infos,
                    "_final_info": ended,
                }
                observations, infos = self.reset()
                infos |= final
        return observations, rewards, ended, np.zeros(self.num_envs, bool), infos

    def _play(self, seeds: Any, actions: Floats) -> tuple[Floats, dict[str, Any]]:
        observations = np.empty((self.num_envs, self._sizes[0]), np.float32)
        figures, present = np.empty((len(FIGURES), self.num_envs)), np.ones(self.num_envs, bool)
        play_arrays(self._worlds, seeds, actions, self._scratch, observations, figures)
        return observations, dict(zip(FIGURES, figures, strict=True)) | {
            f"_{name}": present for name in FIGURES
        }
