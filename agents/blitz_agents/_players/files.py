"""Agents in files: a policy, ONNX, strategy or mixture file, or the run folder that holds one."""

from pathlib import Path

from blitz_common import InputError, check_size
from blitz_common.origins import file_digest
from blitz_common.tensors import MAX_FILE_BYTES, kind_of

from .agent import Player
from .network import MAX_NETWORK_BYTES, ONNX_SUFFIX, is_onnx
from .onnx_model import read_onnx
from .policy import Mlp, read_policy
from .strategy import SOLUTION, STRATEGY, read_strategy

MIXTURE = "mixture"  # a kind of file
POLICY_FILES = (f"policy{Mlp.suffix}", f"policy{ONNX_SUFFIX}")  # in a run folder


def file_at(path: Path) -> Path:
    """A run folder stands for its policy file."""
    if not path.is_dir():
        return path
    return next(
        (path / name for name in POLICY_FILES if (path / name).exists()), path / POLICY_FILES[0]
    )


def read_agent(path: Path, seed: int = 0) -> Player:
    if not (file := file_at(path)).is_file():
        raise InputError(f"There is no policy file at {file}")
    check_size(file, MAX_FILE_BYTES)
    agent: Player
    if (kind := kind_of(file)) in (STRATEGY, SOLUTION):
        agent = read_strategy(file, kind, seed)
    elif kind == MIXTURE:
        from .mixture import read_mixture  # which loads its members

        agent = read_mixture(file, seed)
    else:
        check_size(file, MAX_NETWORK_BYTES)
        agent = read_onnx(file, seed) if is_onnx(file) else read_policy(file, seed)
    agent.name, agent.digests = str(path), {file.name: file_digest(file)}
    return agent
