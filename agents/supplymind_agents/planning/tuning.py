"""Tunes each variant on the `train` pool: python -m supplymind_agents.planning.tuning TASK..."""

import json
import zlib
from collections.abc import Sequence
from typing import Annotated

import numpy as np
import typer

from supplymind.audit.worlds import world_for
from supplymind.game.case import play
from supplymind.game.network import network_of
from supplymind.game.rules.round import AT_PROPOSAL
from supplymind.game.rules.state import Board
from supplymind.game.scenario import Scenario
from supplymind.harness.core.pools import uncurated_seed
from supplymind.harness.core.tasks import load_task
from supplymind.harness.errors import unknown
from supplymind.harness.workers import parallel_map
from supplymind_agents.planning.memory import new_memory
from supplymind_agents.planning.settings import HABITS, TUNED, Settings, tuned_settings
from supplymind_agents.planning.turn import take_turn, tell

NUDGE = 0.2  # of each setting's logarithm
# A full nudge to these would be a blunder, and tuning would learn to hedge against its own nudges.
DELICATE = {"price_factor": 0.15, "restock_hope": 0.4, "suspicion": 0.5}
CASES_PER_NUDGE = 2
FIRST_STEP = 0.03


def welfare(scenario: Scenario, variant: str, settings: Settings, case_seeds: Sequence[int]) -> list[float]:
    """Plays on the engine's own board, which is ten times as quick as through typed views."""
    world, totals = network_of(scenario).new_world(), []
    board = Board(world.words)
    blank = new_memory(board, settings, HABITS[variant])
    memory, is_told = blank.copy(), blank.habits["is_told"]
    for seed in map(np.uint64, case_seeds):
        memory.words[:] = blank.words
        play(world, AT_PROPOSAL, True, seed)
        for _ in range(scenario.rounds):
            if is_told:
                tell(world, memory)
            take_turn(board, memory)
            play(world, AT_PROPOSAL, False, seed)
        totals.append(float(world.clock["total_welfare"]))
    return totals


def tune(scenario: Scenario, variant: str, start: Settings, episodes: int) -> Settings:
    """Nudges all settings at once, plays fresh cases both ways, and steps toward the better (SPSA)."""
    rng = np.random.default_rng(zlib.crc32(repr(start).encode()))  # so that tuning again meets new cases
    steps = episodes // (2 * CASES_PER_NUDGE)
    sizes = np.array([DELICATE.get(name, 1.0) for name in Settings._fields])
    logs, late_logs, mean_square = np.log(start), [], 0.0
    for step in range(steps):
        nudge = rng.choice([-1.0, 1.0], len(logs)) * sizes
        seeds = [uncurated_seed("train", int(seed)) for seed in rng.integers(2**62, size=CASES_PER_NUDGE)]
        up, down = (
            sum(welfare(scenario, variant, Settings(*np.exp(logs + side * NUDGE * nudge)), seeds))
            for side in (1, -1)
        )
        mean_square += ((up - down) ** 2 - mean_square) / min(step + 1, 200)
        logs = logs + FIRST_STEP * (1 - step / steps) ** 2 * nudge * (up - down) / (
            np.sqrt(mean_square) + 1e-9
        )
        if step >= 0.7 * steps:
            late_logs.append(logs)
    return Settings(*(float(f"{value:.3g}") for value in np.exp(np.mean(late_logs, axis=0))))


def _tune_job(job: tuple[str, str, int]) -> Settings:
    task, variant, episodes = job
    scenario = load_task(task, environment="supplymind").scenario
    assert isinstance(scenario, Scenario)
    return tune(world_for(scenario, variant), variant, tuned_settings(scenario.name, variant), episodes)


def main(
    tasks: list[str],
    variant: Annotated[list[str] | None, typer.Option(help="Default: all of them.")] = None,
    episodes: Annotated[int, typer.Option(min=40, help="For each task and variant.")] = 12_000,
    workers: int | None = None,
) -> None:
    """Go on from the stored settings, and store the result."""
    for name in set(variant or ()) - set(HABITS):
        raise typer.BadParameter(unknown("variant", name, HABITS))
    jobs = [(task, name, episodes) for task in tasks for name in variant or HABITS]
    results = parallel_map(_tune_job, jobs, workers=workers, progress="tuning")
    stored = json.loads(TUNED.read_text(encoding="utf-8"))
    for (task, name, _), settings in zip(jobs, results, strict=True):
        stored["tasks"].setdefault(load_task(task).name, {})[name] = settings._asdict()
    TUNED.write_text(json.dumps(stored).replace("}, ", "},\n") + "\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
