from functools import partial

import numpy as np

from supplymind.envs.spaces import layout_of
from supplymind.game.network import network_of
from supplymind.game.scenario import Scenario
from supplymind.harness.errors import FatalPolicyError
from supplymind_agents.learning.arenas import Arena, Setup
from supplymind_agents.learning.heads import Gaussian, Seen
from supplymind_agents.learning.network_arenas import ArrayArena
from supplymind_agents.learning.networks import Array, flat_network
from supplymind_agents.learning.recipes import Recipe
from supplymind_agents.learning.seats.base import Design, Seat

PUBLISHING, ROUNDS_LEFT = 1, 3  # places in every array observation


class PartnerSeat(Seat):
    """A warehouse or the depot. It plays from arrays: one, or a row for each env of a batch."""

    takes_arrays = True
    recipe = Recipe(
        steps=500_000,
        envs=64,
        twins=8,
        rollout=20,
        batch=320,
        epochs=1,
        learning_rate=5e-4,
        gamma=0.96,
        gae_lambda=0.85,
        clip=0.5,
        value_weight=5.0,
        noise=0.2,
        imitation_steps=40_000,
    )

    def __init__(self, scenario: Scenario, design: Design) -> None:
        layout, self._name, self._role = layout_of(network_of(scenario)), scenario.name, design.role
        self._features, self.head = getattr(layout.observations, design.role), Gaussian()
        self.network = partial(flat_network, getattr(layout.actions, design.role), 0.0, 1.0, design.memory)

    def example(self) -> Array:
        return np.zeros((1, self._features), np.float32)

    def arena(self, setup: Setup) -> Arena:
        return ArrayArena(setup, self.network, self.example())

    def begins(self, observation: Array) -> bool:
        first = observation.ravel()
        return first[ROUNDS_LEFT] == 1 and (self._role == "depot" or first[PUBLISHING] == 1)

    def observe(self, observation: Array) -> Seen:
        if observation.shape[-1] != self._features:
            raise FatalPolicyError(
                f"this policy was trained on {self._name}, where a {self._role} sees {self._features}"
                f" numbers, not {observation.shape[-1]}: it needs as many warehouses, SKUs, deals and trucks"
            )
        self._shape = observation.shape[:-1]
        return Seen(observation.reshape(-1, self._features))

    def decode(self, actions: Array) -> Array:
        return actions.reshape(*self._shape, -1)
