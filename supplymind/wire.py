"""SupplyMind on the wire, from the orchestrator's seat."""

from typing import Any

from pydantic_core import to_json

from supplymind.game.views.observing import orchestrator_fields
from supplymind.harness.core.episode import Episode, Step
from supplymind.harness.core.tasks import Task
from supplymind.harness.serving import wire


class NetworkTask(wire.TaskInfo):
    max_steps: int
    warehouses: list[str]
    skus: list[str]


class Wire(wire.Wire):
    title = "SupplyMind"
    summary = "Orchestrate warehouses that have minds of their own"

    def describe(self, task: Task) -> NetworkTask:
        scenario: Any = task.scenario
        return NetworkTask(
            **dict(super().describe(task)),
            max_steps=scenario.rounds,
            warehouses=list(scenario.warehouses),
            skus=list(scenario.skus),
        )

    def observation(self, episode: Episode) -> Any:
        game: Any = episode.game
        fields = orchestrator_fields(game.network, game.world, game.wording, game.transcript)
        fields["rules"] = game.network.remembered("rules as JSON", lambda: to_json(fields["rules"]))
        return fields

    def complaint(self, step: Step) -> str | None:
        """A partner's refusal is part of the game, so only illegal entries count."""
        seen = step.observation
        turn = seen.talks and (seen.talks.turn or seen.talks.last_rounds_turns) - 1
        answers = [entry for entry in seen.feedback.answers if entry.turn == turn]
        illegal = [f"{entry.kind}: {entry.explanation}" for entry in answers if entry.status == "illegal"]
        return "; ".join(illegal) or None
