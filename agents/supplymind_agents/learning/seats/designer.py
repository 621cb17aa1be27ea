from caravan.game import CaravanGame
from caravan.scenario import Scenario
from caravan.views.arrays import CaravanArrays
from caravan.views.observed_floor import rebuilt_layout
from caravan.views.typed import Observation, Placement
from supplymind_agents.learning.networks import Array
from supplymind_agents.learning.seats.base import FlatSeat, Recipe, check_fit


class Designer(FlatSeat):
    env_id = "caravan:Caravan-v0"
    recipe = Recipe(
        steps=100_000,
        envs=32,
        twins=1,
        rollout=16,
        batch=128,
        epochs=1,
        learning_rate=3e-3,
        gamma=1.0,
        gae_lambda=0.9,
        clip=0.3,
        entropy=0.01,
    )

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._view = scenario, CaravanArrays(scenario)
        self._use(self._view, centre=0.0, spread=1.0)

    def observe(self, observation: Observation) -> Array:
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
        return self._view.observe(self._game)

    def mask(self) -> Array:
        return self._view.mask(self._game)

    def decode(self, action: Array) -> Placement:
        return self._view.decode(self._game, int(action))
