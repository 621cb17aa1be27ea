"""Decides `isinstance(block, SomeBlock)` when compiling, so that the branch not taken costs nothing."""

from typing import Any

from numba.core import ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions, get_definition


@register_pass(mutates_CFG=False, analysis_only=False)
class DecideBlockTests(FunctionPass):
    """The block must be an argument. Numba then drops the dead branch before it looks up any table there."""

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
