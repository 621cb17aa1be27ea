"""The plain-HTTP API, on real servers."""

import asyncio
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from supplymind import Episode
from supplymind.harness.core.grading import Anchors

pytestmark = pytest.mark.integration

NORTH = {"zone_id": "north", "courier_count": 1}
PLACE = {"item_id": "bed_main", "x": 0, "y": 8}


def open_session(client, **arguments):
    reply = client.post("/sessions", json=arguments)
    assert reply.status_code == 201
    return {"X-Session-Id": reply.json()["session_id"]}


def stay(observation):
    return {"target_allocations": [{key: zone[key] for key in NORTH} for zone in observation["zones"]]}


def test_a_client_of_the_public_fleetmind_works(connect):
    client = connect("fleetmind")
    assert client.get("/health").json() == {"status": "ok"}
    seen = client.post("/reset", params={"task_id": "easy_dispatch", "seed": 7}).json()
    assert seen == client.post("/reset", json={"task_id": "easy_dispatch", "seed": 7}).json()
    assert seen == client.get("/state").json()
    assert (seen["round_index"], seen["remaining_rounds"], seen["scenario_info"]["used_seed"]) == (0, 6, 7)
    replies = [client.post("/step", json=stay(seen)).json() for _ in range(7)]
    assert [reply["done"] for reply in replies] == [False] * 5 + [True] * 2
    *_, last, after = replies
    assert list(last) == ["observation", "reward", "done", "info"]
    summary = last["info"]["episode_summary"]
    assert set(summary) == {
        "raw_reward",
        "baseline_reward",
        "target_reward",
        "heuristic_reward",
        "graded_score",
    }
    assert summary["raw_reward"] == pytest.approx(sum(reply["reward"]["step_reward"] for reply in replies))
    assert after["reward"] == {"step_reward": 0, "cumulative_reward": summary["raw_reward"]}
    assert (after["info"]["episode_summary"], after["observation"]) == (summary, last["observation"])


def test_fleetmind_picks_a_tier_by_the_seed_and_a_seed_at_random(connect):
    client = connect("fleetmind")
    tasks = [client.post("/reset", params={"seed": seed}).json()["task_id"] for seed in range(4)]
    assert tasks == ["easy_dispatch", "medium_dispatch", "hard_dispatch", "easy_dispatch"]
    drawn = set()
    for _ in range(3):
        seen = client.post("/reset?task_id=easy_dispatch").json()
        assert seen["scenario_info"]["used_seed"] is client.get("/ui/scene").json()["seed"] is None
        *_, last = (client.post("/step", json=stay(seen)).json() for _ in range(6))
        drawn.add(last["observation"]["scenario_info"]["used_seed"])
    assert len(drawn) == 3


def test_a_step_needs_a_reset(monkeypatch):
    from starlette.testclient import TestClient

    from supplymind.harness.serving.app import Server

    monkeypatch.setattr("supplymind.harness.serving.app.find_spec", lambda name: None)
    client = TestClient(Server("caravan"))
    for reply in client.post("/step", json=PLACE), client.get("/state"), client.get("/grid"):
        assert reply.status_code == 409 and "POST /reset" in reply.text
    client.post("/reset")
    assert client.post("/step", json=PLACE).json()["reward"] == 0.07


def test_a_client_of_the_public_caravan_works(connect):
    client = connect("caravan")
    about = client.get("/").json()
    assert (about["status"], about["environment"]) == ("ok", "CaravanLayoutOptimizer")
    easy = client.get("/tasks").json()[0]
    assert (easy["id"], easy["difficulty"], easy["max_steps"]) == ("task_easy", "easy", 20)
    assert client.get("/items").json()["sofa"] == {
        "id": "sofa",
        "type": "sofa",
        "width_cells": 7,
        "height_cells": 3,
        "width_cm": 140,
        "height_cm": 60,
        "weight_kg": 25,
        "zone_preference": "front",
    }
    assert [item["id"] for item in client.post("/reset").json()["unplaced_items"]] == easy["items_to_place"]
    moves = [PLACE, PLACE, *({"item_id": "kitchen_unit", "x": 0, "y": y} for y in (8, 0))]
    moves += [{"item_id": "storage_a", "x": 20, "y": 0, "rotation": 90}, PLACE]
    replies = [client.post("/step", json=move).json() for move in moves]
    assert [reply["reward"] for reply in replies] == [0.07, -0.05, -0.10, 0.07, 1.05, 0]
    notes = [["placed"], ["warning"], ["invalid_reason"], ["placed"], ["placed", "final_score"], ["error"]]
    assert [list(reply["info"]) for reply in replies] == notes
    assert replies[-1]["state"] == client.get("/state").json()
    grid = client.get("/grid").json()
    assert (grid["score"], grid["grid_ascii"].count("BM"), grid["legend"]["BM"]) == (1, 50, "bed_main")


def keys_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_in, value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def test_under_a_key_no_reply_holds_the_case_or_anything_hidden(connect, wire):
    client = connect(wire.environment.name, SUPPLYMIND_KEY="the host's secret")
    task = "task_expert" if wire.environment.name == "caravan" else wire.tiers[0]
    episode = Episode(task, 5, key="the host's secret")
    replies = [client.post("/reset", json={"task_id": task, "seed": 5})]
    assert replies[0].json() == episode.observation.model_dump(mode="json")
    while not episode.done:
        assert client.get("/grade").status_code == 409  # the anchors would tell of the future
        replies += [client.get("/state"), client.get("/ui/scene"), client.post("/ui/advice?policy=reactive")]
        action = replies[-1].json()
        episode.step(action)
        replies.append(client.post("/step", json=action))
    early = set().union(*(keys_in(reply.json()) for reply in replies[:-1]))
    assert not early & {"local_utilities", "baseline_reward", "target_reward"}
    replies += [client.get(path) for path in ("/grade", "/tasks", "/openenv/state", "/openenv/metadata")]
    assert replies[-4].json() == episode.grade().model_dump()
    hidden = {"case_seed", "personality", "personalities", "traits", "trust", "goodwill", "needs", "orders"}
    hidden |= {"depot_reserve", "reserve_share", "reservation_prices", "hot_zones", "waves", "solution"}
    for reply in replies:
        assert not keys_in(reply.json()) & hidden
        assert not re.search(f"{episode.case.seed}|secret|selfish|opportunistic|risk_averse", reply.text)


def test_no_request_can_name_a_file_a_module_or_a_model(connect, tmp_path):
    client, touched = connect("fleetmind"), tmp_path / "touched"
    scenario, policy = tmp_path / "mine.yaml", tmp_path / "mine.py"
    scenario.write_text("extends: easy_dispatch")
    policy.write_text(f"open({str(touched)!r}, 'w')\nact = dict")
    for task in str(scenario), "../scenarios/easy_dispatch", "task_easy":
        for path in "/reset", "/sessions", "/openenv/reset":
            reply = client.post(path, json={"task_id": task})
            assert reply.status_code == 400
            assert "task_id" in reply.text and "hard_dispatch" in reply.text
    for field in "trace", "key", "scenario", "policy", "base_url":
        reply = client.post("/reset", json={field: str(touched)})
        assert (reply.status_code, reply.json()) == (422, {"detail": f"{field}: unknown field"})
    client.post("/reset")
    for name in f"{policy}:act", "fleetmind.baseline:noop", "llm", "reference":
        reply = client.post("/ui/advice", params={"policy": name})
        assert reply.status_code == 400 and "unknown policy" in reply.text
    assert not touched.exists()


@pytest.mark.parametrize(
    ("environment", "target", "body", "status", "named"),
    [
        (
            "fleetmind",
            "/step",
            {"target_allocations": [NORTH | {"courier_count": "2"}]},
            422,
            "[0].courier_count",
        ),
        ("fleetmind", "/step", {}, 422, "target_allocations"),
        ("fleetmind", "/step", None, 422, "body"),
        ("fleetmind", "/reset?seed=x", None, 422, "seed"),
        ("fleetmind", "/reset?seed=-1", None, 422, "seed"),
        ("fleetmind", "/reset?seed=1&seed=2", None, 422, "seed"),
        ("fleetmind", "/reset?seed=1", {"seed": 2}, 409, "seed"),
        ("fleetmind", "/reset?task=easy_dispatch", None, 422, "Did you mean 'task_id'"),
        ("fleetmind", "/reset", {"pool_name": "secret"}, 400, "pool_name"),
        ("caravan", "/step", PLACE | {"rotation": 45}, 422, "rotation"),
        ("caravan", "/step", PLACE | {"colour": "red"}, 422, "colour"),
        ("caravan", "/step", {"action": PLACE, "x": 1}, 422, "x: unknown field beside"),
        ("caravan", "/step", {"action": 7}, 422, "action"),
        ("caravan", "/step?task_id=task_hard", PLACE, 422, "task_id"),
        ("caravan", "/step?session_id=mine", PLACE, 404, "session_id"),
        ("caravan", "/step?session_id=", PLACE, 404, "session_id"),
        ("supplymind", "/step", {"transfers": []}, 422, "transfers"),
        ("supplymind", "/step", {"driver_loans": [{"compensation": float("nan")}]}, 422, "driver_loans[0]"),
        ("supplymind", "/step", {"deferrals": [{"warehouse_id": "a", "sku": "b"}] * 5000}, 422, "limit"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(connect, environment, target, body, status, named):
    client = connect(environment)
    before = client.post("/reset").json()
    reply = client.post(target, content=json.dumps(body))
    assert reply.status_code == status
    assert named in reply.json()["detail"]
    assert client.get("/state").json() == before


@pytest.mark.parametrize(
    ("environment", "action"),
    [
        ("fleetmind", {"target_allocations": [NORTH | {"courier_count": 10**30}]}),
        ("caravan", PLACE | {"x": -(10**30)}),
        ("supplymind", {"central_procurements": [{"sku": "<b>\u2028\x00", "units": 10**30}]}),
    ],
)
def test_an_absurd_but_well_formed_move_is_for_the_rules_to_refuse(connect, environment, action):
    client = connect(environment)
    task = client.post("/reset", json={"seed": 0}).json()["task_id"]
    reply, step = client.post("/step", json=action).json(), Episode(task, 0).step(action)
    assert reply.get("observation", reply.get("state")) == step.observation.model_dump(mode="json")


@pytest.mark.parametrize("path", ["/step", "/reset", "/sessions", "/openenv/step", "/openenv/mcp"])
def test_a_huge_or_deep_body_is_refused(connect, path):
    client = connect("caravan")
    assert client.post(path, content=b"[" * 500_000).status_code == 400
    assert client.post(path, content=iter([b" " * 100_000] * 11)).status_code == 413  # of no stated length
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60) as line:
        line.sendall(f"POST {path} HTTP/1.1\r\nhost: x\r\ncontent-length: 1000001\r\n\r\n".encode())
        assert line.recv(12) == b"HTTP/1.1 413"  # before any of it is sent


def test_sessions_keep_apart_and_end(connect):
    client = connect("caravan")
    client.post("/reset")
    mine, yours = open_session(client), open_session(client, task_id="task_hard")
    assert re.fullmatch("[0-9a-f]{32}", mine["X-Session-Id"])
    client.post("/step", json={"action": PLACE}, params={"session_id": mine["X-Session-Id"]})
    states = [client.get("/state", headers=headers).json() for headers in (mine, yours, {})]
    expected = [("task_easy", 1), ("task_hard", 0), ("task_easy", 0)]
    assert [(state["task_id"], state["step_count"]) for state in states] == expected
    assert ["BM" in client.get("/grid", headers=each).json()["grid_ascii"] for each in (mine, {})] == [
        True,
        False,
    ]
    assert client.get("/state", headers=mine, params={"session_id": yours["X-Session-Id"]}).status_code == 409
    assert client.delete(f"/sessions/{mine['X-Session-Id']}").status_code == 204
    assert [client.get("/state", headers=each).status_code for each in (mine, yours)] == [404, 200]


def test_a_full_server_makes_room_only_when_a_session_expires(connect, wait_until):
    client = connect("caravan", "--max-sessions", "2", "--session-timeout", "3")
    kept, left = open_session(client), open_session(client)
    refused = client.post("/sessions")
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "5")
    wait_until(lambda: client.get("/state", headers=kept).is_success and client.post("/sessions").is_success)
    assert [client.get("/state", headers=each).status_code for each in (kept, left)] == [200, 404]


def test_concurrent_steps_are_each_played_once(connect):
    client = connect("caravan")
    session = open_session(client, task_id="task_hard")
    with ThreadPoolExecutor(20) as threads:
        replies = threads.map(lambda _: client.post("/step", json=PLACE, headers=session).json(), range(40))
        assert sorted(reply["state"]["step_count"] for reply in replies) == list(range(1, 41))


def test_a_slow_grade_holds_up_its_own_session_and_no_other(monkeypatch):
    import httpx

    from supplymind.harness.serving.app import Server
    from supplymind.harness.serving.grader import Grader

    grading, graded = asyncio.Event(), asyncio.Event()

    async def slowly(self, task, case_seed):
        grading.set()
        await graded.wait()
        return Anchors(-1000, 1000)

    async def play():
        client = httpx.AsyncClient(
            transport=httpx.ASGITransport(Server("fleetmind")), base_url="http://server"
        )
        action = stay((await client.post("/reset?task_id=easy_dispatch&pool_name=train")).json())
        for _ in range(5):
            await client.post("/step", json=action)
        last = asyncio.create_task(client.post("/step", json=action))
        await grading.wait()
        reset = asyncio.create_task(client.post("/reset"))
        other = (await client.post("/sessions?task_id=easy_dispatch")).json()
        for _ in range(6):
            reply = await client.post(f"/step?session_id={other['session_id']}", json=action)
            await asyncio.sleep(0.01)
        assert "episode_summary" in reply.json()["info"]
        assert not last.done() and not reset.done()
        graded.set()
        assert (await last).json()["info"]["episode_summary"]["target_reward"] == 1000
        assert (await reset).json()["round_index"] == 0

    monkeypatch.setattr(Grader, "_compute", slowly)
    asyncio.run(asyncio.wait_for(play(), 120))


def test_an_empty_host_is_refused_before_any_socket_is_made(command, monkeypatch):
    monkeypatch.setattr("supplymind.harness.commands.sockets.socket", None)
    result = command("serve", "caravan", "--host", "")
    assert result.code == 2 and "--host is empty" in result.err


def test_the_command_names_a_taken_port_and_an_unknown_environment(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = command("serve", "caravan", "--port", taken.getsockname()[1])
    assert result.code == 2 and "cannot listen on 127.0.0.1" in result.err
    assert "Did you mean 'caravan'?" in command("serve", "caravans", "--port", 0).err
