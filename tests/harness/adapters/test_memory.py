"""A batch is refused before it is allocated, by an estimate that is near the truth."""

import re
import sys
import tracemalloc
from functools import partial

import gymnasium
import psutil
import pytest

import supplymind
from supplymind.harness.adapters import memory

BATCHES = {
    "orchestrators": partial(gymnasium.make_vec, "supplymind:SupplyMind-v0"),
    "a large network": partial(gymnasium.make_vec, "supplymind:SupplyMind-v0", task="national_network"),
    "every seat": supplymind.parallel_batch,
    "small cities": partial(gymnasium.make_vec, "fleetmind:Fleetmind-v0", task="hard_dispatch"),
    "large cities": partial(gymnasium.make_vec, "fleetmind:Fleetmind-v0", task="metro_dispatch"),
}


def peak_bytes(work, *arguments):
    tracemalloc.start()
    try:
        work(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", BATCHES)
def test_a_batch_that_cannot_fit_is_refused_at_once_with_a_fair_estimate(name, monkeypatch):
    monkeypatch.setattr(memory, "free_bytes", lambda: 4 * 10**9)
    said = []

    def play(envs):
        batch = BATCHES[name](envs)
        held = [batch.reset(seed=0), batch.step(actions(batch))]
        held[0] = batch.reset()

    def refused():
        with pytest.raises(supplymind.UsageError, match=r"num_envs=1,000,000 .* 4\.0 GB is free") as error:
            BATCHES[name](10**6)
        said.extend(re.findall(r"about ([\d,.]+) GB .* most ([\d,]+) envs", str(error.value))[0])

    play(2)
    assert peak_bytes(refused) < 10**7
    gigabytes, fitting = (float(number.replace(",", "")) for number in said)
    envs = round(10**4 / gigabytes)  # about 10 MB
    measured = (peak_bytes(play, 2 * envs) - peak_bytes(play, envs)) / envs
    assert 0.9 < gigabytes * 1e9 / 10**6 / measured < 1.3
    assert fitting == pytest.approx(4e6 / gigabytes, rel=0.01)


def actions(batch):
    space = batch.action_space
    if isinstance(space, gymnasium.spaces.Dict):
        return {role: part.low * 0 for role, part in space.items()}
    return space.low * 0 if isinstance(space, gymnasium.spaces.Box) else space.nvec * 0


def test_a_large_batch_that_fits_is_let_through(monkeypatch):
    monkeypatch.setattr(memory, "free_bytes", lambda: 60 * 10**9)
    memory.check_room(10**6, 59_000)
    with pytest.raises(supplymind.UsageError, match="At most 980,392 envs"):
        memory.check_room(10**6, 61_000)


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    limit = tmp_path / "memory.max"
    monkeypatch.setattr(memory, "CONTAINER_LIMITS", [limit, tmp_path / "absent"])
    limit.write_text("max\n")
    assert memory.free_bytes() > 10**8
    limit.write_text(f"{psutil.Process().memory_info().rss + 5 * 10**7}\n")
    assert memory.free_bytes() == pytest.approx(5e7, abs=2e7)


@pytest.mark.skipif(sys.platform != "linux", reason="psutil reads the limit on Linux")
def test_a_limit_on_the_address_space_counts():
    process = psutil.Process()
    before = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 10**8, before[1]))
    try:
        assert memory.free_bytes() == pytest.approx(1e8, abs=2e7)
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)
