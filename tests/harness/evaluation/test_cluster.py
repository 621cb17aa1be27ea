import json
import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from supplymind import evaluate
from supplymind.harness.errors import EvaluationWarning, FatalPolicyError, UsageError
from supplymind.harness.evaluation import cluster

pytestmark = pytest.mark.usefixtures("toy")

# Plain Dask servers. The scheduler's and workers' HTTP ports are bound to loopback too.
SERVER = """
import asyncio, sys
from distributed import Scheduler, Worker

async def serve():
    options = dict(host="127.0.0.1", dashboard=False, dashboard_address="127.0.0.1:0")
    server = Worker(sys.argv[1], nthreads=1, **options) if sys.argv[1:] else Scheduler(port=0, **options)
    async with server:
        print(server.address, flush=True)
        await server.finished()

asyncio.run(serve())
"""
# On the Dask worker whose process id is in the file "victim", an episode never ends.
POLICY = """
import os, random, time
from pathlib import Path

def act(observation):
    if Path("victim").read_text() == str(os.getppid()):
        Path("caught").touch()
        time.sleep(600)
    return {"units": observation.at_least + random.randrange(4)}
"""


@pytest.fixture
def dask(toy):
    with ExitStack() as cleanup:

        def start(*arguments):
            command = [sys.executable, "-c", SERVER, *arguments]
            process = cleanup.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
            cleanup.callback(process.kill)
            return process, process.stdout.readline().strip()

        scheduler, address = start()
        assert address.startswith("tcp://127.0.0.1:")
        yield SimpleNamespace(address=address, scheduler=scheduler, add_worker=lambda: start(address)[0])


@pytest.fixture
def background():
    executor = ThreadPoolExecutor(1)
    yield executor.submit
    executor.shutdown(wait=False)


@pytest.mark.integration
def test_a_cluster_gives_the_same_results_though_a_worker_is_killed_midway(
    dask, command, background, wait_until, monkeypatch
):
    victim, _ = dask.add_worker(), dask.add_worker()
    monkeypatch.setenv("SUPPLYMIND_KEY", "the workers were started without it")
    Path("mine.py").write_text(POLICY)
    Path("victim").write_text(str(victim.pid))
    journal = Path("far/journal.jsonl")

    def kill_midway():
        wait_until(lambda: Path("caught").exists() and journal.stat().st_size)
        stored = journal.read_text().count("\n")
        victim.kill()
        return stored

    killed = background(kill_midway)
    arguments = [
        "eval",
        "toy_week",
        "--policy",
        "mine.py:act",
        "--policy",
        "bold",
        "--episodes",
        30,
        "--json",
    ]
    far = command(*arguments, "--scheduler", dask.address, "--out", "far")
    near = command(*arguments, "--workers", 1, "--out", "near")
    assert 0 < killed.result() < journal.read_text().count("\n") == 30 * 4  # with the anchors
    assert far.code == 0 and json.loads(far.out) == json.loads(near.out)
    assert Path("far/episodes.csv").read_text() == Path("near/episodes.csv").read_text()


@pytest.mark.integration
def test_a_crash_costs_one_episode_and_a_fatal_error_the_run(dask):
    from distributed import Client

    def locked_out(_):
        raise FatalPolicyError("wrong key")

    worker = dask.add_worker()
    with Client(dask.address) as client:
        with pytest.warns(EvaluationWarning, match="exited with code 5"):
            results = evaluate([lambda _: os._exit(5), "bold"], "toy_week", 2, scheduler=client)
        assert [summary.failed for summary in results.summary.itertuples()] == [
            2,
            0,
        ] and worker.poll() is None
        with pytest.raises(FatalPolicyError, match="wrong key"):
            evaluate(locked_out, "toy_week", scheduler=client)


@pytest.mark.integration
def test_helpers_travel_with_their_policies(dask):
    """The files are gone by the time that there is a worker to play them."""
    from distributed import Client

    for units in (1, 2):
        Path(f"v{units}").mkdir()
        Path(f"v{units}/helper.py").write_text(f"UNITS = {units}")
        Path(f"v{units}/policy.py").write_text("def act(_):\n import helper\n return {'units': helper.UNITS}")

    class Late(Client):
        def submit(self, *arguments, **options):
            if Path("v1").exists():
                shutil.rmtree("v1")
                shutil.rmtree("v2")
                dask.add_worker()
            return super().submit(*arguments, **options)

    with Late(dask.address) as client:
        results = evaluate(["v1/policy.py:act", "v2/policy.py:act"], "toy_puzzle", 2, scheduler=client)
    assert list(results.episodes.reward) == [3, 3, 6, 6]


@pytest.mark.integration
def test_a_cluster_without_workers_or_scheduler_does_not_hang_the_run(
    dask, monkeypatch, background, wait_until
):
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 3)
    with monkeypatch.context() as patch, pytest.raises(UsageError, match="no workers"):
        patch.setattr(cluster, "SECONDS_WITHOUT_WORKERS", 0)
        evaluate("bold", "toy_week", 2, scheduler=dask.address)

    Path("mine.py").write_text(POLICY)
    Path("victim").write_text(str(dask.add_worker().pid))
    background(lambda: (wait_until(Path("caught").exists), dask.scheduler.kill()))
    with pytest.raises(UsageError, match="the cluster failed"):
        evaluate("mine.py:act", "toy_week", 2, scheduler=dask.address)


@pytest.mark.integration
def test_a_wrong_address_gets_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(UsageError, match="cannot reach a Dask scheduler"):
            evaluate("bold", "toy_week", scheduler=f"127.0.0.1:{silent.getsockname()[1]}")


@pytest.mark.integration
@pytest.mark.parametrize("address", ["", "tcp://", "127.0.0.1", "tcp://:8786", 8786])
def test_an_address_needs_a_host_and_a_port(address, monkeypatch):
    monkeypatch.setattr("distributed.Client", type("NeverConnects", (), {}))
    with pytest.raises(UsageError, match="a scheduler is an address"):
        evaluate("bold", "toy_week", scheduler=address)


def test_without_dask_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UsageError, match=r"pip install .*\[cluster\]"):
        evaluate("bold", "toy_week", scheduler="")
