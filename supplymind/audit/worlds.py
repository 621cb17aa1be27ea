"""The altered scenarios in which the audit plays `adaptive`. A case's seed gives the same demand in each."""

from supplymind.game.scenario import Scenario

WORLDS = ("all_cooperative", "all_selfish", "frozen_relationships")


def world_for(scenario: Scenario, variant: str) -> Scenario:
    if variant == "frozen_relationships":
        return scenario.changed(switches={"relationships": False})
    if variant in WORLDS:
        alike = {"personality": variant.removeprefix("all_")}
        return scenario.changed(warehouses=dict.fromkeys(scenario.warehouses, alike))
    return scenario
