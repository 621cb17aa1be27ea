"""Caravan: lay out a floor plan."""

from caravan.envs import CaravanParallelEnv
from caravan.scenario import Scenario
from caravan.views.typed import Observation, Placement
from supplymind.harness.adapters.single_seat import register

__all__ = ["Observation", "Placement", "Scenario", "env", "parallel_env"]

parallel_env = CaravanParallelEnv
env = CaravanParallelEnv.as_aec

register("Caravan-v0", CaravanParallelEnv)
