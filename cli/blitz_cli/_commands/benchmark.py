from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

import blitz_train
from blitz_common import printable

from .._options import INTERRUPTED, Ray, Workers
from .._output import new_table, plain, say

_SOME_FAILED = 1


def command(
    suite: Annotated[str, typer.Argument(help="quick, full, exact, or a suite file in TOML.")],
    add: Annotated[
        list[str] | None,
        typer.Option(metavar="ALGO", help="One more algorithm, like my_module:train. Repeatable."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="By default, runs/benchmark-SUITE.")] = None,
    ray: Ray = None,
    workers: Workers = None,
) -> None:
    """Train algorithms on one budget, and write a report. Run it again to go on, or to add runs."""
    try:
        result = blitz_train.benchmark(
            suite, add=add or (), out=out, ray=ray, workers=workers, progress=say
        )
    except KeyboardInterrupt:
        say("Stopped. Finished runs are kept: run the same command to go on.")
        raise typer.Exit(INTERRUPTED) from None
    headings, *rows = result.score_table()
    table = new_table(*headings)
    for row in rows:
        table.add_row(*map(plain, row))
    if rows:
        caption, *footnotes = result.notes()
        print(caption)
        Console().print(table)
        for footnote in footnotes:
            print(footnote)
    print(printable(f"Report: {result.report}"))
    if result.failures:
        say(f"Failed jobs: {len(result.failures):,}. The report lists them.")
        raise typer.Exit(_SOME_FAILED)
