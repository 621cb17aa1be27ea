"""Tunes the planner on `train`: python -m supplymind_agents.planning.tuning --help"""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import typer

from supplymind.audit import ablations
from supplymind.audit.worlds import WORLDS, drawn_around, world_for
from supplymind.environment import SUITES
from supplymind.game.engine import play
from supplymind.game.network import network_of
from supplymind.game.rules.codes import AT_PROPOSAL, Phase
from supplymind.game.rules.state import World
from supplymind.game.scenario import Scenario
from supplymind.game.talks.state import TalkBoard, public_part
from supplymind.harness.core.pools import uncurated_seed
from supplymind.harness.core.tasks import load_task
from supplymind.harness.errors import unknown
from supplymind_agents.planning.memory import new_memory
from supplymind_agents.planning.settings import MARKET, TALKS, TUNED, Settings, tuned
from supplymind_agents.planning.turn import take_turn, tell
from supplymind_agents.planning.variants import FORMS

NUDGE = 0.25  # of each setting's logarithm
# A full nudge to the first of these would be a blunder, and tuning would learn to hedge against its nudges.
# The last are so uncertain that a usual nudge would never find them.
SIZES = {"price_factor": 0.15, "split": 0.3}
SIZES |= dict.fromkeys(("restock_hope", "suspicion", "served_wait", "goodwill_discount", "ending"), 0.4)
SIZES |= dict.fromkeys(("accepted_factor", "refused_factor", "foresight", "caution", "quorum"), 0.5)
SIZES |= dict.fromkeys(("curiosity", "refusal_cost", "change_odds", "trust_worth", "offence_cost"), 2.0)
SIZES |= dict.fromkeys(("call_worth", "impatience_cost", "drain_care", "bid_sd", "fairness_gain"), 2.0)
SIZES |= dict.fromkeys(("capacity_worth", "forecast_sd", "loyal_odds", "bluff_odds"), 2.0)
# These stay: they judge the market, or count whole refusals.
SIZES |= dict.fromkeys((*MARKET, "goodwill_odds", "goodwill_evidence", "usual_patience"), 0.0)
BROKEN_WORD = 1.0  # what tuning charges, in welfare, for each 1 of a promise that an honest form breaks

# The tasks around which scenarios are drawn, each with its number of draws
SINGLE_BID_FAMILY = {"hidden_motives": 60, **dict.fromkeys(SUITES["known_partners"], 8)}
SINGLE_BID_FAMILY |= {"scarcity_negotiation": 90, "crisis_coalition": 24, "cooperative_restock": 45}
HAGGLING_FAMILY = {"open_bargaining": 60, "good_faith": 60}


class Outcome(NamedTuple):
    welfare: float
    broken: float  # the face value of promises that it meant to keep and did not
    dearness: float  # of the market, as it judged it on average


def play_case(world: World, variant: str, settings: Settings, case_seed: int) -> Outcome:
    """On the engine's own board, which is ten times as quick as through typed views."""
    board, seed = public_part(world), np.uint64(case_seed)
    play(world, AT_PROPOSAL, True, seed)
    blank = new_memory(board, variant, settings)
    memory, flags, dearness = blank.copy(), blank.flags, []
    while world.clock["phase"] != Phase.OVER:
        if flags["forgets"]:
            memory.words[:] = blank.words
        if flags["is_told"]:
            tell(world, memory)
        take_turn(board, memory)
        dearness.append(float(memory.market["dearness"]))
        play(world, AT_PROPOSAL, False, seed)
    broken = 0.0
    if isinstance(board, TalkBoard) and flags["keeps_word"] and not flags["defaults"]:
        broken = float(board.standings["broken"].sum())
    return Outcome(float(world.clock["total_welfare"]), broken, sum(dearness) / len(dearness))


def family(draws: dict[str, int]) -> list[Scenario]:
    """A third are the tasks themselves, a third are drawn around them, and a third from twice as far."""
    scenarios: list[Scenario] = []
    for name, count in draws.items():
        task: Any = load_task(name, environment="supplymind").scenario
        for draw in range(count):
            scenarios.append(drawn_around(task, "train", len(scenarios), draw % 3) if draw % 3 else task)
    return scenarios


def tune(
    scenarios: Sequence[Scenario], variant: str, start: Settings, episodes: int, seed: int = 0
) -> Settings:
    """Nudges all numbers at once, plays a fresh case both ways, and steps toward the better (SPSA).

    The step is shared between a setting's two values as the episode blended them.
    """
    rng, steps = np.random.default_rng(seed), episodes // 2
    worlds = [network_of(scenario).new_world() for scenario in scenarios]
    sizes = np.array([[SIZES.get(name, 1.0)] for name in start])
    logs = np.log([np.broadcast_to(value, 2) for value in start.values()])
    late_logs, mean_square = np.zeros_like(logs), 0.0
    for step in range(steps):
        world, nudge = worlds[rng.integers(len(worlds))], rng.choice([-1.0, 1.0], sizes.shape) * sizes
        case_seed = uncurated_seed("train", int(rng.integers(2**62)))
        nudged = (dict(zip(start, np.exp(logs + side * NUDGE * nudge), strict=True)) for side in (1, -1))
        up, down = (play_case(world, variant, settings, case_seed) for settings in nudged)
        gain = up.welfare - down.welfare - BROKEN_WORD * (up.broken - down.broken)
        gain /= world.rules["warehouses"] * world.rules["rounds"]
        mean_square += (gain**2 - mean_square) / min(step + 1, 200)
        rate = min(0.04, 0.8 / math.sqrt(steps)) * (1 - 0.7 * step / steps)
        dearness = (up.dearness + down.dearness) / 2
        logs += rate * gain / (math.sqrt(mean_square) + 1e-9) * nudge * (1 - dearness, dearness)
        if step >= steps // 2:
            late_logs += logs / (steps - steps // 2)
    return {
        name: [float(f"{value:.3g}") for value in pair]
        for name, pair in zip(start, np.exp(late_logs), strict=True)
    }


def _store(path: Path, keys: Sequence[str], settings: Settings) -> None:
    stored = place = json.loads(path.read_text(encoding="utf-8"))
    for key in keys[:-1]:
        place = place[key]
    place[keys[-1]] = settings
    path.write_text(json.dumps(stored).replace("}, ", "},\n") + "\n", encoding="utf-8")


def main(
    names: Annotated[list[str], typer.Argument(help="Forms of the planner, or the audit's ablations.")],
    haggling: Annotated[bool, typer.Option(help="A form's numbers for turns and promises.")] = False,
    episodes: Annotated[int, typer.Option(min=40, help="For each.")] = 20_000,
    seed: Annotated[int, typer.Option(help="Another one meets other cases.")] = 0,
) -> None:
    """Goes on from the stored numbers. An ablation has only those that may make up for what it lacks."""
    for name in set(names) - {*FORMS, *ablations.TASKS}:
        raise typer.BadParameter(unknown("form or ablation", name, [*FORMS, *ablations.TASKS]))
    for name in names:
        if name in FORMS:
            start = {
                key: value for key, value in tuned(name, haggling).items() if haggling or key not in TALKS
            }
            settings = tune(
                family(HAGGLING_FAMILY if haggling else SINGLE_BID_FAMILY), name, start, episodes, seed
            )
            _store(TUNED, ["haggling" if haggling else "single bid", name], settings)
        else:
            scenarios = [world_for(each, name) for each in family(dict.fromkeys(ablations.TASKS[name], 12))]
            variant = "adaptive" if name in WORLDS else name
            _store(ablations.TUNED, [name], tune(scenarios, variant, ablations.tuned()[name], episodes, seed))


if __name__ == "__main__":
    typer.run(main)
