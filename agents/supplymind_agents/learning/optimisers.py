"""Adam, and Muon for the hidden layers. Importing this module imports PyTorch."""

import torch

from supplymind_agents.learning.networks import APART, Array, Weights

LARGEST_GRADIENT = 0.5
SMALLEST_MATRIX = 16  # a layer with fewer inputs or outputs is left to Adam
MUON_RATE = 3.0  # times Adam's
MOMENTUM = 0.9


def _orthogonalised(matrices: Array) -> Array:
    """Newton-Schulz, as in `torch.optim.Muon`, whose bfloat16 is slow on most processors."""
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-9)
    for _ in range(5):
        square = matrices @ matrices.mT
        polynomial = torch.baddbmm(square, square, square, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=3.4445)
    return matrices


class Optimiser:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        groups = [
            [each for name, each in weights.items() if name.startswith(APART) == apart]
            for apart in (False, True)
        ]
        self._adam = torch.optim.Adam([{"params": group} for group in groups], eps=1e-5, fused=True)
        self._by_shape: dict[tuple[int, ...], list[str]] = {}
        for name, weight in weights.items():
            if weight.ndim == 2 and min(weight.shape) >= SMALLEST_MATRIX:
                self._by_shape.setdefault(tuple(weight.shape), []).append(name)
        self._momenta: Weights = {}

    def step(self, rate: float, apart_rate: float, muon: bool) -> None:
        """Takes the gradients, and clears them."""
        for group, its_rate in zip(self._adam.param_groups, (rate, apart_rate), strict=True):
            group["lr"] = its_rate
            if group["params"]:
                torch.nn.utils.clip_grad_norm_(group["params"], LARGEST_GRADIENT, foreach=True)
        if muon:
            self._muon_step(MUON_RATE * rate)
        self._adam.step()
        self._adam.zero_grad()

    @torch.no_grad()
    def _muon_step(self, rate: float) -> None:
        for (rows, columns), alike in self._by_shape.items():
            if not (names := [name for name in alike if self._weights[name].grad is not None]):
                continue
            directions = []
            for name in names:
                weight = self._weights[name]
                momentum = self._momenta.setdefault(name, torch.zeros_like(weight))
                directions.append(weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM))
                weight.grad = None  # so that Adam passes over it
            stacked = torch.stack(directions)
            steps = _orthogonalised(stacked) if rows <= columns else _orthogonalised(stacked.mT).mT
            for name, step in zip(names, steps, strict=True):
                self._weights[name].sub_(step, alpha=rate)

    @property
    def moments(self) -> Weights:
        adam = {
            f"{name}.{key}": value
            for name, weight in self._weights.items()
            for key, value in self._adam.state[weight].items()
        }
        muon = {f"{name}.momentum": value for name, value in self._momenta.items()}
        return {label: value.numpy().copy() for label, value in (adam | muon).items()}

    def restore(self, moments: Weights) -> None:
        for label, value in moments.items():
            name, key = label.split(".")
            if key == "momentum":
                self._momenta[name] = torch.tensor(value)
            else:
                self._adam.state[self._weights[name]][key] = torch.tensor(value)
