"""One day of dispatching, as the harness plays it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fleetmind import rendering
from fleetmind.rules.round import naming_fault
from fleetmind.rules.state import FleetState
from fleetmind.views import typed


class FleetGame(FleetState):
    def observe(self) -> typed.Observation:
        return typed.observe(self)

    def step(self, action: typed.Dispatch) -> tuple[float, dict[str, Any]]:
        counts = {entry.zone_id: entry.courier_count for entry in action.target_allocations}
        fault = naming_fault(self.scenario, [entry.zone_id for entry in action.target_allocations])
        reward = self.play(tuple([counts.get(zone_id, 0) for zone_id in self.scenario.zone_ids]), fault)
        outcome = self.outcomes[-1]
        info: dict[str, Any] = {
            "served_orders": outcome.served,
            "missed_orders": outcome.missed,
            "move_cost": outcome.move_cost,
        }
        if outcome.refusal:
            info["invalid_reason"] = outcome.refusal
        return reward, info

    def render_text(self) -> str:
        return rendering.text(self)

    def render_image(self) -> NDArray[np.uint8]:
        return rendering.image(self)
