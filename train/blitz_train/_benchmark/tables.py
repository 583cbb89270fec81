"""The results as CSV files."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from blitz_common import printable, write_atomically

from .measures import Measure
from .rows import Results
from .store import Store

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_tables(measure: Measure, results: Results, store: Store) -> None:
    scores = map(measure.score_column, results.opponents)
    columns = {
        "runs": ("seed", "steps", "seconds", *scores, "error"),
        "curves": ("seed", "steps", "seconds", measure.name, "low", "high"),
        "summary": ("opponent", "seeds", "iqm", "low", "high", "interval_over"),
        "comparisons": ("opponent", "chance", "low", "high"),
    }
    rows = dict(results) | {"runs": _runs(measure, results), "curves": _points(results)}
    for name in columns | measure.columns:
        headings = "algorithm", "players", *columns.get(name, ()), *measure.columns.get(name, ())
        _write_table(store.tables[name], headings, map(dict, rows[name]))


def _runs(measure: Measure, results: Results) -> Iterator[dict[str, Any]]:
    for run in results.runs:
        yield dict(run) | {measure.score_column(k): score.value for k, score in run.scores.items()}
    yield from map(dict, results.failures)


def _points(results: Results) -> Iterator[dict[str, Any]]:
    for run in results.runs:
        for point in run.curve:
            yield dict(run) | dict(point) | {"low": point.interval[0], "high": point.interval[1]}


def _write_table(path: Path, columns: tuple[str, ...], rows: Iterable[dict[str, Any]]) -> None:
    text, lines = io.StringIO(), ([row.get(column) for column in columns] for row in rows)
    csv.writer(text).writerows(map(_cell, line) for line in (columns, *lines))
    # Excel takes a file for UTF-8 only if it has a byte-order mark, which plain ASCII can spare.
    content = text.getvalue()
    write_atomically(path, content.encode("ascii" if content.isascii() else "utf-8-sig"))


def _cell(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value).strip()
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text
