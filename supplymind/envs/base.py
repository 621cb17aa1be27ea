"""What the envs that play one game at a time share."""

from collections.abc import Iterable, Mapping
from typing import cast

from supplymind.game.network import Network, network_of
from supplymind.game.scenario import Scenario
from supplymind.game.tasks import load_network_task
from supplymind.harness.adapters.seats import DrivenEnv
from supplymind.harness.core.driver import Driver
from supplymind.harness.core.lineups import Partners
from supplymind.harness.core.tasks import TaskLike
from supplymind.harness.errors import UsageError, brief, unknown
from supplymind.harness.traces.places import TracePlace

REWARDS = ("global", "local")


def check_reward(reward: str) -> str:
    if reward not in REWARDS:
        raise UsageError(unknown("reward", reward, REWARDS))
    return reward


def open_seats_of(network: Network, open_agents: Iterable[str] | None, named: Partners) -> list[str]:
    """In the order of the seats. By default they are all that are not `named` with a policy."""
    everyone = network.agents
    if not isinstance(named, Mapping):
        raise UsageError(f"expected a policy for each seat, as in {{seat: policy}}, not {brief(named)}")
    if open_agents is None:
        grouped = network.warehouses if "warehouses" in named.keys() - everyone else []
        open_agents = [agent for agent in everyone if agent not in named and agent not in grouped]
    chosen = [open_agents] if isinstance(open_agents, str) else list(open_agents)
    for agent in [*chosen, *(named.keys() - {"warehouses"})]:
        if agent not in everyone:
            raise UsageError(unknown("agent", agent, everyone))
        if agent in chosen and agent in named:
            raise UsageError(f"{agent} is open, so it cannot have a policy too")
    if not chosen:
        raise UsageError("at least one agent must be open")
    return [agent for agent in everyone if agent in chosen]


class NetworkEnv(DrivenEnv):
    def __init__(self, task: TaskLike, pool: str, render_mode: str | None, trace: TracePlace) -> None:
        super().__init__(load_network_task(task), pool, render_mode, trace)
        self.scenario = cast(Scenario, self.task.scenario)
        self.network = network_of(self.scenario)

    def _running(self) -> Driver:
        driver = self.driver
        if driver is self._finished:
            raise UsageError("the episode is over: call reset() before step()")
        return driver
