"""What LLVM is told so that it makes good code of rules: small functions with short loops over records."""

from typing import Any

from llvmlite import binding, ir
from numba.core import codegen

from supplymind.compiled.indexing import RuleCompiler


def tell_fields_apart(module: ir.Module) -> None:
    """Says that writing one field of a record leaves every other alone, so that those stay in registers.

    To LLVM a record is an array of bytes, so a field is known by its record's size and its offset.
    """
    start = ir.IntType(64)(0)
    for access in _accesses(module):
        if names := _place(access):
            place = module.add_metadata(["memory"])
            for name in names:
                place = module.add_metadata([name, place, start])
            access.set_metadata("tbaa", module.add_metadata([place, place, start]))


def copy_records_whole(module: ir.Module) -> None:
    """LLVM would copy an array of bytes one byte at a time."""
    for access in _accesses(module):
        if isinstance(access, ir.LoadInstr) and _is_record(access.type):
            access.type = ir.VectorType(ir.IntType(8), access.type.count)
            access.align = 1
        elif isinstance(access, ir.StoreInstr) and isinstance(access.operands[0].type, ir.VectorType):
            access.align = 1


def _accesses(module: ir.Module) -> list[Any]:
    instructions = (each for f in module.functions for block in f.blocks for each in block.instructions)
    return [each for each in instructions if isinstance(each, ir.LoadInstr | ir.StoreInstr)]


def _is_record(kind: Any) -> bool:
    return isinstance(kind, ir.ArrayType) and kind.element == ir.IntType(8)


def _place(access: Any) -> list[str]:
    """From the general to the particular. Two places can overlap only if one begins with the other."""
    value, address = access.operands[0] if isinstance(access, ir.StoreInstr) else access, access.operands[-1]
    if _is_record(value.type):
        return [str(value.type)]
    if value.type == ir.FloatType():  # observations and actions: no table holds a float32
        return ["float32"]
    address = address.operands[0] if isinstance(address, ir.CastInstr) else address
    if isinstance(address, ir.GEPInstr) and isinstance(address.indices[-1], ir.Constant):
        record = getattr(address.pointer.type, "pointee", None)
        if _is_record(record):
            return [str(record), str(address.indices[-1])]
    return []


class _WholeProgram(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:  # a rule, which nothing outside calls
                function.linkage = "internal"
        options = binding.create_pipeline_tuning_options(speed_level=3)
        # A loop over a handful of sites or SKUs ends before any of these pays.
        options.loop_vectorization = options.loop_interleaving = options.loop_unrolling = False
        options.slp_vectorization = True
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class WholeProgramCompiler(RuleCompiler):
    """Numba's compiler, optimising an entry point together with all the rules that it reaches."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _WholeProgram(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)
