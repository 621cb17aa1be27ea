"""The designer's observation and action as arrays."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from caravan.generator import centre_of_mass_y
from caravan.rules.state import CaravanState
from caravan.scenario import Scenario
from caravan.views.typed import PASS, Placement
from supplymind.harness.adapters.single_seat import ArrayView

ROTATIONS = (0, 90)
ITEM_FEATURES = 5  # share of the weight, waiting, placed, centre x, centre y
GLOBAL_FEATURES = 4  # steps used, centre of mass, towing window from and to
DOORWAY = 0.5  # kept clear, but walkable


def _bits(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


class CaravanArrays(ArrayView):
    """An action is the flat index of (item, rotation, y, x), and one more index passes.

    Placed items never move, so the arrays are brought up to date with each new one and not rebuilt.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._width, self._height = scenario.grid_width, scenario.grid_height
        self._ids = list(scenario.item_by_id)
        self._rows = {item_id: row for row, item_id in enumerate(self._ids)}
        self._cells = self._width * self._height
        self._pass = len(self._ids) * len(ROTATIONS) * self._cells
        self.action_space = Discrete(self._pass + 1)
        self.observation_space = Box(0, 1, (self._cells + ITEM_FEATURES * len(self._ids) + GLOBAL_FEATURES,))

        # Sets of actions are the bits of an integer. An obstacle rules out those that reach its first column
        # and row, and start before its far edges.
        sizes = [item.size(rotation) for item in scenario.items for rotation in ROTATIONS]
        self._whole_item = (1 << len(ROTATIONS) * self._cells) - 1
        widths, heights = np.array(sizes).T[:, :, None, None]
        _, y, x = np.indices((len(sizes), self._height, self._width), dtype=np.int16)
        columns, rows = range(self._width + 1), range(self._height + 1)
        self._reaching_column = [_bits(x > column - widths) for column in columns]
        self._reaching_row = [_bits(y > row - heights) for row in rows]
        self._before_column = [_bits(x < column) for column in columns]
        self._before_row = [_bits(y < row) for row in rows]
        self._within_walls = _bits((x + widths <= self._width) & (y + heights <= self._height))
        self._game: CaravanState | None = None

    def _start(self, game: CaravanState) -> None:
        self._game, self._seen = game, 0
        self._observation = np.zeros(self.observation_space.shape, dtype=np.float32)
        self._legal = 0
        total_kg = sum([item.weight_kg for item in game.puzzle.items])
        for item in game.puzzle.items:
            row = self._rows[item.id]
            first = self._cells + ITEM_FEATURES * row
            self._observation[first] = item.weight_kg / total_kg
            self._observation[first + 1] = 1
            self._legal |= self._whole_item << row * len(ROTATIONS) * self._cells
        self._legal &= self._within_walls
        if fittings := game.puzzle.fittings:
            self._occupy(*fittings.doorway, DOORWAY)
            for arch in fittings.arches if fittings.arch_cells else ():
                self._occupy(*arch)
            self._observation[-2:] = [min(max(edge / self._height, 0), 1) for edge in fittings.window]

    def _occupy(self, x: int, y: int, width: int, height: int, value: float = 1.0) -> None:
        grid = self._observation[: self._cells].reshape(self._height, self._width)
        grid[y : y + height, x : x + width] = value
        columns = self._reaching_column[x] & self._before_column[x + width]
        self._legal ^= self._legal & columns & self._reaching_row[y] & self._before_row[y + height]

    def _catch_up(self, game: CaravanState) -> None:
        if game is not self._game:
            self._start(game)
        placed = game.layout.placed
        if self._seen == len(placed):
            return
        for item, x, y, _, width, height, _ in placed[self._seen :]:
            self._occupy(x, y, width, height)
            row = self._rows[item.id]
            self._legal ^= self._legal & self._whole_item << row * len(ROTATIONS) * self._cells
            first = self._cells + ITEM_FEATURES * row
            centre = ((x + width / 2) / self._width, (y + height / 2) / self._height)
            self._observation[first + 1 : first + ITEM_FEATURES] = (0, 1, *centre)
        self._seen = len(placed)
        self._observation[-3] = centre_of_mass_y(placed) / self._height

    def observe(self, game: CaravanState) -> NDArray[np.float32]:
        self._catch_up(game)
        self._observation[-4] = game.step_count / game.scenario.max_steps
        return self._observation.copy()

    def mask(self, game: CaravanState) -> NDArray[np.int8]:
        """Passing is offered only when nothing fits, so that the mask is never empty."""
        self._catch_up(game)
        packed = (self._legal or 1 << self._pass).to_bytes(self._pass // 8 + 1, "little")
        flags = np.unpackbits(np.frombuffer(packed, np.uint8), count=self._pass + 1, bitorder="little")
        return flags.view(np.int8)

    def decode(self, game: CaravanState, action: Any) -> Placement:
        if action == self._pass:
            return PASS
        plane, cell = divmod(action, self._cells)
        row, turn = divmod(plane, len(ROTATIONS))
        y, x = divmod(cell, self._width)
        return Placement.model_validate(
            {"item_id": self._ids[row], "x": x, "y": y, "rotation": ROTATIONS[turn]}
        )
