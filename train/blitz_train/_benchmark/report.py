"""Writes a benchmark's results: JSON, CSV, figures and the Markdown that shows them."""

import csv
import io
from collections.abc import Iterator
from typing import Any

from blitz_common import printable, write_atomically
from blitz_common.figures import save

from .._runs.folder import write_document
from .figures import draw_figures
from .markdown import write_report
from .store import Store
from .suite import OPPONENTS
from .summary import Row

_FORMULA_STARTS = ("=", "+", "-", "@")
_SCORE = ("seeds", "iqm", "low", "high", "interval_over")
_COLUMNS = {
    "runs": ("seed", "steps", "seconds", *(f"against_{name}" for name in OPPONENTS), "error"),
    "curves": ("seed", "steps", "seconds", "win_rate", "low", "high"),
    "summary": ("opponent", *_SCORE),
    "comparisons": ("opponent", "chance", "low", "high"),
    "cross_play": ("opponent", *_SCORE),
}


def write_results(results: dict[str, Any], store: Store) -> None:
    write_document(store.results, "blitz-benchmark", results)
    tables = results | {"runs": _runs(results), "curves": _points(results)}
    for name, path in store.tables.items():
        text, columns = io.StringIO(), ("algorithm", "players", *_COLUMNS[name])
        rows = ([_cell(row.get(column)) for column in columns] for row in tables[name])
        csv.writer(text).writerows([columns, *rows])
        write_atomically(path, text.getvalue())
    for players in results["suite"]["players"]:
        for name, figure in draw_figures(results, players):
            for suffix in ("png", "pdf"):
                save(figure, store.figures / f"{name}-{players}p.{suffix}")
    write_atomically(store.report, write_report(results))


def _runs(results: dict[str, Any]) -> Iterator[Row]:
    for run in results["runs"]:
        yield run | {f"against_{name}": each["win_rate"] for name, each in run["scores"].items()}
    yield from results["failures"]


def _points(results: dict[str, Any]) -> Iterator[Row]:
    for run in results["runs"]:
        for point in run["curve"]:
            yield run | point | dict(zip(("low", "high"), point["interval"], strict=True))


def _cell(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value).strip()
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text
