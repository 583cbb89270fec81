"""What subcommands print. Users' names go through `plain`, so they are never read as markup."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence

import typer
from rich import box
from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.table import Table
from rich.text import Text

import blitz_train
from blitz_agents import Evaluation, Exploitability, RoundEvaluation, Weakness
from blitz_common import made_for_notes, printable

from ._options import INTERRUPTED

_LOGGED_LINES = 5


def plain(text: object) -> Text:
    return Text(printable(str(text)))


def say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def quiet_stdout() -> contextlib.AbstractContextManager[object]:
    """Send what users' agents print to standard error, to keep `--json` clean."""
    return contextlib.redirect_stdout(sys.stderr)


def new_table(first: str, *numbers: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column(first, overflow="fold")
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _scores(result: Evaluation | RoundEvaluation) -> dict[str, str]:
    """By their headings."""
    low, high = result.interval
    if isinstance(result, RoundEvaluation):
        interval = f"{low:+.4f} to {high:+.4f}"
        return {"reward": f"[bold]{result.mean_reward:+.4f}", "95% interval": interval}
    return {
        "wins": f"[bold]{result.win_rate:.1%}",
        "95% interval": f"{low:.1%}–{high:.1%}",
        "fair\nshare": f"{result.fair_share:.1%}",
        "mean\nplace": f"{result.mean_place:.2f}",
    }


def show_evaluations(results: Sequence[Evaluation | RoundEvaluation], by: str = "opponent") -> None:
    """One agent's results against one opponent after another, or `by` "agent" the other way."""
    first, console = results[0], Console()
    rows, title = (
        ("against", first.agent) if by == "opponent" else (by, f"Against {first.opponent}")
    )
    table = new_table(rows, *_scores(first), "knocks\n(rounds)", "at\nvalue", "knock\nfails")
    for result in results:
        table.add_row(
            plain(getattr(result, by)),
            *_scores(result).values(),
            f"{result.knock_rate:.1%}",
            "-" if result.mean_knock_value is None else f"{result.mean_knock_value:.1f}",
            "-" if result.knock_failure_rate is None else f"{result.knock_failure_rate:.1%}",
        )
    episodes = "rounds" if isinstance(first, RoundEvaluation) else "matches"
    heading = f"{title}: {first.matches:,} {episodes}, {first.rules.players} players"
    console.print(plain(f"{heading}, seed {first.seed}"), soft_wrap=True)
    console.print(table)
    show_other_games(*results)


def show_other_games(
    *results: Evaluation | RoundEvaluation | Exploitability | Weakness | blitz_train.ExploitResult,
) -> None:
    """Name both games for each agent that played another than it was made for."""
    notes = (note for each in results for note in made_for_notes(each.made_for, each.rules))
    for note in dict.fromkeys(notes):
        print(printable(note))


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[blitz_train.Progress], None]]:
    """After Ctrl-C, says how to go on and exits."""
    console, shown = Console(stderr=True), None
    columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn(elapsed_when_finished=True)
    bar = Progress(*columns, TextColumn("{task.description}", markup=False), console=console)

    def show(now: blitz_train.Progress) -> None:
        nonlocal shown
        if not bar.task_ids:
            say(f"Training {now.algo} for {now.steps:,} steps in {now.folder}")
            stack.enter_context(bar).add_task("", total=now.steps)
        # Beside a full bar, the latest point would be taken for the final result.
        point = now.point if now.steps_done < now.steps else None
        wins = f", wins {point.win_rate:.1%} against {now.against}" if point else ""
        text = printable(f"{now.steps_done:,} steps{wins}")
        bar.update(bar.task_ids[0], completed=now.steps_done, description=text)
        if now.point is not shown and not console.is_terminal:  # a log file shows no bar
            say(f"{min(now.steps_done / now.steps, 1):4.0%} {text}")
        shown = now.point

    try:
        with contextlib.ExitStack() as stack:
            yield show
    except KeyboardInterrupt as stop:
        for note in getattr(stop, "__notes__", ()):
            say(note)
        raise typer.Exit(INTERRUPTED) from None


@contextlib.contextmanager
def share_bar(title: str) -> Iterator[Callable[[float], None]]:
    """A bar for work that reports the share of it that is done. A log file gets a few lines."""
    console, logged = Console(stderr=True), 0
    columns = TextColumn(title), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=1)

        def show(share: float) -> None:
            nonlocal logged
            bar.update(task, completed=share)
            if not console.is_terminal and int(share * _LOGGED_LINES) > logged:
                logged = int(share * _LOGGED_LINES)
                say(f"{share:4.0%} {title}")

        yield show
