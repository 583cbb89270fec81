"""From the runs' records to the rows of the report's tables."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .cross_play import Cell
from .seeds import bootstrap_interval, chance_of_beating, interquartile_mean
from .suite import Suite

Row = dict[str, Any]
_AVERAGED = ("win_rate", "interval")


def summarise(
    suite: Suite,
    runs: list[Row],
    cells: Mapping[Cell, list[Row]],
    references: list[Row],
    failures: list[Row],
) -> dict[str, Any]:
    """The content of results.json. At each table size the best algorithm comes first."""
    names = "summary", "curves", "comparisons", "cross_play", "ranking"
    tables: dict[str, list[Row]] = {name: [] for name in names}
    for players in suite.shared.players:
        groups = _groups_by_first_opponent(suite, runs, players)
        ranking = _cross_play_ranking(list(groups), cells, players)
        tables["ranking"] += ranking
        if suite.shared.version > 1:  # those that are not in the cross-play come last
            groups = {row["algorithm"]: groups[row["algorithm"]] for row in ranking} | groups
        for label, group in groups.items():
            where = {"algorithm": label, "players": players}
            tables["curves"] += [where | point for point in _curve(group, suite.measure)]
            tables["summary"] += [where | _score(suite, group, name) for name in suite.opponents]
        for label, other in itertools.permutations(groups, 2):
            where = {"algorithm": label, "players": players, "opponent": other}
            merits = (_merits(suite, groups[name]) for name in (label, other))
            chance, (low, high) = chance_of_beating(*merits)
            tables["comparisons"].append(where | {"chance": chance, "low": low, "high": high})
            if scores := cells.get((players, label, other), []):
                tables["cross_play"].append(where | _over_seeds(scores, "win_rate"))
    settings = {
        "suite": suite.to_dict(),
        "scoring_seed": suite.scoring_seed,
        "measure": suite.measure,
        "opponents": list(suite.opponents),
    }
    return settings | tables | {"references": references, "runs": runs, "failures": failures}


def is_exact(results: Mapping[str, Any]) -> bool:
    return bool(results["measure"] == "exploitability")


def _merits(suite: Suite, group: list[Row]) -> list[float]:
    """Each run's score against the first opponent, with more being better."""
    sign = -1 if suite.exact else 1
    return [sign * run["scores"][suite.opponents[0]][suite.measure] for run in group]


def _groups_by_first_opponent(suite: Suite, runs: list[Row], players: int) -> dict[str, list[Row]]:
    groups = {label: select(runs, algorithm=label, players=players) for label in suite.algorithms}
    finished = [(label, group) for label, group in groups.items() if group]
    return dict(sorted(finished, key=lambda item: -interquartile_mean(_merits(suite, item[1]))))


def _cross_play_ranking(
    labels: list[str], cells: Mapping[Cell, list[Row]], players: int
) -> list[Row]:
    """By the mean over the other algorithms. A seed's meetings with them make one score."""
    rows = []
    for label in labels:
        by_seed: dict[int, list[Row]] = {}
        for other in labels:
            for score in cells.get((players, label, other), []):
                by_seed.setdefault(score["seed"], []).append(score)
        means = [
            {key: np.mean([each[key] for each in met], axis=0).tolist() for key in _AVERAGED}
            for met in by_seed.values()
        ]
        if means:
            rows.append({"algorithm": label, "players": players} | _over_seeds(means, "win_rate"))
    return sorted(rows, key=lambda row: -row["iqm"])


def _score(suite: Suite, group: list[Row], opponent: str) -> Row:
    scores = [run["scores"][opponent] for run in group]
    row = {"opponent": opponent} | _over_seeds(scores, suite.measure)
    if suite.exact:
        row["samples"] = any(score["samples"] for score in scores)
    elif suite.trained_against(group[0]["algorithm"], opponent):
        row["trained_against"] = True
    return row


def _over_seeds(scores: Sequence[Row], measure: str) -> Row:
    """Where seeds show no spread, the interval is that of one run, over its deals if any."""
    values = [score[measure] for score in scores]
    spread = min(values) < max(values)
    low, high = bootstrap_interval(values) if spread else scores[0]["interval"]
    return {
        "seeds": len(values),
        "iqm": float(interquartile_mean(values)),
        "low": low,
        "high": high,
        "interval_over": "seeds" if spread else "deals" if low < high else "nothing",
    }


def _curve(group: list[Row], measure: str) -> list[Row]:
    """Every seed's curve, read at the steps of the one with most points."""
    curves = [run["curve"] for run in group]

    def read(curve: list[Row], steps: int) -> list[float]:
        values = [(point["seconds"], point[measure], *point["interval"]) for point in curve]
        known = [point["steps"] for point in curve]
        return [float(np.interp(steps, known, column)) for column in np.transpose(values)]

    points = []
    for steps in (point["steps"] for point in max(curves, key=len)):
        readings = [read(curve, steps) for curve in curves]
        scores = [{measure: value, "interval": interval} for _, value, *interval in readings]
        seconds = float(np.mean([reading[0] for reading in readings]))
        points.append({"steps": steps, "seconds": seconds} | _over_seeds(scores, measure))
    return points


def select(rows: list[Row], **wanted: Any) -> list[Row]:
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]
