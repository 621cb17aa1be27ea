"""The ways in which a request is changed for a server that refuses it."""

import re
from collections.abc import Collection
from typing import Any

from supplymind_agents.llm.conversation import Message, user
from supplymind_agents.llm.failures import Failure, Kind
from supplymind_agents.llm.schemas import Schema, strict
from supplymind_agents.llm.settings import Options

# By the name under which its requests are counted.
WARNINGS = {
    "renamed_max_tokens": "refuses max_tokens, so the limit is sent as max_completion_tokens",
    "without_temperature": "refuses the temperature, so it plays at its own",
    "without_system_role": "refuses a system message, so the rules open the first user message",
    "strict_schema": "wants a strict schema, so every field is required, and null where it is not used",
    "without_schema": "refuses the schema, so it plays without one",
    "shortened_prompts": "cannot take the whole prompt, so the oldest turns are dropped",
    "cut_prompts": "reports too few prompt tokens: the server seems to cut the prompt, and the rules with it."
    " Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH), or lower LLM_HISTORY",
}

_ABOUT_SCHEMA = re.compile("response_format|schema|grammar", re.I)
_ABOUT_SYSTEM_ROLE = re.compile("system (role|message)|roles must alternate|developer instruction", re.I)
_PIECES = re.compile(r"[^\W\d_]+|\d{1,3}|[^\w\s]+(?!\w)")
_SMALLEST_CONTEXT = 1000  # tokens


def build_request(
    messages: list[Message], schema: Schema, options: Options, adapted: Collection[str]
) -> dict[str, Any]:
    if "without_system_role" in adapted:
        rules, first, *rest = messages
        messages = [user(f"{rules['content']}\n\n{first['content']}"), *rest]
    form = {"schema": strict(schema), "strict": True} if "strict_schema" in adapted else {"schema": schema}
    response_format = {"type": "json_schema", "json_schema": {"name": "action", **form}}
    request = {
        "messages": messages,
        "response_format": response_format
        if options.json_schema and "without_schema" not in adapted
        else None,
        "temperature": None if "without_temperature" in adapted else options.temperature,
        "max_completion_tokens" if "renamed_max_tokens" in adapted else "max_tokens": options.max_tokens,
    }
    return {name: value for name, value in request.items() if value is not None}


def adaptation_for(failure: Failure, request: dict[str, Any], has_answered: bool) -> str | None:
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
    is_unexplained = not has_answered and failure.status in (400, 415, 422, 501)
    return "without_schema" if is_unexplained or _ABOUT_SCHEMA.search(detail) else None


class CutDetector:
    """Tells from the prompt tokens that a server reports whether it has cut a prompt in silence."""

    def __init__(self) -> None:
        self._last = (0, 0)  # tokens, characters

    def was_cut(self, messages: list[Message], tokens: int) -> bool:
        text = "\n".join(message["content"] for message in messages)
        last, self._last = self._last, (tokens, len(text))
        if tokens < _SMALLEST_CONTEXT:
            return False
        # A tokenizer spends a token or more on each word, number and run of marks.
        if tokens < len(_PIECES.findall(text)):
            return True
        fills_a_context = 1 in (tokens.bit_count(), (tokens + 1).bit_count())
        return fills_a_context and last[0] == tokens and last[1] != len(text)
