"""The text of report.md."""

import json
from collections import Counter
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from .machine import Machine
from .markdown import figure, literal, square, table
from .measures import Measure
from .rows import Comparison, Results, Run, select

_ENOUGH_SEEDS = 5
_BUDGET_SLACK = 0.05
_LONGEST_ERROR = 300


def report_text(measure: Measure, results: Results) -> str:
    parts = [*_introduction(measure, results), *_failures(results)]
    for players in results.suite.players:
        parts += _table_size(measure, results.at(players), players)
    return "\n\n".join([*parts, *_settings(results), *_machines(results)]) + "\n"


def footnotes(results: Results) -> Iterator[str]:
    """As plain text, for the terminal too."""
    if select(
        results.summary + results.ranking + results.cross_play + results.lookahead,
        interval_over="deals",
    ):
        yield "† One seed, or all scored alike: the interval is over the deals."
    if select(results.summary, trained_against=True):
        yield "‡ This opponent is in the algorithm's opponents setting, which flatters the score."
    yield from results.other_games
    if peeking := [label for label, peeks in results.critic_peeks.items() if peeks]:
        yield f"The critic of {' and of '.join(peeking)} saw hidden cards in training."


def _introduction(measure: Measure, results: Results) -> Iterator[str]:
    yield "# Blitz benchmark"
    yield (
        f"Each run had a budget of {results.suite.steps:,} steps. {measure.method()} The tables "
        "give the interquartile mean over seeds, with its 95% bootstrap interval."
    )
    if any(row.seeds < _ENOUGH_SEEDS for row in results.summary):
        yield (
            f"**Some scores rest on fewer than {_ENOUGH_SEEDS} seeds. "
            "Their intervals hold the truth less often than 95%.**"
        )
    yield from map(literal, footnotes(results))


def _failures(results: Results) -> Iterator[str]:
    if results.failures:
        yield "## Failures"
        yield (
            "These are in no score. A failed run's folder has the details in `error.txt`, and the "
            "same command tries it again."
        )
        rows = (
            (literal(row.algorithm), row.players, row.seed, literal(row.error[:_LONGEST_ERROR]))
            for row in results.failures
        )
        yield table(["algorithm", "players", "seed", "error"], rows, "---")


def _table_size(measure: Measure, results: Results, players: int) -> Iterator[str]:
    yield f"## {players} players"
    if not (runs := results.runs):
        yield "No run finished."
        return
    headings, *rows = measure.table(results)
    yield table(
        [*map(literal, headings), "mean steps", "mean seconds"],
        ([literal(name), *rest, *_spent(select(runs, algorithm=name))] for name, *rest in rows),
    )
    yield from measure.sections(results, players)
    for label in results.suite.labels:
        ratios = [run.steps / results.suite.steps for run in select(runs, algorithm=label)]
        worst = max(ratios, key=lambda ratio: abs(ratio - 1), default=1)
        if abs(worst - 1) > _BUDGET_SLACK:
            yield f"Mind the budget: a run of {literal(label)} took {worst:.0%} of its steps."
    yield "### Seeds and learning curves"
    yield figure(
        "scores", players, "Interquartile means (black), their intervals (bars) and seeds (marks)."
    )
    yield figure(
        "curves",
        players,
        "Interquartile means and intervals. Seconds are the mean over seeds, and leave out "
        "evaluating and compiling.",
    )
    if comparisons := results.comparisons:
        yield "### The chance that one algorithm beats another"
        yield (
            "How often a run of the row does better than a run of the column, in "
            f"{literal(measure.quantity(results.opponents[0]))}. Where the 95% interval holds "
            "50%, these seeds cannot tell the two apart (≈)."
        )
        yield square({(row.algorithm, row.opponent): _chance(row) for row in comparisons})


def _spent(runs: list[Run]) -> list[str]:
    if not runs:
        return ["-", "-"]
    return [f"{fmean(r.steps for r in runs):,.0f}", f"{fmean(r.seconds for r in runs):,.1f}"]


def _chance(row: Comparison) -> str:
    even = "≈" if row.low <= 0.5 <= row.high else ""
    return f"{even}{row.chance:.0%} ({100 * row.low:.0f}–{100 * row.high:.0f})"


def _pairs(values: dict[str, Any]) -> str:
    pairs = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items())
    return literal(", ".join(pairs))


def _settings(results: Results) -> Iterator[str]:
    suite, answers = results.suite, {True: "yes", False: "no", None: "not declared"}
    shared = suite.model_dump(exclude={"algorithms", "rules"})
    yield "## Settings"
    yield f"Suite: {_pairs(shared)}. Its deals are those of `--seed {results.scoring_seed}`."
    yield f"Rules: {_pairs(suite.rules)}."
    rows = (
        (
            *map(literal, (entry.label, entry.algo, entry.device)),
            answers[results.critic_peeks[entry.label]],
            _pairs(entry.options),
        )
        for entry in suite.algorithms
    )
    headings = ["label", "algorithm", "device", "critic sees hidden cards", "settings"]
    yield table(headings, rows, "---")


def _machines(results: Results) -> Iterator[str]:
    def describe(machine: Machine) -> tuple[str, str]:
        hardware = f"{machine.processor}, {machine.cores} cores, {machine.system}"
        versions = ", ".join(f"{name} {number}" for name, number in machine.versions.items())
        return literal(hardware), literal(versions)

    if machines := Counter(describe(run.machine) for run in results.runs):
        yield "## Hardware and versions"
        rows = ((*machine, count) for machine, count in machines.items())
        yield table(["hardware", "versions", "runs"], rows, "---")
