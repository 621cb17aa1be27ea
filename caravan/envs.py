"""Caravan for Gymnasium and PettingZoo."""

from caravan.views.arrays import CaravanArrays
from supplymind.harness.adapters.single_seat import SingleSeatEnv, SingleSeatParallelEnv


class CaravanEnv(SingleSeatEnv):
    environment = "caravan"
    view_class = CaravanArrays


class CaravanParallelEnv(SingleSeatParallelEnv):
    seat_class = CaravanEnv
    agent = "designer"
