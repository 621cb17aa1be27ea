"""Named record arrays in one piece of memory, which compiled code receives as a single pointer.

`world.sites[w]["trust"]` reads the same compiled and uncompiled. A tuple of arrays would too, but it is
copied field by field at every call, which is slow to run and slower to compile.

The memory is 64-bit words: a header that locates each table, and then the tables in the order of `Use`.
"""

from collections.abc import Mapping
from enum import IntEnum, auto
from functools import cache
from itertools import chain
from math import prod
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    models,
    overload,
    register_model,
    typeof_impl,
    unbox,
)
from numpy.typing import NDArray

WORD = 8  # in bytes
SIZE_WORD = 0  # of the header: where the fixed tables begin. The others hold a length or a table's start.


def record(**fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


class Use(IntEnum):
    STATE = auto()  # what a snapshot holds, and a reset clears
    BUFFER = auto()  # filled anew in each round
    LONG = auto()  # a step reads only a small part
    FIXED = auto()  # compiled code never writes it, so the copies in a row share it


class Table:
    """A record array whose axes are named sizes. With no axes it is a single record."""

    def __init__(self, dtype: Any, *axes: str, use: Use = Use.STATE) -> None:
        self.dtype, self.axes, self.use = np.dtype(dtype), axes, use

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, block: Any, owner: Any) -> Any:
        first, *lengths = block.words[owner.header_of(self.name)].tolist()
        array = np.ndarray(lengths, self.dtype, block.words, first * WORD)
        view = vars(block)[self.name] = array if self.axes else array[()]
        return view


class _BlockClass(type):
    """Lets compiled code name a block's class, as `seen_as` does."""


class Block(metaclass=_BlockClass):
    """Subclasses list their tables. A block's header starts like its base class's, so it can pose as one."""

    tables: ClassVar[dict[str, Table]] = {}
    _header: ClassVar[list[str]]
    _numba_type_: ClassVar[Any]

    state = Table(np.int64, "state_words", use=Use.BUFFER)  # every table that is state, as one run of words
    front = Table(np.int64, "front_words", use=Use.BUFFER)  # all that comes before the long tables
    ahead = Table(record(at=np.int64, end=np.int64, step=np.int64), use=Use.BUFFER)  # see `prefetch.py`

    def __init_subclass__(cls) -> None:
        members = (item for base in reversed(cls.__mro__) for item in vars(base).items())
        cls.tables = {name: table for name, table in members if isinstance(table, Table)}
        words = ([name, *map(_length_of, table.axes)] for name, table in cls.tables.items())
        cls._header = list(dict.fromkeys(chain([_length_of("block")], *words)))
        cls._numba_type_ = _BlockType(cls)

    @classmethod
    def header_of(cls, name: str) -> list[int]:
        """The words that hold a table's start and lengths. Tables share an axis's, so LLVM sees it is one."""
        return [cls._header.index(word) for word in (name, *map(_length_of, cls.tables[name].axes))]

    def __init__(self, words: NDArray[np.int64]) -> None:
        self.words = words
        self.address = words.ctypes.data

    @classmethod
    def allocate(cls, sizes: Mapping[str, int]) -> Self:
        header = np.zeros(len(cls._header), np.int64)
        end, ends = len(header), {}
        for use in Use:
            for name, table in cls.tables.items():
                if table.use == use and name not in ("state", "front"):
                    lengths = [sizes[axis] for axis in table.axes]
                    header[cls.header_of(name)] = end, *lengths
                    end += -(-prod(lengths) * table.dtype.itemsize // WORD)
            ends[use] = end
        header[SIZE_WORD] = ends[Use.LONG]
        header[cls.header_of("state")] = len(header), ends[Use.STATE] - len(header)
        header[cls.header_of("front")] = 0, ends[Use.BUFFER]
        words = np.zeros(end, np.int64)
        words[: len(header)] = header
        return cls(words)

    def copy(self) -> Self:
        return type(self)(self.words.copy())

    @property
    def bytes_in_a_row(self) -> int:
        """What each further copy adds to a row."""
        return int(self.words[SIZE_WORD]) * WORD

    def row(self, copies: int) -> Self:
        """The first of that many copies, which are followed by the fixed tables. `nth` reaches the others."""
        size = int(self.words[SIZE_WORD])
        words = np.empty(len(self.words) + (copies - 1) * size, np.int64)
        rows = words[: copies * size].reshape(copies, size)
        rows[:], words[copies * size :] = self.words[:size], self.words[size:]
        starts = [self.header_of(name)[0] for name, table in self.tables.items() if table.use == Use.FIXED]
        rows[:, starts] += size * np.arange(copies)[::-1, None]
        return type(self)(words)

    def across(self, name: str, copies: int) -> NDArray[Any]:
        """A table of the copies in a row, with those as its first axis."""
        table, size = np.asarray(getattr(self, name)), int(self.words[SIZE_WORD])
        shape, strides = (copies, *table.shape), (size * WORD, *table.strides)
        return np.ndarray(shape, table.dtype, self.words, self.words[self.header_of(name)[0]] * WORD, strides)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.words.copy(),)


B = TypeVar("B", bound=Block)


def nth(block: B, index: int) -> B:
    return type(block)(block.words[index * block.words[SIZE_WORD] :])


def seen_as(block: Block, base: type[B]) -> B:
    """The same memory, with only a base class's tables in reach."""
    return base(block.words)


def numbers(row: Any) -> Any:
    """A record whose fields are all float64, as an array over the same memory."""
    return np.asarray(row).reshape(1).view(np.float64)


def copy_run(source: NDArray[Any], target: NDArray[Any]) -> None:
    """Between contiguous vectors of one type and length. A rule's loop would copy a number at a time."""
    target[:] = source


def _length_of(axis: str) -> str:
    return f"length of {axis}"


# The rest teaches Numba the same attributes and functions.


class _BlockType(types.Type):
    def __init__(self, owner: type[Block]) -> None:
        self.owner = owner
        super().__init__(f"{owner.__module__}.{owner.__name__}")

    @property
    def key(self) -> Any:
        return self.owner

    def table_type(self, name: str) -> Any:
        return _type_of_table(self.owner.tables[name])


@cache
def _type_of_table(table: Table) -> Any:
    row = from_dtype(table.dtype)
    return types.Array(row, len(table.axes), "C") if table.axes else row


@typeof_impl.register(_BlockClass)
def _typeof_class(owner: Any, context: Any) -> Any:
    return types.TypeRef(owner._numba_type_)


@register_model(_BlockType)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, block_type: Any) -> None:
        super().__init__(manager, block_type, cgutils.intp_t.as_pointer())


@unbox(_BlockType)
def _unbox(block_type: Any, block: Any, call: Any) -> Any:
    address = call.pyapi.object_getattr_string(block, "address")
    pointer = call.builder.bitcast(call.pyapi.long_as_voidptr(address), cgutils.intp_t.as_pointer())
    call.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _BlockAttributes(AttributeTemplate):
    key = _BlockType

    def generic_resolve(self, block_type: Any, name: str) -> Any:
        return block_type.table_type(name) if name in block_type.owner.tables else None


def _header_word(builder: Any, block: Any, index: int) -> Any:
    word = builder.load(builder.gep(block, [cgutils.intp_t(index)]))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))  # lets LLVM hoist it out of loops
    return word


@lower_getattr_generic(_BlockType)
def _get_table(context: Any, builder: Any, block_type: Any, block: Any, name: str) -> Any:
    table, table_type = block_type.owner.tables[name], block_type.table_type(name)
    first, *lengths = (_header_word(builder, block, word) for word in block_type.owner.header_of(name))
    data = builder.gep(block, [first])
    if not table.axes:
        return builder.bitcast(data, context.get_value_type(table_type))
    strides = [cgutils.intp_t(table.dtype.itemsize)]
    for length in lengths[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    return _array(context, builder, table_type, data, lengths, strides)


def _array(context: Any, builder: Any, array_type: Any, data: Any, lengths: Any, strides: Any) -> Any:
    array = context.make_array(array_type)(context, builder)
    data = builder.bitcast(data, array.data.type)
    context.populate_array(
        array, data=data, shape=lengths, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()


@intrinsic
def _numbers(typing_context: Any, row_type: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lengths, strides = [cgutils.intp_t(row_type.size // WORD)], [cgutils.intp_t(WORD)]
        return _array(context, builder, signature.return_type, arguments[0], lengths, strides)

    return types.float64[::1](row_type), generate


@intrinsic
def _copy_run(typing_context: Any, source_type: Any, target_type: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, target = (context.make_array(run)(context, builder, each) for each in arguments)
        cgutils.raw_memmove(builder, target.data, source.data, target.nitems, target.itemsize)
        return context.get_dummy_value()

    run = target_type.dtype[::1]
    return types.none(run, run), generate


@intrinsic
def _nth(typing_context: Any, block_type: Any, index_type: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block, index = arguments
        return builder.gep(block, [builder.mul(index, _header_word(builder, block, SIZE_WORD))])

    return block_type(block_type, types.intp), generate


@intrinsic
def _seen_as(typing_context: Any, block_type: Any, base_type: Any) -> Any:
    return base_type.instance_type(block_type, base_type), lambda context, builder, signature, args: args[0]


overload(nth, strict=False)(lambda block, index: lambda block, index: _nth(block, index))
overload(seen_as, strict=False)(lambda block, base: lambda block, base: _seen_as(block, base))
overload(copy_run, strict=False)(lambda source, target: lambda source, target: _copy_run(source, target))
overload(numbers, strict=False, jit_options={"_nrt": True})(lambda row: lambda row: _numbers(row))
