"""Gets one reply from a chat server: waits out what will pass, adapts to it, and stops on the rest.

It speaks plain HTTP, since the `openai` client adds headers from the environment to a request to any host.
"""

import json
import re
from collections import Counter
from functools import lru_cache
from typing import Any

import httpx
import tenacity

from supplymind.harness.display.console import one_line
from supplymind.harness.errors import FatalPolicyError, UsageError
from supplymind_agents.llm.conversation import Message, Reply, user
from supplymind_agents.llm.endpoints import Endpoint
from supplymind_agents.llm.failures import (
    Failure,
    Kind,
    ModelUnavailableError,
    PromptTooLongError,
    failure_of,
    failure_within,
)
from supplymind_agents.llm.meter import Meter, Tokens, logger
from supplymind_agents.llm.schemas import Schema, strict
from supplymind_agents.llm.settings import Options

FIRST_CONTACT_RETRIES = 2  # a server that has never answered is more likely misnamed than busy
LONGEST_DETAIL = 300
SENT_AS_GIVEN = {"temperature", "top_p", "seed", "reasoning_effort", "max_tokens"}
BACKOFF = tenacity.wait_exponential(multiplier=0.5, max=8) + tenacity.wait_random(0, 0.2)

_ABOUT_SCHEMA = re.compile("response_format|schema|grammar", re.I)
_ABOUT_SYSTEM_ROLE = re.compile("system (role|message)|roles must alternate|developer instruction", re.I)

_have_answered: set[tuple[str, str]] = set()  # addresses and their models, in any episode of this process


class Client:
    def __init__(self, endpoint: Endpoint, options: Options, counts: Counter[str]) -> None:
        self.endpoint, self.options = endpoint, options
        self.meter = Meter(endpoint.without_traces_of_key(endpoint.model), counts)
        self._adapted: set[str] = set()
        self._is_form_accepted = False

    def ask(self, messages: list[Message], schema: Schema) -> Reply:
        while True:
            request = self._request(messages, schema)
            outcome = self._send(request)
            if isinstance(outcome, Reply):
                return self._accept(outcome)
            if outcome.kind is Kind.BAD_REPLY:
                return self._accept(Reply(outcome.refused_reply, refused=True))
            if not (adaptation := self._adaptation_for(outcome, request)):
                raise self._error(outcome)
            self._adapted.add(adaptation)
            if adaptation == "without_schema":
                self._adapted.discard("strict_schema")

    def _request(self, messages: list[Message], schema: Schema) -> dict[str, Any]:
        options, adapted = self.options, self._adapted
        if "without_system_role" in adapted:
            rules, first, *rest = messages
            messages = [user(f"{rules['content']}\n\n{first['content']}"), *rest]
        request = {"messages": messages, **options.model_dump(include=SENT_AS_GIVEN, exclude_none=True)}
        if options.json_schema and "without_schema" not in adapted:
            is_strict = "strict_schema" in adapted
            form = {"schema": strict(schema), "strict": True} if is_strict else {"schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": {"name": "action", **form}}
        if "without_temperature" in adapted:
            del request["temperature"]
        if "renamed_max_tokens" in adapted:
            request["max_completion_tokens"] = request.pop("max_tokens")
        return request

    def _adaptation_for(self, failure: Failure, request: dict[str, Any]) -> str | None:
        """The change to this request that the server's refusal asks for, if any."""
        if failure.kind is not Kind.REFUSED and not (failure.may_pass and failure.status in (500, 501, 502)):
            return None
        detail = failure.detail.lower()
        if "max_tokens" in request and "max_completion_tokens" in detail and "support" in detail:
            return "renamed_max_tokens"
        if "temperature" in request and "temperature" in detail:
            return "without_temperature"
        if request["messages"][0]["role"] == "system" and _ABOUT_SYSTEM_ROLE.search(detail):
            return "without_system_role"
        if "response_format" not in request:
            return None
        if re.search(r"\bstrict\b", detail) and "strict" not in request["response_format"]["json_schema"]:
            return "strict_schema"
        is_unexplained = not self._is_form_accepted and failure.status in (400, 415, 422, 501)
        return "without_schema" if is_unexplained or _ABOUT_SCHEMA.search(detail) else None

    def _accept(self, reply: Reply) -> Reply:
        self._is_form_accepted = True
        _have_answered.add((self.endpoint.address, self.endpoint.model))
        for adaptation in sorted(self._adapted):
            self.meter.note(adaptation)
        text = self.endpoint.without_secrets(reply.text)
        return reply._replace(text=text.encode(errors="replace").decode())

    @property
    def _has_answered(self) -> bool:
        return (self.endpoint.address, self.endpoint.model) in _have_answered

    def _send(self, request: dict[str, Any]) -> Reply | Failure:
        def is_worth_waiting(state: Any) -> bool:
            failure, most = state.outcome.result(), self.options.network_retries
            if isinstance(failure, Reply) or self._adaptation_for(failure, request):
                return False
            if failure.kind is Kind.UNREACHABLE and not self._has_answered:
                most = min(most, FIRST_CONTACT_RETRIES)
            return failure.may_pass and state.attempt_number <= most

        def seconds(state: Any) -> float:
            failure = state.outcome.result()
            wait = max(BACKOFF(state), failure.retry_after or 0)
            logger.warning("%s; trying again in %.0f s", self._tell(failure), wait)
            return wait

        return tenacity.Retrying(retry=is_worth_waiting, wait=seconds)(self._post, request)

    def _post(self, request: dict[str, Any]) -> Reply | Failure:
        endpoint = self.endpoint
        body = json.dumps({"model": endpoint.model, **request, **(self.options.extra_body or {})})
        try:
            response = _connections(endpoint.address).post(
                endpoint.url, content=body, headers=endpoint.headers, timeout=self.options.timeout
            )
        except (httpx.ReadTimeout, httpx.WriteTimeout):
            return Failure(Kind.PASSING, None, f"no answer within {self.options.timeout:g} s")
        except (httpx.RequestError, httpx.InvalidURL) as error:
            return Failure(Kind.UNREACHABLE, None, str(error))
        retry_after = response.headers.get("retry-after", "")
        if response.is_success:
            try:
                return self._read(response.json(), request["messages"], retry_after)
            except PromptTooLongError:
                raise
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                detail = f"its answer is not a chat completion: {response.text}"
                return Failure(Kind.UNREACHABLE, None, detail)
        return failure_of(response.status_code, response.text, retry_after)

    def _read(self, completion: Any, messages: list[Message], retry_after: str) -> Reply | Failure:
        tokens = _tokens_in(completion.get("usage"))
        self.meter.count(tokens)
        # Tokens without a choice were spent on a reply that came to nothing.
        is_empty = not completion.get("choices") and (any(tokens) or completion.get("error"))
        choice = {} if is_empty else completion["choices"][0]
        if failure := failure_within(completion, choice, retry_after):
            return failure
        message, cut_off = choice.get("message") or {}, choice.get("finish_reason") == "length"
        self.meter.check_window(messages, tokens, cut_off, self.options.max_tokens)
        return Reply.of(
            _text_of(message), message.get("reasoning_content") or message.get("reasoning"), cut_off
        )

    def _error(self, failure: Failure) -> UsageError:
        told, model = self._tell(failure), self.meter.model
        advice = {
            Kind.BAD_KEY: self._key_advice(),
            Kind.NO_SUCH_MODEL: f"check MODEL_NAME ({model}) and API_BASE_URL, which often ends in /v1",
            Kind.NO_CREDIT: "the account has no credit left",
            Kind.OVER_QUOTA: "the quota is spent for now. Later, the same command goes on with a run that"
            " has --out",
            Kind.REDIRECT: "redirects are not followed, so put the final address in API_BASE_URL",
        }
        if failure.kind in advice:
            return FatalPolicyError(f"{advice[failure.kind]}: {told}")
        if failure.kind is Kind.TOO_LONG:
            return PromptTooLongError(f"the prompt is too long for {model} and its context window: {told}")
        if failure.kind is Kind.FLAGGED:
            return ModelUnavailableError(f"the provider's moderation refused this prompt: {told}")
        if failure.kind is Kind.REFUSED:
            return (ModelUnavailableError if self._has_answered else FatalPolicyError)(told)
        if failure.kind is Kind.UNREACHABLE and not self._has_answered:
            return FatalPolicyError(f"check API_BASE_URL, and that the server is running: {told}")
        return ModelUnavailableError(
            f"gave up after {self.options.network_retries + 1} tries: {told}. If the server is overloaded,"
            " lower --concurrency"
        )

    def _key_advice(self) -> str:
        if self.endpoint.key:
            return f"the key in {self.endpoint.key_variable or 'api_key'} was refused"
        return (
            "the server wants a key, so name its variable in api_key_env, or set HF_TOKEN or OPENAI_API_KEY"
            " beside this address in API_BASE_URL"
        )

    def _tell(self, failure: Failure) -> str:
        hide = self.endpoint.without_traces_of_key
        detail = one_line(hide(failure.message)[:LONGEST_DETAIL]).strip()
        what = f"answered {failure.status}" if failure.status else "failed"
        return f"{hide(self.endpoint.address)} {what}" + (f" ({detail})" if detail else "")


@lru_cache(maxsize=16)
def _connections(address: str) -> httpx.Client:
    """Shared by all episodes. Each address has its own, so that none gets another's cookies."""
    return httpx.Client(follow_redirects=False, limits=httpx.Limits(max_connections=None))


def _tokens_in(usage: Any) -> Tokens:
    def at(*path: str) -> int | None:
        found = usage
        for name in path:
            found = found.get(name) if isinstance(found, dict) else None
        return found if type(found) is int and found >= 0 else None

    return Tokens(
        at("prompt_tokens"),
        at("completion_tokens"),
        at("total_tokens"),
        at("prompt_tokens_details", "cached_tokens") or at("prompt_cache_hit_tokens") or at("cached_tokens"),
        at("completion_tokens_details", "reasoning_tokens") or at("reasoning_tokens"),
    )


def _text_of(message: dict[str, Any]) -> str:
    """Reasoning that the server has put in a field or a part of its own is left there."""
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    if not content.strip() and message.get("tool_calls"):
        arguments = message["tool_calls"][-1]["function"]["arguments"]
        return arguments if isinstance(arguments, str) else json.dumps(arguments)
    return content
