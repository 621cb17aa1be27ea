"""Teaches Numba to call a plain function, as `register_jitable` does, in a fraction of the compile time.

Numba would optimise each function and turn it into machine code, then again inside each caller, and do all
that anew for every width of integer. Here a function is typed once, and only the entry point is optimised.
"""

import linecache
from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite import binding
from numba import types
from numba.core import codegen, compiler
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from supplymind.compiled.passes import RuleCompiler

SOURCES: dict[Any, list[str]] = {}  # of each rule and entry, the lines of its file


class _Library(codegen.JITCodeLibrary):
    def add_ir_module(self, module: Any) -> None:
        """LLVM would turn `x ** 0.5` or `2.0 ** x` into functions that round unlike the `pow` of Python."""
        if (power := module.globals.get("llvm.pow.f64")) is not None:
            power.name = "pow"
            power.attributes.update(["nobuiltin", "nounwind", "readnone"])
        super().add_ir_module(module)


class _ForLinkingOnly(_Library):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _WholeProgram(_Library):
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
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _WholeProgram(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


def _widened(argument: Any) -> Any:
    is_integer = isinstance(argument, types.Integer | types.IntEnumMember) and argument != types.uint64
    return types.int64 if is_integer else types.unliteral(argument)


def keep_source(function: Callable[..., Any]) -> None:
    """Now, as a file may change after its import."""
    linecache.checkcache(file := function.__code__.co_filename)
    SOURCES[function] = linecache.getlines(file, function.__globals__)


def link_into_callers(function: Callable[..., Any], inline: bool) -> None:
    keep_source(function)

    @cache
    def compiled(arguments: tuple[Any, ...]) -> Any:
        flags = compiler.Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.nrt, flags.error_model, flags.forceinline = False, "numpy", inline
        typing, target = cpu_target.typing_context, cpu_target.target_context
        library = _ForLinkingOnly(target.codegen(), function.__qualname__)
        return compiler.compile_extra(
            typing, target, function, arguments, None, flags, {}, library, RuleCompiler
        )

    class Typer(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return None if keywords else compiled(tuple(map(_widened, arguments))).signature

    infer_global(function, types.Function(Typer))

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = compiled(signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, arguments)
