"""SupplyMind on the wire. The API plays the orchestrator's seat, and the page a warehouse's too."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import to_json

from supplymind.display import warehouse_seat
from supplymind.game.recorder import NetworkRecorder
from supplymind.game.rendering import picture, text
from supplymind.game.scenario import ORCHESTRATOR
from supplymind.game.views.observing import orchestrator_fields
from supplymind.game.views.public_rules import typed_rules
from supplymind.game.views.typed import Entry, Observation, Said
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
        answers = _last_answers(step.observation) if step.observation.agent == ORCHESTRATOR else []
        illegal = [f"{entry.kind}: {entry.explanation}" for entry in answers if entry.status == "illegal"]
        return "; ".join(illegal) or None

    def seats(self, task: Task) -> list[str]:
        scenario: Any = task.scenario
        return [ORCHESTRATOR, *scenario.warehouses]

    def frame(self, episode: Episode) -> dict[str, Any]:
        game: Any = episode.game
        places = {"places": picture.map_places(game.network)}
        if episode.seat == ORCHESTRATOR:
            return super().frame(episode) | places
        return NetworkRecorder.setting(game) | warehouse_seat.frame(episode.observation) | places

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

    def narrate(self, episode: Episode, before: Any, action: Any) -> list[str]:
        game: Any = episode.game
        seen = game.observe()
        if episode.seat != ORCHESTRATOR:
            played = WarehouseAction.model_validate(action)
            return warehouse_seat.narrate(before, played, episode.observation, seen.feedback.answers)
        # The answers come first. The round's opening messages stand beside the board already.
        turn = before.talks and before.talks.turn
        said = [Said(**each) for each in game.heard() if each["turn"] == turn and each["phase"] != "publish"]
        feedback = seen.feedback.model_copy(update={"answers": _last_answers(seen)})
        replies = [each for each in said if each.sender != ORCHESTRATOR]
        lines = text.narrate(seen.model_copy(update={"feedback": feedback}), replies)
        own = [each for each in said if each.sender == ORCHESTRATOR]
        written = map(warehouse_seat.message_line, own)
        return [*_unanswered(own, replies), *lines, *written, *_announcements(before, seen)]


def _last_answers(seen: Observation) -> list[Entry]:
    turn = seen.talks and (seen.talks.turn or seen.talks.last_rounds_turns) - 1
    return [entry for entry in seen.feedback.answers if entry.turn == turn]


def _announcements(before: Observation, after: Observation) -> Iterator[str]:
    """They leave the board with their round, and are the evidence of who lies."""
    for said in before.talks.messages if before.talks and after.round > before.round else ():
        if said.phase == "publish" and (act := said.act) and (act.kind, act.topic) == ("claim", "demand"):
            waiting = after.warehouses[said.sender].stock[str(act.sku)].reported_waiting
            now = f", and now reports {waiting} waiting" if after.round < after.total_rounds else ""
            yield f"{said.sender} announced orders for {act.amount:g} {act.sku}{now}"


def _unanswered(sent: list[Said], replies: list[Said]) -> list[str]:
    """Of the questions that were put to one site."""
    answered = {(said.sender, said.act.topic) for said in replies if said.act}
    questions = ((said.to, said.act) for said in sent if said.act and said.act.kind == "question")
    return [
        f"{to[0]} gave no answer on {act.topic}: it does not know, or had another question to answer"
        for to, act in questions
        if len(to) == 1 and (to[0], act.topic) not in answered
    ]
