"""Where a model is served, and which key may be sent there."""

import os
import re
from urllib.parse import parse_qsl, urlsplit

from pydantic import ConfigDict, Field, SecretStr

from supplymind.harness.core.models import Settings
from supplymind.harness.errors import FatalPolicyError

HUGGING_FACE = (".huggingface.co", ".huggingface.cloud", ".hf.co")
OPENAI = ".openai.com"
OPENAI_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
SHORTEST_SECRET = 8  # shorter keys are placeholders, such as "x", that also occur in ordinary replies
DEFAULT_PORTS = {"http": 80, "https": 443}

# By address and variable, as read when a policy was made: the variable may later hold another server's key.
# They are kept outside the policy, so that its pickle holds none.
_keys: dict[tuple[str, str], str] = {}


class Endpoint(Settings):
    model_config = ConfigDict(hide_input_in_errors=True)

    base_url: str = Field(repr=False)
    model: str
    given_key: SecretStr | None = None
    key_variable: str | None = None
    is_key_named: bool = False  # by `api_key_env`

    @property
    def key(self) -> str:
        if self.key_variable is None:
            return self.given_key.get_secret_value() if self.given_key else ""
        if (self.address, self.key_variable) in _keys:
            return _keys[self.address, self.key_variable]
        # Another process has its own environment, which has to allow the key here too.
        is_allowed = self.is_key_named or self.key_variable in _key_variables(self.base_url)
        return variable(self.key_variable) if is_allowed else ""

    @property
    def address(self) -> str:
        """Without a password or a query, so that it can be shown."""
        parts = urlsplit(self.base_url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{_base_path(self.base_url)}"

    @property
    def url(self) -> str:
        path = f"{_base_path(self.base_url)}/chat/completions"
        return urlsplit(self.base_url)._replace(path=path, fragment="").geturl()

    @property
    def headers(self) -> dict[str, str]:
        headers = {"Content-Type": "application/json"}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        if self.key_variable == "OPENAI_API_KEY" and self.key == variable("OPENAI_API_KEY"):
            headers |= {header: variable(name) for header, name in OPENAI_ACCOUNT.items() if variable(name)}
        return headers

    def without_secrets(self, text: str) -> str:
        """Without the key, nor a password or a key that the address holds."""
        parts = urlsplit(self.base_url)
        in_query = (value for name, value in parse_qsl(parts.query) if not _is_public(name))
        for secret in (self.key, parts.password or "", *in_query):
            if len(secret) >= SHORTEST_SECRET:
                text = text.replace(secret, "[key]")
        return text

    def without_traces_of_key(self, error: str) -> str:
        """Servers repeat a key that they refuse, whole or with its middle starred out."""
        key, error = self.key, self.without_secrets(error)
        if len(key) >= SHORTEST_SECRET:
            return re.sub(rf"{re.escape(key[:6])}[^\s\"']*", "[key]", error)
        return re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", "[key]", error) if key else error


def find_endpoint(
    base_url: str | None, model: str | None, api_key: str | None = None, api_key_env: str | None = None
) -> Endpoint:
    """There is no default address: whatever is sent goes where the user said."""
    base_url = (base_url or "").strip() or variable("API_BASE_URL") or variable("OPENAI_BASE_URL")
    model = (model or "").strip() or variable("MODEL_NAME")
    if missing := [name for name, value in (("API_BASE_URL", base_url), ("MODEL_NAME", model)) if not value]:
        raise FatalPolicyError(
            f"the llm policy has no model to call: {' and '.join(missing)} not set. Set API_BASE_URL to an"
            " OpenAI-compatible server (such as http://127.0.0.1:8000/v1), MODEL_NAME to a model that it"
            " serves, and HF_TOKEN or OPENAI_API_KEY if it needs a key"
        )
    if _place(base_url) is None:  # not repeated in the message: it could be a key in the wrong variable
        raise FatalPolicyError(
            "API_BASE_URL (or base_url) must be an address such as http://127.0.0.1:8000/v1"
        )
    if api_key is not None and api_key_env is not None:
        raise FatalPolicyError("give api_key or api_key_env, not both")
    if api_key_env is not None:
        check_key_variable(api_key_env)
    name = None if api_key is not None else api_key_env or next(iter(_key_variables(base_url)), None)
    endpoint = Endpoint(
        base_url=base_url,
        model=model,
        given_key=SecretStr(api_key.strip()) if api_key else None,
        key_variable=name,
        is_key_named=api_key_env is not None,
    )
    if name:
        _keys[endpoint.address, name] = variable(name)
    if not all(" " < character <= "~" for character in endpoint.key):
        raise FatalPolicyError(
            f"{name or 'api_key'} has a space or an unusual character in it: copy the key again"
        )
    return endpoint


def check_key_variable(name: str) -> None:
    if variable(name):
        return
    if re.fullmatch(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+|[A-Z]{1,15}", name):  # anything else could be a key
        raise FatalPolicyError(f"api_key_env names {name}, which is not set")
    raise FatalPolicyError("api_key_env takes the name of a variable that is set, and not the key itself")


def holds_secret(base_url: str) -> bool:
    address, _, query = base_url.partition("?")
    return "@" in address or not all(_is_public(part.partition("=")[0]) for part in query.split("&") if part)


def _is_public(parameter: str) -> bool:
    return parameter.lower().endswith("version")


def _key_variables(base_url: str) -> list[str]:
    """Those whose key was given for this address, or belongs to its vendor. The best comes first."""
    place = _place(base_url)
    vendor = f".{place[1]}" if place and place[0] == "https" else ""
    is_hubs_token = variable("HF_TOKEN").startswith("hf_")

    # With an API_BASE_URL, HF_TOKEN may hold any provider's key.
    gets_token = place == _place(variable("API_BASE_URL"))
    if vendor.endswith(HUGGING_FACE):
        gets_token |= is_hubs_token
    if vendor.endswith(OPENAI) and is_hubs_token:
        gets_token = False

    if own_address := variable("OPENAI_BASE_URL"):
        gets_key = place == _place(own_address)
    else:
        gets_key = place == _place(variable("API_BASE_URL")) or vendor.endswith(OPENAI)

    allowed = {"HF_TOKEN": gets_token, "OPENAI_API_KEY": gets_key}
    names = [name for name, is_allowed in allowed.items() if is_allowed and variable(name)]
    # The Hub's token opens a whole account, so another host gets it only for want of another key.
    is_token_last = vendor.endswith(OPENAI) or (is_hubs_token and not vendor.endswith(HUGGING_FACE))
    return names[::-1] if is_token_last else names


def _place(base_url: str) -> tuple[str, str, int, str] | None:
    """What two spellings of an address share. The path counts, as a gateway has one for each provider."""
    try:
        parts = urlsplit(base_url)
        if parts.scheme in DEFAULT_PORTS and parts.hostname and parts.port != 0 and base_url.isprintable():
            port = parts.port or DEFAULT_PORTS[parts.scheme]
            return parts.scheme, parts.hostname, port, _base_path(base_url)
    except ValueError:
        pass
    return None


def _base_path(base_url: str) -> str:
    return urlsplit(base_url).path.rstrip("/").removesuffix("/chat/completions")


def variable(name: str) -> str:
    return os.environ.get(name, "").strip()
