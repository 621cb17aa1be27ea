"""Tunes variants on the `train` pool of `open_bargaining`, and stores their numbers.

python -m supplymind_agents.planning.bargaining.tuning VARIANT...
"""

import json
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import typer

from supplymind.game.engine import play
from supplymind.game.network import network_of
from supplymind.game.rules.codes import AT_PROPOSAL, Phase
from supplymind.game.scenario import Scenario
from supplymind.game.talks.state import TalkBoard
from supplymind.harness.core.tasks import load_task
from supplymind.harness.errors import unknown
from supplymind_agents.planning.bargaining.notes import new_notes
from supplymind_agents.planning.bargaining.tactics import TUNED, VARIANTS, Tactics, tuned_numbers
from supplymind_agents.planning.bargaining.turn import take_turn, tell_all
from supplymind_agents.planning.tuning import climb

TUNABLE = ("adaptive", "informed", *VARIANTS)
# Of the planner's usual settings, those that matter most here.
SETTINGS = (
    "money_worth",
    "saving_rounds",
    "foresight",
    "caution",
    "forecast_doubt",
    "burstiness",
    "lateness",
    "spare_doubt",
    "spare_hope",
    "counter_markup",
    "counter_doubt",
    "price_drift",
    "price_doubt",
    "suspicion",
    "usual_lie",
    "driver_worth",
)
NAMES = (*SETTINGS, *Tactics._fields)


def welfare(
    scenario: Scenario, variant: str, numbers: dict[str, float], case_seeds: Sequence[int]
) -> list[float]:
    """Plays on the engine's own board, which is ten times as quick as through typed views."""
    world: Any = network_of(scenario).new_world()
    board, totals = TalkBoard(world.words), []
    blank = new_notes(board, numbers, variant)
    notes = blank.copy()
    for seed in map(np.uint64, case_seeds):
        notes.words[:] = blank.words
        play(world, AT_PROPOSAL, True, seed)
        while world.clock["phase"] != Phase.OVER:
            if variant == "informed":
                tell_all(world, notes)
            take_turn(board, notes)
            play(world, AT_PROPOSAL, False, seed)
        totals.append(float(world.clock["total_welfare"]))
    return totals


def tune(scenario: Scenario, variant: str, episodes: int) -> dict[str, float]:
    start = tuned_numbers(variant)

    def played(step: int, numbers: Sequence[float], seeds: Sequence[int]) -> float:
        return sum(welfare(scenario, variant, start | dict(zip(NAMES, numbers, strict=True)), seeds))

    tuned = climb(played, [start[name] for name in NAMES], [1.0] * len(NAMES), episodes)
    return dict(zip(NAMES, tuned, strict=True))


def main(
    variants: list[str], episodes: Annotated[int, typer.Option(min=40, help="For each.")] = 4000
) -> None:
    """Go on from the stored numbers, and store the result."""
    for name in set(variants) - set(TUNABLE):
        raise typer.BadParameter(unknown("variant", name, TUNABLE))
    scenario: Any = load_task("open_bargaining").scenario
    stored = json.loads(TUNED.read_text(encoding="utf-8"))
    for name in variants:
        stored["variants"].setdefault(name, {}).update(tune(scenario, name, episodes))
        TUNED.write_text(json.dumps(stored).replace("}, ", "},\n") + "\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
