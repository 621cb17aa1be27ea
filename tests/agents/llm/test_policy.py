"""The loop, against a scripted server."""

import json
import pickle
import sys
import threading
from functools import partial

import pytest

import supplymind
from supplymind import Episode, UsageError
from supplymind.harness.core import registry
from supplymind_agents.llm import AssistedLlmPolicy, LlmPolicy
from supplymind_agents.llm.briefings import briefing_for
from tests.tasks import main_tasks

pytestmark = pytest.mark.integration

TASKS = [task for environment in registry.environments() for task in main_tasks(environment)]


def allocation(old_town, harbour):
    zones = {"old_town": old_town, "harbour": harbour}
    return json.dumps({"target_allocations": [{"zone_id": z, "courier_count": n} for z, n in zones.items()]})


def roles(request):
    return [message["role"] for message in request["messages"]]


@pytest.mark.parametrize("task", TASKS)
def test_a_model_that_says_what_the_baseline_does_earns_as_much_unaided(server, task):
    jsonschema = pytest.importorskip("jsonschema")
    episode, policy = Episode(task, pool="train"), LlmPolicy()

    def answer(request):
        briefing = briefing_for(episode.observation)
        return f"<think>{{}}</think>Here:\n```json\n{briefing.as_text(briefing.fallback()[0])}\n```"

    server.script = [answer]
    while not episode.done:
        briefing = briefing_for(episode.observation)
        episode.step(policy(episode.observation))
        if episode.steps == 1:
            example = json.loads(briefing.as_text(briefing.parse(briefing.example())))
            jsonschema.validate(example, server.requests[0]["response_format"]["json_schema"]["schema"])
    assert episode.result == Episode(task, pool="train").play("reactive").result
    assert policy.usage()["decisions"] == len(server.requests) > 0
    assert policy.usage()["retries"] == policy.usage()["fallbacks"] == 0


def test_each_fault_is_told_and_the_corrected_action_is_played(server, city):
    server.script = ["Go to the harbour!", '{"target_allocations": 3}', allocation(0, 3), allocation(1, 2)]
    episode, policy = Episode(city), LlmPolicy()
    episode.step(policy(episode.observation))
    assert [zone.courier_count for zone in episode.observation.zones] == [1, 2]
    assert "no JSON object" in server.last_words(1)
    assert "target_allocations: Input should be a valid list (got 3)" in server.last_words(2)
    assert "the target moves 3 couriers, and the cap is 2" in server.last_words(3)
    assert server.requests[1]["messages"][-2] == {"role": "assistant", "content": "Go to the harbour!"}
    counts = {"decisions": 1, "retries": 3, "fallbacks": 0, "forfeits": 0}
    counts |= {"prompt_tokens": 400, "completion_tokens": 28}
    assert policy.usage() == counts
    assert list(policy.remarks()) == ["refused reply 1", "refused reply 2", "refused reply 3", "reply"]


def test_the_baseline_plays_one_step_and_the_model_is_told(server, city):
    server.script = [*["pass"] * 4, allocation(3, 0)]
    policy = LlmPolicy(fallback=True)
    episode = Episode(city)
    couriers = [[zone.courier_count for zone in step.observation.zones] for step in episode.rollout(policy)]
    assert couriers[:2] == [[1, 2], [3, 0]]
    assert server.last_words(4).startswith(
        "Your last reply was refused: the reply has no JSON object. The baseline played that step for you: "
        + allocation(1, 2)
    )
    assert "baseline" not in server.last_words(5)
    assert (policy.usage()["retries"], policy.usage()["fallbacks"], len(server.requests)) == (3, 1, 6)


@pytest.mark.parametrize(
    ("reply", "total"),
    [("pass", 3 * (8 - 10)), (allocation(0, 3), 3 * (8 - 10) - 2 * 6)],
    ids=["stays put", "pays for moving too many"],
)
def test_without_the_fallback_the_model_bears_its_faults(server, city, reply, total):
    server.script = [reply]
    policy = LlmPolicy(retries=1)
    assert Episode(city).play(policy).result == total
    assert [policy.usage()[name] for name in ("retries", "fallbacks", "forfeits")] == [3, 0, 3]


@pytest.mark.parametrize(
    ("message", "fault"),
    [
        ({"content": None}, "empty"),
        ({"content": None, "reasoning_content": allocation(1, 2)}, None),
        ({"content": "", "reasoning": f"Perhaps {allocation(1, 2)}", "finish_reason": "length"}, "cut off"),
        ({"content": "Hm.", "reasoning_content": allocation(1, 2)}, "no JSON"),
        ({"content": allocation(1, 2) + " But the", "finish_reason": "length"}, "cut off"),
        ({"content": "\ud83d"}, "no JSON"),
        ({"content": [{"type": "thinking", "text": "{}"}, {"type": "text", "text": allocation(1, 2)}]}, None),
        ({"content": "", "tool_calls": [{"function": {"arguments": allocation(1, 2)}}]}, None),
    ],
)
def test_messages_as_servers_send_them(server, city, message, fault):
    server.script = [message, allocation(1, 2)]
    LlmPolicy()(Episode(city).observation)
    assert len(server.requests) == (2 if fault else 1)
    assert not fault or fault in server.last_words()
    assert all(message["content"] for message in server.requests[-1]["messages"])


def test_the_history_is_bounded_and_starts_afresh_with_each_episode(server):
    policy = LlmPolicy(history=2)
    server.script = [lambda request: "{}" if "Error" in request["messages"][-1]["content"] else "hm"]
    Episode("cooperative_restock", pool="train").play(policy)
    assert [len(request["messages"]) for request in server.requests[:10:2]] == [2, 4, 6, 6, 6]
    last = server.requests[-2]["messages"]
    assert roles(server.requests[-2]) == ["system", "user", "assistant", "user", "assistant", "user"]
    assert last[3:5] == [server.requests[-4]["messages"][-1], {"role": "assistant", "content": "{}"}]
    policy(Episode("cooperative_restock", pool="train").observation)
    assert roles(server.requests[-2]) == ["system", "user"]


def test_a_copy_goes_on_with_the_conversation(server, city):
    server.script = [allocation(1, 2)]
    episode, policy = Episode(city), LlmPolicy()
    episode.step(policy(episode.observation))
    for each in (pickle.loads(pickle.dumps(policy)), policy):
        each(episode.observation)
    assert server.requests[1] == server.requests[2]


def play_with_partners(network, policies, proposal):
    env = supplymind.parallel_env(network, open_agents=["central_orchestrator"], policies=policies)
    env.reset(seed=0)
    before = env.typed_observation("central_orchestrator")
    env.step({"central_orchestrator": proposal})
    return before, env.typed_observation("central_orchestrator")


ASK_BOTH = {
    "central_replenishments": [{"to_warehouse": "south", "sku": "rice", "units": 2}],
    "inventory_transfers": [
        {"from_warehouse": "north", "to_warehouse": "south", "sku": "rice", "units": 1, "compensation": 30}
    ],
}


def test_models_play_a_warehouse_and_the_depot(server, network):
    def answer(request):
        question = request["messages"][-1]["content"]
        if "Publish your" in question:
            return (
                '{"reports": {"milk": {"waiting": 77}}, "offers": [{"sku": "rice", "units": 3, "ask": 1.5}]}'
            )
        if request["messages"][0]["content"].startswith("You are the depot"):
            assert "proposal_id 0: asked the depot to send 2 rice to south" in question
            return '{"replies": [{"proposal_id": 0, "accept": false, "reason": "reserve_guarded"}]}'
        assert "proposal_id 1: asked north to give 1 rice to south for 30.00" in question
        return '{"replies": [{"proposal_id": 1, "accept": false, "counter_price": 55}]}'

    server.script = [answer]
    policy = LlmPolicy()
    before, after = play_with_partners(network, {"north": policy, "central_depot": policy}, ASK_BOTH)
    assert before.warehouses["north"].stock["milk"].reported_waiting == 77
    assert [(o.sku, o.units, o.ask) for o in before.offers if o.warehouse_id == "north"] == [("rice", 3, 1.5)]
    answers = [(each.reason, each.counter_price) for each in after.feedback.answers]
    assert answers == [("reserve_guarded", None), ("declined", 55)]
    assert sorted(len(request["messages"]) for request in server.requests) == [2, 2, 4, 6]
    assert policy.usage()["retries"] == 0


@pytest.mark.parametrize(
    ("reply", "fallback", "status"),
    [("{}", "on", "rejected"), ("pass", "", "rejected"), ("pass", "on", "accepted")],
)
def test_a_partners_script_plays_only_as_a_fallback(server, network, monkeypatch, reply, fallback, status):
    server.script = [reply]
    monkeypatch.setenv("LLM_FALLBACK", fallback)
    _, after = play_with_partners(network, {"north": "llm", "central_depot": "llm"}, ASK_BOTH)
    assert [each.status for each in after.feedback.answers] == [status] * 2


def test_run_shows_the_counts_beside_the_score(server, city, command):
    server.script = ["pass"]
    graded = json.loads(command("run", city, "--policy", "llm", "--json").out)
    assert graded["raw_reward"] == 3 * (8 - 10) < graded["baseline_reward"]
    counts = {"decisions": 3, "retries": 9, "forfeits": 3, "prompt_tokens": 1200, "completion_tokens": 84}
    assert graded.items() >= counts.items()
    shown = command("run", city, "--policy", "llm").out.partition("Grade")[2].split()
    assert shown[shown.index("forfeits") + 1] == "3"


def test_eval_shows_the_counts_beside_the_score(server, city, command):
    server.script = ["pass"]
    (row,) = json.loads(command("eval", city, "--policy", "llm", "--episodes", 2, "--json").out)
    assert (row["fallbacks"], row["forfeits"], row["prompt_tokens"]) == (0, 3, 1200)
    lines = command("eval", city, "--policy", "llm", "--episodes", 2).out.splitlines()
    header = next(index for index, line in enumerate(lines) if "score" in line)
    assert lines[header].split()[-7:-2] == ["score", "decisions", "retries", "fallbacks", "forfeits"]
    assert lines[header + 1].split()[-6:] == ["3", "9", "0", "3", "1,200", "84"]


def test_a_policy_that_has_played_before_is_counted_afresh(server, city):
    server.script = ["pass"]
    policy = LlmPolicy(retries=0, fallback=True)
    assert [Episode(city).play(policy).usage["fallbacks"] for _ in range(2)] == [3, 3]
    (row,) = supplymind.evaluate(policy, city, episodes=1, workers=1, progress=False).episodes.itertuples()
    assert (row.fallbacks, policy.usage()["fallbacks"]) == (3, 6)


def test_episodes_of_an_evaluation_wait_side_by_side(server, city):
    together = threading.Barrier(3, timeout=20)
    server.script = [lambda request: (together.wait(), allocation(1, 2))[1]]
    results = supplymind.evaluate(partial(LlmPolicy, network_retries=0), city, episodes=3, concurrency=3)
    assert not results.failures
    assert len(server.requests) == 9


def test_a_stored_run_goes_on_under_another_key_but_not_another_model(server, city, command, monkeypatch):
    server.script = [allocation(1, 2)]
    arguments = ["eval", city, "--policy", "llm", "--episodes", 1, "--out", city + ".run"]
    assert command(*arguments).code == 0
    monkeypatch.setenv("HF_TOKEN", "hf_another_key")
    assert command(*arguments).code == 0
    monkeypatch.setenv("MODEL_NAME", "other")
    assert command(*arguments).code == 2
    assert len(server.requests) == 3


def test_several_models_in_one_command_each_with_its_settings_and_price(server, city, command):
    server.script = [lambda request: allocation(1, 2) if request["model"] == "org/big:8b" else "pass"]
    names = ["llm:org/big:8b,input_price=2,output_price=10", "llm:small,retries=0"]
    result = command("eval", city, "--policy", names[0], "--policy", names[1], "--episodes", 2, "--json")
    big, small = json.loads(result.out)
    assert [big["policy"], small["policy"]] == names
    assert big["cost"] == pytest.approx(3 * (100 * 2 + 7 * 10) / 1e6)
    assert (big["fallbacks"], small["forfeits"], small["retries"], small.get("cost")) == (0, 3, 0, None)


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("llm:", "name a model"),
        ("llm:m,temprature=0", "Did you mean 'temperature'"),
        ("llm:m,retries", "one value"),
        ("llm:m,retries=many", "retries: Input should be a valid integer"),
        ("llm:m,input_price=1", "both input_price and output_price"),
        ("llm:m,api_key_env=UNSET_KEY", "UNSET_KEY, which is not set"),
        ("llm:m,api_key_env=hf_SECRET", "not the key itself"),
        ("llm:m,extra_body={top_k: 3}", "takes a JSON object"),
        ('llm:m,extra_body={"stream": true}', "may not set"),
        ('llm:m,extra_body={"api_key": "SECRET"}', "shown and stored"),
        ("llm:m,base_url=http://127.0.0.1:9?key=SECRET", "shown and stored"),
        ("llm:m,api_key=SECRET", "shown and stored"),
        ("llm:m,base_url=http://me:SECRET@127.0.0.1:9", "shown and stored"),
    ],
)
def test_a_mistake_in_a_models_name_is_named(server, city, command, name, fault):
    result = command("run", city, "--policy", name)
    assert result.code == 2
    assert fault in result.err and "SECRET" not in result.err


def test_a_users_own_module_called_llm_comes_first(city, tmp_path, monkeypatch):
    (tmp_path / "llm.py").write_text("def mine(seen):\n    return seen.dispatch([3, 0])\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert Episode(city).play("llm:mine").result == 3 * (8 - 10)
    del sys.modules["llm"]


def repeats_the_proposal(request):
    return request["messages"][-1]["content"].rpartition("The planner proposes: ")[2]


@pytest.mark.parametrize("task", ["cooperative_restock", "hard_dispatch"])
def test_an_assisted_model_that_follows_plays_as_adaptive_does(server, task):
    server.script = [repeats_the_proposal]
    episode = Episode(task, pool="train").play("llm-assisted:any")
    assert episode.result == Episode(task, pool="train").play("adaptive").result
    assert episode.usage["assisted"] == episode.usage["followed"] == episode.steps
    rules, *_, question = (message["content"] for message in server.requests[1]["messages"])
    columns = question.partition("The planner believes (")[2].partition(")")[0].split()
    assert f"`{columns[1]}`" in rules.partition("# Your assistant")[2]


def test_an_assisted_model_has_the_last_word_and_never_falls_back_on_the_planner(server):
    server.script = ["{}"]
    episode = Episode("cooperative_restock", pool="train").play(AssistedLlmPolicy)
    assert episode.result == Episode("cooperative_restock", pool="train").play("noop").result
    assert episode.usage["followed"] < episode.usage["assisted"]
    server.script = ["pass"]
    own, covered = (AssistedLlmPolicy(retries=0, fallback=fallback) for fallback in (None, True))
    assert Episode("hard_dispatch").play(own).result == Episode("hard_dispatch").play("noop").result
    assert Episode("hard_dispatch").play(covered).grade().normalized == 0
    with pytest.raises(UsageError, match="no adaptive to assist"):
        Episode("task_easy").play(AssistedLlmPolicy)


def test_a_trace_says_who_played_what_was_sent_and_what_it_cost(server, network, tmp_path):
    server.script = ["{}"]
    policy = "llm:big,temperature=0,input_price=2,output_price=10"
    Episode(network, trace=tmp_path / "t.jsonl", partners={"north": "llm:small"}).play(policy)
    trace = supplymind.Trace.load(tmp_path / "t.jsonl")
    told = [(each["settings"]["model"], each["sent"]) for each in trace.exchanges]
    asked = [(request["model"], request["messages"]) for request in server.requests]
    assert sorted(told, key=str) == sorted(asked, key=str)
    assert sum(each["usage"].get("cost", 0) for each in trace.exchanges) == pytest.approx(3 * 270 / 1e6)
    assert (tmp_path / "t.jsonl").read_text().count("You are the central orchestrator") == 1
    assert trace.replay() is None
    fork = trace.fork(2, policy=policy, partners={})
    assert fork.trace.exchanges[-1]["sent"] == server.requests[-1]["messages"]


def test_a_run_that_an_outage_broke_gets_on_no_board_until_it_is_finished(server, city, command, tmp_path):
    server.script = [allocation(1, 2), (200, {"error": {"code": 503}}), allocation(1, 2)]
    run = ["eval", city, "--policy", "llm:m,network_retries=0", "--episodes", 1, "--out", tmp_path / "run"]
    board = ["leaderboard", tmp_path / "run", "-o", tmp_path, "--workers", 1]
    assert command(*run).code == 1
    assert "an outage ended 1" in command(*board).err
    assert command(*run, "--retry-failed").code == command(*board).code == 0
    (entry,) = json.loads((tmp_path / "leaderboard.json").read_text())["tables"][0]["entries"]
    assert (entry["played_again"], entry["model"]["model"]) == (1, "m")
