"""A language model behind an OpenAI-compatible server, as a policy."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, ClassVar

from supplymind.harness.core.models import Action, View
from supplymind.harness.errors import ActionError
from supplymind_agents.llm.briefings import Briefing, briefing_for
from supplymind_agents.llm.client import Client, PromptTooLongError, Reply
from supplymind_agents.llm.conversation import Conversation, Message, assistant, user
from supplymind_agents.llm.settings import find_endpoint, find_options

LONGEST_ECHO = 1500  # characters of a faulty reply that the model is shown again
PROMPT_VERSION = 1  # raised when the wording changes, so that a stored run is not finished under another


@dataclass
class _Seat:
    conversation: Conversation
    moment: tuple[int, ...] = ()
    news: str = ""  # what was played in the model's place at the last step


@dataclass
class _Attempt:
    """A reply, with its action if it is well formed, and its fault if it is not legal too."""

    text: str
    action: Action | None = None
    fault: str | None = None


class LlmPolicy:
    """Plays any seat of any environment from its typed observations.

    Arguments that are left out come from API_BASE_URL, MODEL_NAME, HF_TOKEN or OPENAI_API_KEY, and for the
    others from LLM_ and the name in capitals, as in LLM_FALLBACK=off.
    """

    waits_on_network: ClassVar[bool] = True

    def __init__(
        self,
        model: str | None = None,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        fallback: bool | None = None,
        retries: int | None = None,
        history: int | None = None,
        json_schema: bool | None = None,
        temperature: float | None = None,
        max_tokens: int | None = None,
        timeout: float | None = None,
        network_retries: int | None = None,
    ) -> None:
        endpoint = find_endpoint(base_url, model, api_key)
        self._options = find_options(
            {
                "fallback": fallback,
                "retries": retries,
                "history": history,
                "json_schema": json_schema,
                "temperature": temperature,
                "max_tokens": max_tokens,
                "timeout": timeout,
                "network_retries": network_retries,
            }
        )
        self._client = Client(endpoint, self._options)
        self._seats: dict[tuple[str, ...], _Seat] = {}
        self._counts: Counter[str] = Counter()
        self._remarks: dict[str, str] = {}

    def __call__(self, observation: View) -> Action:
        briefing, self._remarks = briefing_for(observation), {}
        if (forced := briefing.forced_action()) is not None:
            return forced
        seat = self._seat(briefing)
        question = seat.news + briefing.situation()
        attempt = self._ask_until_legal(briefing, seat.conversation, question)
        self._counts["decisions"] += 1
        if attempt.action is not None and attempt.fault is None:
            seat.conversation.remember(question, briefing.as_text(attempt.action))
            seat.news = ""
            return attempt.action
        action, outcome = self._without_answer(briefing, attempt)
        self._remarks["fallback" if self._options.fallback else "forfeit"] = (
            f"no legal reply: {attempt.fault}"
        )
        seat.conversation.remember(question, attempt.text)
        seat.news = f"Your last reply was refused: {attempt.fault}. {outcome}\n\n"
        return action

    def usage(self) -> dict[str, float]:
        """Counts since this object was made. Tokens are the server's, and absent if it reports none."""
        names = ["decisions", "retries", "fallbacks"] + ["forfeits"] * (not self._options.fallback)
        return {**{name: self._counts[name] for name in names}, **self._client.tokens}

    def remarks(self) -> dict[str, str]:
        """For a trace: the last step's replies, what was wrong with them, and whether the model played."""
        return dict(self._remarks)

    def settings(self) -> dict[str, Any]:
        """What shapes the play. A stored run may go on under another key or at another address."""
        options = self._options.model_dump(exclude={"timeout", "network_retries"})
        return {"model": self._client.endpoint.model, "prompt_version": PROMPT_VERSION, **options}

    def _seat(self, briefing: Briefing) -> _Seat:
        seat = self._seats.get(briefing.seat)
        if seat is None or (briefing.moment and briefing.moment <= seat.moment):  # a new episode
            seat = self._seats[briefing.seat] = _Seat(Conversation(briefing.rules(), self._options.history))
        seat.moment = briefing.moment
        return seat

    def _ask_until_legal(self, briefing: Briefing, conversation: Conversation, question: str) -> _Attempt:
        corrections: list[Message] = []
        for retry in range(self._options.retries + 1):
            attempt = _judge(briefing, self._ask(briefing, conversation, question, corrections))
            if attempt.fault is None:
                self._remarks["reply"] = attempt.text
                break
            self._remarks[f"refused reply {retry + 1}"] = f"{attempt.text}\n\nError: {attempt.fault}"
            if retry == self._options.retries:
                break
            self._counts["retries"] += 1
            advice = f"Error: {attempt.fault}. Nothing was played. Reply with one corrected JSON object."
            corrections += [assistant(attempt.text), user(advice)]
        return attempt

    def _ask(
        self, briefing: Briefing, conversation: Conversation, question: str, corrections: list[Message]
    ) -> Reply:
        """Forgets the oldest turns for as long as the prompt is too long for the model."""
        while True:
            try:
                return self._client.ask([*conversation.messages(question), *corrections], briefing.schema())
            except PromptTooLongError:
                if conversation.steps:
                    conversation.steps.popleft()
                elif len(corrections) > 2:
                    del corrections[:2]
                else:
                    raise

    def _without_answer(self, briefing: Briefing, last: _Attempt) -> tuple[Action, str]:
        """The action for a step with no legal reply, and the words that tell the model of it."""
        if self._options.fallback:
            self._counts["fallbacks"] += 1
            return briefing.fallback()
        self._counts["forfeits"] += 1
        return briefing.forfeit(last.action)


def _judge(briefing: Briefing, reply: Reply) -> _Attempt:
    text = reply.text.strip() or "(nothing)"  # some servers refuse an empty message
    attempt = _Attempt(text if len(text) <= LONGEST_ECHO else f"[...] {text[-LONGEST_ECHO:]}")
    try:
        attempt.action = briefing.read(reply.text, reply.cut_off)
        attempt.fault = briefing.fault(attempt.action)
    except ActionError as error:
        attempt.fault = str(error)
    return attempt
