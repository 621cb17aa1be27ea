"""Fleetmind: rebalance couriers before hidden demand."""

from fleetmind.envs import FleetmindEnv, FleetmindParallelEnv
from supplymind.harness.single_seat import register

__all__ = ["FleetmindEnv", "env", "parallel_env"]

parallel_env = FleetmindParallelEnv
env = FleetmindParallelEnv.as_aec

register("Fleetmind-v0", FleetmindParallelEnv, batch="fleetmind.batch:FleetmindVectorEnv")
