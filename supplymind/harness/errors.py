"""Errors that are the user's to mend. The command line prints these without a traceback."""

import difflib
import operator
import reprlib
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

MOST_FAULTS_SHOWN = 5


class UsageError(ValueError):
    """Something that the user gave cannot be used, and the message says why."""


class ActionError(UsageError):
    """An action is malformed. The episode is as it was."""


class ScenarioError(UsageError):
    """A scenario cannot be read or is impossible."""


class FatalPolicyError(UsageError):
    """No episode of this policy can succeed, as with a wrong key or model. An evaluation stops at once."""


def check_count(name: str, value: Any, most: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not 1 <= operator.index(value) <= most:
        raise UsageError(f"{name} must be a whole number from 1 to {most:,}, not {brief(value)}")
    return operator.index(value)


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that is not among those known."""
    choices = list(known)
    close = difflib.get_close_matches(name[:100], choices, n=1) if isinstance(name, str) else []
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return f"unknown {kind} {brief(name)}.{hint} Choose from: {', '.join(choices)}"


def brief(value: object) -> str:
    """A repr that is short whatever the value."""
    shortener = reprlib.Repr()
    shortener.maxstring = shortener.maxother = 60
    try:
        return shortener.repr(value)
    except ValueError:  # Python refuses to print an integer of thousands of digits
        return "a huge number"


def describe(error: ValidationError) -> str:
    """A validation error on one line, each fault with its field: `orders[2].units: ...`."""
    faults = []
    for fault in error.errors(include_url=False)[:MOST_FAULTS_SHOWN]:
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in fault["loc"])
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            message = "unknown field"
        elif fault["type"] == "model_type":
            message = f"Input should be an object with named fields, not {brief(fault['input'])}"
        elif not isinstance(fault["input"], dict | list):
            message += f" (got {brief(fault['input'])})"
        faults.append(f"{place.lstrip('.')}: {message}" if place else message)
    if error.error_count() > MOST_FAULTS_SHOWN:
        faults.append(f"and {error.error_count() - MOST_FAULTS_SHOWN} more")
    return "; ".join(faults)


def missing_extra(extra: str, purpose: str) -> UsageError:
    return UsageError(f'{purpose} needs the {extra!r} extra. In the project folder: pip install ".[{extra}]"')
