"""A benchmark's folder, and the finished work that it keeps."""

import shutil
from pathlib import Path
from typing import Any

from blitz_agents._policy_file import POLICY_FILE
from blitz_env._files import write_atomically

from .._folder import read_document, write_document
from .suite import Suite, Trial

_RECORD_KEYS = ("steps", "seconds", "scores", "curve", "has_policy", "machine")


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.suite, self.pairings = path / "suite.json", path / "pairings.json"
        self.runs, self.figures = path / "runs", path / "figures"
        self.report, self.results = path / "report.md", path / "results.json"
        self.tables = {
            name: path / f"{name}.csv"
            for name in ("runs", "curves", "summary", "comparisons", "cross_play")
        }

    def claim(self, suite: Suite) -> None:
        """Mark the folder as this suite's, unless it holds somebody else's work."""
        asked = suite.to_dict()
        if not self.suite.exists():
            ours = self.pairings, self.runs, self.figures, self.report, self.results
            if taken := [each for each in (*ours, *self.tables.values()) if each.exists()]:
                raise ValueError(f"A benchmark would overwrite {taken[0]}. Choose another --out.")
            write_document(self.suite, "blitz-suite", {"suite": asked})
            return
        stored = read_document(self.suite, "blitz-suite", "suite")["suite"]
        if difference := _difference(stored, asked, "suite"):
            raise ValueError(
                f"{self.path} holds a different suite: {difference}. Choose another --out."
            )

    def folder(self, trial: Trial) -> Path:
        return self.runs / trial.key

    def policy(self, trial: Trial) -> Path:
        return self.folder(trial) / POLICY_FILE

    def read_record(self, trial: Trial) -> dict[str, Any] | None:
        """A finished run's results, or None if it has yet to be made."""
        file = self.folder(trial) / "result.json"
        if not file.is_file():
            return None
        try:
            stored = read_document(file, "blitz-benchmark-run", *_RECORD_KEYS)
        except ValueError as error:
            raise ValueError(f"{error} (Delete the file to make that run again.)") from None
        if stored["has_policy"] and not self.policy(trial).is_file():
            return None
        return {key: stored[key] for key in _RECORD_KEYS}

    def clear(self, trial: Trial) -> None:
        if self.folder(trial).exists():
            shutil.rmtree(self.folder(trial))

    def write_record(self, trial: Trial, record: dict[str, Any], policy: bytes | None) -> None:
        if policy:
            write_atomically(self.policy(trial), policy)
        write_document(self.folder(trial) / "result.json", "blitz-benchmark-run", record)

    def write_failure(self, trial: Trial, text: str) -> None:
        write_atomically(self.folder(trial) / "error.txt", text.encode(errors="replace"))

    def read_pairings(self) -> dict[str, Any]:
        if not self.pairings.is_file():
            return {}
        return dict(read_document(self.pairings, "blitz-pairings", "played")["played"])

    def write_pairings(self, played: dict[str, Any]) -> None:
        write_document(self.pairings, "blitz-pairings", {"played": played})


def _difference(old: Any, new: Any, name: str) -> str | None:
    """The first place where two settings differ, in words."""
    if old == new:
        return None
    if name == "algorithms":
        old, new = ({each["label"]: each for each in side} for side in (old, new))
        if list(old) != list(new):
            old, new = list(old), list(new)
    if isinstance(old, dict) and isinstance(new, dict):
        found = (_difference(old.get(key), new.get(key), key) for key in old | new)
        return next(filter(None, found), None)
    return f"it has {name} = {old!r}, not {new!r}"
