import socket
import sys

import pytest

from supplymind.harness.errors import FatalPolicyError
from supplymind_agents.llm import LlmPolicy
from supplymind_agents.llm.endpoints import find_endpoint
from supplymind_agents.llm.settings import find_options

LOCAL = "http://127.0.0.1:9/v1"


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    for name in ("getaddrinfo", "create_connection"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("somebody was called"))


@pytest.mark.parametrize("arguments", [["run"], ["run", "--json"], ["eval", "--episodes", "2"]])
def test_with_nothing_set_it_says_what_to_set(command, city, arguments):
    result = command(*arguments, city, "--policy", "llm")
    assert result.code == 2
    assert all(name in result.err for name in ("API_BASE_URL", "MODEL_NAME", "HF_TOKEN", "OPENAI_API_KEY"))


@pytest.mark.parametrize("variable", ["HF_TOKEN", "OPENAI_API_KEY"])
def test_a_key_and_a_model_lead_to_no_default_address(monkeypatch, variable):
    monkeypatch.setenv(variable, "secret-0123456789")
    with pytest.raises(FatalPolicyError, match="API_BASE_URL not set"):
        LlmPolicy("some-model")


@pytest.mark.parametrize(
    ("variables", "key"),
    [
        ({"API_BASE_URL": LOCAL, "HF_TOKEN": "hf", "OPENAI_API_KEY": "sk"}, "hf"),
        ({"API_BASE_URL": LOCAL, "HF_TOKEN": "", "OPENAI_API_KEY": " sk\r\n"}, "sk"),
        ({"API_BASE_URL": "https://api.openai.com/v1", "HF_TOKEN": "hf", "OPENAI_API_KEY": "sk"}, "sk"),
        ({"OPENAI_BASE_URL": LOCAL, "HF_TOKEN": "hf", "OPENAI_API_KEY": "sk"}, "sk"),
        ({"OPENAI_BASE_URL": LOCAL, "HF_TOKEN": "hf"}, ""),
        ({"API_BASE_URL": LOCAL, "HF_TOKEN": "hf_1", "OPENAI_API_KEY": "sk"}, "sk"),
        ({"API_BASE_URL": LOCAL, "HF_TOKEN": "hf_1"}, "hf_1"),
        (
            {"API_BASE_URL": "https://router.huggingface.co/v1", "HF_TOKEN": "hf_1", "OPENAI_API_KEY": "sk"},
            "hf_1",
        ),
        ({"API_BASE_URL": "https://nothuggingface.co/v1", "HF_TOKEN": "hf_1", "OPENAI_API_KEY": "sk"}, "sk"),
    ],
)
def test_which_key_goes_where(monkeypatch, variables, key):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert find_endpoint(None, "model", None).key == key
    assert find_endpoint(None, "model", "mine").key == "mine"
    assert find_endpoint(None, "model", "").key == ""


BOTH = {"HF_TOKEN": "hf_1", "OPENAI_API_KEY": "sk"}


@pytest.mark.parametrize(
    ("variables", "base_url", "key"),
    [
        (BOTH, LOCAL, ""),
        (BOTH | {"API_BASE_URL": LOCAL}, "http://127.0.0.1:10/v1", ""),
        (BOTH | {"API_BASE_URL": LOCAL}, "http://127.0.0.1:9/other/v1", ""),
        (BOTH | {"API_BASE_URL": LOCAL}, f"{LOCAL}/chat/completions/", "sk"),
        (BOTH | {"API_BASE_URL": LOCAL}, "https://api.openai.com/v1", "sk"),
        (BOTH | {"API_BASE_URL": LOCAL}, "https://router.huggingface.co/v1", "hf_1"),
        (BOTH, "http://api.openai.com/v1", ""),
        (BOTH, "https://api.openai.com.example/v1", ""),
        (BOTH, "https://api.openai.com@example.org/v1", ""),
        (BOTH | {"OPENAI_BASE_URL": LOCAL}, "https://api.openai.com/v1", ""),
        ({"OPENAI_API_KEY": "sk", "OPENAI_BASE_URL": LOCAL, "API_BASE_URL": f"{LOCAL}/other"}, None, ""),
        ({"HF_TOKEN": "gsk_1", "API_BASE_URL": LOCAL}, "https://router.huggingface.co/v1", ""),
        ({"HF_TOKEN": "hf_1", "API_BASE_URL": "https://api.openai.com/v1"}, None, ""),
    ],
)
def test_a_key_goes_only_to_its_own_address_or_vendor(monkeypatch, variables, base_url, key):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert find_endpoint(base_url, "model").key == key


@pytest.mark.parametrize(
    "address", ["hf_secret", "localhost:8000", "ftp://secret", "http://a:secret", "http://["]
)
def test_a_bad_address_is_refused_without_being_repeated(address):
    with pytest.raises(FatalPolicyError, match="must be an address") as refusal:
        find_endpoint(address, "model", None)
    assert "secret" not in str(refusal.value)


def test_an_address_is_tidied_and_shown_without_its_password():
    endpoint = find_endpoint(" http://me:secret@127.0.0.1:9/v1/chat/completions/ ", "model", None)
    assert endpoint.address == LOCAL
    assert "secret" not in repr(endpoint)


def test_a_key_that_no_header_can_carry_is_refused_without_being_repeated():
    with pytest.raises(FatalPolicyError, match="copy the key again") as refusal:
        find_endpoint(LOCAL, "model", "secret\nX-Other: é")
    assert "secret" not in str(refusal.value)


def test_arguments_come_before_variables(monkeypatch):
    monkeypatch.setenv("LLM_FALLBACK", "off")
    monkeypatch.setenv("LLM_RETRIES", "1")
    options = find_options({"retries": 0, "fallback": None})
    assert (options.fallback, options.retries) == (False, 0)


def test_a_bad_option_is_named(monkeypatch):
    with pytest.raises(FatalPolicyError, match="history: Input should be greater"):
        find_options({"history": -1})
    monkeypatch.setenv("LLM_TIMEOUT", "soon")
    with pytest.raises(FatalPolicyError, match=r"LLM_TIMEOUT.*soon"):
        find_options({})


def test_a_missing_extra_is_answered_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "tenacity", None)
    with pytest.raises(FatalPolicyError, match=r'pip install -e "\.\[llm\]"'):
        LlmPolicy("model", base_url=LOCAL)
