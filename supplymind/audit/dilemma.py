"""What lying does to a warehouse's own utility: alone among honest sites, and when all lie."""

from collections.abc import Container
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supplymind.game.scenario import Scenario
from supplymind.game.scenario.personalities import Personality
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task
from supplymind.harness.episode import episode_of_case

LIE = 2  # a liar triples its reports
MOST_LIARS = 7  # sites that take their turn as the one liar


def dilemma(task: Task, case: Case) -> dict[str, float]:
    """Means over the sites, as shares of the mean utility of a site when all are honest."""
    game: Any = episode_of_case(task, case).game
    dealt = [list(game.scenario.personalities)[index] for index in game.world.characters["personality"]]
    sites = range(len(dealt))

    def utilities(world: Task, policy: str) -> NDArray[np.float64]:
        played: Any = episode_of_case(world, Case(case.seed)).play(policy).game
        return played.world.utilities["total"][:-1]

    honest, all_lie, *alone = (
        Task(with_liars(game.scenario, dealt, liars))
        for liars in ((), sites, *([site] for site in sites[:MOST_LIARS]))
    )
    figures = {}
    for policy in ("reactive", "adaptive"):
        usual = utilities(honest, policy)
        scale = max(1e-9, abs(usual.mean()))
        gains = [utilities(world, policy)[site] - usual[site] for site, world in enumerate(alone)]
        figures[f"liar's gain under {policy}"] = float(np.mean(gains)) / scale
        if policy == "reactive":
            figures["loss when all lie"] = float(np.mean(usual - utilities(all_lie, policy))) / scale
    return figures


def with_liars(scenario: Scenario, dealt: list[str], liars: Container[int]) -> Scenario:
    """Each site keeps its personality, but for its reports. A seed draws the same traits whoever lies."""
    personalities, warehouses = {}, {}
    for site, (name, personality) in enumerate(zip(scenario.warehouses, dealt, strict=True)):
        lie, first = LIE * (site in liars), scenario.personalities[personality]
        label = f"{list(scenario.personalities).index(personality)} adding {lie}"
        personalities[label], warehouses[name] = _reporting(first, lie), {"personality": label}
        if first.turn:
            personalities[label]["turn"]["into"] = f"{label} later"
            personalities[f"{label} later"] = _reporting(scenario.personalities[first.turn.into], lie)
    return scenario.changed(personalities=personalities, warehouses=warehouses)


def _reporting(personality: Personality, lie: float) -> dict[str, Any]:
    fields: dict[str, Any] = personality.model_dump() | {
        "inflation": lie,
        "scarce_inflation": 0,
        "cry_wolf": None,
        "understate": None,
    }
    for behaviour, trait in (("collude", "backing"), ("learn", "lie")):
        if fields[behaviour]:
            fields[behaviour][trait] = 0
    return fields
