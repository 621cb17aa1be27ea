"""The ways in which a request is changed for a server that refuses it."""

import re
from collections.abc import Collection
from typing import Any

from supplymind_agents.llm.conversation import Message, user
from supplymind_agents.llm.failures import Failure, Kind
from supplymind_agents.llm.schemas import Schema, strict
from supplymind_agents.llm.settings import Options

_ABOUT_SCHEMA = re.compile("response_format|schema|grammar", re.I)
_ABOUT_SYSTEM_ROLE = re.compile("system (role|message)|roles must alternate|developer instruction", re.I)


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
        **options.model_dump(include={"top_p", "seed", "reasoning_effort"}),
        "temperature": None if "without_temperature" in adapted else options.temperature,
        "max_completion_tokens" if "renamed_max_tokens" in adapted else "max_tokens": options.max_tokens,
    }
    return {name: value for name, value in request.items() if value is not None}


def adaptation_for(failure: Failure, request: dict[str, Any], is_form_accepted: bool) -> str | None:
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
    is_unexplained = not is_form_accepted and failure.status in (400, 415, 422, 501)
    return "without_schema" if is_unexplained or _ABOUT_SCHEMA.search(detail) else None
