"""SupplyMind on the wire. The API plays the orchestrator's seat, and the page a warehouse's too."""

from typing import Any

from pydantic_core import to_json

from supplymind.display import warehouse_seat
from supplymind.game.recorder import NetworkRecorder
from supplymind.game.scenario import ORCHESTRATOR
from supplymind.game.views.observing import orchestrator_fields
from supplymind.game.views.public_rules import typed_rules
from supplymind.game.views.typed_actions import WarehouseAction
from supplymind.harness.core.tasks import Task
from supplymind.harness.episode import Episode, Step
from supplymind.harness.serving import wire


class NetworkTask(wire.TaskInfo):
    max_steps: int
    warehouses: list[str]
    skus: list[str]


class Wire(wire.Wire):
    title = "SupplyMind"
    summary = "Orchestrate warehouses that have minds of their own"
    page_scripts = ("entries.js", "talk_controls.js", "board.js", "warehouse_controls.js", "controls.js")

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
        if episode.seat != ORCHESTRATOR or game.mechanisms:
            return episode.observation
        network, world = game.network, game.world
        rules = network.remembered("rules as JSON", lambda: to_json(typed_rules(network, world)))
        return orchestrator_fields(network, world, game.wording, game.transcript, rules)

    def complaint(self, step: Step) -> str | None:
        """A partner's refusal is part of the game, so only illegal entries count."""
        seen = step.observation
        turn = seen.talks and (seen.talks.turn or seen.talks.last_rounds_turns) - 1
        answers = [entry for entry in seen.feedback.answers if entry.turn == turn]
        illegal = [f"{entry.kind}: {entry.explanation}" for entry in answers if entry.status == "illegal"]
        return "; ".join(illegal) or None

    def seats(self, task: Task) -> list[str]:
        scenario: Any = task.scenario
        return [ORCHESTRATOR, *scenario.warehouses]

    def frame(self, episode: Episode) -> dict[str, Any]:
        if episode.seat == ORCHESTRATOR:
            return super().frame(episode)
        game: Any = episode.game
        return NetworkRecorder.setting(game) | warehouse_seat.frame(episode.observation)

    def rounds_played(self, episode: Episode) -> int:
        return episode.observation.round

    def idle_action(self, episode: Episode) -> Any:
        game: Any = episode.game
        return (
            super().idle_action(episode)
            if episode.seat == ORCHESTRATOR
            else game.partner_action(episode.seat)
        )

    def has_a_choice(self, episode: Episode) -> bool:
        return episode.seat == ORCHESTRATOR or warehouse_seat.has_a_choice(episode.observation)

    def narrate(self, episode: Episode, before: Any, action: Any, told: list[str]) -> list[str]:
        if episode.seat == ORCHESTRATOR:
            return episode.game.narrate()
        played = WarehouseAction.model_validate(action)
        return warehouse_seat.narrate(before, played, episode.observation) + told
