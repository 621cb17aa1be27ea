"""Numba's compiler, with two passes of our own."""

from typing import Any

from numba import types
from numba.core import compiler, ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions, get_definition
from numba.core.typed_passes import NoPythonSupportedFeatureValidation
from numba.core.untyped_passes import IRProcessing


@register_pass(mutates_CFG=False, analysis_only=False)
class _DecideBlockTests(FunctionPass):
    """`isinstance(argument, SomeBlock)`. Numba then drops the dead branch before it looks up any table."""

    _name = "supplymind_decide_block_tests"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        for statement in (each for block in code.blocks.values() for each in block.find_insts(ir.Assign)):
            call = statement.value
            if not (isinstance(call, ir.Expr) and call.op == "call"):
                continue
            if getattr(code._definitions[call.func.name][0], "value", None) is isinstance:
                argument, kind = (get_definition(code, each) for each in call.args)
                statement.value = ir.Const(issubclass(state.args[argument.index].owner, kind.value), call.loc)
        code._definitions = build_definitions(code.blocks)
        return True


@register_pass(mutates_CFG=False, analysis_only=False)
class _CountFromTheStart(FunctionPass):
    """Numba would test for a negative index at every access to an array."""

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
        pipeline.add_pass_after(_DecideBlockTests, IRProcessing)
        pipeline.add_pass_after(_CountFromTheStart, NoPythonSupportedFeatureValidation)
        pipeline.finalize()
        return [pipeline]
