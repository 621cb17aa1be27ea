"""Caravan: lay out a floor plan."""

from caravan.envs import CaravanEnv, CaravanParallelEnv
from supplymind.harness.single_seat import register

__all__ = ["CaravanEnv", "env", "parallel_env"]

parallel_env = CaravanParallelEnv
env = CaravanParallelEnv.as_aec

register("Caravan-v0", CaravanParallelEnv)
