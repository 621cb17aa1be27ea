"""The altered scenarios in which the audit plays, and on which the planner is tuned."""

from typing import Any

import numpy as np

from supplymind.game.scenario import DEPOT, Scenario
from supplymind.harness.core.pools import uncurated_seed

WORLDS = ("all_cooperative", "all_selfish", "frozen_relationships")


def world_for(scenario: Scenario, variant: str) -> Scenario:
    """A case's seed gives the same demand in each."""
    if variant == "frozen_relationships":
        return scenario.changed(switches={"relationships": False})
    if variant in WORLDS:
        alike = {"personality": variant.removeprefix("all_")}
        return scenario.changed(warehouses=dict.fromkeys(scenario.warehouses, alike))
    return scenario


def drawn_around(scenario: Scenario, pool: str, seed: int, reach: float = 1.0) -> Scenario:
    """With other fair and lowball shares, budget, sites, roads, rounds and mix. Pools share no draw.

    `reach` is the power to which every range's factors are raised.
    """
    rng = np.random.default_rng(uncurated_seed(pool, seed))

    def varied(value: float, factor: float, most: float = np.inf) -> float:
        """Evenly in the log, up to `factor` times more or less."""
        low, high = np.log([value / factor**reach, min(most, value * factor**reach)]) if value else (0, 0)
        return float(np.exp(rng.uniform(low, high))) if value else 0.0

    sites = max(2, round(varied(len(scenario.warehouses), 1.35)))
    growth, budget, transport = sites / len(scenario.warehouses), scenario.budget, scenario.transport
    wealth = growth * varied(1, 1.5)
    kinds = list(scenario.warehouses.values())
    warehouses: dict[str, Any] = dict.fromkeys(scenario.warehouses)
    warehouses |= {f"site_{index}": kinds[index % len(kinds)].model_dump() for index in range(sites)}
    return scenario.changed(
        name=f"around_{scenario.name[:60]}_{seed}",
        cases_of=None,
        rounds=max(1, round(varied(scenario.rounds, 1.35))),
        warehouses=warehouses,
        roads=_ring_of_roads(sites, rng),
        mix={name: varied(share, 2) for name, share in scenario.mix.items()},
        budget={"starting": budget.starting * wealth, "income": budget.income * wealth},
        transport={
            "deals_per_round": max(1, round(transport.deals_per_round * growth)),
            "transfer_capacity": round(transport.transfer_capacity * growth),
        },
        bargaining={
            "fair_share": varied(scenario.bargaining.fair_share, 1.7, most=1),
            "lowball_share": varied(scenario.bargaining.lowball_share, 2, most=1),
        },
    )


def _ring_of_roads(sites: int, rng: np.random.Generator) -> list[dict[str, Any]]:
    """As in the built-in tasks: neighbours, short cuts from every other site, and two roads to the depot."""
    roads = [(DEPOT, "site_0", 30), (DEPOT, f"site_{sites // 2}", 35)]
    for site in range(sites):
        roads.append((f"site_{site}", f"site_{(site + 1) % sites}", int(rng.integers(20, 26))))
        if site % 2 == 0 and sites > 3:
            roads.append((f"site_{site}", f"site_{(site + 2) % sites}", 30))
            roads.append((f"site_{site}", f"site_{(site + 3) % sites}", 40))
    return [{"between": (first, second), "km": km} for first, second, km in roads]
