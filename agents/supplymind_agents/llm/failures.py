"""What a chat server's error means, whichever status and words the provider gives it."""

import json
import re
from enum import Enum, auto
from typing import Any, NamedTuple

BAD_GATEWAY = 502
_BROKEN_OFF = ("error", "insufficient_system_resource", "network_error", "engine_overloaded", "abort")

_TOO_LONG = re.compile(
    r"context.{0,12}(length|size|window|limit)|(prompt|input).{0,20}too long|must be <= \d"
    r"|maximum (model|prompt) length|token count.{0,30}exceeds|request too large|reduce the length",
    re.I,
)
_NO_CREDIT = re.compile(
    r"insufficient.(quota|credit|balance|funds)|credit balance|billing.hard.limit|out of credit", re.I
)
_BAD_KEY = re.compile("invalid.api.key|api.key.(not valid|invalid)|incorrect api key", re.I)
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|no such) model|model.{0,200}(not found|not exist|not a valid)", re.I
)
_BAD_REPLY = re.compile("json_validate_failed|output_parse_failed|tool_use_failed")


class Kind(Enum):
    PASSING = auto()  # a rate limit, a time-out, a fault of the server
    UNREACHABLE = auto()  # no chat server answered
    BAD_REPLY = auto()  # the model wrote something, and the server refused it
    TOO_LONG = auto()
    NO_CREDIT = auto()
    BAD_KEY = auto()
    NO_SUCH_MODEL = auto()
    REDIRECT = auto()
    REFUSED = auto()  # for something else in the request


class Failure(NamedTuple):
    kind: Kind
    status: int | None  # None if no response came
    detail: str

    @property
    def may_pass(self) -> bool:
        return self.kind in (Kind.PASSING, Kind.UNREACHABLE)

    @property
    def message(self) -> str:
        found = _json_in(self.detail)
        for name in ("error", "detail", "message"):
            found = found.get(name, found) if isinstance(found, dict) else found
        return str(found)

    @property
    def refused_reply(self) -> str:
        found = _json_in(self.detail)
        for name in ("error", "failed_generation"):
            found = found.get(name, found) if isinstance(found, dict) else found
        return found if isinstance(found, str) else ""


def failure_in(status: int, body: str, has_retry_after: bool) -> Failure | None:
    """A gateway that has already sent its 200 puts the error in the body, where it means the same."""
    if status < 300:
        try:
            error = _error_within(json.loads(body))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return Failure(Kind.UNREACHABLE, None, f"its answer is not a chat completion: {body}")
        if error is None:
            return None
        code = str(error.get("code") or error.get("status")) if isinstance(error, dict) else ""
        status = int(code) if re.fullmatch("[45][0-9][0-9]", code) else BAD_GATEWAY
        body = json.dumps({"error": error})
    return Failure(_kind(status, body, has_retry_after), status, body)


def _error_within(completion: dict[str, Any]) -> Any:
    if completion.get("error"):
        return completion["error"]
    choice = completion["choices"][0]
    if choice.get("error") or choice.get("finish_reason") in _BROKEN_OFF:
        return choice.get("error") or {"message": f"the reply was broken off: {choice['finish_reason']}"}
    text_of(choice["message"])  # raises unless it is a message
    return None


def _kind(status: int, detail: str, has_retry_after: bool) -> Kind:
    if status < 400:
        return Kind.REDIRECT
    if _BAD_REPLY.search(detail):  # first, since the detail holds the model's own words
        return Kind.BAD_REPLY
    if status == 402 and has_retry_after:  # credit that requests under way have reserved
        return Kind.PASSING
    if status == 402 or _NO_CREDIT.search(detail):
        return Kind.NO_CREDIT
    if status in (401, 403) or _BAD_KEY.search(detail):
        return Kind.BAD_KEY
    if status == 413 or _TOO_LONG.search(detail):
        return Kind.TOO_LONG
    if status == 404 or (status in (400, 422, BAD_GATEWAY) and _NO_SUCH_MODEL.search(detail)):
        return Kind.NO_SUCH_MODEL
    return Kind.PASSING if status >= 500 or status in (408, 409, 425, 429) else Kind.REFUSED


def text_of(message: dict[str, Any]) -> str:
    """Reasoning that the server has put in a field or a part of its own is left there."""
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    if not content.strip() and message.get("tool_calls"):
        arguments = message["tool_calls"][-1]["function"]["arguments"]
        return arguments if isinstance(arguments, str) else json.dumps(arguments)
    return content


def _json_in(body: str) -> Any:
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return body
    return found[0] if isinstance(found, list) and found else found  # Gemini wraps its error in a list
