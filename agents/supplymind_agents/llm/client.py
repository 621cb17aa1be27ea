"""Gets one reply from a chat server: waits out what will pass, adapts to it, and stops on the rest."""

import json
import logging
import re
from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from functools import lru_cache, partial
from importlib.util import find_spec
from typing import Any

from supplymind.harness.display.console import one_line
from supplymind.harness.errors import FatalPolicyError, UsageError, missing_extra
from supplymind_agents.llm.adaptations import WARNINGS, CutDetector, adaptation_for, build_request
from supplymind_agents.llm.conversation import Message, Reply
from supplymind_agents.llm.failures import BAD_GATEWAY, Failure, Kind, failure_in, text_of
from supplymind_agents.llm.schemas import Schema
from supplymind_agents.llm.settings import Endpoint, Options

FIRST_CONTACT_RETRIES = 2  # a server that has never answered is more likely misnamed than busy
LONGEST_DETAIL = 300
SHORTEST_SECRET = 8  # shorter keys are placeholders, such as "x", that also occur in ordinary replies

logger = logging.getLogger("supplymind_agents.llm")
_warned: dict[tuple[str, str, str], object] = {}
_is_worth_waiting: ContextVar[Callable[[Failure], bool]] = ContextVar("is_worth_waiting")


class ModelUnavailableError(UsageError):
    """The server gave no reply to this request. The episode fails: an outage is not the model's play."""

    is_outage = True


class PromptTooLongError(FatalPolicyError):
    """Fatal unless the caller can shorten the prompt."""


class Client:
    def __init__(self, endpoint: Endpoint, options: Options) -> None:
        if find_spec("openai") is None:
            raise FatalPolicyError(str(missing_extra("llm", "the llm policy")))
        self.endpoint, self.options = endpoint, options
        self.counts: Counter[str] = Counter()  # tokens, and requests by their adaptations
        self._has_answered = False
        self._adapted: set[str] = set()
        self._cuts = CutDetector()

    def ask(self, messages: list[Message], schema: Schema) -> Reply:
        while True:
            request = build_request(messages, schema, self.options, self._adapted)
            outcome = self._send(request)
            if isinstance(outcome, Reply):
                break
            if not (adaptation := adaptation_for(outcome, request, self._has_answered)):
                raise self._error(outcome)
            self._adapted.add(adaptation)
            if adaptation == "without_schema":
                self._adapted.discard("strict_schema")
        self._has_answered = True
        for adaptation in sorted(self._adapted):
            self.note(adaptation)
        text = outcome.text
        if len(self.endpoint.key) >= SHORTEST_SECRET:
            text = text.replace(self.endpoint.key, "[key]")
        return outcome._replace(text=text.encode(errors="replace").decode())

    def note(self, adaptation: str) -> None:
        """Counts a request that was not as the settings say, and warns of the first of its kind."""
        self.counts[adaptation] += 1
        mine = object()  # episodes share `_warned` from several threads
        if _warned.setdefault((self.endpoint.address, self.endpoint.model, adaptation), mine) is mine:
            logger.warning("%s %s (counted as %s)", self._model, WARNINGS[adaptation], adaptation)

    def _send(self, request: dict[str, Any]) -> Reply | Failure:
        retries = self.options.network_retries
        first = retries if self._has_answered else min(retries, FIRST_CONTACT_RETRIES)
        outcome = self._post(request, first)
        if isinstance(outcome, Reply) or outcome.kind is not Kind.PASSING or retries == first:
            return outcome
        if adaptation_for(outcome, request, self._has_answered):
            return outcome
        return self._post(request, retries - first - 1)

    def _post(self, request: dict[str, Any], retries: int) -> Reply | Failure:
        """The `openai` client does the waiting and the retries, as `_judge_response` directs."""
        import openai

        key = self.endpoint.key
        connection = _connect(self.endpoint.base_url, key).with_options(max_retries=retries)
        token = _is_worth_waiting.set(partial(self._will_wait, request))
        try:
            response = connection.chat.completions.with_raw_response.create(
                model=self.endpoint.model,
                **request,
                timeout=self.options.timeout,
                extra_headers=None if key else {"Authorization": openai.Omit()},
            )
        except openai.APIStatusError as error:
            failure: Failure = error.response.extensions["failure"]
            if failure.kind is Kind.BAD_REPLY:
                return Reply(failure.refused_reply, refused=True)
            return failure
        except openai.APITimeoutError:
            return Failure(Kind.PASSING, None, f"no answer within {self.options.timeout:g} s")
        except openai.APIConnectionError as error:
            return Failure(Kind.UNREACHABLE, None, str(error.__cause__ or error))
        finally:
            _is_worth_waiting.reset(token)
        return self._read(json.loads(response.text), request["messages"])

    def _will_wait(self, request: dict[str, Any], failure: Failure) -> bool:
        waits = failure.may_pass and not adaptation_for(failure, request, self._has_answered)
        if waits:
            logger.warning("%s", self._tell(failure))
        return waits

    def _read(self, completion: dict[str, Any], messages: list[Message]) -> Reply:
        usage = completion["usage"] if isinstance(completion.get("usage"), dict) else {}
        tokens = {name: usage.get(name) for name in ("prompt_tokens", "completion_tokens")}
        self.counts.update({name: count for name, count in tokens.items() if isinstance(count, int)})
        if isinstance(sent := tokens["prompt_tokens"], int) and self._cuts.was_cut(messages, sent):
            self.note("cut_prompts")
        choice = completion["choices"][0]
        message, cut_off = choice["message"], choice.get("finish_reason") == "length"
        text, reasoning = text_of(message), message.get("reasoning_content") or message.get("reasoning")
        # A server that expects reasoning takes the whole reply for it when the model gives none.
        is_misfiled = not text.strip() and isinstance(reasoning, str) and not cut_off
        return Reply(reasoning if is_misfiled else text, cut_off)

    def _error(self, failure: Failure) -> UsageError:
        told = self._tell(failure)
        advice = {
            Kind.BAD_KEY: self._key_advice(),
            Kind.NO_SUCH_MODEL: f"check MODEL_NAME ({self._model}) and API_BASE_URL, which often ends in /v1",
            Kind.NO_CREDIT: "the account has no credit left",
            Kind.REDIRECT: "redirects are not followed, so put the final address in API_BASE_URL",
        }
        if failure.kind in advice:
            return FatalPolicyError(f"{advice[failure.kind]}: {told}")
        if failure.kind is Kind.TOO_LONG:
            return PromptTooLongError(f"the prompt is too long for {self._model}: {told}")
        if failure.kind is Kind.REFUSED:
            return (ModelUnavailableError if self._has_answered else FatalPolicyError)(told)
        if failure.kind is Kind.UNREACHABLE and not self._has_answered:
            return FatalPolicyError(f"check API_BASE_URL, and that the server is running: {told}")
        return ModelUnavailableError(
            f"gave up after {self.options.network_retries + 1} tries at most: {told}"
        )

    @property
    def _model(self) -> str:
        return one_line(self._hide_key(self.endpoint.model))

    def _key_advice(self) -> str:
        if not self.endpoint.key:
            return "the server wants a key, so set HF_TOKEN or OPENAI_API_KEY"
        return f"the key in {self.endpoint.key_variable or 'api_key'} was refused"

    def _tell(self, failure: Failure) -> str:
        detail = one_line(self._hide_key(failure.message)[:LONGEST_DETAIL]).strip()
        what = f"answered {failure.status}" if failure.status else "failed"
        return f"{self._hide_key(self.endpoint.address)} {what}" + (f" ({detail})" if detail else "")

    def _hide_key(self, text: str) -> str:
        """Servers repeat a key that they refuse, whole or with its middle starred out."""
        key = self.endpoint.key
        if len(key) < SHORTEST_SECRET:
            return re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", "[key]", text) if key else text
        return re.sub(rf"{re.escape(key[:6])}[^\s\"']*", "[key]", text.replace(key, "[key]"))


@lru_cache(maxsize=16)
def _connect(base_url: str, key: str) -> Any:
    """Shared by all episodes, as it holds the open connections."""
    import openai

    hooks = {"response": [_judge_response]}
    return openai.OpenAI(
        base_url=base_url,
        api_key=key or "none",  # given none, the client would take OPENAI_API_KEY
        http_client=openai.DefaultHttpxClient(follow_redirects=False, event_hooks=hooks),
    )


def _judge_response(response: Any) -> None:
    """Gives a failure an error's status, and the header by which the `openai` client retries or not."""
    response.read()
    if failure := failure_in(response.status_code, response.text, "retry-after" in response.headers):
        response.status_code = failure.status or BAD_GATEWAY
        response.headers["x-should-retry"] = "true" if _is_worth_waiting.get()(failure) else "false"
        response.extensions = {**response.extensions, "failure": failure}
