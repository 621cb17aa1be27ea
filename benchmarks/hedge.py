"""Teaches an orchestrator's network to hedge its bids: python benchmarks/hedge.py --help

`informed` knows each price and bids just that, so its student bids its best guess and is often refused. This
plays `train` cases with a few of the network's outputs shifted at random, fits a quadratic to the welfare,
and keeps the shifts at its peak. For so few numbers, that takes far fewer episodes than PPO.

Each task gets shifts of its own. The last layer blends them by how much the market resembles each task.
"""

from pathlib import Path
from typing import Annotated, Any, cast

import numpy as np
import typer

from supplymind import Episode, Scenario, load_task
from supplymind.best_response.search import play
from supplymind.harness.core.lineups import Partner
from supplymind.harness.core.tasks import Task
from supplymind_agents.learning.broker import network as net
from supplymind_agents.learning.networks import Array, Layers
from supplymind_agents.learning.policy import Saved, TrainedBroker

# Rows of the last layer, from its end, and the least and the most by which they are shifted
SHIFTS = {
    "price": (-net.COEFFICIENTS - 1, -0.15, 0.45),
    "paying the fair price": (net.FAIR - net.PROBE, -0.3, 2.0),
    "thrift": (net.MONEY - net.PROBE, -0.2, 0.8),
    "obliging the receiver": (net.OBLIGING - net.PROBE, -2.0, 0.5),
}
ROWS, LEAST, MOST = map(np.array, zip(*SHIFTS.values(), strict=True))
CASES, TRIES = 24, 10  # each batch of cases is played with several shifts, so that its luck cancels
CANDIDATES = 100_000  # among which the peak is sought


def shifted(saved: Saved, bias: Array, weight: Array = 0.0) -> Saved:
    weights = {name: array.copy() for name, array in saved.weights.items()}
    weights["curves_bias"][ROWS] += bias
    weights["curves_weight"][ROWS] += weight
    return saved._replace(weights=weights)


def welfare(task: Task, policy: Any, seeds: list[int]) -> float:
    cases = [task.case(seed, "train").seed for seed in seeds]
    return play(cast(Scenario, task.scenario), Partner.of(policy, task.environment), cases)[:, 0].mean()


def last_inputs(saved: Saved, task: Task) -> Array:
    """What the last layer is given in play, with a row for each cell."""
    rows = []

    class Watched(Layers):
        def linear(self, name: str, inputs: Array, width: int, gain: float = 1.0) -> Array:
            if name == "curves":
                rows.append(inputs.reshape(-1, net.WIDTH))
            return super().linear(name, inputs, width, gain)

    class Player(TrainedBroker):
        def _begin(self) -> None:
            self._layers = Watched(saved.weights)

    for seed in range(CASES):
        episode, player = Episode(task, seed, pool="train"), Player(saved)
        while not episode.done:
            episode.step(player(episode.observation))
    return np.concatenate(rows)


def quadratic_terms(shifts: Array) -> Array:
    first, second = np.triu_indices(len(SHIFTS))
    return np.column_stack([shifts, shifts[:, first] * shifts[:, second]])


def random_shifts(rng: np.random.Generator, count: int) -> Array:
    return LEAST + (MOST - LEAST) * rng.beta(0.7, 0.7, (count, len(SHIFTS)))  # the ends teach the most


def best_shifts(saved: Saved, task: Task, episodes: int, rng: np.random.Generator) -> Array:
    terms, gains = [], []
    for _ in range(episodes // (CASES * TRIES)):
        seeds, tried = rng.integers(2**62, size=CASES).tolist(), random_shifts(rng, TRIES)
        results = np.array([welfare(task, shifted(saved, shifts).policy(), seeds) for shifts in tried])
        terms.append(quadratic_terms(tried) - quadratic_terms(tried).mean(axis=0))
        gains.append(results - results.mean())
    fit = np.linalg.lstsq(np.concatenate(terms), np.concatenate(gains), rcond=None)[0]
    candidates = random_shifts(rng, CANDIDATES)
    return candidates[(quadratic_terms(candidates) @ fit).argmax()]


def main(
    policy: Annotated[Path, typer.Argument(help="An orchestrator's file from `supplymind train`.")],
    out: Annotated[Path, typer.Argument(help="Where to write the new file.")],
    tasks: Annotated[list[str], typer.Argument(help="On whose train pools it plays.")],
    episodes: Annotated[int, typer.Option(min=1000, help="For each task.")] = 4800,
    seed: int = 0,
) -> None:
    saved, rng = Saved.read(policy, "supplymind"), np.random.default_rng(seed)
    if "curves_bias" not in saved.weights:
        raise typer.BadParameter(f"{policy} does not hold the network of `trained`")
    inputs, wanted, found = [], [], {}
    for task in (load_task(name, environment="supplymind") for name in tasks):
        shifts = best_shifts(saved, task, episodes, rng)
        found[task.name] = dict(zip(SHIFTS, shifts.round(3).tolist(), strict=True))
        print(task.name, found[task.name], flush=True)
        inputs.append(last_inputs(saved, task))
        wanted.append(np.tile(shifts, (len(inputs[-1]), 1)))
    given = np.pad(np.concatenate(inputs), ((0, 0), (0, 1)), constant_values=1)
    blend = np.linalg.lstsq(given, np.concatenate(wanted), rcond=1e-3)[0]
    shifted(saved, blend[-1], blend[:-1].T).write(out, {"shifts": found, "episodes": episodes, "seed": seed})


if __name__ == "__main__":
    typer.run(main)
