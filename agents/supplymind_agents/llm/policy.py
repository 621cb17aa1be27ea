"""A language model behind an OpenAI-compatible server, as a policy."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any, ClassVar, Self

from supplymind.harness.core.policies import policy_label
from supplymind.harness.errors import FatalPolicyError, missing_extra
from supplymind_agents.llm.conversation import Message, Reply, assistant, usual_tokens
from supplymind_agents.llm.endpoints import find_endpoint
from supplymind_agents.llm.player import Decision, Player
from supplymind_agents.llm.settings import Options, check_play, find_options, read_arguments

USUAL_NOTES = "The second site asks about 1.2 times the book price, and seems to overstate its needs. " * 5


class TextPolicy(Player):
    """Plays any seat by a function from a chat's messages to the reply, such as a model in this process.

    `settings` are `retries`, `history`, `terse`, `notes`, `beliefs` and `fallback`, as for `LlmPolicy`.
    """

    def __init__(self, reply: Callable[[list[Message]], str], **settings: Any) -> None:
        super().__init__(check_play(**settings), model=policy_label(reply))
        self._reply = reply

    def ask(self, decision: Decision) -> None:
        decision.take(Reply(self._reply(decision.messages)))


class StandIn(Player):
    """Plays in a model's place and counts what the model would be sent, for `eval --estimate`."""

    def ask(self, decision: Decision) -> None:
        briefing = decision.briefing
        notes = USUAL_NOTES if briefing.takes_notes else None
        answer = briefing.as_text(briefing.parse(briefing.usual_answer()), notes)
        self.counts["requests"] += 1
        self.counts["prompt_tokens"] += usual_tokens(decision.messages)
        self.counts["completion_tokens"] += usual_tokens([assistant(answer)])
        decision.take(Reply(answer))


class LlmPolicy(Player):
    """Plays any seat of any environment from its typed observations.

    Args:
        model: A name that the server knows; MODEL_NAME by default.
        base_url: The server's address; API_BASE_URL by default.
        api_key: Its key. Without one, HF_TOKEN or OPENAI_API_KEY is sent only to the address that the
            environment gives, or to its own vendor.
        api_key_env: The name of a variable that holds its key.
        **options: The manual's other settings, such as `temperature`. Those that are left out come from
            `LLM_` and the name in capitals, as in LLM_TEMPERATURE=0.
    """

    waits_on_network: ClassVar[bool] = True
    assisted = False
    play: Options

    def __init__(
        self,
        model: str | None = None,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        api_key_env: str | None = None,
        **options: Any,
    ) -> None:
        endpoint = find_endpoint(base_url, model, api_key, api_key_env)
        super().__init__(find_options(options), self.assisted, endpoint.model)
        if not (find_spec("httpx") and find_spec("tenacity")):
            raise FatalPolicyError(str(missing_extra("llm", "the llm policy")))
        from supplymind_agents.llm.client import Client

        self._client = Client(endpoint, self.play, self.counts)

    @classmethod
    def with_arguments(cls, text: str) -> "partial[Self]":
        """What the name `llm:MODEL,setting=value,...` stands for."""
        return partial(cls, **read_arguments(text))

    @classmethod
    def stand_in(cls, policy: Any) -> StandIn:
        """For an estimate of this class, a `partial` of it or an instance. It needs no address and no key."""
        if isinstance(policy, LlmPolicy):
            return StandIn(policy.play, policy.assisted)
        given = getattr(policy, "keywords", {})
        options = find_options({name: given[name] for name in Options.model_fields if name in given})
        return StandIn(options, cls.assisted)

    def ask(self, decision: Decision) -> None:
        with decision.shortened_if_too_long(self._client.meter):
            decision.take(self._client.ask(decision.messages, decision.briefing.schema()))


class AssistedLlmPolicy(LlmPolicy):
    """The model sees what `adaptive` believes and proposes, and has the last word."""

    assisted = True
