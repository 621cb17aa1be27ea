"""What a chat server's error is about: this reply, this prompt, this moment or this account."""

import json
import re
import time
from email.utils import mktime_tz, parsedate_tz
from enum import Enum, auto
from typing import Any, NamedTuple

from supplymind.harness.errors import FatalPolicyError, UsageError

BAD_GATEWAY = 502
LONGEST_WAIT = 900  # seconds; a server that asks for more has closed the account for now
_BROKEN_OFF = ("error", "insufficient_system_resource", "network_error", "engine_overloaded", "abort")

_TOO_LONG = re.compile(
    r"context.{0,12}(length|size|window|limit)|(prompt|input).{0,20}too long|must be <= \d"
    r"|maximum (model|prompt) length|token count.{0,30}exceeds|request too large|reduce the length",
    re.I,
)
_BLAMES_THE_PROMPT = re.compile(r"prompt|input|request|context_length_exceeded|maximum context", re.I)
_FLAGGED = re.compile(r'moderation|flagged|"reasons"|content.?(filter|policy|management)|guardrail', re.I)
_NO_CREDIT = re.compile(
    r"insufficient.(quota|credit|balance|funds)|credit balance|billing.hard.limit|out of credit", re.I
)
_LASTING_QUOTA = re.compile(r"per.?(day|week|month)|daily|weekly|monthly|\b[RT]PD\b", re.I)
_BAD_KEY = re.compile("invalid.api.key|api.key.(not valid|invalid)|incorrect api key", re.I)
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|no such) model|model.{0,200}(not found|not exist|not a valid)", re.I
)
_BAD_REPLY = re.compile("json_validate_failed|output_parse_failed|tool_use_failed")


class ModelUnavailableError(UsageError):
    """The server gave no reply to this request. The episode fails: an outage is not the model's play."""

    is_outage = True


class PromptTooLongError(FatalPolicyError):
    """Fatal unless the caller can shorten the prompt."""


class Kind(Enum):
    # This reply: the model is asked again.
    BAD_REPLY = auto()
    # This prompt: it is changed if it can be.
    TOO_LONG = auto()
    FLAGGED = auto()  # by the provider's moderation
    REFUSED = auto()  # for something else in the request
    # This moment: it is waited out.
    PASSING = auto()  # a rate limit, a time-out, a fault of the server
    UNREACHABLE = auto()  # no chat server answered
    # This account or address: the run stops.
    NO_CREDIT = auto()
    OVER_QUOTA = auto()
    BAD_KEY = auto()
    NO_SUCH_MODEL = auto()
    REDIRECT = auto()


class Failure(NamedTuple):
    kind: Kind
    status: int | None  # None if no response came
    detail: str
    retry_after: float | None = None  # seconds

    @property
    def may_pass(self) -> bool:
        return self.kind in (Kind.PASSING, Kind.UNREACHABLE)

    @property
    def message(self) -> str:
        return str(self._part("error", "detail", "message"))

    @property
    def refused_reply(self) -> str:
        found = self._part("error", "failed_generation")
        return found if isinstance(found, str) else ""

    def _part(self, *names: str) -> Any:
        try:
            found = json.loads(self.detail)
        except (ValueError, RecursionError):
            return self.detail
        if isinstance(found, list) and found:  # Gemini wraps its error in a list
            found = found[0]
        for name in names:
            found = found.get(name, found) if isinstance(found, dict) else found
        return found


def failure_of(status: int, detail: str, retry_after: str = "") -> Failure:
    wait = _seconds(retry_after)
    return Failure(_kind(status, detail, wait), status, detail, wait)


def failure_within(completion: dict[str, Any], choice: dict[str, Any], retry_after: str) -> Failure | None:
    """A gateway that has already sent its 200 puts the error in the body, where it means the same."""
    reason = choice.get("finish_reason")
    error = completion.get("error") or choice.get("error")
    if not error and reason in _BROKEN_OFF:
        error = {"message": f"the reply was broken off: {reason}"}
    if not error:
        is_full = isinstance(reason, str) and (reason == "model_length" or _TOO_LONG.search(reason))
        return Failure(Kind.TOO_LONG, 200, f"the reply was broken off: {reason}") if is_full else None
    code = str(error.get("code") or error.get("status")) if isinstance(error, dict) else ""
    status = int(code) if re.fullmatch("[45][0-9][0-9]", code) else BAD_GATEWAY
    return failure_of(status, json.dumps({"error": error}), retry_after)


def _kind(status: int, detail: str, wait: float | None) -> Kind:
    if status < 400:
        return Kind.REDIRECT
    # These two come first, since their detail holds the model's or the prompt's own words.
    if _BAD_REPLY.search(detail):
        return Kind.BAD_REPLY
    if status in (400, 403, 422, 451, BAD_GATEWAY) and _FLAGGED.search(detail):
        return Kind.FLAGGED
    if (wait or 0) > LONGEST_WAIT or (status == 429 and _LASTING_QUOTA.search(detail)):
        return Kind.OVER_QUOTA
    if status == 402 and wait is not None:  # credit that requests under way have reserved
        return Kind.PASSING
    if status == 402 or _NO_CREDIT.search(detail):
        return Kind.NO_CREDIT
    if status in (401, 403) or _BAD_KEY.search(detail):
        return Kind.BAD_KEY
    # A server that blames itself for a full context shares it among requests.
    if status == 413 or (_TOO_LONG.search(detail) and (status < 500 or _BLAMES_THE_PROMPT.search(detail))):
        return Kind.TOO_LONG
    if status == 404 or (status in (400, 422, BAD_GATEWAY) and _NO_SUCH_MODEL.search(detail)):
        return Kind.NO_SUCH_MODEL
    return Kind.PASSING if status >= 500 or status in (408, 409, 425, 429) else Kind.REFUSED


def _seconds(retry_after: str) -> float | None:
    """The header is a number of seconds or a date."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return None if date is None else max(0.0, mktime_tz(date) - time.time())
