"""A benchmark's folder, and the finished work that it keeps."""

import shutil
from pathlib import Path
from typing import Any

from pydantic import Field

from blitz_agents.internal import file_at
from blitz_common import InputError, reworded, write_atomically
from blitz_common.models import Document

from .._migrations.benchmarks import claim_today, pairings_today, references_today
from .._runs.folder import Digests
from .rows import Findings, Reading, Record, Reference
from .suite import Suite, Trial

_TABLES = ("runs", "curves", "summary", "comparisons", *Findings.model_fields.keys() - {"failures"})
DELETE_TO_REDO = " (Delete the file to make that run again.)"


class Claim(Document):
    """What the folder's results were made from."""

    FORMAT, VERSION = "blitz-suite", 2

    suite: Suite
    digests: Digests | None = None  # None if the release that began the folder kept none
    closed: str | None = None  # why no run of today can be pooled with these
    # By algorithm, the defaults that the folder began with and that have changed since.
    defaults: dict[str, dict[str, Any]] = Field(default_factory=dict)


class _Pairings(Document):
    FORMAT, VERSION = "blitz-pairings", 2

    played: dict[str, Reading]  # by the two runs' keys, with a space between


class _References(Document):
    FORMAT, VERSION = "blitz-references", 2

    scored: dict[str, Reference]


class Store:
    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file, and a benchmark needs a folder")
        self.path = path
        self.claim, self.pairings = path / "suite.json", path / "pairings.json"
        self.runs, self.figures = path / "runs", path / "figures"
        self.report, self.results = path / "report.md", path / "results.json"
        self.references = path / "references.json"
        self.tables = {name: path / f"{name}.csv" for name in _TABLES}

    def read_claim(self) -> Claim | None:
        """None for a folder that a new benchmark may use."""
        if self.claim.exists():
            return Claim.read(self.claim, claim_today)
        files = self.pairings, self.references, self.report, self.results, *self.tables.values()
        if taken := [each for each in (self.runs, self.figures, *files) if each.exists()]:
            raise InputError(f"A benchmark would overwrite {taken[0]}. Choose another --out.")
        return None

    def folder(self, trial: Trial) -> Path:
        return self.runs / trial.key

    def policy(self, trial: Trial) -> Path:
        return file_at(self.folder(trial))

    def read_record(self, trial: Trial) -> Record | None:
        """A finished run's results, or None if it has yet to be made."""
        if not (file := self.folder(trial) / "result.json").is_file():
            return None
        with reworded(after=DELETE_TO_REDO):
            record = Record.read(file)
        return None if record.has_policy and not self.policy(trial).is_file() else record

    def write_record(self, trial: Trial, record: Record, policy: tuple[str, bytes] | None) -> None:
        if policy:
            write_atomically(self.folder(trial) / policy[0], policy[1])
        record.write(self.folder(trial) / "result.json")

    def write_failure(self, trial: Trial, text: str) -> None:
        write_atomically(self.folder(trial) / "error.txt", text.encode(errors="replace"))

    def clear(self, trials: list[Trial]) -> None:
        """Remove what is left of these runs, and the pairings that they played."""
        keys, played = {trial.key for trial in trials}, self.read_pairings()
        kept = {pair: score for pair, score in played.items() if keys.isdisjoint(pair.split())}
        if kept != played:
            self.write_pairings(kept)
        for folder in filter(Path.exists, map(self.folder, trials)):
            shutil.rmtree(folder)

    def read_pairings(self) -> dict[str, Reading]:
        exists = self.pairings.is_file()
        return _Pairings.read(self.pairings, pairings_today).played if exists else {}

    def write_pairings(self, played: dict[str, Reading]) -> None:
        _Pairings(played=played).write(self.pairings)

    def read_references(self) -> dict[str, Reference]:
        exists = self.references.is_file()
        return _References.read(self.references, references_today).scored if exists else {}

    def write_references(self, scored: dict[str, Reference]) -> None:
        _References(scored=scored).write(self.references)
