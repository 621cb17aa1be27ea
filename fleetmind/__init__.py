"""Fleetmind: rebalance couriers before hidden demand."""

from fleetmind.envs.dispatcher import FleetmindParallelEnv
from fleetmind.scenario import Scenario
from fleetmind.views.typed import Dispatch, Observation
from supplymind.harness.adapters.single_seat import register

__all__ = ["Dispatch", "Observation", "Scenario", "env", "parallel_env"]

parallel_env = FleetmindParallelEnv
env = FleetmindParallelEnv.as_aec

register("Fleetmind-v0", FleetmindParallelEnv, batch="fleetmind.envs.batch:FleetmindVectorEnv")
