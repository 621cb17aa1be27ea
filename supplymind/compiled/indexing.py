"""Numba's compiler without negative indices, for which it would test at every access to an array."""

from typing import Any

from numba import types
from numba.core import compiler, ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NoPythonSupportedFeatureValidation
from numba.core.untyped_passes import IRProcessing

from supplymind.compiled.choosing import DecideBlockTests


@register_pass(mutates_CFG=False, analysis_only=False)
class _CountFromTheStart(FunctionPass):
    _name = "supplymind_count_from_the_start"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, call in list(state.calltypes.items()):
            indexes = isinstance(node, ir.SetItem | ir.StaticSetItem) or (
                isinstance(node, ir.Expr) and node.op in ("getitem", "static_getitem")
            )
            if indexes and call and isinstance(call.args[0], types.Array):
                array, index, *value = state.calltypes.pop(node).args
                state.calltypes[node] = call.replace(args=(array, _unsigned(index), *value))
        return True


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.BaseTuple.from_types([_unsigned(part) for part in index])
    return types.uintp if isinstance(index, types.Integer) else index


class RuleCompiler(compiler.Compiler):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(DecideBlockTests, IRProcessing)
        pipeline.add_pass_after(_CountFromTheStart, NoPythonSupportedFeatureValidation)
        pipeline.finalize()
        return [pipeline]
