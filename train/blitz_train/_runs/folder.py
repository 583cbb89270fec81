"""A run's folder and the files in it."""

import contextlib
import dataclasses
import hashlib
import json
import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import blitz_env
from blitz_agents.internal import (
    MODEL_FILE,
    NEWEST_CHAMPION,
    POLICY_FILES,
    Network,
    file_at,
    policy_file_of,
)
from blitz_common import (
    InputError,
    check_version,
    naming_file,
    open_text,
    reading,
    remove_partial_files,
    reworded,
    write_atomically,
)
from blitz_common.tensors import read_tensors, write_tensors

_VERSION = 1
_CHAMPION, _FIRST_CHAMPION = "champion", "champion-v0"  # folders of its time name no version
_LAST_REPORTED = "last-reported"


@dataclass(frozen=True)
class CurvePoint:
    steps: int
    seconds: float  # of training; evaluating and saving are not counted
    win_rate: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class ExactPoint(CurvePoint):
    exploitability: float


def _read_point(fields: dict[str, Any]) -> CurvePoint:
    kind: Any = ExactPoint if "exploitability" in fields else CurvePoint
    return kind(**fields | {"interval": tuple(fields["interval"])})


class Checkpoint(NamedTuple):
    arrays: dict[str, np.ndarray]
    steps: int
    seconds: float


def write_document(path: Path, kind: str, content: Mapping[str, Any]) -> None:
    header = {"format": kind, "version": _VERSION, "blitz": blitz_env.__version__}
    write_atomically(path, json.dumps(header | dict(content), indent=1) + "\n")


def read_document(path: Path, kind: str, *keys: str) -> dict[str, Any]:
    """A versioned JSON file that must have these keys."""
    try:
        with open_text(path) as file:
            content = json.load(file)
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    if not isinstance(content, dict) or content.get("format") != kind:
        raise InputError(f"{path} is not a {kind} file")
    check_version(str(path), content.get("version"), _VERSION)
    if missing := [key for key in keys if key not in content]:
        raise InputError(f"{path} is damaged: it has no {missing[0]!r}")
    return content


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder and keep other processes out. The system unlocks it if this one is killed."""
    with naming_file(folder):
        folder.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another process is working in {folder}") from None
        except OSError:
            pass  # some network file systems have no locks
        remove_partial_files(folder)
        yield
    finally:
        os.close(descriptor)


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

    @property
    def policy(self) -> Path:
        """The policy file or ONNX file that is here, or else where a policy file would be."""
        return file_at(self.path) if self.path.is_dir() else self.path / POLICY_FILES[0]

    def write_policy(self, agent: Network) -> None:
        earlier, file = self.policy, self.policy.with_suffix(agent.suffix)
        agent.save(file)
        if earlier != file:
            earlier.unlink(missing_ok=True)

    def set_policy_aside(self) -> None:
        if self.policy.is_file():
            self.policy.replace(self.policy.with_stem(_LAST_REPORTED))

    def is_taken(self) -> bool:
        """Whether a new run here would overwrite something."""
        files = self.settings, self.metrics, self.checkpoint, self.policy, self.plot, self.sb3_model
        return any(
            file.exists()
            for file in (*files, *self.path.glob(f"{_LAST_REPORTED}.*"), self.opponents)
        )

    def would_start_over(self) -> bool:
        """Whether resuming would replace a policy with one trained from nothing."""
        unfinished = not self.read_metrics().get("finished")
        return unfinished and self.policy.is_file() and not self.checkpoint.is_file()

    def freeze(self, opponent: str) -> str:
        """A name that goes on meaning the same agent.

        That is the run's own copy of a policy file, or the version of the champion it began with.
        """
        if opponent.strip().lower() == _CHAMPION:
            return str(read_document(self.settings, "blitz-run").get(_CHAMPION, _FIRST_CHAMPION))
        digest = hashlib.sha256(os.fsencode(opponent)).hexdigest()[:16]
        copies = (self.opponents / f"{digest}{Path(name).suffix}" for name in POLICY_FILES)
        if not (copy := next(filter(Path.is_file, copies), None)):
            if not (file := policy_file_of(opponent)):
                return opponent
            suffix = ".onnx" if file.suffix.lower() == ".onnx" else ".safetensors"
            write_atomically(copy := self.opponents / f"{digest}{suffix}", file.read_bytes())
        return str(copy)

    def write_config(self, config: Mapping[str, Any]) -> None:
        write_document(self.settings, "blitz-run", {"config": config, _CHAMPION: NEWEST_CHAMPION})

    def read_config(self) -> dict[str, Any]:
        if not self.settings.is_file():
            raise InputError(f"There is no run to resume in {self.path}")
        with reading(self.settings):
            return dict(read_document(self.settings, "blitz-run", "config")["config"])

    def write_metrics(self, curve: list[CurvePoint], **outcome: Any) -> None:
        points = [dataclasses.asdict(point) for point in curve]
        write_document(self.metrics, "blitz-metrics", {"curve": points, **outcome})

    def read_metrics(self) -> dict[str, Any]:
        if not self.metrics.is_file():
            return {"curve": []}
        metrics = read_document(self.metrics, "blitz-metrics", "curve")
        with reading(self.metrics):
            curve = list(map(_read_point, metrics["curve"]))
        return metrics | {"curve": curve}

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
