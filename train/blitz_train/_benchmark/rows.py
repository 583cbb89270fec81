"""What a benchmark finds: a record of each run, and the rows of its tables."""

from collections.abc import Iterable
from typing import Any, Literal, Self, TypeVar

import pydantic

from blitz_common.models import Document, Model

from .machine import Machine
from .suite import Suite

_Row = TypeVar("_Row")


class Row(Model):
    """A field that only some measures fill in is None by default, and is then not written."""

    @pydantic.model_serializer(mode="wrap")
    def _without_empty_fields(self, dump: pydantic.SerializerFunctionWrapHandler) -> Any:
        fields = type(self).model_fields
        optional = {name for name, field in fields.items() if field.default is None}
        return {k: v for k, v in dump(self).items() if v is not None or k not in optional}


class Reading(Row):
    """One measurement, under its measure's name. An exact figure is its own interval."""

    win_rate: float | None = None
    exploitability: float | None = None
    interval: tuple[float, float]

    @property
    def value(self) -> float:
        return next(each for each in (self.win_rate, self.exploitability) if each is not None)


class Score(Reading):
    opponent: str  # with its version
    samples: bool | None = None  # whether the agent samples its moves


class Point(Reading):
    steps: int
    seconds: float


class Record(Row, Document):
    """A finished run."""

    FORMAT = "blitz-benchmark-run"

    steps: int
    seconds: float
    scores: dict[str, Score]  # by the opponent's name in the suite
    curve: list[Point]
    has_policy: bool
    machine: Machine


class Where(Row):
    algorithm: str
    players: int


class Run(Record, Where):
    seed: int
    folder: str


class Failure(Where):
    seed: int | Literal["-"]
    folder: str | None = None
    error: str


class Estimate(Where):
    """An interquartile mean over seeds, with its interval."""

    opponent: str | None = None
    seeds: int
    iqm: float
    low: float
    high: float
    interval_over: Literal["seeds", "deals", "nothing"]
    samples: bool | None = None
    trained_against: bool | None = None


class CurveEstimate(Estimate):
    steps: int
    seconds: float


class Comparison(Where):
    opponent: str
    chance: float
    low: float
    high: float


class Reference(Where):
    exploitability: float
    samples: bool
    seconds: float | None


class Findings(Model):
    """What a measure adds to the runs' own scores."""

    cross_play: list[Estimate] = pydantic.Field(default_factory=list)
    ranking: list[Estimate] = pydantic.Field(default_factory=list)
    lookahead: list[Estimate] = pydantic.Field(default_factory=list)
    references: list[Reference] = pydantic.Field(default_factory=list)
    failures: list[Failure]


class Results(Findings, Document):
    """At each table size, the best algorithm comes first."""

    FORMAT = "blitz-benchmark"

    suite: Suite
    scoring_seed: int
    measure: str
    opponents: list[str]
    critic_peeks: dict[str, bool | None]  # by label; None if the algorithm does not say
    other_games: list[str]  # in words: the opponents that were made for other rules
    summary: list[Estimate]
    curves: list[CurveEstimate]
    comparisons: list[Comparison]
    runs: list[Run]

    def at(self, players: int) -> Self:
        """With only the rows of one table size."""
        tables = (*Findings.model_fields, "summary", "curves", "comparisons", "runs")
        rows = {name: select(getattr(self, name), players=players) for name in tables}
        return self.model_copy(update=rows)


def select(rows: Iterable[_Row], **wanted: Any) -> list[_Row]:
    return [row for row in rows if all(getattr(row, key) == wanted[key] for key in wanted)]
