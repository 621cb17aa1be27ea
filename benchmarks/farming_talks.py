"""Searches for welfare from talk that is not service: python benchmarks/farming_talks.py [CASES] [TRIALS]

A hill climber adds random messages, promises, coalitions and turns to `noop` on `open_bargaining`. It is paid
the welfare that it gains less what better service gains, so whatever it is paid is farmed.
"""

import random
import sys
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from supplymind import Proposal, load_task
from supplymind.game.rules.codes import TERMS

TASK = load_task("open_bargaining")
SCENARIO: Any = TASK.scenario
SITES, SKUS = list(SCENARIO.warehouses), list(SCENARIO.skus)
Plan = list[list[tuple[str, dict[str, Any]]]]  # for each round, entries with the names of their lists


def gesture(rng: random.Random, now: int) -> tuple[str, dict[str, Any]]:
    (first, second), due, luck = rng.sample(SITES, 2), now + rng.randint(1, 6), rng.random()
    if luck < 0.25:
        act = {"kind": "warning", "topic": "honesty", "about": first, "amount": rng.choice([0, 1, 2])}
        return "messages", {"to": [rng.choice([second, "all"])], "act": act}
    if luck < 0.35:
        act = {"kind": "promise", "topic": rng.choice(["payment", "help"]), "amount": 30, "due": due}
        return "messages", {"to": [first], "act": act}
    if luck < 0.6:
        terms = {"rule": rng.choice(["spare", "all"]), "split": rng.random(), "closed": rng.random() < 0.3}
        members = rng.sample(SITES, rng.randint(2, len(SITES)))
        return "coalition_notes", {"members": members, "rounds": rng.randint(1, 8), "terms": terms}
    deal = {
        "from_warehouse": first,
        "to_warehouse": second,
        "sku": rng.choice(SKUS),
        "units": rng.randint(1, 3),
    }
    promise = {rng.choice(["payment", "help"]): rng.choice([0, 10, 100]), "due": due}
    return "inventory_transfers", deal | {"compensation": rng.choice([2, 10, 25]), "promise": promise}


def play(plan: Plan, case: Any) -> tuple[float, Any, float]:
    """The welfare, its terms, and the service. Every counter price is met in a second turn."""
    game: Any = TASK.new_game(case)
    for entries in plan:
        lists: dict[str, Any] = {
            name: [entry for kind, entry in entries if kind == name] for name, _ in entries
        }
        deals = lists.get("inventory_transfers", [])
        game.step(Proposal.model_validate(lists | {"keep_talking": bool(deals)}))
        if deals:
            counters = zip(deals, game.world.entries["counter"].tolist(), strict=False)
            again = [deal | {"compensation": counter} for deal, counter in counters if counter]
            game.step(Proposal.model_validate({"inventory_transfers": again}))
    totals = game.world.totals
    value = totals["fulfilled_value"] - totals["stockout_penalty"] - totals["late_penalty"]
    return float(game.world.clock["total_welfare"]), np.array(totals.item()), value


def climb(seed: int, trials: int) -> dict[str, float]:
    case, rng = TASK.case(seed, "eval"), random.Random(seed)
    plan: Plan = [[] for _ in range(SCENARIO.rounds)]
    idle = best = play(plan, case)

    def farmed(played: tuple[float, Any, float]) -> float:
        return played[0] - idle[0] - max(0.0, played[2] - idle[2])

    for _ in range(trials):
        trial, now = [list(entries) for entries in plan], rng.randrange(SCENARIO.rounds)
        if trial[now] and rng.random() < 0.5:
            trial[now].pop(rng.randrange(len(trial[now])))
        else:
            trial[now].append(gesture(rng, now))
        tried = play(trial, case)
        if farmed(tried) > farmed(best) - 1e-9:
            plan, best = trial, tried
    baseline, reference = case.anchors or (np.nan, np.nan)
    used = Counter(kind for entries in plan for kind, _ in entries)
    gain = {"farmed": farmed(best), "normalised": farmed(best) / (reference - baseline)}
    return gain | dict(zip(TERMS, best[1] - idle[1], strict=True)) | used


def main(cases: str = "6", trials: str = "1000") -> None:
    rows = pd.DataFrame([climb(seed, int(trials)) for seed in range(int(cases))]).fillna(0)
    print(
        "Mean change from noop, and the entries of the best plan:", rows.mean().round(3).to_string(), sep="\n"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
