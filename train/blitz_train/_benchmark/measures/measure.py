"""All that depends on what a benchmark measures."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from blitz_common.jobs import Runner

from ..._runs.plan import Plan, parse_plan
from ..._runs.train import TrainingResult
from ..inputs import Inputs
from ..rows import Findings, Point, Results, Run, Score
from ..store import Store
from ..suite import Entry, Suite


@dataclass(frozen=True)
class Workplace:
    store: Store
    runner: Runner
    inputs: Inputs
    say: Callable[[str], None]


@dataclass(frozen=True)
class Measure(ABC):
    suite: Suite

    name: ClassVar[str]  # of its field in a `Reading`
    sign: ClassVar[int]  # 1 if more is better, and -1 if less is
    title: ClassVar[str]
    number: ClassVar[str]  # the format of a score
    logarithmic: ClassVar[bool]  # in figures
    defaults: ClassVar[dict[str, Any]] = {}  # of a suite's keys
    columns: ClassVar[dict[str, tuple[str, ...]]]  # that it adds to the CSV files, by their names

    @property
    @abstractmethod
    def opponents(self) -> tuple[str, ...]:
        """The names of a run's scores. Curves and comparisons use the first."""

    def run_settings(self, players: int) -> dict[str, Any]:
        """The training settings that all algorithms get alike."""
        shared = self.suite.model_dump(include={"steps", "curve_points", "curve_matches"})
        rules = dataclasses.asdict(self.suite.rules_for(players))
        return shared | {"rules": rules, "eval_matches": 0}

    def plan(self, entry: Entry, players: int) -> Plan:
        plan = parse_plan(self.run_settings(players), entry.model_dump(exclude={"label"}))
        return plan.with_agents(self.suite.versioned)

    @abstractmethod
    def scores(
        self, result: TrainingResult, players: int, agents: dict[str, str]
    ) -> dict[str, Score]:
        """Called in a run's job. `agents` says how the suite's opponents are loaded there."""

    @abstractmethod
    def curve(self, result: TrainingResult) -> list[Point]: ...

    @abstractmethod
    def compare(self, runs: list[Run], workplace: Workplace) -> Findings:
        """Do the jobs that follow the training."""

    @abstractmethod
    def table(self, results: Results) -> list[list[str]]:
        """For the terminal and the report: headings, then rows that begin with a label."""

    @abstractmethod
    def method(self) -> str:
        """For the report: how a score comes about."""

    @abstractmethod
    def sections(self, results: Results, players: int) -> Iterator[str]:
        """For the report: what follows the table, given the results at one table size."""

    @abstractmethod
    def score_column(self, opponent: str) -> str:
        """Its heading in runs.csv."""

    @abstractmethod
    def quantity(self, opponent: str) -> str:
        """What a score is, as on a figure's axis."""

    @abstractmethod
    def guides(self, results: Results, players: int) -> dict[str, float]:
        """The scores at which figures draw a named line."""
