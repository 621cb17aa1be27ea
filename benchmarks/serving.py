"""The server under load, on loopback: python benchmarks/serving.py [ENV ...] [--episodes N]

Every reply is compared, byte for byte, with what the same actions give in this process.
"""

import argparse
import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any, NamedTuple, cast

import orjson
import psutil
import uvloop
from pydantic_core import to_json, to_jsonable_python

from supplymind import Episode
from supplymind.harness.core.pools import KEY_VARIABLE
from supplymind.harness.serving.wire import Wire, find_wire

HOST = "127.0.0.1"
SESSIONS = 200
ROUNDS = 5
REQUESTS_A_ROUND = 5000
# The default task, except where its episodes are so short that resets would be much of the load.
TASKS = {"supplymind": "scarcity_negotiation", "fleetmind": "hard_dispatch", "caravan": "task_hard"}
SLOW_TO_GRADE = {"supplymind": "crisis_coalition", "fleetmind": "metro_dispatch", "caravan": "task_expert"}

EMPTY_SERVER = """
import sys, fastapi, uvicorn
app = fastapi.FastAPI()
@app.get("/health")
async def empty():
    return {}
uvicorn.run(app, host=sys.argv[1], port=int(sys.argv[2]), log_level="warning", timeout_keep_alive=600)
"""
_LENGTH = re.compile(rb"content-length: (\d+)")


class Exchange(NamedTuple):
    path: str
    sent: bytes
    expected: bytes


class Client(asyncio.Protocol):
    """As lean as can be: a library's client would be slower than either server, and level the two."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._received = b""
        self._reply: Any = None

    def ask(self, method: str, path: str, body: bytes = b"") -> "asyncio.Future[bytes]":
        self._reply = asyncio.get_running_loop().create_future()
        head = f"{method} {path} HTTP/1.1\r\nhost: {HOST}\r\ncontent-length: {len(body)}\r\n\r\n"
        self.transport.write(head.encode() + body)
        return self._reply

    def connection_lost(self, error: Exception | None) -> None:
        if self._reply and not self._reply.done():
            self._reply.set_exception(ConnectionError("the server hung up"))

    def data_received(self, data: bytes) -> None:
        self._received += data
        head, ended, body = self._received.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        if ended and not self._reply.done() and len(body) >= (int(length[1]) if length else 0):
            self._received = b""
            if head.startswith(b"HTTP/1.1 2"):
                self._reply.set_result(body)
            else:
                self._reply.set_exception(RuntimeError((head + body).decode()))


class Served(NamedTuple):
    process: psutil.Process
    port: int

    async def connect(self) -> Client:
        return (await asyncio.get_running_loop().create_connection(Client, HOST, self.port))[1]

    def cpu_seconds(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def megabytes(self) -> float:
        """With its graders."""
        return sum(process.memory_info().rss for process in [self.process, *self.process.children()]) / 1e6


@contextmanager
def started(code: str) -> Iterator[Served]:
    with socket.create_server((HOST, 0)) as spare:
        port = spare.getsockname()[1]
    with subprocess.Popen(
        [sys.executable, "-c", code, HOST, str(port)], stderr=subprocess.DEVNULL
    ) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex((HOST, port)) == 0:
                        break
                time.sleep(0.2)
            yield Served(psutil.Process(process.pid), port)
        finally:
            process.terminate()


def record(wire: Wire, task: str, seed: int, pool: str = "test") -> list[Exchange]:
    episode = Episode(task, seed, pool=pool)
    reset = {"task_id": task, "seed": seed, "pool_name": pool}
    script = [Exchange("/reset", to_json(reset), orjson.dumps(episode.observation.model_dump()))]
    baseline: Any = wire.environment.policies["reactive"]
    while not episode.done:
        action = baseline(episode.observation)
        step = episode.step(action)
        if step.done and wire.needs_grade() and pool == "test":
            step.info.update(wire.closing_info(episode.grade()))
        expected = to_jsonable_python(wire.step_reply(step, episode.total_reward))
        script.append(Exchange("/step", to_json(action), orjson.dumps(expected)))
    return script


async def play(client: Client, script: list[Exchange], episodes: int) -> int:
    """Returns the number of requests. Each episode is in a new session, so that those are under load too."""
    first, *steps = script
    for _ in range(episodes):
        opened = await client.ask("POST", "/sessions", first.sent)
        session_id = opened.split(b'"', 4)[3].decode()
        assert first.expected in opened, "a new session began with another's episode"
        for path, sent, expected in steps:
            reply = await client.ask("POST", f"{path}?session_id={session_id}", sent)
            assert reply == expected, "a reply differs from the one in process"
        await client.ask("DELETE", f"/sessions/{session_id}")
    return episodes * (len(script) + 1)


async def ping(client: Client, times: int) -> int:
    for _ in range(times):
        await client.ask("GET", "/health")
    return times


async def rates(server: Served, work: list[Any]) -> tuple[float, float]:
    """Requests a second, and requests a second of the server's CPU time."""
    wall, cpu = time.perf_counter(), server.cpu_seconds()
    requests = sum(await asyncio.gather(*work))
    return requests / (time.perf_counter() - wall), requests / (server.cpu_seconds() - cpu)


async def load(ours: Served, empty: Served, scripts: list[list[Exchange]], episodes: int) -> None:
    players = [(await ours.connect(), script) for script in scripts]
    pingers = [await empty.connect() for _ in scripts]
    each = max(1, REQUESTS_A_ROUND // sum(map(len, scripts)))
    await asyncio.gather(*(play(client, script, 1) for client, script in players))
    rounds = [
        (
            *await rates(ours, [play(client, script, each) for client, script in players]),
            *await rates(empty, [ping(client, 2 * REQUESTS_A_ROUND // SESSIONS) for client in pingers]),
        )
        for _ in range(ROUNDS)
    ]
    for unit, column in ("a second", 0), ("a CPU second", 1):
        rate, empty_rate = (median(row[index] for row in rounds) for index in (column, column + 2))
        ratio = median(row[column] / row[column + 2] for row in rounds)
        print(f"  requests {unit}: {rate:,.0f}; an empty route {empty_rate:,.0f}; ratio {ratio:.2f}")
    sizes = [ours.megabytes()]
    for _ in range(ROUNDS if episodes else 0):
        each = -(-episodes // (ROUNDS * SESSIONS))
        await asyncio.gather(*(play(client, script, each) for client, script in players))
        sizes.append(ours.megabytes())
    print(f"  MB over {episodes:,} further episodes: {', '.join(f'{size:.1f}' for size in sizes)}")
    print(f"  {SESSIONS} concurrent sessions: no error, and every reply as in process")


async def slow_grade(ours: Served, unbanked: list[Exchange], script: list[Exchange]) -> None:
    graded, other = await ours.connect(), await ours.connect()

    async def step_times(until: "asyncio.Future[Any]") -> list[float]:
        session = "?session_id=" + json.loads(await other.ask("POST", "/sessions"))["session_id"]
        times = []
        while not until.done():
            for path, sent, _ in script:
                start = time.perf_counter()
                await other.ask("POST", path + session, sent)
                times.append(1000 * (time.perf_counter() - start))
        return sorted(times)

    async def finish() -> float:
        start = time.perf_counter()
        await graded.ask("POST", *unbanked[-1][:2])
        await graded.ask("GET", "/grade")
        return time.perf_counter() - start

    for path, sent, _ in unbanked[:-1]:
        await graded.ask("POST", path, sent)
    grading = asyncio.ensure_future(finish())
    during = await step_times(grading)
    after = await step_times(asyncio.ensure_future(asyncio.sleep(grading.result())))
    print(
        f"  a grade took {grading.result():.1f} s, and the server with its grader {ours.megabytes():.0f} MB"
    )
    for name, times in ("during it", during), ("after it", after):
        print(
            f"  another session's requests {name}: median {median(times):.2f} ms, slowest {times[-1]:.1f} ms"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environments", nargs="*", default=list(TASKS))
    parser.add_argument("--episodes", type=int, default=10_000)
    parser.add_argument("--no-slow-grade", action="store_true")
    options = parser.parse_args()
    os.environ.pop(KEY_VARIABLE, None)
    for name in options.environments:
        print(f"{name}, {TASKS[name]}")
        wire = find_wire(name)
        scripts = [record(wire, TASKS[name], seed) for seed in range(SESSIONS)]
        serve = (
            "import sys; from supplymind.harness.commands.cli import main; "
            f"main(['serve', {name!r}, '--host', sys.argv[1], '--port', sys.argv[2]])"
        )
        with started(serve) as ours, started(EMPTY_SERVER) as empty:
            uvloop.run(load(ours, empty, scripts, options.episodes))
            if not options.no_slow_grade:
                uvloop.run(slow_grade(ours, record(wire, SLOW_TO_GRADE[name], 0, "train"), scripts[0]))


if __name__ == "__main__":
    main()
