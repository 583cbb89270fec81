"""The report's figures. An algorithm has the same colour and marker in all of them."""

from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from blitz_agents.internal import heat_map
from blitz_common.figures import label

from .suite import OPPONENTS
from .summary import select

# Told apart with any kind of colour blindness. With eight markers, 56 algorithms all differ.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vPX*"
_WIDTH = 9.0
_LEGEND_LETTERS = 100  # that fit in one row

Results = dict[str, Any]


def draw_figures(results: Results, players: int) -> Iterator[tuple[str, Figure]]:
    if select(results["summary"], players=players):
        yield "scores", _scores(results, players)
        yield "curves", _curves(results, players)
    if select(results["cross_play"], players=players):
        yield "cross-play", _cross_play(results, players)


def _styles(results: Results) -> dict[str, dict[str, Any]]:
    return {
        entry["label"]: {
            "color": _COLOURS[index % len(_COLOURS)],
            "marker": _MARKERS[index % len(_MARKERS)],
        }
        for index, entry in enumerate(results["suite"]["algorithms"])
    }


def _tidy(axes: Axes, grid: Any) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis=grid, alpha=0.25)


def _scores(results: Results, players: int) -> Figure:
    count = len(select(results["summary"], players=players, opponent=OPPONENTS[0]))
    figure = Figure(figsize=(_WIDTH, 1.3 + 0.38 * count), layout="constrained")
    styles = _styles(results)
    for axes, opponent in zip(figure.subplots(1, 2, sharey=True), OPPONENTS, strict=True):
        rows = select(results["summary"], players=players, opponent=opponent)
        axes.use_sticky_edges = False  # or a seed at the end of its bar is cut off
        for place, row in enumerate(rows):
            style = styles[row["algorithm"]]
            runs = select(results["runs"], players=players, algorithm=row["algorithm"])
            rates = [run["scores"][opponent]["win_rate"] for run in runs]
            axes.barh(
                place, row["high"] - row["low"], 0.6, row["low"], color=style["color"], alpha=0.3
            )
            axes.plot(rates, [place] * len(rates), ls="", ms=3.5, **style)
            axes.vlines(row["iqm"], place - 0.3, place + 0.3, color="black", lw=1.5)
        axes.axvline(1 / players, color="0.4", ls="--", lw=1)
        axes.set_yticks(range(count), [label(row["algorithm"]) for row in rows])
        axes.set(xlabel=f"matches won against {opponent}", ylim=(count - 0.4, -0.6))
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        _tidy(axes, "x")
    figure.suptitle(f"Final scores, {players} players", size=11)
    return figure


def _curves(results: Results, players: int) -> Figure:
    figure = Figure(figsize=(_WIDTH, 4.1), layout="constrained")
    by_steps, by_seconds = figure.subplots(1, 2, sharey=True)
    legend: dict[str, Line2D] = {}
    for name, style in _styles(results).items():
        if points := select(results["curves"], players=players, algorithm=name):
            middle, low, high = ([point[key] for point in points] for key in ("iqm", "low", "high"))
            for axes, key in ((by_steps, "steps"), (by_seconds, "seconds")):
                along = [point[key] for point in points]
                (legend[name],) = axes.plot(along, middle, ms=3.5, lw=1.4, **style)
                axes.fill_between(along, low, high, color=style["color"], alpha=0.15, lw=0)
    for axes in (by_steps, by_seconds):
        fair_share = axes.axhline(1 / players, color="0.4", ls="--", lw=1)
        _tidy(axes, "both")
    by_steps.set(xlabel="steps", ylabel=f"matches won against {OPPONENTS[0]}", xlim=(0, None))
    by_steps.xaxis.set_major_formatter(EngFormatter(sep=""))
    by_steps.yaxis.set_major_formatter(PercentFormatter(1))
    by_seconds.set(xlabel="seconds of training (log scale)", xscale="log")
    first, last = by_seconds.get_xlim()
    by_seconds.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if last < 1000 * first else (1,)))
    by_seconds.xaxis.set_major_formatter("{x:g}")
    by_seconds.xaxis.set_minor_formatter(NullFormatter())
    names = [*map(label, legend), "fair share"]
    box = figure.legend(
        [*legend.values(), fair_share],
        ["?"] * len(names),  # Matplotlib would drop a name that starts with an underscore
        loc="outside lower center",
        ncols=min(len(names), max(_LEGEND_LETTERS // (max(map(len, names)) + 2), 1), 7),
        frameon=False,
        columnspacing=1.2,
    )
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set_text(name)
    figure.suptitle(f"Learning curves, {players} players", size=11)
    return figure


def _cross_play(results: Results, players: int) -> Figure:
    rates: dict[str, dict[str, float]] = {}
    intervals: dict[str, dict[str, tuple[float, float]]] = {}
    for row in select(results["cross_play"], players=players):
        rates.setdefault(row["algorithm"], {})[row["opponent"]] = row["iqm"]
        intervals.setdefault(row["algorithm"], {})[row["opponent"]] = row["low"], row["high"]
    return heat_map(rates, intervals, players, f"Cross-play, {players} players")
