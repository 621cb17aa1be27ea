"""A line-up played without the code for line-ups."""

from pathlib import Path

import supplymind
from agents.examples.partners import liar

__all__ = ["liar"]

TASK = "scarcity_negotiation"
ORCHESTRATOR, DEPOT = "central_orchestrator", "central_depot"
EXAMPLES = Path(__file__).parents[3] / "agents" / "examples"


def miser(obs):
    return {"offers": []} if obs.phase == "publish" else {"replies": []}


def utilities(policies, seed=0):
    """By seat, summed from the rewards of an env whose seats are all open."""
    env = supplymind.parallel_env(TASK, reward="local", pool="test")
    _, infos = env.reset(seed=seed)
    totals = dict.fromkeys(env.agents, 0.0)
    while env.agents:
        actions = {
            seat: act(env.typed_observation(seat)) for seat, act in policies.items() if infos[seat]["acts"]
        }
        _, rewards, _, _, infos = env.step(actions)
        totals = {seat: total + rewards[seat] for seat, total in totals.items()}
    return totals


def room(seed=0):
    baseline, reference = supplymind.load_task(TASK).case(seed, "test").anchors
    return reference - baseline
