"""Tunes each variant on the `train` pool: python -m supplymind_agents.planning.tuning TASK..."""

import json
import zlib
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np
import typer

from supplymind.audit.worlds import world_for
from supplymind.environment import SUITES
from supplymind.game.engine import play
from supplymind.game.network import network_of
from supplymind.game.rules.codes import AT_PROPOSAL
from supplymind.game.rules.state import Board
from supplymind.game.scenario import Scenario
from supplymind.harness.core.pools import uncurated_seed
from supplymind.harness.core.tasks import load_task
from supplymind.harness.errors import unknown
from supplymind.harness.workers import parallel_map
from supplymind_agents.planning.memory import new_memory
from supplymind_agents.planning.settings import Settings
from supplymind_agents.planning.turn import take_turn, tell
from supplymind_agents.planning.variants import (
    ANY_TASK,
    HABITS,
    MOTIVES_TASK,
    TUNED,
    habits_for,
    kindred_task,
    tuned_settings,
)

NUDGE = 0.2  # of each setting's logarithm
# A full nudge to the first of these would be a blunder, and tuning would learn to hedge against its nudges.
# The last are so uncertain that a usual nudge would never find them.
SIZES = {"price_factor": 0.15, "restock_hope": 0.4, "suspicion": 0.5, "served_wait": 0.4}
SIZES |= {"accepted_factor": 0.4, "refused_factor": 0.5, "goodwill_discount": 0.4}
SIZES |= dict.fromkeys(("curiosity", "refusal_cost", "change_odds", "trust_worth", "offence_cost"), 2.0)
SIZES |= dict.fromkeys(("call_worth", "impatience_cost", "drain_care", "bid_doubt", "fairness_gain"), 2.0)
CASES_PER_NUDGE = 2
FIRST_STEP = 0.03
CROSSED: dict[str, Any] = {
    "personalities": {
        "cooperative": {"inflation": (0, 2), "reciprocate": {"generosity": (0, 0.6), "sulk": (0, 6)}},
        "risk_averse": {"bluff": {"markup": (0, 2)}},
        "selfish": {"inflation": (0, 0.2), "turn": {"into": "cooperative", "at": (0.3, 1)}},
    },
    "bargaining": {"ask_margin": (0.1, 3), "counter_chance": 0.2},
}


def welfare(scenario: Scenario, variant: str, settings: Settings, case_seeds: Sequence[int]) -> list[float]:
    """Plays on the engine's own board, which is ten times as quick as through typed views."""
    world, totals = network_of(scenario).new_world(), []
    board = Board(world.words)
    blank = new_memory(board, settings, habits_for(kindred_task(scenario.name, board), variant))
    memory, is_told, forgets = blank.copy(), blank.habits["is_told"], blank.habits["forgets"]
    for seed in map(np.uint64, case_seeds):
        play(world, AT_PROPOSAL, True, seed)
        for round in range(scenario.rounds):
            if forgets or round == 0:
                memory.words[:] = blank.words
            if is_told:
                tell(world, memory)
            take_turn(board, memory)
            play(world, AT_PROPOSAL, False, seed)
        totals.append(float(world.clock["total_welfare"]))
    return totals


def tune(scenarios: Sequence[Scenario], variant: str, start: Settings, episodes: int) -> Settings:
    """The scenarios take turns. A setting that the variant does not read stays as it is."""
    read = _settings_read(scenarios, variant, start)
    sizes = [SIZES.get(name, 1.0) * (name in read) for name in Settings._fields]

    def played(step: int, numbers: Sequence[float], seeds: Sequence[int]) -> float:
        return sum(welfare(scenarios[step % len(scenarios)], variant, Settings(*numbers), seeds))

    return Settings(*climb(played, start, sizes, episodes))


def climb(
    played: Callable[[int, Any, Sequence[int]], float],
    start: Sequence[float],
    sizes: Sequence[float],
    episodes: int,
) -> list[float]:
    """Nudges all numbers at once, plays fresh cases both ways, and steps toward the better (SPSA)."""
    rng = np.random.default_rng(zlib.crc32(repr(start).encode()))  # so that tuning again meets new cases
    steps = episodes // (2 * CASES_PER_NUDGE)
    logs, late_logs, mean_square = np.log(start), [], 0.0
    for step in range(steps):
        nudge = rng.choice([-1.0, 1.0], len(logs)) * sizes
        seeds = [uncurated_seed("train", int(seed)) for seed in rng.integers(2**62, size=CASES_PER_NUDGE)]
        up, down = (played(step, np.exp(logs + side * NUDGE * nudge), seeds) for side in (1, -1))
        mean_square += ((up - down) ** 2 - mean_square) / min(step + 1, 200)
        logs = logs + FIRST_STEP * (1 - step / steps) ** 2 * nudge * (up - down) / (
            np.sqrt(mean_square) + 1e-9
        )
        if step >= 0.7 * steps:
            late_logs.append(logs)
    return [float(f"{value:.3g}") for value in np.exp(np.mean(late_logs, axis=0))]


def _settings_read(scenarios: Sequence[Scenario], variant: str, start: Settings) -> set[str]:
    """Those of which ten times as much changes some episode."""
    cases = [(scenario, [uncurated_seed("train", seed)]) for seed in range(4) for scenario in scenarios[:2]]
    usual = [welfare(scenario, variant, start, seeds) for scenario, seeds in cases]
    return {
        name
        for name, value in start._asdict().items()
        if any(
            welfare(scenario, variant, start._replace(**{name: 10 * value}), seeds) != result
            for (scenario, seeds), result in zip(cases, usual, strict=True)
        )
    }


def scenarios_for(task: str) -> list[Scenario]:
    """`hidden_motives` takes turns with its known partners. `any` is two first tasks, plain and crossed."""

    def load(name: str) -> Any:
        return load_task(name, environment="supplymind").scenario

    if task == MOTIVES_TASK:
        return [each for known in SUITES["known_partners"] for each in (load(task), load(known))]
    if task != ANY_TASK:
        return [load(task)]
    firsts = [load(name).changed(name=task) for name in ("scarcity_negotiation", "crisis_coalition")]
    return firsts + [first.changed(**CROSSED) for first in firsts]


def _tune_job(job: tuple[str, str, int]) -> Settings:
    task, variant, episodes = job
    scenarios = [world_for(scenario, variant) for scenario in scenarios_for(task)]
    return tune(scenarios, variant, tuned_settings(scenarios[0].name, variant), episodes)


def main(
    tasks: list[str],
    variant: Annotated[list[str] | None, typer.Option(help="Default: all that the task has.")] = None,
    episodes: Annotated[int, typer.Option(min=40, help="For each task and variant.")] = 12_000,
    workers: int | None = None,
) -> None:
    """Go on from the stored settings, and store the result."""
    for name in set(variant or ()) - set(HABITS):
        raise typer.BadParameter(unknown("variant", name, HABITS))
    stored = json.loads(TUNED.read_text(encoding="utf-8"))
    jobs = [(task, name, episodes) for task in tasks for name in variant or stored["tasks"].get(task, HABITS)]
    results = parallel_map(_tune_job, jobs, workers=workers, progress="tuning")
    for (task, name, _), settings in zip(jobs, results, strict=True):
        stored["tasks"].setdefault(scenarios_for(task)[0].name, {})[name] = settings._asdict()
    TUNED.write_text(json.dumps(stored).replace("}, ", "},\n") + "\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
