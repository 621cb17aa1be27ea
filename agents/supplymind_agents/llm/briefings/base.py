import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from supplymind.harness.core import registry
from supplymind.harness.core.models import Action, parse_action
from supplymind.harness.core.policies import BASELINE, is_class
from supplymind.harness.errors import ActionError
from supplymind_agents.llm.briefings.words import as_json, lines
from supplymind_agents.llm.conversation import Conversation, Reply
from supplymind_agents.llm.replies import read_object
from supplymind_agents.llm.schemas import Schema, in_words, schema_of
from supplymind_agents.llm.settings import DEFAULT_HISTORY, Play

ANSWER_IN_TEXT = "Answer each time with one JSON object and nothing after it."
TERSE_RULES = "Answer in JSON."  # for a model that learns the rules from its training
LONGEST_NOTES = 2000  # characters
NOTES_RULE = (
    '"notes": string - Your memory, since old steps drop out of this conversation. You are shown your notes'
    " at every step, until new ones replace them. Keep in them all that you have learnt or planned and will"
    f" need later, in at most {LONGEST_NOTES} characters. No other seat sees them."
)
MOST_TOKENS = 8192  # by an estimate that is high enough to leave room for the reply


class Briefing(ABC):
    """One seat at one step, in words. It knows the seat's observations and nothing else.

    Its rules and its schema are the same in every step and case of a task, so that a server can cache them.
    """

    environment: str  # its name
    action_model: type[Action]
    has_one_example = True  # for all cases of a task

    def __init__(self, observation: Any, play: Play) -> None:
        self.observation, self.play = observation, play
        self.takes_notes = play.notes and "notes" not in self.action_model.model_fields
        self.notes: str | None = None  # the latest that a reply to this step had

    @property
    def seat(self) -> tuple[str, ...]:
        """Names the conversation that this step belongs to."""
        return (type(self).__name__, self.observation.task_id)

    @property
    def moment(self) -> tuple[int, ...]:
        """Grows with every step of an episode; empty if the observation does not tell."""
        return ()

    def follows(self, before: "Briefing") -> bool:
        """Whether that was an earlier step of this episode, as far as can be told."""
        return before.seat == self.seat and (not self.moment or self.moment > before.moment)

    def carry_over(self, before: Any) -> None:  # noqa: B027
        """Keeps what the present observation no longer shows rightly."""

    @abstractmethod
    def game_rules(self) -> str: ...

    @abstractmethod
    def situation(self) -> str:
        """What the seat sees now, and the question."""

    def example(self) -> Any:
        """An action that is legal at the first step, and shows the form without giving advice."""
        return self.idle()

    def fault(self, action: Any) -> str | None:
        """Why the rules would refuse or penalise a well-formed action."""
        return None

    def baseline(self) -> Any:
        return self._action_by(BASELINE)

    def idle(self) -> Any:
        """The action that does nothing."""
        return self._action_by("noop")

    def _action_by(self, name: str) -> Any:
        policy: Any = registry.environment(self.environment).policies[name]
        return (policy() if is_class(policy) else policy)(self.observation)

    def usual_answer(self) -> Any:
        """A legal action of the size that a model's has, for an estimate of a run's tokens."""
        return self.baseline()

    def outcome(self) -> str:
        """What came of the last step, which is told also when the episode is over."""
        return ""

    def choices(self) -> Mapping[str, Sequence[Any]]:
        """The values that fields of the action can ever take, by the field's name."""
        return {}

    def unused_fields(self) -> Collection[str]:
        return ()

    def switches(self) -> Collection[str]:
        """Those that are on, of the scenario's switches that a field of the action can need."""
        return ()

    def recap(self) -> str | None:
        """What the conversation keeps of this step in place of its question, if a whole one is too long."""
        return None

    def conversation(self, more_rules: str = "") -> Conversation:
        """Where others can lengthen a request by talking, the default history gives way to the present."""
        history = self.play.history
        is_capped = "messages" in self.switches() and history <= DEFAULT_HISTORY
        return Conversation(self.rules() + more_rules, history, MOST_TOKENS if is_capped else None)

    def forced_action(self) -> Action | None:
        """The action, if there is nothing to decide."""
        return None

    def focus_on(self, action: Any) -> None:  # noqa: B027
        """Makes `situation` ask the question to which this action is an answer."""

    def rules(self) -> str:
        if self.play.terse:
            return TERSE_RULES
        return f"{self.game_rules()}\n\n# Your answer\n{ANSWER_IN_TEXT} {self.answer_form()}"

    def answer_form(self) -> str:
        return lines("Its fields:", self.fields_in_words(self.unused_fields()), self.last_rules())

    def fields_in_words(self, without: Collection[str]) -> str:
        return in_words(schema_of(self.action_model, {}, without, self.switches()))

    def last_rules(self) -> str:
        """The example stands here, unless it depends on the case: see `opening`."""
        return lines(NOTES_RULE if self.takes_notes else "", self._example() if self.has_one_example else "")

    def opening(self) -> str:
        is_due = not (self.has_one_example or self.play.terse or any(self.moment))
        return self._example() if is_due else ""

    def _example(self) -> str:
        notes = "What I know so far, and my plan." if self.takes_notes else None
        return f"An example of the form: {self.as_text(self.parse(self.example()), notes)}"

    def schema(self) -> Schema:
        schema = self.action_schema()
        if self.takes_notes:
            schema["properties"]["notes"] = {"type": "string"}
        return schema

    def action_schema(self) -> Schema:
        return schema_of(self.action_model, self.choices(), self.unused_fields(), self.switches())

    def read(self, reply: str, cut_off: bool = False) -> Action:
        """Raises `ActionError` unless the reply holds a well-formed action."""
        fields = self.answer_fields()
        answer = read_object(reply, [*fields, "notes"] if self.takes_notes else fields, cut_off)
        if self.takes_notes and "notes" in answer:
            notes = answer.pop("notes")
            text = notes if isinstance(notes, str) else json.dumps(notes, ensure_ascii=False)
            self.notes = text.encode(errors="replace").decode()
        return self.action_of(answer)

    def answer_fields(self) -> list[str]:
        return list(self.action_model.model_fields)

    def action_of(self, answer: dict[str, Any]) -> Action:
        return self.parse(answer)

    def judge(self, reply: Reply) -> tuple[Action | None, str | None]:
        """The reply's action if it is well formed, and its fault if it is not legal too."""
        try:
            action = self.read(reply.text, reply.cut_off)
        except ActionError as error:
            return None, str(error)
        if reply.refused:
            return None, "the server found that the reply does not fit the schema"
        return action, self.fault(action)

    def parse(self, action: object) -> Action:
        return parse_action(self.action_model, action)

    def as_played(self, action: Action, game: Any) -> Action:
        """A policy's action, with whatever the game would fill in for it."""
        return action

    def as_answer(self, action: Any) -> dict[str, Any]:
        return action.model_dump(mode="json")

    def as_text(self, action: Action, notes: str | None = None) -> str:
        return as_json(self.as_answer(action) | ({} if notes is None else {"notes": notes}))

    def fallback(self) -> tuple[Action, str]:
        """The baseline's action, and the words that tell the model of it."""
        action = self.parse(self.baseline())
        return action, f"The baseline played that step for you: {self.as_text(action)}"

    def forfeit(self, illegal: Action | None) -> tuple[Action, str]:
        """Without the baseline, the model's last action stands if the rules have a penalty for it."""
        if illegal is not None:
            return illegal, "It was played as it stood."
        return self.parse(self.idle()), "You did nothing in that step."
