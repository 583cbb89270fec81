"""How kernels are compiled and cached.

Numba only notices edits to a cached function's own file, so a kernel would keep the old code of
whatever it calls. Here each version of the sources gets a cache folder of its own instead.
"""

import functools
import hashlib
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import config, event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they need no reference counts, which would cost most of a step.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_KERNEL_OPTIONS: dict[str, Any] = _OPTIONS | {"nogil": True, "no_cfunc_wrapper": True}
_ENGINE = Path(__file__).parent
_kernel_folders: dict[Any, Path] = {}


def jit(function: Function) -> Function:
    """Mark a function that only compiled code calls."""
    return cast(Function, register_jitable(**_OPTIONS, forceinline=False)(function))


def inlined(function: Function) -> Function:
    """`jit`, for the hottest paths only: it saves a call, and lengthens compiling."""
    return cast(Function, register_jitable(**_OPTIONS, forceinline=True)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: lazily, cached on disk, with the GIL released.

    Call it with one set of argument types only. Two processes that cache different signatures
    of one function at the same moment can be handed each other's code.
    """
    folder = Path(function.__code__.co_filename).parent
    cache = _cache_folder(folder)
    settings: Any = config
    users_cache = settings.CACHE_DIR
    settings.CACHE_DIR = cache or users_cache
    try:
        compiled = numba.njit(function, cache=bool(cache), **_KERNEL_OPTIONS)
    finally:
        settings.CACHE_DIR = users_cache
    _kernel_folders[compiled] = folder
    return cast(Function, compiled)


@functools.cache
def _cache_folder(sources: Path) -> str | None:
    """A writable folder for the kernels in `sources`, or None where there is none."""
    digest = hashlib.sha256(f"{numba.__version__} {getattr(config, 'BOUNDSCHECK', 0)}".encode())
    for path in sorted({*_ENGINE.glob("*.py"), *sources.glob("*.py")}):
        digest.update(path.read_bytes())
    base = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    try:
        folder = Path(base or Path.home() / ".cache") / "blitz-env" / digest.hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):
        return None
    return str(folder)


class _CompileNotice(event.Listener):
    """Explains the wait, once, when a kernel is not in the cache."""

    said = False

    def on_start(self, started: Any) -> None:
        folder = _kernel_folders.get(started.data["dispatcher"])
        if folder is None or self.said:
            return
        self.said = True
        if _cache_folder(folder):
            outlook = "This takes some seconds, on first use only."
        else:
            outlook = "Set NUMBA_CACHE_DIR to a writable folder to do this only once."
        print(f"Blitz is compiling its kernels. {outlook}", file=sys.stderr, flush=True)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
