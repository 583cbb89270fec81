"""Algorithms × table sizes × seeds, on one budget and the same deals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from blitz_common import InputError, PathLike, require, user_path
from blitz_common.jobs import Runner, inside_job, open_runner

from .._runs.folder import locked
from .cross_play import Cell, play_cross
from .references import score_references
from .store import Store
from .suite import Suite, Trial, find_suite, read_suite
from .summary import Row, summarise
from .tables import caption, exact_table, footnotes, wins_table
from .trial import trial_job

_RUNS = Path("runs")


@dataclass(frozen=True)
class BenchmarkResult:
    folder: Path
    report: Path
    summary: list[Row]  # the rows of summary.csv
    failures: list[Row]  # each with algorithm, players, seed and error

    references: list[Row] = field(default_factory=list)  # on a small game: CFR and the baselines
    ranking: list[Row] = field(default_factory=list)  # on the full game: by cross-play
    measure: str = "win_rate"  # or on a small game, "exploitability"

    @property
    def _exact(self) -> bool:
        return self.measure == "exploitability"

    def score_table(self) -> list[list[str]]:
        """The scores as text: a row of headings, then one for each algorithm and table size."""
        if self._exact:
            return exact_table(self.summary, self.references)
        return wins_table(self.summary, self.ranking)

    def notes(self) -> list[str]:
        """What the table's numbers and marks mean."""
        return [caption(self._exact), *footnotes(self.summary + self.ranking)]


def benchmark(
    suite: PathLike | Mapping[str, Any],
    *,
    out: PathLike | None = None,
    ray: str | None = None,
    workers: int | None = None,
    progress: Callable[[str], None] | None = None,
) -> BenchmarkResult:
    """Run a suite and write its report, as `blitz benchmark` does.

    `suite` is "quick", "full", "exact", a TOML file, or a dict with such a file's keys. Runs
    that are finished in `out` are kept, also if the suite now has more seeds or algorithms.
    `progress` is called with a line of text as each one ends.
    """
    if inside_job():
        raise InputError(
            "A job cannot start a benchmark. If your algorithm's module starts one when it is "
            'imported, put that call under `if __name__ == "__main__":`.'
        )
    for module in ("torch", "tensorboard", "matplotlib"):
        require(module, "train")
    from .report import write_results

    checked, say = read_suite(suite), progress or (lambda line: None)
    name = "suite" if isinstance(suite, Mapping) else find_suite(suite).stem
    store = Store(_RUNS / f"benchmark-{name}" if out is None else user_path(out))
    if store.path.exists() and not store.path.is_dir():
        raise InputError(f"{store.path} is a file, and a benchmark needs a folder")

    with open_runner(ray, workers) as runner, locked(store.path):
        checked = store.claim(checked)
        failures = _train(checked, store, runner, say)
        finished = [(t, record) for t in checked.trials() if (record := store.read_record(t))]
        cells: Mapping[Cell, list[Row]] = {}
        references: list[Row] = []
        if checked.exact:
            references, also_failed = score_references(checked, store, runner, say)
        else:
            with_policy = [trial for trial, record in finished if record["has_policy"]]
            cells, also_failed = play_cross(checked, store, with_policy, runner, say)
        runs = [_describe(trial) | record for trial, record in finished]
        results = summarise(checked, runs, cells, references, failures + also_failed)
        write_results(results, store)
    # Version 1 of a suite ranks by its first opponent, and its table is as it always was.
    ranking = results["ranking"] if checked.shared.version > 1 else []
    return BenchmarkResult(
        store.path, store.report, results["summary"], results["failures"], references, ranking,
        checked.measure,
    )  # fmt: skip


def _describe(trial: Trial) -> Row:
    where = {"algorithm": trial.label, "players": trial.players, "seed": trial.seed}
    return where | {"folder": f"runs/{trial.key}"}


def _train(suite: Suite, store: Store, runner: Runner, say: Callable[[str], None]) -> list[Row]:
    """Make the runs that are not finished, and return those that fail.

    One that was cut off starts again, so that a score depends on the suite alone.
    """
    trials = suite.trials()
    due = [trial for trial in trials if not store.read_record(trial)]
    kept = len(trials) - len(due)
    finished = f", of which {kept:,} are finished" if kept else ""
    say(f"{len(trials):,} runs in {store.path}{finished}")
    for trial in due:
        store.clear(trial)
    jobs = [
        trial_job(suite, trial, store.folder(trial).absolute() if runner.shares_disk else None)
        for trial in due
    ]
    errors = {}
    for count, (index, outcome) in enumerate(runner.run(jobs), kept + 1):
        trial = due[index]
        if outcome.error:
            errors[index] = outcome.error
            store.write_failure(trial, outcome.details or outcome.error)
            news = f"FAILED. {outcome.error}"
        else:
            record, policy = outcome.value
            store.write_record(trial, record, policy)
            first = suite.opponents[0]
            score = record["scores"][first][suite.measure]
            news = f"exploitability {score:.4f}" if suite.exact else f"{score:.1%} against {first}"
        title = f"{trial.label}, {trial.players} players, seed {trial.seed}"
        say(f"[{count}/{len(trials)}] {title}: {news}")
    return [_describe(due[index]) | {"error": errors[index]} for index in sorted(errors)]
