"""A language model behind an OpenAI-compatible server, as a policy."""

from functools import partial
from typing import Any, ClassVar, Self

from supplymind.harness.core.models import Action, View
from supplymind_agents.llm.assistance import PLANNER
from supplymind_agents.llm.client import Client, PromptTooLongError
from supplymind_agents.llm.conversation import Message, Reply
from supplymind_agents.llm.player import PROMPT_VERSION, Decision, Player
from supplymind_agents.llm.settings import find_endpoint, find_options, read_arguments


class LlmPolicy:
    """Plays any seat of any environment from its typed observations.

    Arguments that are left out come from API_BASE_URL, MODEL_NAME, HF_TOKEN or OPENAI_API_KEY, and for the
    others from `LLM_` and the name in capitals, as in LLM_FALLBACK=off.
    """

    waits_on_network: ClassVar[bool] = True
    assisted: ClassVar[bool] = False

    def __init__(
        self,
        model: str | None = None,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        fallback: bool | None = None,
        retries: int | None = None,
        history: int | None = None,
        terse: bool | None = None,
        json_schema: bool | None = None,
        temperature: float | None = None,
        max_tokens: int | None = None,
        timeout: float | None = None,
        network_retries: int | None = None,
        input_price: float | None = None,
        output_price: float | None = None,
    ) -> None:
        endpoint = find_endpoint(base_url, model, api_key)
        self._options = find_options(
            {
                "fallback": fallback,
                "retries": retries,
                "history": history,
                "terse": terse,
                "json_schema": json_schema,
                "temperature": temperature,
                "max_tokens": max_tokens,
                "timeout": timeout,
                "network_retries": network_retries,
                "input_price": input_price,
                "output_price": output_price,
            }
        )
        self._client = Client(endpoint, self._options)
        self._player = Player(self._options, self.assisted)
        self._remarks: dict[str, str] = {}
        self._sent: list[Message] = []
        self._usage_before: dict[str, float] = {}

    @classmethod
    def with_arguments(cls, text: str) -> "partial[Self]":
        """What the name `llm:MODEL,setting=value,...` stands for."""
        return partial(cls, **read_arguments(text))

    def __call__(self, observation: View) -> Action:
        decision = self._player.decide(observation)
        self._remarks, self._sent, self._usage_before = decision.remarks, [], self.usage()
        while decision.action is None:
            decision.take(self._ask(decision))
        return decision.action

    def usage(self) -> dict[str, float]:
        """Counts since this object was made. Tokens are the server's, and absent if it reports none."""
        counts = self._client.counts
        return {**self._player.usage(), **counts, **self._options.cost(counts)}

    def remarks(self) -> dict[str, str]:
        """For a trace: the last step's replies, what was wrong with them, and whether the model played."""
        return dict(self._remarks)

    def exchange(self) -> dict[str, Any]:
        """For a trace or a stored run: what the last step first sent, what came back, and what it used."""
        used = {name: count - self._usage_before.get(name, 0) for name, count in self.usage().items()}
        usage = {name: count for name, count in used.items() if count}
        return {"sent": self._sent, "remarks": self.remarks(), "usage": usage} if self._sent else {}

    def settings(self) -> dict[str, Any]:
        """What shapes the play. A stored run may go on under another key or at another address."""
        options = self._options.model_dump(exclude={"timeout", "network_retries"})
        helped = {"assisted_by": PLANNER} if self.assisted else {}
        return {"model": self._client.endpoint.model, "prompt_version": PROMPT_VERSION, **helped, **options}

    def _ask(self, decision: Decision) -> Reply:
        """Forgets the oldest turns for as long as the prompt is too long for the model."""
        is_shortened = False
        while True:
            try:
                reply = self._client.ask(decision.messages, decision.briefing.schema())
                break
            except PromptTooLongError:
                if not (is_shortened := decision.shorten()):
                    raise
        if is_shortened:
            self._client.note("shortened_prompts")
        self._sent = self._sent or decision.messages
        return reply


class AssistedLlmPolicy(LlmPolicy):
    """The model sees what `adaptive` believes and proposes, and has the last word."""

    assisted = True
