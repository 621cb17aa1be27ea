"""Turns a scenario's turns, messages, promises and pools into the engine's tables."""

from typing import Any

from supplymind.game.scenario import Scenario
from supplymind.game.talks.state import MANNERS, PAGES


def talk_rules(scenario: Scenario) -> dict[str, Any]:
    switches, messages = scenario.switches, scenario.messages
    return {
        "turns_on": switches.turns,
        "messages_on": switches.messages,
        "promises_on": switches.promises,
        "pools_on": switches.pools,
        "most_turns": scenario.turns.most if switches.turns else 1,
        "turn_cost": scenario.turns.cost,
        "longest_message": messages.longest,
        "messages_per_phase": messages.per_phase * switches.messages,
        "notice_rounds": messages.notice_rounds,
        "longest_promise": scenario.promises.longest,
        "most_promises": scenario.promises.most_open * switches.promises,
        "pool_load": scenario.pools.load * switches.pools,
        "pool_upkeep": scenario.pools.upkeep,
        "promise_penalty": scenario.promises.penalty,
    }


def with_talks(sizes: dict[str, int], rules: dict[str, Any], longest_trip: int) -> dict[str, int]:
    """The sizes of the tables, given those that they would have without talks."""
    sites, turns, slots = sizes["warehouses"], rules["most_turns"], rules["messages_per_phase"]
    poolings = sites * min(rules["pool_load"], 2 * sites * sizes["skus"])
    motions = sites * (sites + 1) if rules["pools_on"] else 0  # the entries of the sites' own coalitions
    return sizes | {
        "entries": turns * (sizes["entries"] + rules["most_promises"]) + motions,
        "shipments": sizes["shipments"]
        + longest_trip * min(sites * rules["pool_load"], poolings * sizes["lots"]),
        "debts": 2 * rules["most_promises"],
        "poolings": poolings,
        "pages": PAGES,
        "slots": slots,
        "messages": slots * (sites + turns * (sites + 2)),
        "manners": len(MANNERS),
    }
