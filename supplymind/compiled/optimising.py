"""What LLVM is told so that it makes good code of rules: small functions with short loops over records."""

from typing import Any

from llvmlite import binding, ir
from numba.core import codegen, compiler

INLINING_THRESHOLD = 1000  # four times the usual


def tell_fields_apart(module: ir.Module) -> None:
    """Says that writing one field of a record leaves every other alone, so that those stay in registers.

    To LLVM a record is an array of bytes, so a field is known by its record's size and its offset.
    """
    root, start = module.add_metadata(["fields"]), ir.IntType(64)(0)
    for function in module.functions:
        for instruction in (instruction for block in function.blocks for instruction in block.instructions):
            if isinstance(instruction, ir.LoadInstr | ir.StoreInstr) and (name := _field(instruction)):
                field = module.add_metadata([name, root, start])
                instruction.set_metadata("tbaa", module.add_metadata([field, field, start]))


def _field(access: Any) -> str | None:
    address = access.operands[-1]
    address = address.operands[0] if isinstance(address, ir.CastInstr) else address
    if not isinstance(address, ir.GEPInstr) or not isinstance(address.indices[-1], ir.Constant):
        return None
    record = getattr(address.pointer.type, "pointee", None)
    is_record = isinstance(record, ir.ArrayType) and record.element == ir.IntType(8)
    return f"{address.indices[-1]} of {record}" if is_record else None


class _WholeProgram(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:  # a rule, which nothing outside calls
                function.linkage = "internal"
        options = binding.create_pipeline_tuning_options(speed_level=3)
        options.inlining_threshold = INLINING_THRESHOLD
        # A loop over a handful of sites or SKUs ends before any of these pays.
        options.loop_vectorization = options.loop_interleaving = options.loop_unrolling = False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class WholeProgramCompiler(compiler.Compiler):
    """Numba's compiler, optimising an entry point together with all the rules that it reaches."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _WholeProgram(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)
