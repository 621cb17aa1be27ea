"""A scripted chat server on loopback, and small scenarios that state their own numbers."""

import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import yaml

from supplymind_agents.llm import meter

NETWORK = {
    "environment": "supplymind",
    "rounds": 3,
    "skus": {
        "milk": {"value": 9, "book_price": 4, "stockout_penalty": 3, "shelf_life": 2, "depot_stock": 5},
        "rice": {"value": 11, "book_price": 6, "late_penalty": 1.25, "demand": 2, "depot_stock": 7},
    },
    "warehouses": {
        "north": {"personality": "cooperative", "drivers": 4, "stock": {"milk": 20, "rice": 30}},
        "south": {"personality": "selfish", "drivers": 3, "stock": {"milk": 0, "rice": 0}},
    },
    "roads": [{"between": ["central_depot", "north"], "km": 10}, {"between": ["north", "south"], "km": 10}],
    "orders": [{"round": r, "warehouse": "south", "sku": "rice", "units": 6, "grace": 1} for r in range(3)],
    "transport": {"deals_per_round": 2, "transfer_capacity": 13},
    "depot": {"trucks": 1, "truck_load": 4, "guarded_chance": 0},
    "budget": {"starting": 37, "income": 11},
    "penalties": {"invalid_action": 7, "fairness": 0},
}
CITY = {
    "environment": "fleetmind",
    "zones": [
        {"zone_id": "old_town", "position": [0, 0], "couriers": 3},
        {"zone_id": "harbour", "position": [1, 0], "couriers": 0},
    ],
    "max_repositions_per_round": 2,
    "missed_order_penalty": 5,
    "move_cost_weight": 1,
    "rounds": [{"orders": [1, 2], "reward_per_order": [8, 8]}] * 3,
}


@pytest.fixture(autouse=True)
def nothing_set(monkeypatch):
    """Whatever model the developer has set up, these tests never reach it."""
    for name in list(os.environ):
        if name.startswith(("LLM_", "OPENAI_")) or name in ("API_BASE_URL", "MODEL_NAME", "HF_TOKEN"):
            monkeypatch.delenv(name)
    monkeypatch.delenv("SUPPLYMIND_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def _saved(path, scenario):
    path.write_text(yaml.safe_dump(scenario, sort_keys=False))
    return str(path)


@pytest.fixture
def network(tmp_path):
    return _saved(tmp_path / "network.yaml", NETWORK)


@pytest.fixture
def city(tmp_path):
    return _saved(tmp_path / "city.yaml", CITY)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.paths.append(self.path)
        status, body, headers = self.server.respond(request, self.headers)
        if status is None:  # the connection is dropped
            return
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class ScriptedServer(ThreadingHTTPServer):
    """Gives the answers in `script` in turn, and the last for ever.

    An answer is a reply's text, a whole message, (status, body[, headers]), or a function of the request.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.requests, self.keys = ["{}"], [], []
        self.paths, self.headers = [], []
        self._lock = threading.Lock()

    def respond(self, request, headers):
        with self._lock:
            self.requests.append(request)
            self.keys.append(headers["Authorization"])
            self.headers.append(dict(headers))
            answer = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        answer = answer(request) if callable(answer) else answer
        if isinstance(answer, tuple):
            return (*answer, {})[:3]
        message = {"content": answer} if isinstance(answer, str) else answer
        choice = {"index": 0, "message": message, "finish_reason": message.get("finish_reason", "stop")}
        usage = {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107}
        return 200, {"model": request["model"], "choices": [choice], "usage": usage}, {}

    def last_words(self, request=-1):
        return self.requests[request]["messages"][-1]["content"]

    def handle_error(self, request, client_address):
        """A client that has timed out is gone."""


@pytest.fixture
def start_server():
    servers = []

    def start():
        servers.append(ScriptedServer())
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the client would have slept."""
    seconds, sleeper = [], pytest.importorskip("tenacity.nap")
    leftovers = set(threading.enumerate()) - {threading.current_thread()}  # of a run that was stopped

    def sleep(duration):
        if threading.current_thread() not in leftovers:
            seconds.append(duration)

    monkeypatch.setattr(sleeper, "time", SimpleNamespace(**vars(time) | {"sleep": sleep}))
    return seconds


@pytest.fixture
def server(start_server, monkeypatch, waits):
    monkeypatch.setattr(meter, "_warned", {})
    monkeypatch.setattr("supplymind_agents.llm.client._have_answered", set())
    server = start_server()
    monkeypatch.setenv("API_BASE_URL", server.url)
    monkeypatch.setenv("MODEL_NAME", "scripted")
    return server
