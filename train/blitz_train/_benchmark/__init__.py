"""Algorithms × table sizes × seeds, on one budget and the same deals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from blitz_common import InputError, PathLike, reworded, user_path, write_atomically
from blitz_common.jobs import Runner, inside_job, open_runner

from .._runs.folder import locked
from .._runs.plan import parse_plan
from .._runs.train import RUNS, require_training
from .claim import claim
from .inputs import Inputs
from .measures import Measure, Workplace, measure_for
from .report import footnotes, report_text
from .rows import Failure, Results, Run
from .store import Store
from .suite import Entry, Trial
from .suite_file import find_suite, read_suite
from .summary import summarise
from .tables import write_tables
from .trial import trial_job


@dataclass(frozen=True)
class BenchmarkResult:
    """The rows are plain values, as results.json has them."""

    folder: Path
    report: Path
    measure: str  # "win_rate", or on a small game "exploitability"
    summary: list[dict[str, Any]]
    failures: list[dict[str, Any]]  # each with algorithm, players, seed and error
    references: list[dict[str, Any]]  # on a small game: CFR and the baselines
    ranking: list[dict[str, Any]]  # on the full game: by cross-play
    lookahead: list[dict[str, Any]]  # on the full game, if the suite asks: what it wins
    _results: Results = field(repr=False)

    def score_table(self) -> list[list[str]]:
        """The scores as text: a row of headings, then one for each algorithm and table size."""
        return measure_for(self._results.suite).table(self._results)

    def notes(self) -> list[str]:
        """What the table's numbers and marks mean."""
        title = measure_for(self._results.suite).title
        caption = f"{title}: interquartile means over seeds, with 95% intervals"
        return [caption, *footnotes(self._results)]


def benchmark(
    suite: PathLike | Mapping[str, Any],
    *,
    add: Any = (),
    out: PathLike | None = None,
    ray: str | None = None,
    workers: int | None = None,
    progress: Callable[[str], None] | None = None,
) -> BenchmarkResult:
    """Run a suite and write its report, as `blitz benchmark` does.

    `suite` is "quick", "full", "exact", a TOML file, or a dict with such a file's keys. Runs
    that are finished in `out` are kept, also if the suite now has more seeds or algorithms.
    `add` has algorithms to run beside the suite's own, in the forms that a suite lists them in.
    `progress` is called with a line of text as each one ends.
    """
    if inside_job():
        raise InputError(
            "A job cannot start a benchmark. If your algorithm's module starts one when it is "
            'imported, put that call under `if __name__ == "__main__":`.'
        )
    require_training()
    from .figures import draw_figures

    name = "suite" if isinstance(suite, Mapping) else find_suite(suite).stem
    store = Store(RUNS / f"benchmark-{name}" if out is None else user_path(out))
    asked = read_suite(suite, store.read_claim(), add)
    inputs = Inputs(asked, on_cluster=ray is not None)
    with open_runner(ray, workers, inputs.travelling) as runner:
        asked = asked.replace(algorithms=[_placed(each, runner) for each in asked.algorithms])
        with locked(store.path):
            measure = measure_for(claim(store, asked, inputs.digests))
            results = _run(
                measure, Workplace(store, runner, inputs, progress or (lambda line: None))
            )
            results.write(store.results)
            write_tables(measure, results, store)
            write_atomically(store.report, report_text(measure, results))
            draw_figures(measure, results, store.figures)
    rows = results.model_dump(
        mode="json", include={"summary", "failures", "references", "ranking", "lookahead"}
    )
    return BenchmarkResult(store.path, store.report, measure.name, **rows, _results=results)


def _placed(entry: Entry, runner: Runner) -> Entry:
    """With the device that it will run on. On a cluster, each job checks its own machine's."""
    if runner.cluster is None:
        with reworded(f"{entry.label}: "):
            plan = parse_plan(entry.model_dump(exclude={"label"}))
            return entry.replace(device=plan.on_this_machine().run.device)
    best = "cuda" if "GPU" in runner.cluster else "cpu"
    return entry.replace(device=best if entry.device == "auto" else entry.device.partition(":")[0])


def _run(measure: Measure, workplace: Workplace) -> Results:
    failures = _train(measure, workplace)
    runs = [
        Run(**dict(record), **_describe(trial))
        for trial in measure.suite.trials()
        if (record := workplace.store.read_record(trial))
    ]
    findings = measure.compare(runs, workplace)
    return summarise(measure, runs, findings.replace(failures=failures + findings.failures))


def _describe(trial: Trial) -> dict[str, Any]:
    where = {"algorithm": trial.entry.label, "players": trial.players, "seed": trial.seed}
    return where | {"folder": f"runs/{trial.key}"}


def _train(measure: Measure, workplace: Workplace) -> list[Failure]:
    """Make the runs that are not finished, and return those that fail.

    One that was cut off starts again, so that a score depends on the suite alone.
    """
    store, runner, trials = workplace.store, workplace.runner, measure.suite.trials()
    due = [trial for trial in trials if not store.read_record(trial)]
    kept = len(trials) - len(due)
    finished = f", of which {kept:,} are finished" if kept else ""
    workplace.say(f"{len(trials):,} runs in {store.path}{finished}")
    store.clear(due)
    here = runner.cluster is None
    jobs = (
        trial_job(
            measure, trial, workplace.inputs, store.folder(trial).absolute() if here else None
        )
        for trial in due
    )
    failures = {}
    for count, (index, outcome) in enumerate(runner.run(jobs), kept + 1):
        trial = due[index]
        if outcome.error:
            failures[index] = Failure(**_describe(trial), error=outcome.error)
            store.write_failure(trial, outcome.details or outcome.error)
            news = f"FAILED. {outcome.error}"
        else:
            record, policy = outcome.value
            store.write_record(trial, record, policy)
            first = measure.opponents[0]
            news = f"{measure.quantity(first)} = {record.scores[first].value:{measure.number}}"
        title = f"{trial.entry.label}, {trial.players} players, seed {trial.seed}"
        workplace.say(f"[{count}/{len(trials)}] {title}: {news}")
    return [failures[index] for index in sorted(failures)]
