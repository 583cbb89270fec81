"""A shorter way through Numba's compiler, for functions that only compiled code calls.

Numba optimises every function and makes machine code of it, then does both again in each of its
callers. Here a function stops at LLVM's IR, so that work is done once, in the kernel.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Part(JITCodeLibrary):
    """Code that is only ever linked into other code, and so has no address."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _InlinedPart(_Part):
    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if not function.is_declaration:
                function.attributes.add("alwaysinline")
        super().add_ir_module(module)


class _Whole(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """LLVM is freer with a part once it knows that nothing outside calls it."""
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        super()._optimize_final_module()


class KernelCompiler(Compiler):
    library_type: Any = _Whole

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library_type(self.state.targetctx.codegen(), function.__name__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class PartCompiler(KernelCompiler):
    library_type = _Part


class InlinedPartCompiler(KernelCompiler):
    library_type = _InlinedPart
