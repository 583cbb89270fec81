"""A run's folder and the files in it."""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np
from pydantic import Field

from blitz_agents.internal import MODEL_FILE, POLICY_FILES, Player, file_at, policy_file_of
from blitz_common import (
    InputError,
    naming_file,
    reading,
    remove_partial_files,
    reworded,
    write_atomically,
)
from blitz_common.models import Document
from blitz_common.tensors import read_tensors, write_tensors

from .._migrations.runs import migrate_run

_VERSION = 1
_LAST_REPORTED = "last-reported"

Digests = dict[str, dict[str, str]]  # by a setting's text, and then by the file or module behind it


@dataclass(frozen=True)
class CurvePoint:
    steps: int
    seconds: float  # of training; evaluating and saving are not counted
    win_rate: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class ExactPoint(CurvePoint):
    exploitability: float


class RunRecord(Document):
    """What a run is made from. `champion` and `view` are the versions that it began with."""

    FORMAT = "blitz-run"
    config: dict[str, Any]
    champion: str
    view: str
    digests: Digests = Field(default_factory=dict)


class Metrics(Document):
    FORMAT = "blitz-metrics"
    curve: list[ExactPoint | CurvePoint]
    finished: bool = False  # with learning
    results: list[dict[str, Any]] = Field(default_factory=list)


class Checkpoint(NamedTuple):
    arrays: dict[str, np.ndarray]
    steps: int
    seconds: float


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder and keep other processes out. The system unlocks it if this one is killed."""
    with naming_file(folder):
        folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / ".lock", blocking=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise InputError(f"Another process is working in {folder}") from None
    try:
        remove_partial_files(folder)
        yield
    finally:
        lock.release()


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings = path / "settings.json"
        self.metrics = path / "metrics.json"
        self.checkpoint = path / "checkpoint.safetensors"
        self.plot = path / "curve.png"
        self.logs = path / "tensorboard"
        self.sb3_model = path / MODEL_FILE
        self.exploit = path / "exploit.json"
        self.opponents = path / "opponents"
        # For an agent that no policy file can hold.
        self.weights = path / "weights.safetensors"
        self.pickle = path / "agent.pickle"

    @property
    def policy(self) -> Path:
        """The policy file or ONNX file that is here, or else where a policy file would be."""
        return file_at(self.path) if self.path.is_dir() else self.path / POLICY_FILES[0]

    def write_policy(self, agent: Player) -> None:
        earlier, file = self.policy, self.policy.with_suffix(str(agent.suffix))
        agent.save(file)
        for stale in {earlier, self.weights, self.pickle} - {file}:
            stale.unlink(missing_ok=True)

    def set_policy_aside(self) -> None:
        if self.policy.is_file():
            self.policy.replace(self.policy.with_stem(_LAST_REPORTED))

    def agent_files(self) -> list[Path]:
        """The files here that hold what has been learnt, the most useful first."""
        files = self.policy, self.weights, self.pickle, *self.path.glob(f"{_LAST_REPORTED}.*")
        return [file for file in files if file.is_file()]

    def is_taken(self) -> bool:
        """Whether a new run here would overwrite something."""
        files = self.settings, self.metrics, self.checkpoint, self.plot, self.sb3_model
        return any(file.exists() for file in (*files, *self.agent_files(), self.opponents))

    def has_work(self) -> bool:
        return self.checkpoint.is_file() or bool(self.agent_files())

    def is_finished(self) -> bool:
        return self.read_metrics().finished and self.policy.is_file()

    def would_start_over(self) -> bool:
        """Whether resuming would replace an agent with one trained from nothing."""
        return self.has_work() and not self.checkpoint.is_file() and not self.is_finished()

    def keep_copy(self, agent: str) -> None:
        """If the name means a file, copy that, so that it cannot change under the run."""
        if not self._copy_of(agent) and (file := policy_file_of(agent)):
            suffix = ".onnx" if file.suffix.lower() == ".onnx" else ".safetensors"
            write_atomically(self._copy_path(agent, suffix), file.read_bytes())

    def frozen(self, agent: str) -> str:
        """A name that goes on meaning the same agent: its copy here, or its version."""
        if agent.strip().lower() == "champion":
            return self.read_record().champion
        return str(self._copy_of(agent) or agent)

    def _copy_of(self, agent: str) -> Path | None:
        copies = (self._copy_path(agent, Path(name).suffix) for name in POLICY_FILES)
        return next(filter(Path.is_file, copies), None)

    def _copy_path(self, agent: str, suffix: str) -> Path:
        return self.opponents / f"{hashlib.sha256(os.fsencode(agent)).hexdigest()[:16]}{suffix}"

    def read_record(self) -> RunRecord:
        if not self.settings.is_file():
            raise InputError(f"There is no run to resume in {self.path}")
        return RunRecord.read(self.settings, migrate_run)

    def read_metrics(self) -> Metrics:
        return Metrics.read(self.metrics) if self.metrics.is_file() else Metrics(curve=[])

    def write_checkpoint(self, checkpoint: Checkpoint) -> None:
        arrays, steps, seconds = checkpoint
        header = {"format": "blitz-checkpoint", "version": _VERSION}
        write_tensors(self.checkpoint, arrays, **header, steps=steps, seconds=seconds)

    def read_checkpoint(self) -> Checkpoint | None:
        if not self.checkpoint.is_file():
            return None
        with reworded(after=f" To train from the start, delete it and {self.policy.name}."):
            arrays, metadata = read_tensors(self.checkpoint, "checkpoint", _VERSION)
        with reading(self.checkpoint):
            return Checkpoint(arrays, int(metadata["steps"]), float(metadata["seconds"]))
