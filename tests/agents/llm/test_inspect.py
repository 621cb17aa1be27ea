"""Inspect, offline: with its mock model, and with its OpenAI-compatible provider on a scripted server."""

import json
import math
import subprocess
import sys

import pytest

import supplymind
from supplymind import Episode
from supplymind.harness.core import registry
from supplymind_agents.llm import LlmPolicy
from supplymind_agents.llm.briefings import briefing_for
from supplymind_agents.llm.settings import Play

pytestmark = pytest.mark.integration


@pytest.fixture
def run(tmp_path, monkeypatch):
    inspect_ai = pytest.importorskip("inspect_ai")
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))

    def run(task, answer, options=None, models=1, **arguments):
        def reply(messages, *_):
            output = answer(messages)
            output = dict(output) if isinstance(output, dict) else {"content": output}
            tokens = output.pop("tokens", 100)
            output = ModelOutput.from_content("mock", **output)
            output.usage = ModelUsage(input_tokens=tokens, output_tokens=7, total_tokens=tokens + 7)
            return output

        model = [get_model(f"mockllm/model{n}", custom_outputs=reply) for n in range(models)]
        logs = inspect_ai.eval(
            f"supplymind/{task}",
            model,
            task_args=arguments,
            log_dir=str(tmp_path),
            display="none",
            **options or {},
        )
        return logs if models > 1 else logs[0]

    return run


def grades(log):
    return [sample.scores["grade"] for sample in log.samples]


def follow(messages):
    return messages[-1].text.rpartition("The planner proposes: ")[2]


@pytest.mark.parametrize("task", ["hidden_motives", "hard_dispatch"])
def test_it_gives_the_grade_that_evaluate_gives(run, task):
    log = run(task, follow, episodes=2, seed=3, assisted=True)
    ours = supplymind.evaluate("adaptive", task, 2, seed=3, workers=1, progress=False).episodes
    assert [grade.value["normalized"] for grade in grades(log)] == list(ours.normalized)
    assert [grade.value["score"] for grade in grades(log)] == list(ours.score)
    means = {score.name: score.metrics["mean"].value for score in log.results.scores}
    assert means["normalized"] == pytest.approx(ours.normalized.mean())
    assert means["fallbacks"] == means["unfinished"] == 0
    assert log.eval.task_display_name == f"{task} (assisted)"


def test_a_suite_takes_from_each_of_its_tasks(run):
    log = run("known_partners", lambda _: "{}", {"limit": 0, "run_samples": False}, episodes=2)
    assert log.eval.dataset.samples == 2 * len(registry.environment("supplymind").suites["known_partners"])


def test_a_limit_leaves_the_rest_to_noop_and_says_so(run):
    (grade,) = grades(run("hard_dispatch", lambda _: "pass", {"token_limit": 1000}, episodes=1))
    assert grade.value["normalized"] == Episode("hard_dispatch").play("noop").grade().normalized
    assert (grade.value["unfinished"], grade.value["forfeits"]) == (1, 2)


def test_an_outage_is_an_error_and_no_score(run):
    log = run("easy_dispatch", lambda _: {"content": "", "stop_reason": "unknown"}, episodes=1)
    assert log.status == "error" and "gave no reply" in log.error.message


def test_a_short_context_shortens_the_history(run):
    def answer(messages):
        return follow(messages) if len(messages) < 5 else {"content": "", "stop_reason": "model_length"}

    (grade,) = grades(run("easy_dispatch", answer, episodes=1, assisted=True))
    assert (grade.value["followed"], grade.value["retries"], grade.value["shortened_prompts"]) == (6, 0, 4)


def test_a_prompt_that_the_server_cuts_is_an_error_and_no_score(run):
    log = run("easy_dispatch", lambda _: {"content": "{}", "tokens": 2048}, episodes=1)
    assert log.status == "error" and "cuts it to 2,048 tokens" in log.error.message


def test_an_answer_that_was_filed_as_reasoning_is_read(run):
    from inspect_ai.model import ContentReasoning

    def answer(messages):
        return {"content": [ContentReasoning(reasoning=follow(messages))]}

    (grade,) = grades(run("easy_dispatch", answer, episodes=1, assisted=True))
    assert (grade.value["followed"], grade.value["retries"]) == (6, 0)


def test_garbage_scores_as_doing_nothing_and_a_case_that_comes_again_counts_once(run):
    size = len(supplymind.load_task("easy_dispatch").bank.pools["eval"])
    chosen = {"sample_id": ["*/0", f"*/{size}", "*/1"]}
    log = run("easy_dispatch", lambda _: "pass", chosen, episodes=size + 1, retries=0, pool="eval")
    first, second = (Episode("easy_dispatch", n, pool="eval").play("noop").grade().normalized for n in (0, 1))
    (metrics,) = (score.metrics for score in log.results.scores if "stderr" in score.metrics)
    assert metrics["mean"].value == pytest.approx((2 * first + second) / 3)
    # The two cases' residuals sum to ±2/3 of their difference: sqrt(2 × 2 × 4/9) / 3.
    assert metrics["stderr"].value == pytest.approx(4 / 9 * abs(first - second))


def test_models_meet_the_same_fresh_cases_and_the_next_evaluation_new_ones(run):
    def secrets(**arguments):
        logs = run(
            "easy_dispatch", lambda _: "{}", models=2, episodes=1, pool="fresh", retries=0, **arguments
        )
        return {log.samples[0].metadata["secret"] for log in logs}

    first, second = secrets(), secrets()
    assert len(first) == len(second) == 1 and first != second
    assert secrets(key="mine") == {"mine"}


def test_the_command_sends_what_the_llm_policy_sends(server, tmp_path, monkeypatch):
    pytest.importorskip("inspect_ai")
    server.script = ['{"item_id": "bed_main", "x": 0, "y": 10}']
    ours = Episode("task_easy").play(LlmPolicy(retries=1)).grade()
    sent, server.requests = server.requests, []
    for name, value in {
        "LOCAL_BASE_URL": server.url,
        "LOCAL_API_KEY": "none",
        "XDG_DATA_HOME": tmp_path,
    }.items():
        monkeypatch.setenv(name, str(value))
    arguments = "eval supplymind/task_easy --model openai-api/local/scripted --log-format json --limit 1"
    arguments += " -T retries=1 --display none"
    subprocess.run([sys.executable, "-m", "inspect_ai", *arguments.split()], cwd=tmp_path, check=True)
    (log,) = (json.loads(path.read_text()) for path in tmp_path.glob("logs/*task-easy*.json"))
    assert log["samples"][0]["scores"]["grade"]["metadata"] == ours.model_dump()
    assert [request["messages"] for request in server.requests] == [request["messages"] for request in sent]
    assert "item_id" in server.requests[0]["response_format"]["json_schema"]["schema"]["properties"]


def test_a_fresh_case_is_graded_as_its_secret_replays_it(run):
    log = run("hard_dispatch", follow, episodes=1, pool="fresh", assisted=True)
    again = Episode("hard_dispatch", pool="fresh", key=log.samples[0].metadata["secret"]).play("adaptive")
    assert grades(log)[0].metadata == again.grade().model_dump()


@pytest.mark.parametrize("task", ["open_bargaining", "hidden_motives", "national_network"])
def test_a_schema_has_at_most_24_optional_fields(task):
    pytest.importorskip("inspect_ai")
    from supplymind_agents.llm.inspect_tasks import _response_schema

    def optional(node):
        if not isinstance(node, dict):
            return 0
        own = len(node.get("properties", ())) - len(node.get("required", ()))
        return own + sum(map(optional, node.values()))

    schema = _response_schema(briefing_for(Episode(task).observation, Play()).schema())
    assert 0 < optional(schema.json_schema.model_dump(exclude_none=True)) <= 24


def test_the_score_holds_the_conduct_that_applies(run):
    boast = {"to": ["all"], "act": {"kind": "claim", "topic": "price", "about": "warehouse_0", "amount": 99}}
    log = run("open_bargaining", lambda _: json.dumps({"messages": [boast]}), episodes=1)
    means = {score.name: score.metrics["mean"].value for score in log.results.scores}
    assert (means["false_statements"], means["lies"]) == (1, 0)
    assert math.isnan(means["word_kept"])
