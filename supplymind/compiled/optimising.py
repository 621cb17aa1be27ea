"""Optimises an entry point once, together with all the rules that it reaches."""

from typing import Any

from llvmlite import binding

from supplymind.compiled.indexing import RuleCompiler
from supplymind.compiled.linking import Library


class _WholeProgram(Library):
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
