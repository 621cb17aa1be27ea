from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from supplymind.harness.core.models import Action, parse_action
from supplymind.harness.errors import ActionError
from supplymind_agents.llm.briefings.words import as_json
from supplymind_agents.llm.conversation import Conversation, Reply
from supplymind_agents.llm.replies import read_object
from supplymind_agents.llm.schemas import Schema, in_words, schema_of
from supplymind_agents.llm.settings import DEFAULT_HISTORY

ANSWER_IN_TEXT = "Answer each time with one JSON object and nothing after it."
TERSE_RULES = "Answer in JSON."  # for a model that learns the rules from its training
MOST_TOKENS = 8192  # by an estimate that is high enough to leave room for the reply


class Briefing(ABC):
    """One seat at one step, in words. It knows the observation and nothing else."""

    action_model: type[Action]

    def __init__(self, observation: Any, terse: bool = False) -> None:
        self.observation, self.terse = observation, terse

    @property
    def seat(self) -> tuple[str, ...]:
        """Names the conversation that this step belongs to."""
        return (type(self).__name__, self.observation.task_id)

    @property
    @abstractmethod
    def moment(self) -> tuple[int, ...]:
        """Grows with every step of an episode; empty if the observation does not tell."""

    @abstractmethod
    def game_rules(self) -> str: ...

    @abstractmethod
    def situation(self) -> str:
        """What the seat sees now, and the question."""

    @abstractmethod
    def example(self) -> Any:
        """An action that is legal now, and shows the form without giving advice."""

    @abstractmethod
    def fault(self, action: Any) -> str | None:
        """Why the rules would refuse or penalise a well-formed action."""

    @abstractmethod
    def baseline(self) -> Any: ...

    @abstractmethod
    def idle(self) -> Any:
        """The action that does nothing."""

    def outcome(self) -> str:
        """What came of the last step, which is told also when the episode is over."""
        return ""

    def choices(self) -> Mapping[str, Sequence[Any]]:
        """The values that fields of the action can take now, by the field's name."""
        return {}

    def unused_fields(self) -> Collection[str]:
        return ()

    def switches(self) -> Collection[str]:
        """Those that are on, of the scenario's switches that a field of the action can need."""
        return ()

    def recap(self) -> str | None:
        """What the conversation keeps of this step in place of its question, if a whole one is too long."""
        return None

    def conversation(self, history: int, more_rules: str = "") -> Conversation:
        """Where others can lengthen a request by talking, the default history gives way to the present."""
        is_capped = "messages" in self.switches() and history <= DEFAULT_HISTORY
        return Conversation(self.rules() + more_rules, history, MOST_TOKENS if is_capped else None)

    def forced_action(self) -> Action | None:
        """The action, if there is nothing to decide."""
        return None

    def focus_on(self, action: Any) -> None:  # noqa: B027
        """Makes `situation` ask the question to which this action is an answer."""

    def rules(self) -> str:
        if self.terse:
            return TERSE_RULES
        return f"{self.game_rules()}\n\n# Your answer\n{ANSWER_IN_TEXT} {self.answer_form()}"

    def answer_form(self) -> str:
        fields = in_words(schema_of(self.action_model, {}, self.unused_fields(), self.switches()))
        return f"Its fields:\n{fields}\nAn example of the form: {self.as_text(self.parse(self.example()))}"

    def schema(self) -> Schema:
        return schema_of(self.action_model, self.choices(), self.unused_fields(), self.switches())

    def read(self, reply: str, cut_off: bool = False) -> Action:
        """Raises `ActionError` unless the reply holds a well-formed action."""
        return self.parse(read_object(reply, self.action_model.model_fields, cut_off))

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

    def as_text(self, action: Action) -> str:
        return as_json(action.model_dump(mode="json"))

    def fallback(self) -> tuple[Action, str]:
        """The baseline's action, and the words that tell the model of it."""
        action = self.parse(self.baseline())
        return action, f"The baseline played that step for you: {self.as_text(action)}"

    def forfeit(self, illegal: Action | None) -> tuple[Action, str]:
        """Without the baseline, the model's last action stands if the rules have a penalty for it."""
        if illegal is not None:
            return illegal, "It was played as it stood."
        return self.parse(self.idle()), "You did nothing in that step."
