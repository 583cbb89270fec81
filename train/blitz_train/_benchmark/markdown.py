"""The report's text. Whatever a user chose goes through `literal`."""

import html
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from statistics import fmean
from typing import Any

from blitz_common import printable

from .summary import Row, is_exact, select
from .tables import exact_table, footnotes, score_text

_MARKUP = re.compile(r"[\\`*\[\]|~$@#:!{}]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.", re.IGNORECASE)
_ENOUGH_SEEDS = 5
_BUDGET_SLACK = 0.05
_LONGEST_ERROR = 300

Results = dict[str, Any]


def literal(text: object) -> str:
    escaped = _MARKUP.sub(lambda found: f"\\{found[0]}", printable(str(text)))
    return html.escape(escaped, quote=False)


def write_report(results: Results) -> str:
    parts = [*_introduction(results), *_failures(results)]
    for players in results["suite"]["players"]:
        parts += _table_size(results, players)
    return "\n\n".join([*parts, *_settings(results), *_machines(results)]) + "\n"


def _table(headings: list[str], rows: Iterable[Iterable[object]], align: str = "--:") -> str:
    lines = [headings, ["---", *[align] * (len(headings) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _figure(name: str, players: int, caption: str) -> str:
    path = f"figures/{name}-{players}p"
    return f"![{name}, {players} players]({path}.png)\n\n{caption} [PDF]({path}.pdf)"


def _introduction(results: Results) -> Iterator[str]:
    suite = results["suite"]
    yield "# Blitz benchmark"
    if is_exact(results):
        yield (
            f"Each run had a budget of {suite['steps']:,} steps, in single rounds. Its score is "
            "the exact exploitability of its final agent: what a best response wins against it in "
            "a round, on average over the two seats. An equilibrium has 0. Agents are scored as "
            "they would be deployed, with their moves sampled or fixed. The tables give the "
            "interquartile mean over seeds, with its 95% bootstrap interval."
        )
    else:
        yield (
            f"Each run had a budget of {suite['steps']:,} steps. Its final agent played "
            f"{suite['matches']:,} matches against each opponent, from every seat, on deals that "
            "are the same for all runs and that training never saw. A score is the interquartile "
            "mean over seeds of the share of matches won, with its 95% bootstrap interval."
        )
    if any(row["seeds"] < _ENOUGH_SEEDS for row in results["summary"]):
        yield (
            f"**Some scores rest on fewer than {_ENOUGH_SEEDS} seeds. "
            "Their intervals hold the truth less often than 95%.**"
        )
    yield from footnotes(results["summary"] + results["cross_play"])
    if not is_exact(results) and any(":" in each["algo"] for each in suite["algorithms"]):
        yield "Whom your own algorithm trained against is known only from its `opponents` option."


def _failures(results: Results) -> Iterator[str]:
    if results["failures"]:
        yield "## Failures"
        yield (
            "These are in no score. A failed run's folder has the details in `error.txt`, and the "
            "same command tries it again."
        )
        rows = (
            (literal(r["algorithm"]), r["players"], r["seed"], literal(r["error"][:_LONGEST_ERROR]))
            for r in results["failures"]
        )
        yield _table(["algorithm", "players", "seed", "error"], rows, "---")


def _table_size(results: Results, players: int) -> Iterator[str]:
    yield f"## {players} players"
    summary = select(results["summary"], players=players)
    names = list(dict.fromkeys(row["algorithm"] for row in summary))
    if not names:
        yield "No run finished."
        return
    runs = {name: select(results["runs"], players=players, algorithm=name) for name in names}
    if is_exact(results):
        yield _exact_scores(results, runs)
    else:
        yield f"The fair share is {1 / players:.1%}."
        yield from _ranking(select(results["ranking"], players=players))
        yield from _win_rates(summary, runs)
    for name in names:
        ratios = [run["steps"] / results["suite"]["steps"] for run in runs[name]]
        if abs((worst := max(ratios, key=lambda ratio: abs(ratio - 1))) - 1) > _BUDGET_SLACK:
            yield f"Mind the budget: a run of {literal(name)} took {worst:.0%} of its steps."
    yield from _figures(results, players)
    if len(names) > 1:
        yield from _comparisons(results, players)
    if not is_exact(results):
        yield from _cross_play(results, players, runs)


def _spent(runs: list[Row]) -> list[str]:
    return [
        f"{fmean(run['steps'] for run in runs):,.0f}",
        f"{fmean(run['seconds'] for run in runs):,.1f}",
    ]


def _exact_scores(results: Results, runs: dict[str, list[Row]]) -> str:
    headings, *rows = exact_table(results["summary"], results["references"])
    spent = [_spent(group) for group in runs.values()]
    for seconds in (row["seconds"] for row in results["references"]):
        spent.append(["-", "-" if seconds is None else f"{seconds:,.1f}"])
    lines = ([literal(row[0]), *row[1:], *more] for row, more in zip(rows, spent, strict=True))
    return _table([*headings, "mean steps", "mean seconds"], lines)


def _ranking(ranking: list[Row]) -> Iterator[str]:
    if ranking:
        yield "### Ranked by cross-play"
        yield "Matches won against the other algorithms' policies, on average."
        rows = ((literal(row["algorithm"]), score_text(row)) for row in ranking)
        yield _table(["algorithm", "in cross-play"], rows)


def _win_rates(summary: list[Row], runs: dict[str, list[Row]]) -> Iterator[str]:
    scores = next(iter(runs.values()))[0]["scores"].values()
    opponents = [f"against {literal(score['opponent'])}" for score in scores]
    rows = (
        (literal(name), *map(score_text, select(summary, algorithm=name)), len(own), *_spent(own))
        for name, own in runs.items()
    )
    yield "### Against the suite's opponents"
    yield _table(["algorithm", *opponents, "seeds", "mean steps", "mean seconds"], rows)


def _figures(results: Results, players: int) -> Iterator[str]:
    exact, matches = is_exact(results), results["suite"]["curve_matches"]
    yield _figure(
        "scores",
        players,
        "Interquartile means (black), their intervals (bars), each seed (marks) and the "
        f"{'references' if exact else 'fair share'} (dashed).",
    )
    source = "of exact figures" if exact else f"from {matches:,} matches a point and seed"
    yield _figure(
        "curves",
        players,
        f"Interquartile means and intervals, {source}. Seconds are the mean over seeds, and leave "
        "out evaluating and compiling.",
    )


def _square(rows: list[Row], text: Callable[[Row], str]) -> str:
    names = list(dict.fromkeys(row["algorithm"] for row in rows))
    cells = {(row["algorithm"], row["opponent"]): text(row) for row in rows}
    lines = ([literal(a), *(cells.get((a, b), "") for b in names)] for a in names)
    return _table(["", *map(literal, names)], lines)


def _comparisons(results: Results, players: int) -> Iterator[str]:
    first = literal(results["opponents"][0])
    better = "is less exploitable" if is_exact(results) else f"scores more against {first}"
    yield "### The chance that one algorithm beats another"
    yield (
        f"How often a run of the row {better} than a run of the column. "
        "Where the 95% interval holds 50%, these seeds cannot tell the two apart (≈)."
    )

    def text(row: Row) -> str:
        even = "≈" if row["low"] <= 0.5 <= row["high"] else ""
        return f"{even}{row['chance']:.0%} ({100 * row['low']:.0f}–{100 * row['high']:.0f})"

    yield _square(select(results["comparisons"], players=players), text)


def _cross_play(results: Results, players: int, runs: dict[str, list[Row]]) -> Iterator[str]:
    yield "### Cross-play"
    if rows := select(results["cross_play"], players=players):
        against = "the column" if players == 2 else f"{players - 1} copies of the column"
        yield (
            f"Matches won by the row against {against}. Each run meets one run of the other "
            f"algorithm, for {results['suite']['cross_play_matches']:,} matches."
        )
        yield _square(rows, score_text)
        yield _figure("cross-play", players, "The same table.")
    else:
        yield "There is none, since it needs the policies of two algorithms."
    for name, group in runs.items():
        if missing := sum(not run["has_policy"] for run in group):
            yield (
                f"Not in the cross-play: {literal(name)}, in {missing} of {len(group)} runs. Its "
                "agent is no network that a file can hold, so it cannot leave its job. "
                "It was scored there against the suite's opponents."
            )


def _pairs(values: dict[str, Any]) -> str:
    pairs = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items())
    return literal(", ".join(pairs))


def _settings(results: Results) -> Iterator[str]:
    shared = dict(results["suite"])
    algorithms, rules = shared.pop("algorithms"), shared.pop("rules")
    yield "## Settings"
    yield f"Suite: {_pairs(shared)}. Its deals are those of `--seed {results['scoring_seed']}`."
    yield f"Rules: {_pairs(rules)}."
    rows = (
        (*(literal(each[key]) for key in ("label", "algo", "device")), _pairs(each["options"]))
        for each in algorithms
    )
    yield _table(["label", "algorithm", "device", "settings"], rows, "---")


def _machines(results: Results) -> Iterator[str]:
    def describe(machine: Row) -> tuple[str, str]:
        hardware = f"{machine['processor']}, {machine['cores']} cores, {machine['system']}"
        versions = ", ".join(f"{name} {number}" for name, number in machine["versions"].items())
        return literal(hardware), literal(versions)

    if machines := Counter(describe(run["machine"]) for run in results["runs"]):
        yield "## Hardware and versions"
        rows = ((*machine, count) for machine, count in machines.items())
        yield _table(["hardware", "versions", "runs"], rows, "---")
