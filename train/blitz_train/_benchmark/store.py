"""A benchmark's folder, and the finished work that it keeps."""

import dataclasses
import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from blitz_agents.internal import file_at
from blitz_common import InputError, reworded, write_atomically

from .._algorithms import BUILT_IN, find_algorithm
from .._runs.folder import read_document, write_document
from .._runs.plan import difference
from .suite import Shared, Suite, Trial

_RECORD_KEYS = ("steps", "seconds", "scores", "curve", "has_policy", "machine")
_TABLES = ("runs", "curves", "summary", "comparisons", "cross_play", "ranking", "references")


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.suite, self.pairings = path / "suite.json", path / "pairings.json"
        self.runs, self.figures = path / "runs", path / "figures"
        self.report, self.results = path / "report.md", path / "results.json"
        self.references = path / "references.json"
        self.tables = {name: path / f"{name}.csv" for name in _TABLES}

    def claim(self, suite: Suite) -> Suite:
        """Mark the folder as this suite's, unless it holds somebody else's work.

        The suite may add to the one that is here. It comes back with its additions last, so that
        finished runs keep their folders and their partners in cross-play.
        """
        if self.suite.exists():
            stored = _up_to_date(read_document(self.suite, "blitz-suite", "suite")["suite"])
            suite = _stored_first(suite, stored)
            if found := difference(_by_label(stored), _by_label(_start_of(suite, stored))):
                raise InputError(
                    f"{self.path} holds a different suite: {found}. Only seeds, table sizes and "
                    "algorithms can be added to it. Choose another --out."
                )
        else:
            files = self.pairings, self.references, self.report, self.results, *self.tables.values()
            if taken := [each for each in (self.runs, self.figures, *files) if each.exists()]:
                raise InputError(f"A benchmark would overwrite {taken[0]}. Choose another --out.")
        write_document(self.suite, "blitz-suite", {"suite": suite.to_dict()})
        return suite

    def folder(self, trial: Trial) -> Path:
        return self.runs / trial.key

    def policy(self, trial: Trial) -> Path:
        return file_at(self.folder(trial))

    def read_record(self, trial: Trial) -> dict[str, Any] | None:
        """A finished run's results, or None if it has yet to be made."""
        file = self.folder(trial) / "result.json"
        if not file.is_file():
            return None
        with reworded(after=" (Delete the file to make that run again.)"):
            stored = read_document(file, "blitz-benchmark-run", *_RECORD_KEYS)
        if stored["has_policy"] and not self.policy(trial).is_file():
            return None
        return {key: stored[key] for key in _RECORD_KEYS}

    def clear(self, trial: Trial) -> None:
        if self.folder(trial).exists():
            shutil.rmtree(self.folder(trial))

    def write_record(
        self, trial: Trial, record: dict[str, Any], policy: tuple[str, bytes] | None
    ) -> None:
        if policy:
            write_atomically(self.folder(trial) / policy[0], policy[1])
        write_document(self.folder(trial) / "result.json", "blitz-benchmark-run", record)

    def write_failure(self, trial: Trial, text: str) -> None:
        write_atomically(self.folder(trial) / "error.txt", text.encode(errors="replace"))

    def read_pairings(self) -> dict[str, Any]:
        if not self.pairings.is_file():
            return {}
        return dict(read_document(self.pairings, "blitz-pairings", "played")["played"])

    def write_pairings(self, played: dict[str, Any]) -> None:
        write_document(self.pairings, "blitz-pairings", {"played": played})

    def read_references(self) -> dict[str, Any]:
        if not self.references.is_file():
            return {}
        return dict(read_document(self.references, "blitz-references", "scored")["scored"])

    def write_references(self, scored: dict[str, Any]) -> None:
        write_document(self.references, "blitz-references", {"scored": scored})


def _up_to_date(stored: dict[str, Any]) -> dict[str, Any]:
    """With the defaults of settings that are newer than the folder."""

    def defaults(settings: Any) -> dict[str, Any]:
        return dict(json.loads(json.dumps(dataclasses.asdict(settings()))))

    def completed(entry: dict[str, Any]) -> dict[str, Any]:
        known = (
            defaults(find_algorithm(entry["algo"]).settings) if entry["algo"] in BUILT_IN else {}
        )
        return entry | {"options": known | entry["options"]}

    return defaults(Shared) | stored | {"algorithms": list(map(completed, stored["algorithms"]))}


def _stored_first(suite: Suite, stored: dict[str, Any]) -> Suite:
    def ordered(asked: Iterable[Any], known: list[Any]) -> tuple[Any, ...]:
        return tuple(sorted(asked, key=lambda each: [*known, each].index(each)))

    labels = ordered(suite.algorithms, [each["label"] for each in stored["algorithms"]])
    shared = dataclasses.replace(
        suite.shared,
        seeds=ordered(suite.shared.seeds, stored["seeds"]),
        players=ordered(suite.shared.players, stored["players"]),
    )
    return Suite(shared, suite.rules, {label: suite.algorithms[label] for label in labels})


def _start_of(suite: Suite, stored: dict[str, Any]) -> dict[str, Any]:
    """The suite without what it adds."""
    asked = suite.to_dict()
    return asked | {
        key: asked[key][: len(stored[key])] for key in ("seeds", "players", "algorithms")
    }


def _by_label(suite: dict[str, Any]) -> dict[str, Any]:
    settings = {each["label"]: each for each in suite["algorithms"]}
    return suite | {"algorithms": list(settings), "settings": settings}
