"""Real servers on loopback, started by the command itself."""

import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest

from supplymind.harness.serving.wire import find_wire

SUPPLYMIND = [sys.executable, "-c", "from supplymind.harness.commands.cli import main; main()"]


@contextmanager
def _running(command, log, **options):
    """Yields the address that the server announces. It must log no traceback."""
    with log.open("w") as output, subprocess.Popen(command, stderr=output, **options) as process:
        try:
            deadline = time.monotonic() + 300
            while not (address := re.search(r"at (http://127\.0\.0\.1:\d+) ", log.read_text())):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield address[1]
        finally:
            process.terminate()
    assert "Traceback" not in log.read_text(), log.read_text()[-3000:]


@pytest.fixture(scope="session")
def running():
    return _running


@pytest.fixture(scope="session")
def serve(tmp_path_factory):
    """From the command's arguments to an address. Tests that give the same arguments share a server."""
    addresses = {}
    variables = {name: value for name, value in os.environ.items() if name != "SUPPLYMIND_KEY"}

    def start(*arguments, **more_variables):
        key = arguments, *more_variables.items()
        if key not in addresses:
            log = tmp_path_factory.mktemp("server") / "log"
            command = [*SUPPLYMIND, "serve", *arguments, "--port", "0"]
            addresses[key] = stack.enter_context(_running(command, log, env=variables | more_variables))
        return addresses[key]

    with ExitStack() as stack:
        yield start


@pytest.fixture(autouse=True)
def plain_surroundings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("LLM_", "OPENAI_")):
            monkeypatch.delenv(name)
    for name in ("SUPPLYMIND_KEY", "API_BASE_URL", "MODEL_NAME", "HF_TOKEN", "ENV_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "False")


@pytest.fixture(params=["supplymind", "fleetmind", "caravan"])
def wire(request):
    return find_wire(request.param)


@pytest.fixture
def connect(serve):
    import httpx

    with ExitStack() as stack:
        yield lambda *arguments, **variables: stack.enter_context(
            httpx.Client(base_url=serve(*arguments, **variables), timeout=300)
        )


@pytest.fixture
def client(connect, wire):
    return connect(wire.environment.name)
