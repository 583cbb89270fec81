"""Launching a row kernel on a GPU, with PyTorch's tensors as its arrays.

Numba's own launch inspects every array anew, which takes longer than most of these kernels run.
So Numba only compiles here. That uses its internals, and `pyproject.toml` bounds its version.
"""

import functools
import hashlib
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

import numba
import numpy as np

from blitz_common import require

from .._engine.jit import Forgiving, RowKernel, cache_on_disk

_BLOCK = 128  # GPU threads that are scheduled together


class Records(NamedTuple):
    """A tensor cannot hold records, so it holds their bytes."""

    raw: Any
    dtype: np.dtype


def launch(kernel: RowKernel, gpu: int, stream: int, rows: int, arguments: Sequence[Any]) -> None:
    cuda, core = require("numba.cuda", "cuda"), require("cuda.core", "cuda")
    kinds, words = flatten(arguments)
    with cuda.gpus[gpu]:
        grid = core.LaunchConfig(grid=-(-rows // _BLOCK), block=_BLOCK)
        compiled = _compiled(kernel, gpu, kinds)
        core.launch(core.Stream.from_handle(stream), grid, compiled.kernel, rows, *words)


def flatten(arguments: Sequence[Any]) -> tuple[tuple[Any, ...], list[Any]]:
    """Each argument's element type and dimensions, and all of them as Numba's kernels take them."""
    kinds, words = list[Any](), list[Any]()
    for value in arguments:
        if isinstance(value, int | float | np.generic):
            kinds.append((type(value), 0))
            words.append(value)
            continue
        if isinstance(value, Records):
            tensor, size = value.raw, value.dtype.itemsize
            shape, steps = (tensor.numel() // size,), (1,)
        else:
            tensor, size = value, value.itemsize
            shape, steps = tensor.shape, tensor.stride()
        assert tensor.is_contiguous()
        kinds.append((value.dtype, len(shape)))
        owners = 0, 0  # PyTorch keeps the memory
        words += *owners, tensor.nbytes // size, size, tensor.data_ptr(), *shape
        words += [step * size for step in steps]
    return tuple(kinds), words


def signature(kinds: tuple[Any, ...]) -> tuple[Any, ...]:
    def numba_type(element: Any, dimensions: int) -> Any:
        if type(element).__module__ == "torch":
            element = str(element).removeprefix("torch.")
        scalar = numba.from_dtype(np.dtype(element))
        return numba.types.Array(scalar, dimensions, "C") if dimensions else scalar

    return numba.int64, numba.types.Tuple([numba_type(*kind) for kind in kinds])


def for_gpu(kernel: RowKernel) -> Callable[..., None]:
    """The same function of a row, with a GPU thread for each."""
    cuda, one_row = require("numba.cuda", "cuda"), kernel.one_row

    def every_row(rows: int, arguments: tuple[Any, ...]) -> None:
        row = cuda.grid(1)
        if row < rows:
            one_row(row, *arguments)

    return every_row


@functools.cache
def _compiled(kernel: RowKernel, gpu: int, kinds: tuple[Any, ...]) -> Any:
    cuda, dispatchers = require("numba.cuda", "cuda"), require("numba.cuda.dispatcher", "cuda")
    row, function, types = kernel.one_row, for_gpu(kernel), signature(kinds)
    compiled = cuda.jit(function)
    # A cache file for each variant: two processes that share one can be handed each other's code.
    variant = types, compiled.targetctx.codegen().magic_tuple(), version("numba-cuda")
    digest = hashlib.sha256(repr(variant).encode()).hexdigest()[:16]
    function.__qualname__ = f"{row.__module__}.{row.__qualname__}.gpu_{digest}"
    cache_type = type("GpuCache", (Forgiving, dispatchers.CUDACache), {})
    cache_on_disk(compiled, cache_type, row.__code__.co_filename)
    if not (cached := compiled._cache.load_overload(types, compiled.targetctx)):
        _announce()
    return (cached or compiled.compile(types)).library.get_cufunc()


@functools.cache
def _announce() -> None:
    notice = "Blitz is compiling its kernels for the GPU. This can take a minute."
    print(notice, file=sys.stderr, flush=True)
