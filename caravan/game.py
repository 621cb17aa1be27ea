"""One caravan, as the harness plays it."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from caravan import rendering
from caravan.rules.state import DECIMALS, CaravanState
from caravan.views import typed


class CaravanGame(CaravanState):
    @cached_property
    def _rules_brief(self) -> str:
        return typed.rules_brief(self.scenario)

    def observe(self) -> typed.Observation:
        return typed.observe(self, self._rules_brief)

    def step(self, action: typed.Placement) -> tuple[float, dict[str, Any]]:
        self._last = kind, detail, reward = self.layout.place(
            action.item_id, action.x, action.y, action.rotation
        )
        self.step_count += 1
        if kind == "placed":
            self._measured = None
        info: dict[str, Any] = {kind: detail}
        if self.done:
            info["final_score"] = self.own_score()
            reward += info["final_score"]
        return round(reward, DECIMALS), info

    def render_text(self) -> str:
        return rendering.text(self)

    def render_image(self) -> NDArray[np.uint8]:
        return rendering.image(self)
