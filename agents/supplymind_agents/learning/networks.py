"""The networks, each written once: PyTorch trains them, and NumPy plays them.

A network maps a batch of observations to an action's means or logits, and to a value, in one part or several.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Array = Any  # NumPy's or PyTorch's
Weights = dict[str, Array]

FLAT_WIDTH, FLAT_MEMORY = 128, 64
SHELF_WIDTH = 32
APART = "appraiser"  # begins the names of a critic that leaves the policy alone, and so may learn fast
QUIET = 0.01  # the gain of a layer that makes actions, so that an untrained policy has no leanings


class Layers:
    """Layers by name, in NumPy. They carry a recurrent network's memory from one call to the next."""

    join: Any = staticmethod(np.concatenate)
    tanh: Any = staticmethod(np.tanh)
    array: Any = staticmethod(np.asarray)
    detached: Any = staticmethod(np.asarray)

    def __init__(self, weights: Weights, memory: Array = None, kept: Array = None) -> None:
        """With `kept`, of steps × rows, a batch holds several steps; at a 0 an episode begins."""
        self.weights, self.memory, self._kept = weights, memory, kept

    def linear(self, name: str, inputs: Array, width: int, gain: float = 1.0) -> Array:
        return inputs @ self.weights[f"{name}_weight"].T + self.weights[f"{name}_bias"]

    def relu(self, values: Array) -> Array:
        return np.maximum(values, 0)

    def sigmoid(self, values: Array) -> Array:
        return 0.5 + 0.5 * np.tanh(0.5 * values)

    def recur(self, name: str, inputs: Array, width: int) -> Array:
        """A minimal gated unit (a GRU with one gate), whose state is `memory`."""
        steps, shape = 1 if self._kept is None else len(self._kept), (*inputs.shape[:-1], width)
        gates, news = (
            self.linear(f"{name}_{part}", inputs, width).reshape(steps, -1, width) for part in ("gate", "new")
        )
        memory, states = 0 * gates[0] if self.memory is None else self.memory.reshape(-1, width), []
        for step, (gate, new) in enumerate(zip(gates, news, strict=True)):
            if self._kept is not None and not self._kept[step].all():
                by_row = memory.reshape(len(self._kept[step]), -1) * self._kept[step, :, None]
                memory = by_row.reshape(-1, width)
            gate = self.sigmoid(gate + self.linear(f"{name}_gate_again", memory, width, 0.5))
            new = self.tanh(new + self.linear(f"{name}_new_again", memory, width, 0.5))
            memory = new + gate * (memory - new)
            states.append(memory)
        self.memory = memory.reshape(len(inputs) // steps, -1)
        return self.join(states, 0).reshape(shape)


Network = Callable[[Layers, Array], tuple[Array, Array]]


class _NewLayers(Layers):
    def __init__(self, seed: int) -> None:
        super().__init__({})
        self._rng = np.random.default_rng(seed)

    def linear(self, name: str, inputs: Array, width: int, gain: float = 1.0) -> Array:
        spread = gain / inputs.shape[-1] ** 0.5
        self.weights[f"{name}_weight"] = self._rng.normal(0, spread, (width, inputs.shape[-1])).astype("f4")
        self.weights[f"{name}_bias"] = np.zeros(width, "f4")
        return super().linear(name, inputs, width)


def new_weights(network: Network, example: Array, seed: int) -> Weights:
    """`example` is any batch of observations."""
    layers = _NewLayers(seed)
    network(layers, example)
    return layers.weights


def flat_network(
    outputs: int, centre: float, spread: float, remembers: bool, layers: Layers, observations: Array
) -> tuple[Array, Array]:
    """Two hidden layers for the action, and two for the value."""
    inputs = (layers.array(observations) - centre) / spread
    if remembers:
        inputs = layers.join([inputs, layers.recur("memory", inputs, FLAT_MEMORY)], 1)

    def hidden(name: str) -> Array:
        first = layers.relu(layers.linear(f"{name}_1", inputs, FLAT_WIDTH, 1.4))
        return layers.relu(layers.linear(f"{name}_2", first, FLAT_WIDTH, 1.4))

    action = layers.linear("action", hidden("actor"), outputs, QUIET)
    return action, layers.linear("value", hidden("critic"), 1)


def shelf_network(
    sites: int, skus: int, features: tuple[int, ...], levers: tuple[int, ...], layers: Layers, batch: Array
) -> tuple[Array, Array]:
    """All shelves share their weights, as do all sites and all SKUs, so one set serves a network of any size.

    What a shelf knows goes up to its site and its SKU, from those to the whole, and back down.
    `features` and `levers` count the numbers of each part: shared, a SKU, a site and a shelf.
    """
    shapes = (1, 1), (1, skus), (sites, 1), (sites, skus)
    batch, parts, at = layers.array(batch), [], 0
    for (rows, columns), count in zip(shapes, features, strict=True):
        parts.append(batch[:, at : at + rows * columns * count].reshape(-1, rows, columns, count))
        at += rows * columns * count
    shared, sku, site, shelf = parts

    def mix(name: str, *inputs: Array) -> Array:
        """Larger parts come first, and smaller ones are spread over them."""
        total = layers.linear(f"{name}_0", inputs[0], SHELF_WIDTH, 1.4)
        for index, more in enumerate(inputs[1:], 1):
            total = total + layers.linear(f"{name}_{index}", more, SHELF_WIDTH, 0.7)
        return layers.relu(total)

    def mean(values: Array, axis: int) -> Array:
        return values.sum(axis=axis, keepdims=True) / values.shape[axis]

    shelf = mix("shelf_in", 2 * shelf, site, sku)
    site, sku = mix("site_up", site, mean(shelf, 2)), mix("sku_up", sku, mean(shelf, 1))
    shared = mix("shared", shared, mean(site, 1), mean(sku, 2))
    site, sku = mix("site_down", site, shared), mix("sku_down", sku, shared)
    shelf = mix("shelf_out", shelf, site, sku)

    heads = zip(("shared", "sku", "site", "shelf"), (shared, sku, site, shelf), levers, strict=True)
    actions = [layers.linear(f"{name}_levers", part, count, QUIET) for name, part, count in heads]
    value = layers.linear("value", mix("critic", shared, mean(mean(shelf, 1), 2)), 1)
    return layers.join([part.reshape(len(batch), -1) for part in actions], 1), value.reshape(-1, 1)
