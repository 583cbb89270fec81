"""How kernels are compiled and cached.

Numba only notices edits to a cached function's own file, so a kernel would keep the old code of
whatever it calls. Here each version of the sources gets a cache folder of its own instead.
This file uses Numba's internals, so `pyproject.toml` bounds its version.
"""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

import numba
import platformdirs
from numba.core import config, event
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

from blitz_common import InputError

from .pipeline import InlinedPartCompiler, KernelCompiler, PartCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they need no reference counts, which would cost most of a step.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_KERNEL_OPTIONS: dict[str, Any] = _OPTIONS | {"nogil": True, "pipeline_class": KernelCompiler}
_ENGINE = Path(__file__).parent
_CONFIG: Any = config
# Numba's switches that change the code, and that its own cache does not tell apart.
_CODE_SWITCHES = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")
_kernels: set[Any] = set()


def jit(function: Function) -> Function:
    """Mark a function that only compiled code calls."""
    return cast(Function, register_jitable(**_OPTIONS, pipeline_class=PartCompiler)(function))


def inlined(function: Function) -> Function:
    """`jit`, for the hottest paths only: it saves a call, and lengthens compiling."""
    return cast(
        Function, register_jitable(**_OPTIONS, pipeline_class=InlinedPartCompiler)(function)
    )


def kernel(function: Function, written_in: str = "") -> Function:
    """Compile a function that Python calls: lazily, cached on disk, with the GIL released.

    Call it with one set of argument types only. Two processes that cache different signatures
    of one function at the same moment can be handed each other's code.
    """
    if _CONFIG.DISABLE_JIT:
        return cast(Function, _refuse_uncompiled)
    compiled: Any = numba.njit(function, **_KERNEL_OPTIONS)
    cache_on_disk(compiled, _KernelCache, written_in or function.__code__.co_filename)
    _kernels.add(compiled)
    return cast(Function, compiled)


def cache_on_disk(compiled: Any, cache_type: type, written_in: str) -> None:
    """Give a function that Numba is yet to compile a cache, if its folder can be written."""
    folder = _cache_folder(Path(written_in).parent)
    users_cache, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, folder
    try:
        # Numba falls back on folders of its own, where edits to a callee would go unnoticed.
        with contextlib.suppress(OSError, RuntimeError):
            if folder and (cache := cache_type(compiled.py_func)).cache_path.startswith(folder):
                compiled._cache = cache
    finally:
        _CONFIG.CACHE_DIR = users_cache


class RowKernel:
    """A function of one row, `function(row, *arguments)`, whose rows never touch each other.

    So a device may run them in any order: in a loop, on several threads, or all at once on a GPU.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self.one_row = one_row = inlined(function)

        def loop(start: int, stop: int, arguments: tuple[Any, ...]) -> None:
            for row in range(start, stop):
                one_row(row, *arguments)

        loop.__qualname__ = f"{function.__module__}.{function.__qualname__}"  # names its cache file
        self.loop = kernel(loop, function.__code__.co_filename)

    def __call__(self, rows: int, *arguments: Any) -> None:
        self.loop(0, rows, arguments)


def _refuse_uncompiled(*arguments: Any) -> NoReturn:
    raise InputError("Blitz's engine only runs compiled. Unset NUMBA_DISABLE_JIT.")


class Forgiving:
    """A cache only saves time, so one that is damaged or full must cost no more than that."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """The folder stands for the code. Numba's hash of a closure can differ by process."""
        return signature, codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)  # type: ignore[misc]
        except Exception:  # unpickling can raise anything
            with contextlib.suppress(OSError):
                self.flush()  # type: ignore[attr-defined]
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, compiled)  # type: ignore[misc]


class _KernelCache(Forgiving, FunctionCache): ...


@functools.cache
def _cache_folder(sources: Path) -> str | None:
    """The folder for the kernels in `sources`, or None where the user has no home."""
    switches = [numba.__version__, *(getattr(_CONFIG, name) for name in _CODE_SWITCHES)]
    digest = hashlib.sha256(repr(switches).encode())
    for path in sorted({*_ENGINE.glob("*.py"), *sources.glob("*.py")}):
        digest.update(path.read_bytes())
    try:
        base = _CONFIG.CACHE_DIR or platformdirs.user_cache_dir()
    except RuntimeError:
        return None
    return str(Path(base, "blitz-env", digest.hexdigest()[:16]))


class _CompileNotice(event.Listener):
    """Explains the wait, once, when a kernel is not in the cache."""

    said = False

    def on_start(self, started: Any) -> None:
        compiled = started.data["dispatcher"]
        if compiled not in _kernels or self.said:
            return
        self.said = True
        if compiled.stats.cache_path:
            outlook = "This takes some seconds, on first use only."
        else:
            outlook = "Set NUMBA_CACHE_DIR to a writable folder to do this only once."
        print(f"Blitz is compiling its kernels. {outlook}", file=sys.stderr, flush=True)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
