"""Errors that are the user's to mend. The command line prints these without a traceback."""

import difflib
import operator
import re
import reprlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

MOST_FAULTS_SHOWN = 5
MOST_CHOICES_SHOWN = 40
_DECIMAL_POINT = "Write numbers without commas: 1.5, 1500"
_IN_A_FILES_WORDS = {
    "tuple_type": "Input should be a list",
    "list_type": "Input should be a list",
    "dict_type": "Input should be a mapping of names",
}

FieldsAt = Callable[[Sequence[Any]], list[str]]


class UsageError(ValueError):
    """Something that the user gave cannot be used, and the message says why."""


class ActionError(UsageError):
    """An action is malformed. The episode is as it was."""


class ScenarioError(UsageError):
    """A scenario cannot be read or is impossible."""


class EvaluationWarning(UserWarning):
    """Episodes failed or are missing, or a policy could not be run as asked."""


class FatalPolicyError(UsageError):
    """No episode of this policy can succeed, as with a wrong key or model. An evaluation stops at once."""


class MechanismError(FatalPolicyError):
    """A mechanism raised, or asked for what cannot be done. No policy is to blame, so an evaluation stops."""


class PartnerError(RuntimeError):
    """The policy in another seat raised, or gave a malformed action. Its own error is the cause."""

    def __init__(self, message: str, seat: str | None = None) -> None:
        super().__init__(message)
        self.seat = seat


def check_count(name: str, value: Any, most: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not 1 <= operator.index(value) <= most:
        raise UsageError(f"{name} must be a whole number from 1 to {most:,}, not {brief(value)}")
    return operator.index(value)


def check_format_version(version: object, newest: int, path: Path | None = None) -> None:
    """To be called before anything else in a file is checked, since a newer one may differ anywhere."""
    field = f"{path}: format_version" if path else "format_version"
    if type(version) is not int or version < 1:
        raise UsageError(f"{field} must be a whole number from 1 up, not {brief(version)}")
    if version > newest:
        raise UsageError(
            f"{field} {brief(version)} needs a newer release of supplymind; this one reads up to {newest}"
        )


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that is not among those known."""
    choices = list(known)
    return f"unknown {kind} {brief(name)}.{_suggestion(name, choices)} {_choice_of(choices)}"


def _suggestion(name: object, choices: list[str]) -> str:
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(name[:100].lower(), by_lower_case, n=1) if isinstance(name, str) else []
    return f" Did you mean {by_lower_case[close[0]]!r}?" if close else ""


def _choice_of(choices: list[str]) -> str:
    more = len(choices) - MOST_CHOICES_SHOWN
    shown = f"Choose from: {', '.join(choices[:MOST_CHOICES_SHOWN])}"
    return f"{shown} and {more} more" if more > 0 else shown


def brief(value: object) -> str:
    """A repr that is short whatever the value."""
    shortener = reprlib.Repr()
    shortener.maxstring = shortener.maxother = 60
    try:
        return shortener.repr(value)
    except ValueError:  # Python refuses to print an integer of thousands of digits
        return "a huge number"


def describe(error: ValidationError, fields_at: FieldsAt | None = None, in_a_file: bool = False) -> str:
    """A validation error on one line, each fault with its field: `orders[2].units: ...`.

    `fields_at` names the fields that may stand at a place, for suggestions.
    """
    return describe_faults(error.errors(include_url=False), fields_at, in_a_file)


def describe_faults(
    faults: list[ErrorDetails], fields_at: FieldsAt | None = None, in_a_file: bool = False
) -> str:
    # A list whose entries were all refused is also called too short, which only misleads.
    holders = {fault["loc"][:depth] for fault in faults for depth in range(len(fault["loc"]))}
    faults = [fault for fault in faults if fault["type"] != "too_short" or fault["loc"] not in holders]
    # A misspelt field comes first, as it explains the one that is missing.
    faults.sort(key=lambda fault: fault["type"] == "missing")
    shown = [
        _place(fault["loc"]) + _complaint(fault, fields_at, in_a_file) for fault in faults[:MOST_FAULTS_SHOWN]
    ]
    if len(faults) > MOST_FAULTS_SHOWN:
        shown.append(f"and {len(faults) - MOST_FAULTS_SHOWN} more")
    return "; ".join(shown)


def _place(parts: Sequence[int | str]) -> str:
    steps = (f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in parts if part != "[key]")
    place = "".join(steps).lstrip(".")
    return place and f"{place}: "


def _complaint(fault: ErrorDetails, fields_at: FieldsAt | None, in_a_file: bool) -> str:
    kind, given = fault["type"], fault["input"]
    if kind == "extra_forbidden":
        name, fields = str(fault["loc"][-1]), fields_at(fault["loc"][:-1]) if fields_at else []
        if not fields:
            return "unknown field"
        hint = f" {_DECIMAL_POINT}" if in_a_file and name.isdigit() else _suggestion(name, fields)
        return f"unknown field.{hint or ' ' + _choice_of(fields)}"
    if in_a_file and given is None:
        return "has no value. Give one, or leave the field out"
    if kind == "model_type":
        return f"Input should be an object with named fields, not {brief(given)}"
    message = fault["msg"].removeprefix("Value error, ")
    if in_a_file:
        message = _IN_A_FILES_WORDS.get(kind, message)
    if not isinstance(given, dict | list):
        message += f" (got {brief(given)})"
    if isinstance(given, str) and re.fullmatch(r"[\d.]+,[\d,]+", given):
        message += f". {_DECIMAL_POINT}"
    return message


def missing_extra(extra: str, purpose: str) -> UsageError:
    command = f'pip install -e ".[{extra}]"'
    return UsageError(f"{purpose} needs the {extra!r} extra. In the project folder: {command}")
