"""How a model is asked, from arguments or else from environment variables."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

from pydantic import Field, JsonValue, ValidationError, field_validator, model_validator

from supplymind.harness.core.models import Settings
from supplymind.harness.errors import FatalPolicyError, ScenarioError, UsageError, describe, unknown
from supplymind_agents.llm.endpoints import check_key_variable, holds_secret, variable

DEFAULT_HISTORY = 2
# The policy writes the first three itself, and a key would be stored with the settings.
NOT_IN_EXTRA_BODY = ("model", "messages", "stream", "api_key")

_OPENS_AN_OBJECT = re.compile(r"[^,=]*=\s*(?={)")


class Play(Settings):
    """How a model is asked, whoever carries the messages."""

    fallback: bool = False
    retries: int = Field(3, ge=0, le=100)
    history: int = Field(DEFAULT_HISTORY, ge=0, le=1000)
    terse: bool = False
    # A model that was tuned on terse prompts has learnt neither.
    notes: bool = Field(default_factory=lambda given: not given.get("terse"))
    beliefs: bool = Field(default_factory=lambda given: not given.get("terse"))


class Options(Play):
    """Each can also be set by a variable: LLM_ and its name in capitals."""

    json_schema: bool = True
    temperature: float | None = Field(None, ge=0, le=100)
    top_p: float | None = Field(None, ge=0, le=1)
    seed: int | None = Field(None, ge=-(2**63), lt=2**63)
    reasoning_effort: str | None = Field(None, pattern=r"^\w+$")
    max_tokens: int | None = Field(None, ge=1, le=10**7)
    extra_body: dict[str, JsonValue] | None = None
    timeout: float = Field(120.0, gt=0, le=86_400)
    network_retries: int = Field(12, ge=0, le=1000)  # enough to outlast a limit by the minute
    # Of a million tokens.
    input_price: float | None = Field(None, ge=0, le=1e9)
    cached_price: float | None = Field(None, ge=0, le=1e9)
    output_price: float | None = Field(None, ge=0, le=1e9)

    @field_validator("extra_body", mode="before")
    @classmethod
    def _read_extra_body(cls, given: Any) -> Any:
        body = json.loads(given) if isinstance(given, str) else given
        if isinstance(body, dict) and any(name in body for name in NOT_IN_EXTRA_BODY):
            raise UsageError(f"it is stored, and may not set {', '.join(NOT_IN_EXTRA_BODY)}")
        return body

    @model_validator(mode="after")
    def _has_both_prices(self) -> Self:
        prices = self.input_price, self.output_price
        if None in prices and any(price is not None for price in (*prices, self.cached_price)):
            raise ValueError("give both input_price and output_price, or neither")
        return self

    def cost(self, counts: Mapping[str, float]) -> dict[str, float]:
        """Empty without a price, or without a count of tokens."""
        if self.input_price is None or self.output_price is None or "prompt_tokens" not in counts:
            return {}
        cached = counts.get("cached_tokens", 0)
        cached_price = self.input_price if self.cached_price is None else self.cached_price
        spent = (counts["prompt_tokens"] - cached) * self.input_price + cached * cached_price
        return {"cost": (spent + counts.get("completion_tokens", 0) * self.output_price) / 1e6}


def check_play(**given: Any) -> Play:
    try:
        return Play.parse({name: value for name, value in given.items() if value is not None})
    except ScenarioError as error:
        raise UsageError(str(error)) from None


def read_arguments(text: str) -> dict[str, Any]:
    """`MODEL,setting=value,...`, as `LlmPolicy` takes them. The text becomes a label, so it holds no key."""
    parts = [part.strip() for part in _split(text)]
    arguments = {} if "=" in parts[0] else {"model": parts.pop(0)}
    for name, _, value in (part.partition("=") for part in parts):
        if name == "api_key" or '"api_key"' in value or (name == "base_url" and holds_secret(value)):
            raise UsageError(
                "a policy's name is shown and stored: put the key in a variable, and name that in"
                " api_key_env. An address with a secret in it goes in API_BASE_URL"
            )
        if name not in (known := ["base_url", "api_key_env", *Options.model_fields]):
            raise UsageError(unknown("llm setting", name, known))
        if not value or name in arguments:
            raise UsageError(f"give the llm setting {name} one value, as in llm:MODEL,{name}=VALUE")
        arguments[name] = value
    if arguments.get("model") == "":
        raise UsageError("name a model after the colon, as in llm:MODEL")
    if "api_key_env" in arguments:
        check_key_variable(arguments["api_key_env"])  # now, before the name is shown anywhere
    return arguments


def _split(text: str) -> list[str]:
    """At the commas that are not within a JSON object."""
    end = 0
    if opening := _OPENS_AN_OBJECT.match(text):
        with suppress(ValueError, RecursionError):
            end = json.JSONDecoder().raw_decode(text, opening.end())[1]
        if not end:
            raise UsageError("""extra_body takes a JSON object: 'llm:MODEL,extra_body={"top_k": 20}'""")
    part, comma, rest = text[end:].partition(",")
    return [text[:end] + part, *(_split(rest) if comma else [])]


def find_options(given: dict[str, Any]) -> Options:
    variables = {name: f"LLM_{name.upper()}" for name in Options.model_fields}
    for name in given.keys() - variables.keys():
        raise FatalPolicyError(unknown("llm setting", name, variables))
    values = {name: variable(each) for name, each in variables.items() if variable(each)}
    try:
        return Options.model_validate(values | {name: v for name, v in given.items() if v is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(next(iter(fault["loc"]), ""))
        source = variables[name] if given.get(name) is None and name in values else "LlmPolicy"
        # A body is not repeated, as it could hold a key.
        told = f"extra_body: {fault['msg']}" if name == "extra_body" else describe(error)
        raise FatalPolicyError(f"{source}: {told.replace('Value error, ', '')}") from None
