from caravan.game import CaravanGame
from caravan.generator import Puzzle, fitted
from caravan.scenario import Door, Item, Scenario
from caravan.views.arrays import CaravanArrays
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
        self._game = CaravanGame(self._scenario, 0, self._puzzle(observation))
        for place in observation.placed_items:
            self._game.layout.place(place.item.id, place.x, place.y, place.rotation)
        self._game.step_count = min(observation.step_count, self._scenario.max_steps)
        return self._view.observe(self._game)

    def _puzzle(self, observation: Observation) -> Puzzle:
        scenario, chassis = self._scenario, observation.chassis
        shown = [*(place.item for place in observation.placed_items), *observation.unplaced_items]
        items = tuple(Item.model_validate(dict(item)) for item in shown)
        known = {(item.id, item.size(0)) for item in scenario.items}
        check_fit(
            scenario.name,
            observation.task_id,
            floor=(
                (scenario.grid_width, scenario.grid_height),
                (observation.grid_width, observation.grid_height),
            ),
            chassis=(scenario.chassis is not None, chassis is not None),
            unknown_items=([], [item.id for item in items if (item.id, item.size(0)) not in known]),
        )
        if chassis is None or scenario.chassis is None:
            return Puzzle(items)
        offset = chassis.doorway.y if chassis.door_wall in ("left", "right") else chassis.doorway.x
        door = Door.model_validate({"wall": chassis.door_wall, "offset": offset})
        return fitted(items, scenario.chassis, door, chassis.axle_y, scenario.floor)

    def mask(self) -> Array:
        return self._view.mask(self._game)

    def decode(self, action: Array) -> Placement:
        return self._view.decode(self._game, int(action))
