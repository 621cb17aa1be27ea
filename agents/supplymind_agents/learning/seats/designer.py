from typing import Any

import numpy as np

from caravan.game import CaravanGame
from caravan.scenario import Scenario
from caravan.views.arrays import ROTATIONS, CaravanArrays
from caravan.views.observed_floor import rebuilt_layout
from caravan.views.typed import Observation, Placement
from supplymind.harness.core.models import parse_action
from supplymind_agents.learning.heads import Seen
from supplymind_agents.learning.hyperparameters import Hyperparameters
from supplymind_agents.learning.networks import Array
from supplymind_agents.learning.seats.base import Design
from supplymind_agents.learning.seats.flat import FlatSeat, check_fit


class Designer(FlatSeat):
    env_id = "caravan:Caravan-v0"
    params = Hyperparameters(
        steps=100_000,
        envs=32,
        twins=1,
        rollout=16,
        batch=128,
        learning_rate=3e-3,
        gamma=1.0,
        gae_lambda=0.9,
        entropy=0.01,
        imitation_steps=10_000,
    )

    def __init__(self, scenario: Scenario, design: Design) -> None:
        self._scenario, self._view = scenario, CaravanArrays(scenario)
        self._use(self._view, design, centre=0.0, spread=1.0)
        self.episode_steps = scenario.max_steps

    def begins(self, observation: Observation) -> bool:
        return observation.step_count == 0

    def observe(self, observation: Observation) -> Seen:
        scenario, layout = self._scenario, rebuilt_layout(observation)
        known = {(item.id, item.size(0)) for item in scenario.items}
        check_fit(
            scenario.name,
            observation.task_id,
            floor=((scenario.grid_width, scenario.grid_height), (layout.floor.width, layout.floor.height)),
            chassis=(scenario.chassis is not None, observation.chassis is not None),
            unknown_items=([], [i.id for i in layout.puzzle.items if (i.id, i.size(0)) not in known]),
        )
        self._game = CaravanGame(scenario, 0, layout.puzzle)
        self._game.layout, self._game.step_count = layout, min(observation.step_count, scenario.max_steps)
        return Seen(self._view.observe(self._game)[None], self._view.mask(self._game)[None])

    def decode(self, actions: Array) -> Placement:
        return self._view.decode(self._game, int(actions[0]))

    def encode(self, game: CaravanGame, action: Any) -> tuple[Array, bool]:
        """An illegal placement becomes the first legal one, or a pass if nothing fits."""
        placed, scenario, mask = parse_action(Placement, action), self._scenario, self._view.mask(game)
        ids, width, height = list(scenario.item_by_id), scenario.grid_width, scenario.grid_height
        if placed.item_id in ids and 0 <= placed.x < width and 0 <= placed.y < height:
            place = ids.index(placed.item_id), ROTATIONS.index(placed.rotation), placed.y, placed.x
            if mask[index := np.ravel_multi_index(place, (len(ids), len(ROTATIONS), height, width))]:
                return index, True
        return mask.argmax(), bool(mask[-1])
