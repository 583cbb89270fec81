"""From the runs' records to the rows of the report's tables."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .cross_play import Cell
from .seeds import bootstrap_interval, chance_of_beating, interquartile_mean
from .suite import OPPONENTS, Suite

Row = dict[str, Any]


def summarise(
    suite: Suite, runs: list[Row], cells: Mapping[Cell, list[Row]], failures: list[Row]
) -> dict[str, Any]:
    """The content of results.json. At each table size the best algorithm comes first."""
    tables: dict[str, list[Row]] = {
        "summary": [],
        "curves": [],
        "comparisons": [],
        "cross_play": [],
    }
    for players in suite.shared.players:
        groups = _ranked_groups(suite, runs, players)
        for label, group in groups.items():
            where = {"algorithm": label, "players": players}
            tables["curves"] += [where | point for point in _curve(group)]
            for name in OPPONENTS:
                scores = [run["scores"][name] for run in group]
                tables["summary"].append(where | {"opponent": name} | _over_seeds(scores))
        for label, other in itertools.permutations(groups, 2):
            where = {"algorithm": label, "players": players, "opponent": other}
            chance, (low, high) = chance_of_beating(*(_main(groups[n]) for n in (label, other)))
            tables["comparisons"].append(where | {"chance": chance, "low": low, "high": high})
            if scores := cells.get((players, label, other), []):
                tables["cross_play"].append(where | _over_seeds(scores))
    settings = {"suite": suite.to_dict(), "scoring_seed": suite.scoring_seed}
    return settings | tables | {"runs": runs, "failures": failures}


def _main(group: list[Row]) -> list[float]:
    return [run["scores"][OPPONENTS[0]]["win_rate"] for run in group]


def _ranked_groups(suite: Suite, runs: list[Row], players: int) -> dict[str, list[Row]]:
    groups = {
        label: [run for run in runs if (run["algorithm"], run["players"]) == (label, players)]
        for label in suite.algorithms
    }
    finished = [(label, group) for label, group in groups.items() if group]
    return dict(sorted(finished, key=lambda item: -interquartile_mean(_main(item[1]))))


def _over_seeds(scores: Sequence[Row]) -> Row:
    """Where seeds show no spread, the interval is that of one run, over the deals."""
    rates = [score["win_rate"] for score in scores]
    spread = min(rates) < max(rates)
    low, high = bootstrap_interval(rates) if spread else scores[0]["interval"]
    return {
        "seeds": len(rates),
        "iqm": float(interquartile_mean(rates)),
        "low": low,
        "high": high,
        "interval_over": "seeds" if spread else "deals",
    }


def _curve(group: list[Row]) -> list[Row]:
    """Every seed's curve, read at the steps of the one with most points."""
    curves = [run["curve"] for run in group]

    def read(curve: list[Row], steps: int) -> list[float]:
        values = [(point["seconds"], point["win_rate"], *point["interval"]) for point in curve]
        known = [point["steps"] for point in curve]
        return [float(np.interp(steps, known, column)) for column in np.transpose(values)]

    points = []
    for steps in (point["steps"] for point in max(curves, key=len)):
        readings = [read(curve, steps) for curve in curves]
        scores = [{"win_rate": rate, "interval": interval} for _, rate, *interval in readings]
        seconds = float(np.mean([reading[0] for reading in readings]))
        points.append({"steps": steps, "seconds": seconds} | _over_seeds(scores))
    return points


def select(rows: list[Row], **wanted: Any) -> list[Row]:
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]
