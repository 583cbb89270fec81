"""Arrays in a safetensors file whose metadata names a format and its version."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from .errors import InputError, naming_file
from .files import PathLike, check_size, check_version, write_atomically

MAX_FILE_BYTES = 4 * 2**30
_NUMPY_TYPES = {"BOOL", "U8", "I8", "U16", "I16", "U32", "I32", "U64", "I64", "F16", "F32", "F64"}


def write_tensors(path: PathLike, arrays: Mapping[str, Any], **metadata: object) -> None:
    tensors = {name: np.array(array, order="C") for name, array in arrays.items()}
    texts = {name: str(value) for name, value in metadata.items()}
    write_atomically(path, safetensors.numpy.save(tensors, texts))


def kind_of(path: Path) -> str | None:
    """The KIND of a file in the format `blitz-KIND`, and None for a file that cannot be read."""
    unreadable = contextlib.suppress(OSError, MemoryError, safetensors.SafetensorError)
    with unreadable, safetensors.safe_open(path, "numpy") as file:
        return str((file.metadata() or {}).get("format")).removeprefix("blitz-")
    return None


def read_tensors(path: Path, kind: str, newest: int) -> tuple[dict[str, Any], dict[str, str]]:
    """The arrays and the metadata of a file in the format `blitz-KIND`."""
    check_size(path, MAX_FILE_BYTES)
    try:
        with naming_file(path), safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != f"blitz-{kind}":
                raise InputError(f"{path} is a safetensors file, but not a Blitz {kind}.")
            version = metadata.get("version", "")
            check_version(str(path), int(version) if version.isdecimal() else version, newest)
            names = file.keys()
            if foreign := {file.get_slice(name).get_dtype() for name in names} - _NUMPY_TYPES:
                stored = min(foreign).replace("BF", "bfloat").replace("F", "float").lower()
                raise InputError(f"{path} holds {stored} numbers. Convert them to float32.")
            return {name: file.get_tensor(name) for name in names}, metadata
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is cut off, damaged or not a {kind} file ({error}).") from None
