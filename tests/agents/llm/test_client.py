"""Servers that are busy, particular, wrongly named or gone."""

import json
import logging
import pickle
import socket
import threading
import time
import traceback
from email.utils import formatdate
from pathlib import Path

import pytest

from supplymind import Episode, evaluate
from supplymind.harness.errors import FatalPolicyError
from supplymind_agents.llm import LlmPolicy, ModelUnavailableError
from supplymind_agents.llm.briefings import briefing_for
from supplymind_agents.llm.meter import WARNINGS
from supplymind_agents.llm.settings import Play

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
    assert 0.5 <= waits[0] < 1 <= waits[1] < 2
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
    assert policy.usage() == {"decisions": 1, "retries": 0, "fallbacks": 0, "forfeits": 0}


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
    answer = dict.fromkeys(briefing_for(seen, Play()).schema()["properties"]) | {
        "inventory_transfers": [deal]
    }
    server.script = [error(400, "strict must be true"), json.dumps(answer)]
    assert LlmPolicy()(seen).inventory_transfers[0].compensation == 0
    schema = server.requests[1]["response_format"]["json_schema"]["schema"]
    jsonschema.validate(answer, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({}, schema)


def completion(usage, content="{}", finish_reason="stop"):
    return 200, {
        "choices": [{"message": {"content": content}, "finish_reason": finish_reason}],
        "usage": usage,
    }


@pytest.mark.parametrize("tokens", [1024, 4096, 8191])
def test_a_server_that_cuts_every_prompt_stops_the_run(server, network, tokens):
    server.script = [completion({"prompt_tokens": tokens})]
    with pytest.raises(FatalPolicyError, match=f"cuts it to {tokens:,} tokens.*OLLAMA_CONTEXT_LENGTH"):
        Episode(network).play(LlmPolicy())


def test_a_prompt_that_the_server_cuts_is_sent_again_without_its_oldest_step(server, network):
    server.script = [lambda request: completion({"prompt_tokens": 1024}) if request["messages"][4:] else "{}"]
    usage = Episode(network).play(LlmPolicy()).usage
    assert [len(request["messages"]) for request in server.requests] == [2, 4, 6, 4]
    assert (usage["cut_prompts"], usage["shortened_prompts"], usage["retries"]) == (1, 1, 0)


@pytest.mark.parametrize(("tokens", "cuts"), [([1000] * 3, 3), ([3500, 4096, 4500], 0)])
def test_few_tokens_that_fill_no_window_are_only_counted(server, network, tokens, cuts):
    server.script = [completion({"prompt_tokens": count}) for count in tokens]
    assert Episode(network).play(LlmPolicy()).usage.get("cut_prompts", 0) == cuts


def within_a_window(size):
    def answer(request):
        prompt = 900 + len(request["messages"])
        return completion({"prompt_tokens": prompt, "completion_tokens": size - prompt}, '{"def', "length")

    return answer


@pytest.mark.parametrize(
    "answer",
    [within_a_window(4096), within_a_window(3000), completion({}, "{", "model_context_window_exceeded")],
)
def test_a_reply_that_the_window_cut_off_is_not_blamed_on_the_model(server, network, answer):
    server.script = [answer]
    policy = LlmPolicy()
    with pytest.raises(FatalPolicyError, match="context window"):
        Episode(network).play(policy)
    assert policy.usage()["forfeits"] == 0


@pytest.mark.parametrize(("written", "max_tokens"), [(3196, 3196), (1024, None)])
def test_a_reply_that_a_token_limit_cut_off_is_the_models_fault(server, seen, written, max_tokens):
    server.script = [completion({"prompt_tokens": 900, "completion_tokens": written}, '{"def', "length")]
    policy = LlmPolicy(max_tokens=max_tokens)
    policy(seen)
    assert (policy.usage()["retries"], policy.usage()["forfeits"]) == (3, 1)


def test_a_cache_that_other_requests_have_filled_is_waited_for(server, seen, waits):
    full = error(500, "Context size has been exceeded.")
    server.script = [full, "{}", full]
    policy = LlmPolicy(network_retries=1)
    policy(seen)
    assert (len(waits), "shortened_prompts" in policy.usage()) == (1, False)
    with pytest.raises(ModelUnavailableError, match="lower --concurrency"):
        policy(seen)


def test_a_server_that_answered_in_another_episode_is_waited_for(server, seen, waits):
    server.script = ["{}", *[(None, "")] * 6, "{}"]
    LlmPolicy()(seen)
    LlmPolicy()(seen)
    assert (len(server.requests), sum(waits) > 6) == (8, True)


@pytest.mark.parametrize("choices", [[], None, [{"finish_reason": "stop"}], [{"message": None}]])
def test_tokens_that_were_spent_on_nothing_are_a_faulty_reply(server, seen, waits, choices):
    server.script = [(200, {"choices": choices, "usage": {"prompt_tokens": 50}}), "{}"]
    policy = LlmPolicy()
    policy(seen)
    assert (policy.usage()["retries"], policy.usage()["prompt_tokens"], waits) == (1, 150, [])


@pytest.mark.parametrize(
    "refusal",
    [
        (403, {"error": {"code": 403, "message": "No.", "metadata": {"reasons": ["violence"]}}}),
        (400, {"error": {"code": "content_filter", "message": "The prompt was filtered."}}),
    ],
)
def test_moderation_fails_one_episode_and_not_the_run(server, city, refusal):
    server.script = [refusal, "{}"]
    with pytest.warns(UserWarning, match="moderation refused"):
        results = evaluate("llm", city, episodes=2, concurrency=1, workers=1, progress=False)
    assert results.episodes.error.notna().sum() == 1
    assert all(map(has_schema, server.requests))


def test_a_long_wait_is_waited(server, seen, waits):
    in_five_minutes = formatdate(time.time() + 300, usegmt=True)
    server.script = [error(429, "wait", **{"Retry-After": when}) for when in (600, in_five_minutes)] + ["{}"]
    LlmPolicy()(seen)
    assert waits == [600, pytest.approx(300, abs=60)]


@pytest.mark.parametrize(
    "spent", [error(429, "slow down", **{"Retry-After": 7200}), error(429, "Limit of requests per day: 50")]
)
def test_a_spent_quota_stops_the_run_once_and_it_goes_on_later(server, city, command, tmp_path, spent):
    server.script = ["{}"] * 3 + [spent]
    run = ["eval", city, "--policy", "llm:m,retries=0", "--episodes", 3, "--concurrency", 1]
    run += ["--out", tmp_path / "run"]
    stopped = command(*run)
    assert (stopped.code, "quota is spent" in stopped.err, len(server.requests)) == (2, True, 4)
    server.script = ["{}"]
    assert (command(*run).code, len(server.requests)) == (0, 4 + 2 * 3)


def test_a_query_comes_after_the_path(server, city):
    Episode(city).play(f"llm:m,base_url={server.url}/d/?api-version=1,retries=0")
    assert set(server.paths) == {"/v1/d/chat/completions?api-version=1"}


@pytest.mark.parametrize(
    ("usage", "cost", "counted"),
    [
        ({"total_tokens": 1020}, 1000 * 3 + 20 * 15, {}),
        ({"total_tokens": 3020}, 1000 * 3 + 2020 * 15, {"reasoning_tokens": 2000}),
        ({"completion_tokens_details": {"reasoning_tokens": 12}}, 3300, {"reasoning_tokens": 12}),
        ({"completion_tokens_details": {"reasoning_tokens": 80}}, 4500, {"reasoning_tokens": 80}),
        ({"prompt_tokens_details": {"cached_tokens": 800}}, 600 + 400 + 300, {"cached_tokens": 800}),
        ({"prompt_cache_hit_tokens": 800}, 600 + 400 + 300, {"cached_tokens": 800}),
    ],
)
def test_cached_and_reasoning_tokens_are_priced(server, city, usage, cost, counted):
    server.script = [completion({"prompt_tokens": 1000, "completion_tokens": 20} | usage)]
    policy = LlmPolicy(retries=0, input_price=3, cached_price=0.5, output_price=15)
    policy(Episode(city).observation)
    assert policy.usage()["cost"] == pytest.approx(cost / 1e6)
    assert {name: n for name, n in policy.usage().items() if name.startswith(("cac", "rea"))} == counted


def test_sampling_settings_and_an_extra_body_reach_the_server_and_are_stored(server, seen):
    body = {"chat_template_kwargs": {"enable_thinking": False}, "stop": ["a,b=c"]}
    name = f"m,extra_body={json.dumps(body)},seed=7,top_p=0.9,reasoning_effort=low"
    policy = LlmPolicy.with_arguments(name)()
    policy(seen)
    given = {"seed": 7, "top_p": 0.9, "reasoning_effort": "low"}
    assert server.requests[0].items() >= (given | body).items()
    assert policy.settings().items() >= (given | {"extra_body": body}).items()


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


def test_each_provider_of_a_run_gets_its_own_key_alone(server, start_server, city, command, monkeypatch):
    other, keyless = start_server(), start_server()
    for name in ("HF_TOKEN", "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Key: {KEY}")
    monkeypatch.setenv("OTHER_KEY", "the-others-key")
    names = ["llm:a", f"llm:b,base_url={other.url},api_key_env=OTHER_KEY", f"llm:c,base_url={keyless.url}"]
    assert command("eval", city, *(f"--policy={name}" for name in names), "--episodes", 1).code == 0
    keys = [set(each.keys) for each in (server, other, keyless)]
    assert keys == [{f"Bearer {KEY}"}, {"Bearer the-others-key"}, {None}]
    assert KEY not in repr(other.headers + keyless.headers)


def test_a_policy_keeps_its_key_when_the_environment_moves_on(server, start_server, seen, monkeypatch):
    other, policies = start_server(), []
    for each, key in ((server, "first-key"), (other, "second-key")):
        monkeypatch.setenv("API_BASE_URL", each.url)
        monkeypatch.setenv("OPENAI_API_KEY", key)
        policies.append(LlmPolicy())
    for policy in policies:
        pickle.loads(pickle.dumps(policy))(seen)
    monkeypatch.setattr("supplymind_agents.llm.endpoints._keys", {})  # as in a worker
    policies[0](seen)
    assert (server.keys, other.keys) == (["Bearer first-key", None], ["Bearer second-key"])


def test_a_key_in_the_address_reaches_no_error(server, seen):
    server.script = [error(404, f"Cannot POST /v1/chat/completions?key={KEY}")]
    with pytest.raises(FatalPolicyError, match=r"key=\[key\]"):
        LlmPolicy(base_url=f"{server.url}?key={KEY}")(seen)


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
