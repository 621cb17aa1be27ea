"""SupplyMind's speed beside its peers, its scaling and its memory. Prints Markdown tables."""

import argparse
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from timing import Run, cpu_seconds, heading, mpe2_run, row, side_by_side

import supplymind
from supplymind.game.baseline import Random
from supplymind.game.network import network_of
from supplymind.game.scenario import DEPOT
from supplymind.game.views.arrays.actions import KEEP_TALKING
from supplymind.game.views.arrays.flows import flows_size

TASK: Any = supplymind.load_task("scarcity_negotiation").scenario
BATCH, SCALING_BATCH = 1024, 128
RNG = np.random.default_rng(0)


def drawn(space: Any) -> Any:
    """Actions are drawn before the clock starts, for the peers too."""
    if isinstance(space, gymnasium.spaces.Dict):
        return {role: drawn(part) for role, part in space.items()}
    return RNG.uniform(-1, 1, space.shape).astype(np.float32)


def replay(env: Any, episodes: list[list[Any]]) -> None:
    for actions in episodes:
        env.reset()
        for action in actions:
            env.step(action)


def env_run(env: Any, episodes: list[list[Any]], clock: Callable[..., float] = cpu_seconds) -> Run:
    env.reset(seed=0)
    steps = sum(map(len, episodes)) * getattr(env, "num_envs", 1)
    return lambda: steps / clock(partial(replay, env, episodes))


def parallel_run(episodes: int = 30) -> Run:
    env = supplymind.parallel_env(TASK)
    spaces = gymnasium.spaces.Dict(list(env.action_spaces.items()))
    return env_run(env, [[drawn(spaces) for _ in range(3 * TASK.rounds)] for _ in range(episodes)])


def gymnasium_run(episodes: int = 200) -> Run:
    env = gymnasium.make("SupplyMind-v0", task=TASK)
    return env_run(env, [[drawn(env.action_space) for _ in range(TASK.rounds)] for _ in range(episodes)])


def episode_run(episodes: int = 20) -> Run:
    """The moves of the `random` policy, as plain dicts."""
    moves: list[list[Any]] = [[] for _ in range(episodes)]
    for seed, played in enumerate(moves):
        episode, policy = supplymind.Episode(TASK.name, seed, pool="train"), Random()
        while not episode.done:
            played.append(policy(episode.observation))
            episode.step(played[-1])

    def play() -> None:
        for seed, played in enumerate(moves):
            episode = supplymind.Episode(TASK.name, seed, pool="train")
            for move in played:
                episode.step(move)

    return lambda: episodes * TASK.rounds / cpu_seconds(play)


def batch_run(task: Any = TASK, envs: int = BATCH, threads: int = 1, **timing: Any) -> Run:
    batch = gymnasium.make_vec("SupplyMind-v0", envs, task=task, threads=threads)
    return env_run(batch, [[drawn(batch.action_space) for _ in range(task.rounds)]], **timing)


def roles_run(threads: int = 1, **timing: Any) -> Run:
    batch = supplymind.parallel_batch(BATCH, TASK, threads=threads)
    return env_run(batch, [[drawn(batch.action_space) for _ in range(3 * TASK.rounds)]], **timing)


def compare(ours: dict[str, Callable[[], Run]], name: str, peer: Run) -> None:
    heading("view", "steps a CPU second", name, "ratio")
    for view, run in ours.items():
        rate, peers_rate, ratio = side_by_side(run(), peer)
        row(view, f"{rate:,.0f}", f"{peers_rate:,.0f}", f"{ratio:.1f}")


def single(options: argparse.Namespace) -> None:
    ours: dict[str, Callable[[], Run]] = {
        "`parallel_env`, every seat open": parallel_run,
        "the Gymnasium env": gymnasium_run,
        "`Episode`, typed views": episode_run,
    }
    compare(ours, "mpe2", mpe2_run())


def batch(options: argparse.Namespace) -> None:
    command = [options.jax, str(Path(__file__).with_name("jaxmarl_peer.py"))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:

        def peer_run() -> float:
            assert peer.stdin and peer.stdout
            print(file=peer.stdin, flush=True)
            return float(peer.stdout.readline() or sys.exit("--jax must name a Python that has JaxMARL"))

        compare({"the Gymnasium batch": batch_run, "`parallel_batch`": roles_run}, "JaxMARL", peer_run)


def behaviours(options: argparse.Namespace) -> None:
    """The two tasks have the same sites and SKUs, and as many rounds."""
    motives, crisis = (supplymind.load_task(name).scenario for name in ("hidden_motives", "crisis_coalition"))
    compare(
        {"the Gymnasium batch on `crisis_coalition`": partial(batch_run, crisis)},
        "on `hidden_motives`",
        batch_run(motives),
    )


def talks(options: argparse.Namespace) -> None:
    """With random arrays a quarter of the turns ask for another. At most, every round takes all three."""
    crisis: Any = supplymind.load_task("crisis_coalition").scenario
    bargaining: Any = supplymind.load_task("open_bargaining").scenario

    def turns_run(keep_talking: float | None) -> Run:
        batch = gymnasium.make_vec("SupplyMind-v0", BATCH, task=bargaining, autoreset_mode="SameStep")
        actions = [drawn(batch.action_space) for _ in range(3 * bargaining.rounds)]
        for action in actions if keep_talking else ():
            action[:, flows_size(network_of(bargaining).new_world()) + KEEP_TALKING] = keep_talking
        return env_run(batch, [actions])

    heading("`open_bargaining`", "turns a CPU second", "rounds of `crisis_coalition`", "cost of a turn")
    for name, keep_talking in {
        "random arrays": None,
        "one turn a round": -1,
        "three turns a round": 1,
    }.items():
        rounds, turns, ratio = side_by_side(batch_run(crisis), turns_run(keep_talking), repeats=5)
        row(name, f"{turns:,.0f}", f"{rounds:,.0f}", f"{ratio:.2f}")


def wall_seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def threads(options: argparse.Namespace) -> None:
    """By the wall clock, so it needs two idle cores, and more turns."""
    heading("view", "steps a second, two threads", "one thread", "ratio")
    runs: dict[str, Any] = {"the Gymnasium batch": batch_run, "`parallel_batch`": roles_run}
    for view, run in runs.items():
        two, one, ratio = side_by_side(*(run(threads=n, clock=wall_seconds) for n in (2, 1)), repeats=41)
        row(view, f"{two:,.0f}", f"{one:,.0f}", f"{ratio:.2f}")


def grown(sites: int = 1, skus: int = 1, rounds: int = 1) -> Any:
    """The task, multiplied. Copies of its region share the depot; caps and budget grow with the demand."""
    data, demand = TASK.model_dump(), sites * skus

    def named(site: str, copy: int) -> str:
        return site if site == DEPOT else f"{site}.{copy}"

    data["rounds"] *= rounds
    data["skus"] = {
        f"{name}.{copy}": sku | {"depot_stock": sku["depot_stock"] * sites * rounds}
        for name, sku in data["skus"].items()
        for copy in range(skus)
    }
    data["warehouses"] = {
        named(name, copy): site | {"drivers": site["drivers"] * skus}
        for name, site in data["warehouses"].items()
        for copy in range(sites)
    }
    data["roads"] = [
        road | {"between": [named(site, copy) for site in road["between"]]}
        for road in data["roads"]
        for copy in range(sites)
    ]
    for part, names in {
        "transport": ("deals_per_round", "transfer_capacity"),
        "depot": ("trucks", "procurement_cap"),
        "budget": ("starting", "income"),
    }.items():
        data[part] |= {name: data[part][name] * demand for name in names}
    return supplymind.Scenario.parse(data)


def peak_bytes(task: Any, envs: int) -> int:
    """Of making a batch, resetting it and stepping it: its worlds, spaces, actions and observations."""
    tracemalloc.start()
    batch = gymnasium.make_vec("SupplyMind-v0", envs, task=task)
    replay(batch, [[drawn(batch.action_space)]])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def scaling(options: argparse.Namespace) -> None:
    heading("ten times the", "time of an episode", "memory")
    usual, envs = grown(), SCALING_BATCH
    cases = {"warehouses": (grown(sites=10), envs), "SKUs": (grown(skus=10), envs)}
    cases |= {"rounds": (grown(rounds=10), envs), "envs": (usual, 10 * envs)}
    for name, (task, count) in cases.items():
        slower = side_by_side(batch_run(usual, envs), batch_run(task, count))[2]
        steps = task.rounds * count / (usual.rounds * envs)
        row(name, f"{slower * steps:.1f} ×", f"{peak_bytes(task, count) / peak_bytes(usual, envs):.1f} ×")
    print(f"\nOne env of a batch of {BATCH} takes {peak_bytes(TASK, BATCH) / BATCH / 1000:.1f} kB.")


def typed_scaling(options: argparse.Namespace) -> None:
    """An episode of `reactive` through typed views. A scenario's first also works out all its routes."""

    def later(sites: int) -> Run:
        task = grown(sites=sites)
        return lambda: 1 / cpu_seconds(lambda: supplymind.Episode(task, pool="train").play("reactive"))

    def first(sites: int) -> Run:
        return lambda: later(sites)()

    heading("an episode", "CPU seconds with 50 sites", "with 500", "ratio")
    for name, run in {"a scenario's first": first, "a later one": later}.items():
        small, large, ratio = side_by_side(run(10), run(100))
        row(name, f"{1 / small:.3f}", f"{1 / large:.3f}", f"{ratio:.1f}")


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (single, batch, behaviours, talks, threads, scaling, typed_scaling)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--jax", default=sys.executable, metavar="PYTHON", help="a Python that has JaxMARL")
    options = parser.parse_args()
    if not set(options.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    for name in options.parts or parts:
        parts[name](options)
