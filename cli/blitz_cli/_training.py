"""Running a training plan behind a progress bar."""

import shlex
import sys

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from blitz_env._checks import printable
from blitz_train._folder import CurvePoint, RunFolder
from blitz_train._plan import Plan
from blitz_train._train import TrainingResult, execute

from ._app import INTERRUPTED


def train_with_progress(plan: Plan, folder: RunFolder, resume: bool) -> TrainingResult:
    """After Ctrl-C, says how to go on and exits."""
    console = Console(stderr=True)
    columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn(elapsed_when_finished=True)
    bar = Progress(*columns, TextColumn("{task.description}", markup=False), console=console)
    task, shown = bar.add_task("starting", total=plan.run.steps), None

    def show(steps: int, total: int, point: CurvePoint | None) -> None:
        nonlocal shown
        wins = f", wins {point.win_rate:.1%} against {plan.run.against}" if point else ""
        text = printable(f"{steps:,} steps{wins}")
        bar.update(task, completed=steps, description=text)
        if point is not shown and not console.is_terminal:  # a log file shows no bar
            print(f"{min(steps / total, 1):4.0%} {text}", file=sys.stderr, flush=True)
        shown = point

    where = printable(str(folder.path))
    print(f"Training {plan.run.algo} for {plan.run.steps:,} steps in {where}", file=sys.stderr)
    try:
        with bar:
            return execute(plan, folder, resume, show)
    except KeyboardInterrupt:
        if folder.policy.is_file():
            print(f"Stopped. The policy so far is {printable(str(folder.policy))}", file=sys.stderr)
        if not folder.would_start_over():
            flags = f"--out {shlex.quote(where)} --resume"
            print(f"To go on, run this again with {flags}", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
