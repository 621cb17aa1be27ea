"""What line-ups cost: python benchmarks/lineups.py"""

import sys
import tempfile
from pathlib import Path
from typing import Any

from timing import cpu_seconds, side_by_side

import supplymind

TASK, ORCHESTRATOR = "scarcity_negotiation", "central_orchestrator"
SEEDS = range(10)
MOST_OVERHEAD = 1.3


def holdout(obs: supplymind.WarehouseObservation) -> dict[str, Any]:
    if obs.phase == "publish":
        return {"offers": []}
    return {"replies": [{"proposal_id": each.proposal_id, "accept": True} for each in obs.proposals]}


def compare(sites: list[str]) -> float:
    partners = dict.fromkeys(sites, holdout)
    policies: dict[str, Any] = {ORCHESTRATOR: supplymind.reactive, **partners}
    env = supplymind.parallel_env(TASK, open_agents=policies, pool="test")

    def by_hand() -> None:
        for seed in SEEDS:
            _, infos = env.reset(seed=seed)
            while env.agents:
                acting = [seat for seat in env.agents if infos[seat]["acts"]]
                infos = env.step({seat: policies[seat](env.typed_observation(seat)) for seat in acting})[-1]

    def lined_up() -> None:
        for seed in SEEDS:
            supplymind.Episode(TASK, seed, partners=partners).play(supplymind.reactive)

    return side_by_side(lambda: cpu_seconds(lined_up), lambda: cpu_seconds(by_hand))[2]


def episodes_a_case(policies: list[str]) -> float:
    """Counted in the run's journal, which has a line for each episode that was played."""
    with tempfile.TemporaryDirectory() as folder:
        partners = {"warehouses": holdout}
        supplymind.evaluate(
            policies, TASK, len(SEEDS), partners=partners, workers=1, out=folder, progress=False
        )
        return len(Path(folder, "journal.jsonl").read_text().splitlines()) / len(SEEDS)


if __name__ == "__main__":
    everyone = list(supplymind.parallel_env(TASK).scenario.warehouses)
    ratios = {len(sites): compare(sites) for sites in (everyone[:1], everyone)}
    for count, ratio in ratios.items():
        print(f"{count} Python partners: {ratio:.2f} × the loop by hand (at most {MOST_OVERHEAD})")
    for policies in (["noop"], ["noop", "random", "planner"], ["noop", "random", "reactive"]):
        print(f"{', '.join(policies)}: {episodes_a_case(policies):g} episodes a case")
    sys.exit(max(ratios.values()) > MOST_OVERHEAD)
