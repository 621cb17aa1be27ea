"""One city at a time, for Gymnasium and PettingZoo."""

from fleetmind.views.arrays import FleetArrays
from supplymind.harness.adapters.single_seat import SingleSeatEnv, SingleSeatParallelEnv


class FleetmindEnv(SingleSeatEnv):
    environment = "fleetmind"
    view_class = FleetArrays


class FleetmindParallelEnv(SingleSeatParallelEnv):
    seat_class = FleetmindEnv
    agent = "dispatcher"
