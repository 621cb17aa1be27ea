"""The wire format of the public Fleetmind benchmark."""

from typing import Any

from pydantic import BaseModel, ValidationError

from supplymind.harness.core.tasks import Task
from supplymind.harness.serving import wire


class FleetTask(wire.TaskInfo):
    max_steps: int


class LooseAllocation(BaseModel):
    zone_id: str
    courier_count: int


class LooseDispatch(BaseModel):
    target_allocations: list[LooseAllocation] = []


class Wire(wire.Wire):
    title = "Fleetmind"
    summary = "Rebalance couriers before hidden demand"

    def default_task(self, seed: int) -> str:
        return self.first_task if self.own_task else self.tiers[seed % len(self.tiers)]

    def loosely_read(self, action: Any) -> Any:
        try:
            return LooseDispatch.model_validate(action).model_dump()
        except ValidationError:
            return action

    def describe(self, task: Task) -> FleetTask:
        scenario: Any = task.scenario
        return FleetTask(**dict(super().describe(task)), max_steps=scenario.total_rounds)
