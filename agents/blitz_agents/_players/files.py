"""Agents in files: a policy file or an ONNX file, or the run folder that holds one."""

from pathlib import Path

from blitz_common import InputError

from .network import ONNX_SUFFIX, Network, is_onnx
from .onnx_policy import read_onnx
from .policy import Policy, read_policy

POLICY_FILES = (f"policy{Policy.suffix}", f"policy{ONNX_SUFFIX}")  # in a run folder
_MAX_BYTES = 2**30


def file_at(path: Path) -> Path:
    """A run folder stands for its policy file."""
    if not path.is_dir():
        return path
    return next(
        (path / name for name in POLICY_FILES if (path / name).exists()), path / POLICY_FILES[0]
    )


def read_network(path: Path, seed: int = 0) -> Network:
    if not (file := file_at(path)).is_file():
        raise InputError(f"There is no policy file at {file}")
    if file.stat().st_size > _MAX_BYTES:
        raise InputError(f"{file} is larger than the {_MAX_BYTES // 2**30} GiB a policy may be")
    network = read_onnx(file, seed) if is_onnx(file) else read_policy(file, seed)
    network.name = str(path)
    return network
