"""Refuses a batch that the machine cannot hold, before any of it is allocated."""

from collections.abc import Iterator
from contextlib import suppress
from math import prod
from pathlib import Path

from gymnasium import Space
from gymnasium.spaces import Box, Dict

from supplymind.harness.errors import UsageError

ALWAYS_FITS = 100 * 10**6  # in bytes
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
SMALL_ARRAYS = 200  # an env's bytes of seeds, rewards, flags and infos


def bytes_of_spaces(*spaces: Space) -> int:
    """One env's share of the batched spaces, and of two steps' observations or actions."""
    total = 0
    for space in spaces:
        if isinstance(space, Dict):
            total += bytes_of_spaces(*space.values())
        elif isinstance(space, Box):  # it keeps two bounds and two flags for each number
            total += prod(space.shape) * (4 * space.low.itemsize + 2)
    return total


def check_room(num_envs: int, bytes_per_env: int) -> None:
    needed = num_envs * (bytes_per_env + SMALL_ARRAYS)
    if needed > ALWAYS_FITS and needed > (free := free_bytes()):
        raise UsageError(
            f"num_envs={num_envs:,} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is"
            f" free. At most {free * num_envs // needed:,} envs of this task would fit"
        )


def free_bytes() -> int:
    return max(0, min(_rooms()))


def _rooms() -> Iterator[int]:
    """What is left of the machine's memory, of a container's limit and of `ulimit -v`."""
    import psutil  # only large batches get here

    process = psutil.Process()
    yield psutil.virtual_memory().available + psutil.swap_memory().free
    for file in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no container, or "max"
            yield int(Path(file).read_text()) - process.memory_info().rss
    if hasattr(process, "rlimit") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        yield limit - process.memory_info().vms
