"""Servers that are busy, particular, wrongly named or gone."""

import json
import logging
import pickle
import socket
import threading
import traceback
from pathlib import Path

import pytest

from supplymind import Episode
from supplymind.harness.errors import FatalPolicyError
from supplymind_agents.llm import LlmPolicy, ModelUnavailableError
from supplymind_agents.llm.adaptations import WARNINGS
from supplymind_agents.llm.briefings import briefing_for

pytestmark = pytest.mark.integration

KEY = "hf_SECRETsecret0123456789"


def error(status, message, **headers):
    return status, {"error": {"message": message}}, headers


@pytest.fixture
def seen(network):
    return Episode(network).observation


def test_rate_limits_and_outages_are_waited_out_and_are_no_retries(server, seen, waits):
    busy = error(429, "slow down")
    server.script = [busy, error(503, "loading"), error(500, "oops"), (*busy[:2], {"Retry-After": 17}), "{}"]
    policy = LlmPolicy()
    policy(seen)
    assert 0.3 < waits[0] < waits[1] <= 1
    assert waits[-1] == 17
    assert policy.usage()["retries"] == policy.usage()["fallbacks"] == 0
    assert "response_format" in server.requests[-1]


def test_by_default_a_limit_by_the_minute_is_outlasted(server, seen, waits):
    server.script = ["{}", error(429, "slow down")]
    policy = LlmPolicy()
    policy(seen)
    with pytest.raises(ModelUnavailableError):
        policy(seen)
    assert sum(waits) > 60


def test_a_time_out_is_tried_again(server, seen, waits):
    released = threading.Event()
    server.script = [lambda request: (released.wait(30), "too late")[1], "{}"]
    policy = LlmPolicy(timeout=0.5)
    policy(seen)
    released.set()
    assert waits
    assert policy.usage()["retries"] == 0


def test_a_lasting_outage_fails_the_episode_and_is_no_fallback(server, seen):
    server.script = [error(503, "down")]
    policy = LlmPolicy(network_retries=4)
    with pytest.raises(ModelUnavailableError, match=r"gave up after 5 tries.*503 \(down\)"):
        policy(seen)
    assert (policy.usage()["fallbacks"], len(server.requests)) == (0, 5)


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (error(401, "bad key"), "set HF_TOKEN or OPENAI_API_KEY"),
        (error(403, "no access"), "set HF_TOKEN or OPENAI_API_KEY"),
        (error(404, "nothing here"), r"check MODEL_NAME \(scripted\)"),
        (error(400, "The requested model 'scripted' does not exist."), "check MODEL_NAME"),
        (error(402, "pay"), "no credit"),
        (error(400, "Your credit balance is too low to access the API."), "no credit"),
        ((400, [{"error": {"code": 400, "message": "API key not valid."}}]), r"wants a key.*\(API key not"),
        ((200, {"error": {"code": 402, "message": "pay"}}), "no credit.*answered 402"),
        ((200, {"error": {"code": "401", "message": "who?"}}), "set HF_TOKEN"),
        ((200, {"error": {"code": "model_not_found"}}), "check MODEL_NAME"),
        ((429, {"error": {"code": "insufficient_quota"}}), "no credit"),
    ],
)
def test_a_wrong_key_or_model_stops_at_once(server, seen, waits, answer, advice):
    server.script = [answer]
    with pytest.raises(FatalPolicyError, match=advice):
        LlmPolicy()(seen)
    assert (len(server.requests), waits) == (1, [])


def test_a_wrong_key_stops_a_whole_evaluation(server, city, command):
    server.script = [error(401, "bad key")]
    result = command("eval", city, "--policy", "llm", "--episodes", 50, "--concurrency", 2)
    assert (result.code, result.out) == (2, "")
    assert len(server.requests) <= 2


def test_an_address_where_nothing_listens_stops_the_run(server, seen, waits):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(FatalPolicyError, match="that the server is running"):
            LlmPolicy(base_url=f"http://127.0.0.1:{ours.getsockname()[1]}/v1")(seen)
    assert sum(waits) < 2


@pytest.mark.parametrize("body", ["<html>Welcome</html>", {"choices": []}, [], {"choices": [{"message": 1}]}])
def test_an_answer_that_is_no_chat_completion_stops_the_run(server, seen, body):
    server.script = [(200, body)]
    with pytest.raises(FatalPolicyError, match="not a chat completion"):
        LlmPolicy()(seen)


def test_tokens_that_are_not_reported_are_not_shown_as_zero(server, seen):
    server.script = [(200, {"choices": [{"message": {"content": "{}"}}], "usage": None})]
    policy = LlmPolicy()
    policy(seen)
    assert policy.usage() == {"decisions": 1, "retries": 0, "fallbacks": 0}


def broken_off(reason, **more):
    return 200, {"choices": [{"message": {"content": "{}"}, "finish_reason": reason, **more}]}


@pytest.mark.parametrize(
    "outage",
    [
        broken_off("error", error={"code": 502, "message": "Provider disconnected"}),
        broken_off("error"),
        broken_off("insufficient_system_resource"),
        (200, {"error": {"code": 429, "message": "rate-limited upstream"}}),
        (200, {"error": "overloaded"}),
        error(402, "Requests in flight have reserved your credit", **{"Retry-After": 3}),
    ],
)
def test_an_outage_in_any_form_is_waited_out_and_is_never_played(server, seen, waits, outage):
    server.script = [outage, "{}", outage]
    policy = LlmPolicy(network_retries=1)
    policy(seen)
    assert (len(server.requests), len(waits)) == (2, 1)
    with pytest.raises(ModelUnavailableError):
        policy(seen)
    assert [policy.usage()[name] for name in ("decisions", "retries", "fallbacks")] == [1, 0, 0]


@pytest.mark.parametrize("written", ['{"deferrals": [the prompt is too long', "{}"])
def test_a_reply_that_the_server_refuses_is_the_models_fault(server, seen, waits, written):
    server.script = [(400, {"error": {"code": "json_validate_failed", "failed_generation": written}}), "{}"]
    policy = LlmPolicy()
    policy(seen)
    assert (policy.usage()["retries"], waits) == (1, [])
    assert server.requests[1]["messages"][-2]["content"] == written
    assert "response_format" in server.requests[1]


def has_schema(request):
    return "response_format" in request


@pytest.mark.parametrize(
    ("refusal", "is_refused", "count"),
    [
        (error(400, "response_format is not supported"), has_schema, "without_schema"),
        (error(422, "unprocessable"), has_schema, "without_schema"),
        (error(500, "failed to parse grammar"), has_schema, "without_schema"),
        (
            error(400, "response_format.json_schema.strict: Field required"),
            lambda request: not request["response_format"]["json_schema"].get("strict"),
            "strict_schema",
        ),
        (
            error(400, "Unsupported value: 'temperature' does not support 0 with this model."),
            lambda request: "temperature" in request or not has_schema(request),
            "without_temperature",
        ),
        (
            error(400, "System role not supported"),
            lambda request: request["messages"][0]["role"] == "system",
            "without_system_role",
        ),
        (
            error(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
            lambda request: request.get("max_completion_tokens") != 50,
            "renamed_max_tokens",
        ),
    ],
)
def test_an_adaptation_is_kept_counted_and_warned_of_once(
    server, network, caplog, refusal, is_refused, count
):
    server.script = [lambda request: refusal if is_refused(request) else "{}"]
    for _ in range(2):
        usage = Episode(network).play(LlmPolicy(max_tokens=50, temperature=0)).usage
    assert (len(server.requests), usage["retries"]) == (2 * (1 + 3), 0)
    assert {name: usage[name] for name in usage if name in WARNINGS} == {count: 3}
    assert [count in record.message for record in caplog.records] == [True]
    assert server.requests[-1]["messages"][0]["content"].startswith("You are the central orchestrator")


def test_a_strict_schema_requires_every_field_and_its_nulls_are_read(server, seen):
    jsonschema = pytest.importorskip("jsonschema")
    deal = {
        "from_warehouse": "north",
        "to_warehouse": "south",
        "sku": "rice",
        "units": 1,
        "compensation": None,
    }
    answer = dict.fromkeys(briefing_for(seen).schema()["properties"]) | {"inventory_transfers": [deal]}
    server.script = [error(400, "strict must be true"), json.dumps(answer)]
    assert LlmPolicy()(seen).inventory_transfers[0].compensation == 0
    schema = server.requests[1]["response_format"]["json_schema"]["schema"]
    jsonschema.validate(answer, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({}, schema)


@pytest.mark.parametrize(("tokens", "cuts"), [([1024] * 3, 3), ([4096] * 3, 2), ([2500, 4096, 4500], 0)])
def test_a_prompt_that_the_server_cuts_is_noticed(server, network, caplog, tokens, cuts):
    choices = [{"message": {"content": "{}"}}]
    server.script = [(200, {"choices": choices, "usage": {"prompt_tokens": count}}) for count in tokens]
    assert Episode(network).play(LlmPolicy()).usage.get("cut_prompts", 0) == cuts
    assert caplog.text.count("OLLAMA_CONTEXT_LENGTH") == bool(cuts)


def test_options_reach_the_request(server, seen):
    LlmPolicy()(seen)
    LlmPolicy("other", json_schema=False, temperature=0, max_tokens=9)(seen)
    plain, particular = ({k: v for k, v in request.items() if k != "messages"} for request in server.requests)
    assert sorted(plain) == ["model", "response_format"]
    assert particular == {"model": "other", "temperature": 0, "max_tokens": 9}


@pytest.mark.parametrize(
    "too_long",
    [
        error(400, "This model's maximum context length is 4096 tokens."),
        error(400, "The decoder prompt (length 5000) is longer than the maximum model length of 4096."),
        error(400, "The input token count (5000) exceeds the maximum number of tokens allowed (4096)."),
        error(429, "Request too large for model on tokens per min (TPM): Limit 4000, Requested 5000."),
        (200, {"error": {"code": "context_length_exceeded"}}),
    ],
)
def test_a_short_context_shortens_the_history(server, network, too_long):
    server.script = [lambda request: too_long if len(request["messages"]) > 4 else "{}"]
    assert Episode(network).play(LlmPolicy(history=5)).usage["shortened_prompts"] == 1
    assert [len(request["messages"]) for request in server.requests] == [2, 4, 6, 4]
    server.script = [too_long]
    with pytest.raises(FatalPolicyError, match="prompt is too long for scripted"):
        Episode(network).play(LlmPolicy())


def test_without_a_key_none_is_sent(server, seen, monkeypatch):
    LlmPolicy()(seen)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    LlmPolicy(api_key="")(seen)
    LlmPolicy()(seen)
    assert server.keys == [None, None, f"Bearer {KEY}"]


def test_a_token_follows_no_redirect(server, start_server, seen, monkeypatch):
    elsewhere = start_server()
    monkeypatch.setenv("HF_TOKEN", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", elsewhere.url)
    server.script = [(307, "", {"Location": f"{elsewhere.url}/chat/completions"})]
    with pytest.raises(FatalPolicyError, match="redirects are not followed"):
        LlmPolicy()(seen)
    assert (server.keys, elsewhere.requests) == ([f"Bearer {KEY}"], [])


@pytest.mark.parametrize("status", [400, 401, 404, 429, 500])
@pytest.mark.parametrize(
    "echo", [KEY, "x" * 280 + KEY, f"{KEY[:9]}****6789"], ids=["whole", "late", "starred"]
)
def test_a_key_that_a_server_repeats_reaches_no_error_or_log(server, seen, caplog, status, echo):
    server.script = [error(status, f"Incorrect key: {echo}")]
    policy = LlmPolicy(api_key=KEY, network_retries=1)
    with caplog.at_level(logging.DEBUG), pytest.raises((FatalPolicyError, ModelUnavailableError)) as refusal:
        policy(seen)
    assert "Incorrect key" in str(refusal.value)
    assert "SECRET" not in "".join(traceback.format_exception(refusal.value)) + caplog.text


def test_a_key_reaches_no_stored_file(server, network, command, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_TOKEN", KEY)
    server.script = [
        f'{{"coalition_notes": [{{"members": ["north", "south"], "rounds": 1, "note": "{KEY}"}}]}}'
    ]
    out = tmp_path / "out"
    out.mkdir()
    results = [
        command("run", network, "--policy", "llm", "--trace", out / "t.jsonl", "--report", out / "r.html"),
        command("eval", network, "--policy", "llm", "--episodes", 1, "--out", out / "run"),
        command("chats", network, "--policy", "llm", "--episodes", 1, "--out", out / "chats.jsonl"),
    ]
    assert [result.code for result in results] == [0, 0, 0]
    stored = b"".join(path.read_bytes() for path in Path(out).rglob("*") if path.is_file())
    assert b"[key]" in stored
    assert b"SECRET" not in stored + pickle.dumps(LlmPolicy()) + repr(results).encode()
