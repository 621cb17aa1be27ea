"""A linear programme, written with arrays of variables and of rows that broadcast as NumPy's do."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Indices = NDArray[np.int64]
ABSENT = -1  # in place of a variable or a row; a term that touches one is left out


class Programme:
    """Maximises. Every variable lies between 0 and a finite limit."""

    def __init__(self) -> None:
        self.constant = 0.0
        self._gains: list[Any] = []
        self._limits: list[Any] = []
        self._sides: list[Any] = []
        self._exact: list[Any] = []
        self._terms: list[tuple[Any, Any, Any]] = []

    def variables(self, gain: ArrayLike, most: ArrayLike) -> Indices:
        """One for each cell of the broadcast arguments in which `most` is above 0."""
        gain, most = np.broadcast_arrays(gain, most)
        indices = _numbered(most > 0, sum(map(len, self._gains)))
        self._gains.append(gain[most > 0])
        self._limits.append(most[most > 0])
        return indices

    def at_most(self, sides: ArrayLike, where: ArrayLike = True) -> Indices:
        return self._rows(sides, where, exact=False)

    def equal_to(self, sides: ArrayLike) -> Indices:
        return self._rows(sides, True, exact=True)

    def _rows(self, sides: ArrayLike, where: ArrayLike, exact: bool) -> Indices:
        sides, where = np.broadcast_arrays(sides, where)
        indices = _numbered(where, sum(map(len, self._sides)))
        self._sides.append(sides[where])
        self._exact.append(np.full(where.sum(), exact))
        return indices

    def add(self, rows: Indices, variables: Indices, factor: ArrayLike = 1.0) -> None:
        """Adds factor × variable to each row's left side."""
        rows, variables, factor = np.broadcast_arrays(rows, variables, factor)
        present = (rows != ABSENT) & (variables != ABSENT) & (factor != 0)
        self._terms.append((rows[present], variables[present], factor[present]))

    def upper_bound(self) -> float:
        """The optimum, worked out from the solver's dual prices.

        Any prices give a bound by weak duality, so the solver's tolerances can raise it but never lower it.
        """
        from scipy.optimize import linprog  # slow to import, and `analysis` imports this module
        from scipy.sparse import csr_array

        gains, limits, sides, exact = map(
            np.concatenate, (self._gains, self._limits, self._sides, self._exact)
        )
        if len(gains) == 0:
            return self.constant
        rows, columns, factors = map(np.concatenate, zip(*self._terms, strict=True))
        matrix = csr_array((factors, (rows, columns)), shape=(len(sides), len(gains)))
        bounds = np.column_stack([np.zeros(len(limits)), limits])
        solved = linprog(-gains, matrix[~exact], sides[~exact], matrix[exact], sides[exact], bounds)
        if not solved.success:
            raise RuntimeError(f"HiGHS did not solve the hindsight programme: {solved.message}")
        prices = np.zeros(len(sides))
        prices[~exact] = np.maximum(0, -solved.ineqlin.marginals)
        prices[exact] = -solved.eqlin.marginals
        return float(self.constant + prices @ sides + limits @ np.maximum(0, gains - prices @ matrix))


def _numbered(wanted: NDArray[np.bool_], first: int) -> Indices:
    indices = np.full(wanted.shape, ABSENT)
    indices[wanted] = first + np.arange(wanted.sum())
    return indices
