"""The command, through the SDK's own clients. They pass under both of its major versions."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import pytest

from supplymind import Episode, Results, load_traces
from supplymind.harness.core.fresh import candidates
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import load_task
from supplymind.harness.episode import episode_of_case
from supplymind_agents.llm import TextEnv

pytestmark = pytest.mark.integration

COMMAND = [sys.executable, "-c", "from supplymind.harness.commands.cli import main; main()", "mcp"]


class ToolFailed(Exception):
    pass


@asynccontextmanager
async def client(transport):
    from mcp import ClientSession

    async with transport as streams, ClientSession(*streams[:2]) as session:
        await session.initialize()

        async def call(tool, **arguments):
            result = (await session.call_tool(tool, arguments)).model_dump(by_alias=True)
            call.heard.append(json.dumps(result, default=str))
            if result["isError"]:
                raise ToolFailed(result["content"][0]["text"])
            return result["structuredContent"] or result["content"][0]["text"]

        call.heard, call.session = [], session
        yield call


def over_stdio(*arguments):
    from mcp import StdioServerParameters, stdio_client

    server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], *arguments], env=dict(os.environ))
    return client(stdio_client(server, errlog=sys.__stderr__))


def over_http(address):
    from mcp.client.streamable_http import streamable_http_client

    return client(streamable_http_client(address))


@contextmanager
def http_server(*arguments):
    with subprocess.Popen([*COMMAND, *arguments, "--http", "--port", "0"], stderr=subprocess.PIPE) as server:
        try:
            yield server, re.search(r"http://\S+", server.stderr.readline().decode())[0]
        finally:
            server.kill()


def run_async(test):
    def run(tmp_path, monkeypatch, command):
        monkeypatch.chdir(tmp_path)
        asyncio.run(test(command))

    return run


def shifted(observation):
    """One courier from the fullest zone to the one before it."""
    counts = [zone["courier_count"] for zone in observation["zones"]]
    fullest = counts.index(max(counts))
    counts[fullest] -= 1
    counts[fullest - 1] += 1
    pairs = zip(observation["zones"], counts, strict=True)
    return {"target_allocations": [{"zone_id": zone["zone_id"], "courier_count": n} for zone, n in pairs]}


async def dispatch(call, episode, steps=100):
    actions, seen = [], await call("observe", episode=episode)
    while not seen["done"] and len(actions) < steps:
        actions.append(shifted(seen["observation"]))
        await call("act", episode=episode, action=actions[-1])
        seen = await call("observe", episode=episode)
    return actions


def played_here(secret, seed, actions):
    task = load_task("easy_dispatch")
    episode = episode_of_case(task, Case(candidates(task, seed, secret)[0]))
    for action in actions:
        episode.step(action)
    return episode.play("noop").grade()


@run_async
async def test_a_run_counts_an_abandoned_episode_shows_no_secret_and_reaches_the_leaderboard(command):
    async with over_stdio("easy_dispatch", "--episodes", "2", "--out", "run", "--trace", "traces") as call:
        tools = [tool.name for tool in (await call.session.list_tools()).tools]
        assert tools == ["rules", "start_episode", "observe", "check", "act", "results"]
        assert (await call("results"))["episodes"] == []
        first = (await call("start_episode"))["episode"]
        opening = await dispatch(call, first, steps=2)
        assert (await call("results"))["open_episodes"] == [first]
        second = (await call("start_episode", seed=0))["episode"]
        whole = await dispatch(call, second)
        with pytest.raises(ToolFailed, match=f"has been started. Finish {first}"):
            await call("start_episode")
        standing = await call("results")
        with pytest.raises(ToolFailed, match="is over"):
            await call("act", episode=first, action=opening[0])

    secret = Results.load("run").secret
    expected = [played_here(secret, 0, opening).normalized, played_here(secret, 1, whole).normalized]
    assert standing["finished"]
    assert [(each["episode"], each["abandoned"]) for each in standing["episodes"]] == [
        (first, True),
        (second, False),
    ]
    assert [each["normalized"] for each in standing["episodes"]] == pytest.approx(expected)
    heard, traces = "".join(call.heard), load_traces("traces")
    assert not any(str(hidden) in heard for hidden in (secret, *(trace.case.seed for trace in traces)))
    assert set(re.findall(r'"used_seed": (\w+)', heard)) == {"null"}
    assert [trace.replay() for trace in traces] == [None, None]
    assert command("leaderboard", "run", "--workers", 1).code == 0
    [table] = json.loads(Path("leaderboard/leaderboard.json").read_text())["tables"]
    assert (table["agents"], table["pool"]) == (True, "fresh")
    assert table["entries"][0]["normalized"] == pytest.approx(sum(expected) / 2)


@run_async
async def test_after_a_kill_an_episode_goes_on_where_it_stood(command):
    arguments = "easy_dispatch", "--episodes", "1", "--out", "run"
    with http_server(*arguments) as (server, address):
        assert address.startswith("http://127.0.0.1:")
        async with over_http(address) as call:
            episode = (await call("start_episode"))["episode"]
            opening = await dispatch(call, episode, steps=2)
            before = await call("observe", episode=episode)
        from_a_page = urllib.request.Request(
            address, b"{}", {"Origin": "http://elsewhere.test", "Content-Type": "application/json"}
        )
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(from_a_page)
        server.send_signal(signal.SIGKILL)
    async with over_stdio(*arguments) as call:
        with pytest.raises(ToolFailed, match=episode):
            await call("start_episode")
        assert await call("observe", episode=episode) == before
        rest = await dispatch(call, episode)
    results = Results.load("run")
    assert not results.incomplete
    assert list(results.episodes.reward) == [played_here(results.secret, 0, opening + rest).raw_reward]


@run_async
async def test_a_client_that_leaves_has_abandoned_its_episode(command):
    async with over_stdio("task_easy", "--out", "run") as call:
        await call("start_episode")
    [row] = Results.load("run").episodes.itertuples()
    assert (row.abandoned, row.reward) == (1, Episode("task_easy").play("noop").result)


@run_async
async def test_the_words_are_a_models_and_a_malformed_action_costs_nothing(command):
    text = TextEnv("open_bargaining", pool="test")
    text.reset()
    async with over_stdio("open_bargaining", "--pool", "test", "--episodes", "1") as call:
        assert (await call("rules"))[:2000] in text.messages[0]["content"]
        start = await call("start_episode")
        episode = start["episode"]
        assert start["situation"] in text.messages[-1]["content"]
        with pytest.raises(ToolFailed, match=r"malformed action: .*Did you mean 'deferrals'"):
            await call("act", episode=episode, action={"deferals": []})
        with pytest.raises(ToolFailed, match=f"no episode 'other'. The open ones are {episode}"):
            await call("act", episode="other", action={})
        illegal = {"central_procurements": [{"sku": "gold", "units": 1}]}
        for action, error in ((illegal, "gold"), ([], "malformed action")):
            verdict = await call("check", episode=episode, action=action)
            assert not verdict["legal"] and error in verdict["error"]
        assert await call("check", episode=episode, action="{}") == {"legal": True, "error": None}
        seen = await call("observe", episode=episode)
        assert seen["observation"] == text.episode.observation.model_dump(mode="json")
        assert (await call("act", episode=episode, action={}))["situation"] in text.act({})


@run_async
async def test_a_warehouse_plays_among_partners_that_print_or_fail(command):
    Path("short.yaml").write_text("extends: cooperative_restock\nrounds: 3\n")
    Path("loud.py").write_text(
        "print('loading')\n"
        "def act(obs):\n"
        "    print('my secret')\n"
        "    assert obs.round < 1 or obs.agent == 'warehouse_1', 'my secret'\n"
        "    return {}\n"
    )
    for partner, fails in ("warehouse_1", False), ("warehouse_2", True):
        options = "--episodes", "1", "--seat", "warehouse_0", "--partner", f"{partner}=loud.py:act"
        async with over_stdio("short.yaml", *options) as call:
            seen = await call("start_episode")
            while not seen["done"]:
                seen = await call("act", episode=seen["episode"], action={})
            [graded] = (await call("results"))["episodes"]
        assert (graded["failed"], graded["normalized"] is None) == (fails, fails)
        assert "my secret" not in "".join(call.heard)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["task_easy", "--episodes", 2], "plays each case once"),
        (["easy_dispatch", "--pool", "eval", "--episodes", 101], "give --episodes 100"),
        (["easy_dispatch", "--port", 1], "need --http"),
        (["easy_dispatch", "--http", "--host", ""], "--host is empty"),
    ],
)
def test_a_mistake_in_the_command_is_named(command, arguments, message):
    done = command("mcp", *arguments)
    assert done.code == 2 and message in done.err


def test_inspects_react_agent_plays_an_episode(tmp_path):
    inspect_ai = pytest.importorskip("inspect_ai")
    from inspect_ai.agent import react
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.tool import mcp_server_stdio

    def model(messages, tools, *_):
        last = messages[-1]
        seen = json.loads(last.text) if last.role == "tool" else {}
        if not seen:
            tool, arguments = "start_episode", {}
        elif "finished" in seen:
            tool, arguments = "submit", {"answer": "done"}
        elif seen["done"]:
            tool, arguments = "results", {}
        elif "observation" in seen:
            tool, arguments = "act", {"episode": seen["episode"], "action": shifted(seen["observation"])}
        else:
            tool, arguments = "observe", {"episode": seen["episode"]}
        output = ModelOutput.for_tool_call("mockllm/model", tool, arguments)
        output.usage = ModelUsage()
        return output

    arguments = [*COMMAND[1:], "easy_dispatch", "--episodes", "1", "--out", str(tmp_path / "run")]
    agent = react(tools=[mcp_server_stdio(name="supplymind", command=COMMAND[0], args=arguments)])
    [log] = inspect_ai.eval(
        inspect_ai.Task([Sample("Play.")], solver=agent, message_limit=50),
        model=get_model("mockllm/model", custom_outputs=model),
        log_dir=str(tmp_path / "logs"),
        display="none",
    )
    assert log.status == "success"
    [row] = Results.load(tmp_path / "run").episodes.itertuples()
    assert (row.abandoned, row.steps, row.couriers_moved > 0) == (0, 6, True)
