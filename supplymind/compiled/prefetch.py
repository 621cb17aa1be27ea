"""A batch outgrows the caches, so while one copy of a block is played, the next is fetched.

That takes many small helpings, as a processor drops what it is asked for all at once. No result changes.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from supplymind.compiled.blocks import Block, nth
from supplymind.compiled.functions import rule

LINE = 64  # bytes in a line of the cache
BITE = 4 * LINE  # fetched in one turn of a loop


@rule
def start_fetching(block: Block, helpings: int) -> None:
    """The front of the next copy, over that many calls of `keep_fetching`."""
    ahead = block.ahead
    ahead["at"], ahead["end"] = 0, block.front.nbytes
    ahead["step"] = (ahead["end"] // helpings // BITE + 1) * BITE


@rule
def keep_fetching(block: Block) -> None:
    ahead = block.ahead
    if ahead["at"] < ahead["end"]:
        for offset in range(ahead["at"], ahead["at"] + ahead["step"], BITE):
            _prefetch(nth(block, 1), offset)
        ahead["at"] += ahead["step"]


@rule
def fetch(array: Any) -> None:
    for offset in range(0, array.nbytes, BITE):
        _prefetch(array, offset)


def _prefetch(memory: Any, offset: int) -> None:
    """Of a block or an array, the bite that lies `offset` bytes in. Any address is safe."""


@intrinsic
def _prefetch_line(typing_context: Any, memory_type: Any, offset_type: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        memory, offset = arguments
        if isinstance(memory_type, types.Array):
            memory = context.make_array(memory_type)(context, builder, memory).data
        options = [cgutils.int32_t(option) for option in (0, 3, 1)]  # to read, into every level, as data
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * len(options)])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        first = builder.gep(builder.bitcast(memory, cgutils.voidptr_t), [offset])
        for line in range(0, BITE, LINE):
            builder.call(prefetch, [builder.gep(first, [cgutils.intp_t(line)]), *options])
        return context.get_dummy_value()

    return types.none(memory_type, types.intp), generate


overload(_prefetch, strict=False)(
    lambda memory, offset: lambda memory, offset: _prefetch_line(memory, offset)
)
