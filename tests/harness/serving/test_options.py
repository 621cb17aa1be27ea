"""What `supplymind serve` does with slow, foreign and careless clients."""

import json
import socket
import time
from contextlib import ExitStack, suppress

import pytest

from supplymind import Episode, UsageError
from supplymind.harness.commands import serve as command

TUNED = (
    "caravan",
    "--request-timeout",
    "2",
    "--lenient",
    "--no-require-reset",
    "--allow-origin",
    "HTTP://localhost:3000/",
)
PLACE = {"item_id": "bed_main", "x": 0, "y": 8}
WHOLE = b"GET /health HTTP/1.1\r\nHost: a\r\n\r\n"


def is_closed(line):
    with suppress(ConnectionError):
        while line.recv(4096):
            pass
    return True


@pytest.mark.integration
def test_half_sent_requests_are_dropped_and_whole_ones_are_not(connect):
    from websockets.sync.client import connect as open_socket

    client = connect(*TUNED)
    address = "127.0.0.1", client.base_url.port
    halves = [b"", WHOLE[:20], b"POST /step HTTP/1.1\r\nContent-Length: 9\r\n\r\n{", WHOLE + WHOLE[:20]]
    client.get("/health")
    with ExitStack() as stack:
        websocket = stack.enter_context(open_socket(f"ws://127.0.0.1:{address[1]}/ws"))
        idle, dripping, *lines = (
            stack.enter_context(socket.create_connection(address, 20)) for _ in range(302)
        )
        idle.sendall(WHOLE)
        assert b"200 OK" in idle.recv(4096)
        for index, line in enumerate(lines):
            line.sendall(halves[index % len(halves)])
        with pytest.raises(ConnectionError):
            for byte in WHOLE[:-4]:
                dripping.sendall(bytes([byte]))
                time.sleep(0.4)
        assert all(map(is_closed, lines))
        idle.sendall(WHOLE)
        assert idle.recv(4096)
        websocket.send('{"type": "reset"}')
        assert json.loads(websocket.recv())["type"] == "observation"


@pytest.mark.integration
def test_only_the_origins_named_may_call_from_a_page(connect):
    def allowed(client, origin):
        asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-session-id"}
        preflight = client.options("/step", headers={"Origin": origin, **asked})
        replies = preflight, client.get("/state", headers={"Origin": origin})
        return all(reply.headers.get("access-control-allow-origin") == origin for reply in replies)

    assert allowed(connect(*TUNED), "http://localhost:3000")
    assert not allowed(connect(*TUNED), "http://localhost:3001")
    assert not allowed(connect("caravan"), "http://localhost:3000")


@pytest.mark.parametrize("origin", ["localhost:3000", "http://a/page", "http://a,http://b", "http://*.a", ""])
def test_an_origin_that_could_match_nothing_is_refused(origin):
    with pytest.raises(UsageError, match="--allow-origin takes"):
        command.serve("caravan", allow_origin=[origin])


@pytest.mark.integration
@pytest.mark.parametrize("loose", [{"x": "0", "y": "8"}, {"why": "it fits"}, {"rotation": 180}])
def test_loose_input_is_refused_unless_the_server_is_lenient(connect, loose):
    connect("caravan").post("/reset")
    assert connect("caravan").post("/step", json=PLACE | loose).status_code == 422
    client = connect(*TUNED)
    assert client.post("/reset", json={"task_id": "task_easy", "player": "me"}).is_success
    (placed,) = client.post("/step", json=PLACE | loose).json()["state"]["placed_items"]
    assert (placed["x"], placed["y"], placed["rotation"]) == (0, 8, 0)
    assert client.post("/step", json=PLACE | {"x": "left"}).status_code == 422


def test_fleetminds_empty_action_loosely_read_is_an_invalid_target():
    from fleetmind.wire import Wire

    episode, staying = Episode("easy_dispatch"), Episode("easy_dispatch")
    step = episode.step(Wire(episode.task.environment).loosely_read({}))
    assert step.reward == next(staying.rollout("noop")).reward - 8 and step.info["invalid_reason"]


@pytest.mark.integration
def test_a_client_that_reconnects_and_steps_is_refused(serve):
    from openenv import GenericEnvClient

    with GenericEnvClient(base_url=serve("caravan")).sync() as remote:
        remote.reset(task_id="task_hard")
        remote.disconnect()
        with pytest.raises(RuntimeError, match="reset first"):
            remote.step(PLACE)
        remote.reset()
        assert remote.step(PLACE).reward == 0.07
    with GenericEnvClient(base_url=serve(*TUNED)).sync() as remote:
        assert remote.step(PLACE).reward == 0.07


def test_a_missed_ping_does_not_end_a_connection(monkeypatch):
    uvicorn = pytest.importorskip("uvicorn")
    configs = []
    monkeypatch.setattr("supplymind.harness.serving.app.find_spec", lambda name: None)
    monkeypatch.setattr("gc.freeze", lambda: None)
    monkeypatch.setattr(uvicorn.Server, "run", lambda server, sockets: configs.append(server.config))
    command.serve("caravan", port=0)
    assert configs[0].ws_ping_timeout is None
