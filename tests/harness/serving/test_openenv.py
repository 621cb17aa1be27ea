"""OpenEnv's protocol, with its own client and validator."""

import asyncio
import json
import subprocess
import sys
from contextlib import AsyncExitStack

import pytest

from supplymind import Episode
from supplymind.harness.core.policies import find_policy, start_policy

pytestmark = pytest.mark.integration

PLACE = {"item_id": "bed_main", "x": 0, "y": 8}


def openenv_client(address):
    from openenv import GenericEnvClient

    return GenericEnvClient(base_url=address, message_timeout_s=300)


def socket_to(address):
    from websockets.sync.client import connect

    return connect(address.replace("http", "ws") + "/openenv/ws")


@pytest.mark.parametrize("policy", ["random", "reactive"])
def test_in_process_over_http_and_over_the_websocket_play_alike(serve, client, wire, policy):
    from jsonschema import Draft202012Validator

    environment = wire.environment
    arguments = {"task_id": wire.tiers[-1], "seed": 2**63 + 5, "pool_name": "eval"}
    episode = Episode(arguments["task_id"], arguments["seed"], pool="eval")
    act = start_policy(find_policy(policy, environment), episode.game)
    schemas = client.get("/openenv/schema").json()
    with openenv_client(serve(environment.name) + "/openenv").sync() as remote:
        seen = episode.observation.model_dump(mode="json")
        assert client.post("/reset", json=arguments).json() == seen
        assert remote.reset(**arguments).observation == seen | {"metadata": {}}
        while not episode.done:
            action = environment.action_model.model_validate(act(episode.observation)).model_dump(mode="json")
            step, result = episode.step(action), remote.step(action)
            if step.done and wire.needs_grade():
                step.info.update(wire.closing_info(episode.grade()))
            assert wire.read_step(client.post("/step", json=action).json()) == step
            assert result.observation == step.observation.model_dump(mode="json") | {"metadata": step.info}
            assert (result.reward, result.done) == (step.reward, step.done)
        Draft202012Validator(schemas["action"]).validate(action)
        Draft202012Validator(schemas["observation"]).validate(result.observation)
        assert remote.state()["step_count"] == episode.steps
    assert client.get("/grade").json() == episode.grade().model_dump()


def test_the_validator_passes(serve, wire):
    address = serve(wire.environment.name) + "/openenv"
    command = [sys.executable, "-m", "openenv.cli", "validate", "--url", address, "--timeout", "60"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0 and "Verdict: PASS" in run.stdout, run.stdout + run.stderr


def test_concurrent_sockets_each_have_their_own_episode(serve):
    async def play(remote, seed):
        episode = Episode("hard_dispatch", seed)
        await remote.reset(task_id="hard_dispatch", seed=seed)
        while not episode.done:
            action = episode.task.environment.policies["reactive"](episode.observation)
            assert (await remote.step(action.model_dump())).reward == episode.step(action).reward

    async def play_all(address):
        async with AsyncExitStack() as stack:
            remotes = [await stack.enter_async_context(openenv_client(address)) for _ in range(30)]
            await asyncio.gather(*map(play, remotes, range(30)))

    asyncio.run(play_all(serve("fleetmind")))  # the bare address leads to the socket too


def test_a_bad_message_is_named_and_the_session_goes_on(serve):
    faults = {
        "rotation": {"type": "step", "data": PLACE | {"rotation": 45}},
        "colour": {"type": "step", "data": PLACE | {"colour": "red"}},
        "type: unknown": {"type": "step", "data": {"type": []}},
        "task_id": {"type": "reset", "data": {"task_id": "mine.yaml"}},
        "task: unknown": {"type": "reset", "data": {"task": "task_hard"}},
        "seed": {"type": "reset", "data": {"seed": -1}},
        "episode_id": {"type": "reset", "data": {"episode_id": 5}},
        "data": {"type": "step", "data": 5},
        "an object": [],
        "1,000,000 bytes": {"type": "step", "data": {"item_id": "x" * 1_000_000}},
    }
    frames = {named: json.dumps(fault) for named, fault in faults.items()}
    with socket_to(serve("caravan")) as line:

        def ask(frame):
            line.send(frame)
            return json.loads(line.recv())

        ask('{"type": "reset", "data": {"episode_id": "mine"}}')
        assert ask(json.dumps({"type": "step", "data": {"action": PLACE}}))["data"]["reward"] == 0.07
        for named, frame in (frames | {"nested": "[" * 9999, "text frame": b"{}", "JSON": "{"}).items():
            reply = ask(frame)
            assert reply["type"] == "error" and named in reply["data"]["message"], reply
        state = ask('{"type": "state"}')["data"]
        assert (state["episode_id"], state["step_count"]) == ("mine", 1)


def test_sockets_are_capped_and_expire(serve):
    address = serve("caravan", "--max-sessions", "2", "--session-timeout", "3")
    with socket_to(address) as first, socket_to(address) as second:
        for line in first, second:
            line.send('{"type": "reset"}')
            assert json.loads(line.recv())["type"] == "observation"
        with socket_to(address) as third:
            assert json.loads(third.recv())["data"]["code"] == "CAPACITY_REACHED"
        assert "3 s idle" in first.recv(timeout=60)


def test_the_stateless_routes_and_the_task_api(connect):
    client = connect("caravan")
    assert client.get("/openenv/health").json()["status"] == "healthy"
    assert client.post("/openenv/reset", json={"task_id": "task_hard"}).is_success
    reply = client.post("/openenv/step", json={"action": PLACE})
    assert reply.status_code == 409 and "/openenv/ws" in reply.text and "POST /sessions" in reply.text
    assert client.post("/openenv/step", json={"action": {"type": []}}).status_code == 422
    task = client.post("/openenv/caravan/task", json={"split": "eval", "index": 1}).json()["task"]
    assert client.post("/openenv/reset", json=task).json()["observation"]["task_id"] == "task_medium"


def test_a_drawn_seed_is_hidden_until_the_end(serve):
    with openenv_client(serve("fleetmind")).sync() as remote:
        result, shown = remote.reset(task_id="easy_dispatch"), []
        while not result.done:
            shown += [remote.state()["seed"], result.observation["scenario_info"]["used_seed"]]
            result = remote.step({"target_allocations": []})
        assert set(shown) == {None}
        again = Episode("easy_dispatch", remote.state()["seed"]).play(lambda _: {"target_allocations": []})
        assert result.observation["scenario_info"]["used_seed"] == again.seed
        assert remote.state()["cumulative_reward"] == again.total_reward
