import sys
from pathlib import Path
from typing import Annotated

import typer

from .._job_options import Ray, Workers

_SOME_FAILED = 1


def command(
    suite: Annotated[str, typer.Argument(help="quick, full, or a suite file in TOML.")],
    out: Annotated[Path | None, typer.Option(help="By default, runs/benchmark-SUITE.")] = None,
    ray: Ray = None,
    workers: Workers = None,
) -> None:
    """Train algorithms on one budget, and write a report. Run it again to go on after a stop."""
    from rich.console import Console

    import blitz_train
    from blitz_env._checks import printable
    from blitz_train._benchmark.markdown import score_text
    from blitz_train._benchmark.suite import OPPONENTS

    from .._app import INTERRUPTED
    from .._output import new_table, plain

    def say(line: str) -> None:
        print(printable(line), file=sys.stderr, flush=True)

    try:
        result = blitz_train.benchmark(suite, out=out, ray=ray, workers=workers, progress=say)
    except KeyboardInterrupt:
        say("Stopped. Finished runs are kept: run the same command to go on.")
        raise typer.Exit(INTERRUPTED) from None
    scores: dict[tuple[str, int, int], list[str]] = {}
    for row in result.summary:
        key = row["algorithm"], row["players"], row["seeds"]
        scores.setdefault(key, []).append(score_text(row))
    table = new_table("algorithm", "players", "seeds", *(f"against {name}" for name in OPPONENTS))
    for key, texts in scores.items():
        table.add_row(*map(plain, key), *texts)
    if scores:
        print("Matches won: interquartile means over seeds, with 95% intervals")
        Console().print(table)
    if any(row["interval_over"] == "deals" for row in result.summary):
        print("† One seed, or all scored alike: the interval is over the deals.")
    print(printable(f"Report: {result.report}"))
    if result.failures:
        say(f"Failed jobs: {len(result.failures):,}. The report lists them.")
        raise typer.Exit(_SOME_FAILED)
