"""The networks, each written once: PyTorch trains them, and NumPy plays them.

A network maps a batch of observations to an action's means or logits, and to a value.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Array = Any  # NumPy's or PyTorch's
Weights = dict[str, Array]

FLAT_WIDTH = 128
SHELF_WIDTH = 32
QUIET = 0.01  # the gain of a layer that makes actions, so that an untrained policy has no leanings


class Layers:
    """Dense layers by name, in NumPy."""

    join: Any = staticmethod(np.concatenate)

    def __init__(self, weights: Weights) -> None:
        self.weights = weights

    def linear(self, name: str, inputs: Array, width: int, gain: float = 1.0) -> Array:
        return inputs @ self.weights[f"{name}_weight"].T + self.weights[f"{name}_bias"]

    def relu(self, values: Array) -> Array:
        return np.maximum(values, 0)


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


def new_weights(network: Network, features: int, seed: int) -> Weights:
    layers = _NewLayers(seed)
    network(layers, np.zeros((1, features), np.float32))
    return layers.weights


def flat_network(
    outputs: int, centre: float, spread: float, layers: Layers, observations: Array
) -> tuple[Array, Array]:
    """Two hidden layers for the action, and two for the value."""
    inputs = (observations - centre) / spread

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
    parts, at = [], 0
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
