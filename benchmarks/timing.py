"""What the benchmarks share. A *run* does some work and returns its steps a second."""

import os
import time
from collections.abc import Callable
from statistics import median

import numpy as np

Run = Callable[[], float]

PEER_STEPS = 200

os.environ.setdefault("SUPPLYMIND_COMPILE", "always")  # or a short run would time the rules as Python


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def side_by_side(ours: Run, other: Run, repeats: int = 7) -> tuple[float, float, float]:
    """The medians of each one's rate and of their ratio. They take turns, so a busy spell slows both."""
    ours(), other()
    pairs = [(ours(), other()) for _ in range(repeats)]
    return median(a for a, _ in pairs), median(b for _, b in pairs), median(a / b for a, b in pairs)


def mpe2_run() -> Run:
    from mpe2 import simple_spread_v4

    env = simple_spread_v4.parallel_env(N=7)
    rng = np.random.default_rng(0)
    actions = [{agent: int(rng.integers(5)) for agent in env.possible_agents} for _ in range(PEER_STEPS)]

    def replay() -> None:
        env.reset(seed=0)
        for action in actions:
            env.step(action)
            if not env.agents:
                env.reset()

    return lambda: PEER_STEPS / cpu_seconds(replay)
