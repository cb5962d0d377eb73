"""How numba turns kernels into machine code. Like cache.py, this uses its internals.

By itself, numba optimises each routine and makes machine code of it, and does both again in each
of its callers. Here that is done once, for the whole kernel.
"""

from types import SimpleNamespace
from typing import Any, ClassVar

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _RoutineLibrary(JITCodeLibrary):  # type: ignore[misc]
    """It stays in LLVM's own language, for kernels to copy."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        """numba would store an address in the machine code, of which there is none."""
        return SimpleNamespace(set_env=lambda name, environment: None)


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        # Then LLVM may drop the arguments that a routine does not use, and call it directly.
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        super()._optimize_final_module()


class KernelCompiler(Compiler):  # type: ignore[misc]
    library: ClassVar[type[Any]] = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class RoutineCompiler(KernelCompiler):
    library = _RoutineLibrary
