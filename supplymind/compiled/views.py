"""Blocks, arrays and records as translated rules see them: the same memory, holding Python's own numbers.

NumPy's scalars keep their width, so an int8 would overflow and a float32 round where compiled code does not.
They are also several times slower.
"""

import ctypes
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supplymind.compiled.blocks import Block

MOST_BLOCKS = 32  # whose views are kept for the next call

_blocks: dict[tuple[type[Block], int], Block] = {}
_row_type: Any = cache(np.ctypeslib.as_ctypes_type)


def view_of(value: Any) -> Any:
    if isinstance(value, Block):
        return block_view(value, type(value))
    if isinstance(value, np.ndarray):
        return value.data if value.ndim == 1 and value.dtype.names is None else ArrayView(value)
    if isinstance(value, np.void):
        return _row_type(value.dtype).from_address(np.asarray(value).ctypes.data)
    if isinstance(value, np.generic):
        return value.item()
    if type(value) is tuple:
        return tuple(map(view_of, value))
    return value


def block_view(block: Block, kind: type[Block]) -> Block:
    if (view := _blocks.get((kind, block.address))) is None:
        if len(_blocks) >= MOST_BLOCKS:
            _blocks.clear()
        view = _blocks[kind, block.address] = kind(block.words)  # which keeps the address from being reused
        for name in kind.tables:
            setattr(view, name, view_of(getattr(view, name)))
    return view


class ArrayView(dict[int, Any]):
    """The records or sub-arrays along an array's first axis. A dict of those asked for is quickest."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array, self.shape = array, array.shape
        if array.ndim == 1:
            self._row_at, self._address = _row_type(array.dtype).from_address, array.ctypes.data

    def __missing__(self, index: int) -> Any:
        if not 0 <= index < self.shape[0]:
            raise IndexError(f"index {index} is out of bounds for the shape {self.shape}")
        if len(self.shape) > 1:
            return self.setdefault(index, view_of(self.array[index]))
        return self.setdefault(index, self._row_at(self._address + index * self.array.strides[0]))

    def __setitem__(self, index: int, value: Any) -> None:
        if isinstance(value, ctypes.Structure):
            value = np.frombuffer(bytes(value), self.array.dtype)[0]
        self.array[index] = array_of(value)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(self.shape[0]))

    @cached_property
    def flat(self) -> Any:
        if not self.array.flags.c_contiguous:
            raise TypeError("as Python, a rule can flatten only a contiguous array")
        return view_of(self.array.reshape(-1))


def array_of(view: Any) -> Any:
    """The reverse of `view_of`, for what only NumPy does, such as slicing."""
    if type(view) is ArrayView:
        return view.array
    return np.asarray(view) if type(view) is memoryview else view


def flattened(view: Any) -> Any:
    return view.flat if type(view) is ArrayView else view
