"""What subcommands print. Users' names go through `plain`, so they are never read as markup."""

import contextlib
import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from blitz_agents import Evaluation
from blitz_env._checks import printable


def plain(text: object) -> Text:
    return Text(printable(str(text)))


def quiet_stdout() -> contextlib.AbstractContextManager[object]:
    """Send what users' agents print to standard error, to keep `--json` clean."""
    return contextlib.redirect_stdout(sys.stderr)


def new_table(first: str, *numbers: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column(first, overflow="fold")
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def show_evaluations(results: Sequence[Evaluation]) -> None:
    """One agent's results against one opponent after another."""
    table = new_table(
        "against", "wins", "95% interval", "fair\nshare", "mean\nplace",
        "knocks\n(rounds)", "at\nvalue", "knock\nfails",
    )  # fmt: skip
    for result in results:
        low, high = result.interval
        table.add_row(
            plain(result.opponent),
            f"[bold]{result.win_rate:.1%}",
            f"{low:.1%}–{high:.1%}",
            f"{result.fair_share:.1%}",
            f"{result.mean_place:.2f}",
            f"{result.knock_rate:.1%}",
            "-" if result.mean_knock_value is None else f"{result.mean_knock_value:.1f}",
            "-" if result.knock_failure_rate is None else f"{result.knock_failure_rate:.1%}",
        )
    first, console = results[0], Console()
    heading = f"{first.agent}: {first.matches:,} matches, {first.rules.players} players"
    console.print(plain(heading), soft_wrap=True)
    console.print(table)
