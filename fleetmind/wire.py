"""The wire format of the public Fleetmind benchmark."""

from typing import Any

from supplymind.harness.core.tasks import Task
from supplymind.harness.serving import wire


class FleetTask(wire.TaskInfo):
    max_steps: int


class Wire(wire.Wire):
    title = "Fleetmind"
    summary = "Rebalance couriers before hidden demand"

    def default_task(self, seed: int) -> str:
        return self.tiers[seed % len(self.tiers)]

    def describe(self, task: Task) -> FleetTask:
        scenario: Any = task.scenario
        return FleetTask(**dict(super().describe(task)), max_steps=scenario.total_rounds)
