"""Writes a benchmark's results: JSON, CSV, figures and the Markdown that shows them."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from blitz_common import printable, write_atomically
from blitz_common.figures import save

from .._runs.folder import write_document
from .._runs.plots import warning_on_failure
from .figures import figures_for
from .markdown import write_report
from .store import Store
from .summary import Row, is_exact

_FORMULA_STARTS = ("=", "+", "-", "@")
_SCORE = ("seeds", "iqm", "low", "high", "interval_over")


def _columns(results: dict[str, Any]) -> dict[str, tuple[str, ...]]:
    """Those of each table that this kind of benchmark has, after the algorithm and the players."""
    exact = is_exact(results)
    columns = {
        "runs": ("seed", "steps", "seconds", *_score_columns(results).values(), "error"),
        "curves": ("seed", "steps", "seconds", results["measure"], "low", "high"),
        "summary": ("opponent", *_SCORE, "samples" if exact else "trained_against"),
        "comparisons": ("opponent", "chance", "low", "high"),
    }
    if exact:
        return columns | {"references": ("exploitability", "samples", "seconds")}
    return columns | {"cross_play": ("opponent", *_SCORE), "ranking": _SCORE}


def _score_columns(results: dict[str, Any]) -> dict[str, str]:
    exact = is_exact(results)
    return {name: "exploitability" if exact else f"against_{name}" for name in results["opponents"]}


def write_results(results: dict[str, Any], store: Store) -> None:
    write_document(store.results, "blitz-benchmark", results)
    tables = results | {"runs": _runs(results), "curves": _points(results)}
    for name, columns in _columns(results).items():
        _write_table(store.tables[name], ("algorithm", "players", *columns), tables[name])
    write_atomically(store.report, write_report(results))
    for players in results["suite"]["players"]:
        for name, draw in figures_for(results, players).items():
            path = store.figures / f"{name}-{players}p.png"
            with warning_on_failure(path):
                figure = draw(results, players)
                save(figure, path)
                save(figure, path.with_suffix(".pdf"))


def _write_table(path: Path, columns: tuple[str, ...], rows: Iterable[Row]) -> None:
    text, lines = io.StringIO(), ([row.get(column) for column in columns] for row in rows)
    csv.writer(text).writerows(map(_cell, line) for line in (columns, *lines))
    # Excel takes a file for UTF-8 only if it has a byte-order mark, which plain ASCII can spare.
    content = text.getvalue()
    write_atomically(path, content.encode("ascii" if content.isascii() else "utf-8-sig"))


def _runs(results: dict[str, Any]) -> Iterator[Row]:
    columns, measure = _score_columns(results), results["measure"]
    for run in results["runs"]:
        yield run | {columns[name]: score[measure] for name, score in run["scores"].items()}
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
