"""Gets one reply from a chat server: waits out what will pass, adapts to it, and stops on the rest."""

import json
import logging
import random
import re
import time
from collections import Counter
from functools import lru_cache
from importlib.util import find_spec
from typing import Any, NamedTuple

from supplymind.harness.display.console import one_line
from supplymind.harness.errors import FatalPolicyError, UsageError, missing_extra
from supplymind_agents.llm.conversation import Message
from supplymind_agents.llm.settings import Endpoint, Options

FIRST_WAIT = 0.5  # seconds, doubled each time
LONGEST_WAIT = 60.0
FIRST_CONTACT_RETRIES = 2  # a server that has never answered is more likely misnamed than busy
LONGEST_DETAIL = 300
SHORTEST_SECRET = 8  # shorter keys are placeholders, such as "x", that also occur in ordinary replies

_TOO_LONG = re.compile(
    r"context.{0,12}(length|size|window)|(prompt|input).{0,20}too long|must be <= \d", re.I
)
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|no such) model|model.{0,200}(not found|not exist|not a valid)", re.I
)
_ABOUT_SCHEMA = re.compile("response_format|schema|grammar", re.I)
_ABOUT_SYSTEM_ROLE = re.compile("system (role|message)|roles must alternate|developer instruction", re.I)

logger = logging.getLogger("supplymind_agents.llm")


class ModelUnavailableError(UsageError):
    """The server gave no reply to this request. The episode fails: an outage is not the model's play."""


class PromptTooLongError(FatalPolicyError):
    """Fatal unless the caller can shorten the prompt."""


class Reply(NamedTuple):
    text: str
    cut_off: bool = False


class _Failure(NamedTuple):
    status: int | None  # None if no response came
    detail: str
    retry_after: float = 0.0
    unreachable: bool = False


class Client:
    def __init__(self, endpoint: Endpoint, options: Options) -> None:
        if find_spec("openai") is None:
            raise FatalPolicyError(str(missing_extra("llm", "the llm policy")))
        self.endpoint, self.options = endpoint, options
        self.tokens: Counter[str] = Counter()
        self._has_answered = False
        self._takes_schema = options.json_schema
        self._takes_system_role = True
        self._limit_name = "max_tokens"

    def ask(self, messages: list[Message], schema: dict[str, Any]) -> Reply:
        waits = 0
        while isinstance(outcome := self._send(self._request(messages, schema)), _Failure):
            if not self._adapt_to(outcome):
                self._wait_out(outcome, waits)
                waits += 1
        self._has_answered = True
        return outcome

    def _request(self, messages: list[Message], schema: dict[str, Any]) -> dict[str, Any]:
        if not self._takes_system_role:
            rules, first, *rest = messages
            messages = [{"role": "user", "content": f"{rules['content']}\n\n{first['content']}"}, *rest]
        request: dict[str, Any] = {"model": self.endpoint.model, "messages": messages}
        if self._takes_schema:
            request["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "action", "schema": schema},
            }
        optional = {"temperature": self.options.temperature, self._limit_name: self.options.max_tokens}
        return request | {name: value for name, value in optional.items() if value is not None}

    def _send(self, request: dict[str, Any]) -> Reply | _Failure:
        import openai

        key = self.endpoint.key
        try:
            response = _connect(self.endpoint.base_url, key).chat.completions.with_raw_response.create(
                **request,
                timeout=self.options.timeout,
                extra_headers=None if key else {"Authorization": openai.Omit()},
            )
        except openai.APIStatusError as error:
            return _Failure(error.status_code, error.response.text, _retry_after(error.response.headers))
        except openai.APITimeoutError:
            return _Failure(None, f"no answer within {self.options.timeout:g} s")
        except openai.APIConnectionError as error:
            return _Failure(None, str(error.__cause__ or error), unreachable=True)
        return self._read(response.text)

    def _read(self, body: str) -> Reply | _Failure:
        try:
            completion = json.loads(body)
            choice = completion["choices"][0]
            text = _text_of(choice["message"])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return _Failure(None, f"its answer is not a chat completion: {body}", unreachable=True)
        usage = completion.get("usage")
        for name in ("prompt_tokens", "completion_tokens"):
            if isinstance(usage, dict) and isinstance(usage.get(name), int):
                self.tokens[name] += usage[name]
        if len(self.endpoint.key) >= SHORTEST_SECRET:
            text = text.replace(self.endpoint.key, "[key]")
        return Reply(text.encode(errors="replace").decode(), choice.get("finish_reason") == "length")

    def _adapt_to(self, failure: _Failure) -> bool:
        """Leaves out, from now on, something that this server may not take."""
        status, detail = failure.status or 0, failure.detail
        if status not in (400, 413, 415, 422, 500, 501):
            return False
        if self._limit_name == "max_tokens" and "max_completion_tokens" in detail and "support" in detail:
            self._limit_name = "max_completion_tokens"
        elif status == 413 or _TOO_LONG.search(detail):
            raise PromptTooLongError(
                f"the prompt is too long for {self.endpoint.model}: {self._tell(failure)}"
            )
        elif self._takes_system_role and _ABOUT_SYSTEM_ROLE.search(detail):
            self._takes_system_role = False
        elif self._takes_schema and (
            _ABOUT_SCHEMA.search(detail)
            or not (status == 500 or self._has_answered or _NO_SUCH_MODEL.search(detail))
        ):
            self._takes_schema = False
        else:
            return False
        return True

    def _wait_out(self, failure: _Failure, waits: int) -> None:
        """Raises if waiting cannot help, or has not."""
        status, told = failure.status, self._tell(failure)
        if status in (401, 403):
            raise FatalPolicyError(f"{self._key_advice()}: {told}")
        if status == 404 or (status in (400, 422) and _NO_SUCH_MODEL.search(failure.detail)):
            raise FatalPolicyError(
                f"check MODEL_NAME ({self._hide_key(self.endpoint.model)}) and API_BASE_URL, which often ends"
                f" in /v1: {told}"
            )
        if status == 402 or "insufficient_quota" in failure.detail:
            raise FatalPolicyError(f"the account has no credit left: {told}")
        if status and status < 400:
            raise FatalPolicyError(
                f"redirects are not followed, so put the final address in API_BASE_URL: {told}"
            )
        if status and status < 500 and status not in (408, 409, 425, 429):
            raise (ModelUnavailableError if self._has_answered else FatalPolicyError)(told)
        most = self.options.network_retries
        if failure.unreachable and not self._has_answered and waits >= min(most, FIRST_CONTACT_RETRIES):
            raise FatalPolicyError(f"check API_BASE_URL, and that the server is running: {told}")
        if waits >= most:
            raise ModelUnavailableError(f"gave up after {waits + 1} tries: {told}")
        # Jitter keeps concurrent episodes from all coming back at once.
        backoff = FIRST_WAIT * 2**waits * random.SystemRandom().uniform(1, 1.25)
        seconds = min(LONGEST_WAIT, max(backoff, failure.retry_after))
        logger.warning("%s; trying again in %.1f s", told, seconds)
        time.sleep(seconds)

    def _key_advice(self) -> str:
        if not self.endpoint.key:
            return "the server wants a key, so set HF_TOKEN or OPENAI_API_KEY"
        return f"the key in {self.endpoint.key_variable or 'api_key'} was refused"

    def _tell(self, failure: _Failure) -> str:
        detail = one_line(self._hide_key(_message_in(failure.detail))[:LONGEST_DETAIL]).strip()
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

    return openai.OpenAI(
        base_url=base_url,
        api_key=key or "none",  # given none, the client would take OPENAI_API_KEY
        max_retries=0,
        http_client=openai.DefaultHttpxClient(follow_redirects=False),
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


def _message_in(body: str) -> str:
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return body
    for name in ("error", "detail", "message"):
        found = found.get(name, found) if isinstance(found, dict) else found
    return str(found)


def _retry_after(headers: Any) -> float:
    try:
        return float(headers.get("retry-after", 0))
    except ValueError:  # a date: our own back-off will do
        return 0.0
