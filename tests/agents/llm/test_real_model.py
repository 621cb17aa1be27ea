"""A real small model behind `transformers serve`. It ignores the schema, so its replies are as they come.

`pytest -m integration -s tests/agents/llm/test_real_model.py` shows what it scores.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest

from benchmarks.prompt_tokens import MODEL, count_tokens
from supplymind import Trace

pytestmark = pytest.mark.integration

SECONDS_TO_START = 600
SHORT_EPISODES = {
    "supplymind": {"extends": "scarcity_negotiation", "rounds": 2},
    "fleetmind": {"extends": "easy_dispatch", "demand": {"total_rounds": 3, "onset": [1, 2]}},
    "caravan": {"extends": "task_easy"},
}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    log = tmp_path_factory.mktemp("model") / "server.log"
    options = f"--host 127.0.0.1 --port {port} --device cpu --dtype float32".split()
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", MODEL, *options]
    variables = os.environ | {"OMP_NUM_THREADS": "1"}  # more threads crawl when other tests share the cores
    with (
        log.open("w") as file,
        subprocess.Popen(command, stdout=file, stderr=file, env=variables, process_group=0) as server,
    ):
        try:
            deadline = time.monotonic() + SECONDS_TO_START
            while not is_listening(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            os.killpg(server.pid, signal.SIGKILL)  # the model runs in a child of the server


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("environment", SHORT_EPISODES)
def test_it_plays_a_short_episode(address, environment, command, monkeypatch, tmp_path, capfd):
    options = {"HISTORY": 1, "MAX_TOKENS": 24, "TEMPERATURE": 0, "TIMEOUT": SECONDS_TO_START}
    # Forfeits would stretch Caravan's episode to its step limit, and 24 tokens leave no room for notes.
    options |= {"FALLBACK": "on", "NOTES": "off", "BELIEFS": "off"}
    options["RETRIES"] = int(environment != "supplymind")  # whose long prompt takes half a minute to read
    for name, value in options.items():
        monkeypatch.setenv(f"LLM_{name}", str(value))
    monkeypatch.setenv("API_BASE_URL", address)
    monkeypatch.setenv("MODEL_NAME", MODEL)
    scenario, trace = tmp_path / "short.json", tmp_path / "trace.jsonl"
    scenario.write_text(json.dumps(SHORT_EPISODES[environment]))

    result = command("run", scenario, "--policy", "llm", "--trace", trace, "--json")
    assert result.code == 0, result.err
    with capfd.disabled():
        print(f"\n{environment}: {result.out}", end="")

    figures, played = json.loads(result.out), Trace.load(trace)
    remarks = [step["remarks"] for step in played.rounds]
    assert played.finished and played.end["metrics"]["illegal_entries"] == 0
    assert all(("reply" in step) != ("fallback" in step) for step in remarks)
    assert figures["decisions"] == len(remarks)
    assert figures["retries"] == options["RETRIES"] * sum("refused reply 1" in step for step in remarks)
    assert figures["fallbacks"] == sum("fallback" in step for step in remarks)
    assert figures["prompt_tokens"] > figures["completion_tokens"] > figures["decisions"]


def test_a_round_of_the_default_task_takes_at_most_1200_tokens():
    assert max(count_tokens("scarcity_negotiation")[1]) <= 1200
