"""Which model to call and how, from arguments or else from environment variables."""

import os
from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, SecretStr, ValidationError, model_validator

from supplymind.harness.core.models import Settings
from supplymind.harness.errors import FatalPolicyError, UsageError, describe, unknown

DEFAULT_HISTORY = 2
DEFAULT_RETRIES = 3
MOST_HISTORY = 1000
HUGGING_FACE = (".huggingface.co", ".huggingface.cloud", ".hf.co")


class Play(Settings):
    """How a model is asked, whoever carries the messages."""

    fallback: bool = True
    retries: int = Field(DEFAULT_RETRIES, ge=0, le=100)
    history: int = Field(DEFAULT_HISTORY, ge=0, le=MOST_HISTORY)
    terse: bool = False


class Options(Play):
    """Each can also be set by a variable: LLM_ and its name in capitals."""

    json_schema: bool = True
    temperature: float | None = Field(None, ge=0, le=100)
    max_tokens: int | None = Field(None, ge=1, le=10**7)
    timeout: float = Field(120.0, gt=0, le=86_400)
    network_retries: int = Field(12, ge=0, le=1000)  # enough to outlast a limit by the minute
    input_price: float | None = Field(None, ge=0, le=1e9)  # of a million tokens
    output_price: float | None = Field(None, ge=0, le=1e9)

    @model_validator(mode="after")
    def _has_both_prices(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both input_price and output_price, or neither")
        return self

    def cost(self, counts: Mapping[str, int]) -> dict[str, float]:
        """Empty without a price, or without a count of tokens."""
        if self.input_price is None or self.output_price is None or "prompt_tokens" not in counts:
            return {}
        spent = counts["prompt_tokens"] * self.input_price + counts["completion_tokens"] * self.output_price
        return {"cost": spent / 1e6}


class Endpoint(Settings):
    model_config = ConfigDict(hide_input_in_errors=True)

    base_url: str = Field(repr=False)
    model: str
    given_key: SecretStr | None = None
    key_variable: str | None = None  # its name only, so that a pickled policy does not hold the key

    @property
    def key(self) -> str:
        return self.given_key.get_secret_value() if self.given_key else _variable(self.key_variable or "")

    @property
    def address(self) -> str:
        """Without a password or a query, so that it can be shown."""
        parts = urlsplit(self.base_url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def check_play(**given: Any) -> Play:
    try:
        return Play.model_validate(given)
    except ValidationError as error:
        raise UsageError(describe(error)) from None


def read_arguments(text: str) -> dict[str, Any]:
    """`MODEL,setting=value,...`, as `LlmPolicy` takes them. The text becomes a label, so it holds no key."""
    parts = [part.strip() for part in text.split(",")]
    arguments = {} if "=" in parts[0] else {"model": parts.pop(0)}
    for name, _, value in (part.partition("=") for part in parts):
        if name == "api_key" or (name == "base_url" and set(value) & set("@?")):
            raise UsageError("a policy's name is shown and stored: put the key in HF_TOKEN or OPENAI_API_KEY")
        if name not in (known := ["base_url", *Options.model_fields]):
            raise UsageError(unknown("llm setting", name, known))
        if not value or name in arguments:
            raise UsageError(f"give the llm setting {name} one value, as in llm:MODEL,{name}=VALUE")
        arguments[name] = value
    if arguments.get("model") == "":
        raise UsageError("name a model after the colon, as in llm:MODEL")
    return arguments


def find_options(given: dict[str, Any]) -> Options:
    variables = {name: f"LLM_{name.upper()}" for name in Options.model_fields}
    values = {name: _variable(variable) for name, variable in variables.items() if _variable(variable)}
    try:
        return Options.model_validate(values | {name: v for name, v in given.items() if v is not None})
    except ValidationError as error:
        name = str(next(iter(error.errors()[0]["loc"]), ""))
        source = variables[name] if given.get(name) is None and name in values else "LlmPolicy"
        raise FatalPolicyError(f"{source}: {describe(error)}") from None


def find_endpoint(base_url: str | None, model: str | None, api_key: str | None) -> Endpoint:
    """There is no default address: whatever is sent goes where the user said."""
    base_url = (base_url or "").strip() or _variable("API_BASE_URL")
    key_variables = ["HF_TOKEN", "OPENAI_API_KEY"]
    if not base_url:  # the openai client's own variable was not set with a Hugging Face token in mind
        base_url, key_variables = _variable("OPENAI_BASE_URL"), ["OPENAI_API_KEY"]
    model = (model or "").strip() or _variable("MODEL_NAME")
    if not base_url or not model:
        missing = ["API_BASE_URL"] * (not base_url) + ["MODEL_NAME"] * (not model)
        raise FatalPolicyError(
            f"the llm policy has no model to call: {' and '.join(missing)} not set. Set API_BASE_URL to an"
            " OpenAI-compatible server (such as http://127.0.0.1:8000/v1), MODEL_NAME to a model that it"
            " serves, and HF_TOKEN or OPENAI_API_KEY if it needs a key"
        )
    host = f".{_host(base_url)}"
    if host.endswith(".openai.com"):
        key_variables.reverse()
    if not host.endswith(HUGGING_FACE):  # its token opens a whole account, so others get it last
        key_variables.sort(key=lambda variable: _variable(variable).startswith("hf_"))
    endpoint = Endpoint(
        base_url=base_url.rstrip("/").removesuffix("/chat/completions"),
        model=model,
        given_key=SecretStr(api_key.strip()) if api_key else None,
        key_variable=None if api_key is not None else next(filter(_variable, key_variables), None),
    )
    if not all(" " < character <= "~" for character in endpoint.key):
        source = endpoint.key_variable or "api_key"
        raise FatalPolicyError(f"{source} has a space or an unusual character in it: copy the key again")
    return endpoint


def _host(base_url: str) -> str:
    try:
        parts = urlsplit(base_url)
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and base_url.isprintable()
        ):
            return parts.hostname
    except ValueError:
        pass
    # Not repeated here: it could be a key in the wrong variable.
    raise FatalPolicyError("API_BASE_URL (or base_url) must be an address such as http://127.0.0.1:8000/v1")


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
