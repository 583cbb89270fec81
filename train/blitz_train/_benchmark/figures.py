"""The report's figures. An algorithm has the same colour and marker in all of them."""

from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from blitz_agents.internal import heat_map
from blitz_common import warning_on_failure
from blitz_common.figures import LINE_INCHES, label, lines_of, save

from .measures import Measure
from .rows import Results, select

# Told apart with any kind of colour blindness. With nine markers, 72 algorithms all differ.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#882255")
_MARKERS = "osD^vPX*<"
_WIDTH = 9.0
_APART = 1.3  # as a factor, between the names of two guides
_GUIDE: dict[str, Any] = {"color": "0.4", "ls": "--", "lw": 1}
_LEGEND_LETTERS = 100  # that fit in one row


def draw_figures(measure: Measure, results: Results, folder: Path) -> None:
    kinds = (
        ("scores", _scores, results.summary),
        ("curves", _curves, results.summary),
        ("cross-play", _cross_play, results.cross_play),
    )
    for name, draw, rows in kinds:
        for players in sorted({row.players for row in rows}):
            with warning_on_failure(path := folder / f"{name}-{players}p.png"):
                figure = draw(measure, results.at(players), players)
                save(figure, path)
                save(figure, path.with_suffix(".pdf"))


def _styles(results: Results) -> dict[str, dict[str, Any]]:
    return {
        name: {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}
        for index, name in enumerate(results.suite.labels)
    }


def _tidy(axes: Axes, grid: Any) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis=grid, alpha=0.25)


def _plain_logarithms(axis: Axis, name: str) -> None:
    (axis.axes.set_xscale if axis is axis.axes.xaxis else axis.axes.set_yscale)("log")
    axis.set_label_text(f"{name} (log scale)")
    first, last = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if last < 1000 * first else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def _score_axis(axis: Axis, measure: Measure, opponent: str) -> None:
    name = measure.quantity(label(opponent))
    if measure.logarithmic:
        _plain_logarithms(axis, name)
    else:
        axis.set_label_text(name)
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1))


def _name_guides(axis: Axis, guides: dict[str, float]) -> None:
    """Lines that lie close together share a tick, so that their names do not overlap."""
    ticks: dict[float, list[str]] = {}
    for name, score in sorted(guides.items(), key=lambda item: item[1]):
        near = next((tick for tick in ticks if score < _APART * tick), score)
        ticks.setdefault(near, []).append(label(name))
    axis.set_ticks(list(ticks), ["\n".join(names[::-1]) for names in ticks.values()], size=8)
    axis.set_ticks([], minor=True)


def _scores(measure: Measure, results: Results, players: int) -> Figure:
    opponents, styles = results.opponents, _styles(results)
    guides = measure.guides(results, players)
    names = [label(row.algorithm) for row in select(results.summary, opponent=opponents[0])]
    height = 1.6 + len(names) * (0.2 + LINE_INCHES * lines_of(names))
    figure = Figure(figsize=(max(_WIDTH, 3 * len(opponents)), height), layout="constrained")
    (panels,) = figure.subplots(1, len(opponents), sharey=True, squeeze=False)
    for axes, opponent in zip(panels, opponents, strict=True):
        axes.use_sticky_edges = False  # or a seed at the end of its bar is cut off
        for place, row in enumerate(select(results.summary, opponent=opponent)):
            style = styles[row.algorithm]
            runs = select(results.runs, algorithm=row.algorithm)
            scores = [run.scores[opponent].value for run in runs]
            axes.barh(place, row.high - row.low, 0.6, row.low, color=style["color"], alpha=0.3)
            axes.plot(scores, [place] * len(scores), ls="", ms=3.5, **style)
            axes.vlines(row.iqm, place - 0.3, place + 0.3, color="black", lw=1.5)
        for score in guides.values():
            axes.axvline(score, **_GUIDE)
        axes.set_yticks(range(len(names)), names)
        axes.set_ylim(len(names) - 0.4, -0.6)
        _score_axis(axes.xaxis, measure, opponent)
        _name_guides(axes.secondary_xaxis("top").xaxis, guides)
        _tidy(axes, "x")
    figure.suptitle(f"Final scores, {players} players", size=11)
    return figure


def _curves(measure: Measure, results: Results, players: int) -> Figure:
    figure = Figure(figsize=(_WIDTH, 4.1), layout="constrained")
    guides = measure.guides(results, players)
    by_steps, by_seconds = figure.subplots(1, 2, sharey=True)
    legend: dict[str, Line2D] = {}
    for name, style in _styles(results).items():
        if points := select(results.curves, algorithm=name):
            columns = ((p.steps, p.seconds, p.iqm, p.low, p.high) for p in points)
            steps, seconds, middle, low, high = zip(*columns, strict=True)
            for axes, along in ((by_steps, steps), (by_seconds, seconds)):
                (legend[name],) = axes.plot(along, middle, ms=3.5, lw=1.4, **style)
                axes.fill_between(along, low, high, color=style["color"], alpha=0.15, lw=0)
    for axes in (by_steps, by_seconds):
        for score in guides.values():
            axes.axhline(score, **_GUIDE)
        _tidy(axes, "both")
    _score_axis(by_steps.yaxis, measure, results.opponents[0])
    _name_guides(by_seconds.secondary_yaxis("right").yaxis, guides)
    by_steps.set(xlabel="steps", xlim=(0, None))
    by_steps.xaxis.set_major_formatter(EngFormatter(sep=""))
    _plain_logarithms(by_seconds.xaxis, "seconds of training")
    _add_legend(figure, legend)
    figure.suptitle(f"Learning curves, {players} players", size=11)
    return figure


def _add_legend(figure: Figure, lines: dict[str, Line2D]) -> None:
    names = [*map(label, lines)]
    widest = max(len(line) for name in names for line in name.splitlines())
    columns = min(len(names), max(_LEGEND_LETTERS // (widest + 2), 1), 7)
    box = figure.legend(
        lines.values(),
        ["?"] * len(names),  # Matplotlib would drop a name that starts with an underscore
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        columnspacing=1.2,
    )
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set_text(name)
    figure.set_figheight(3.9 + LINE_INCHES * lines_of(names) * -(-len(names) // columns))


def _cross_play(measure: Measure, results: Results, players: int) -> Figure:
    rates: dict[str, dict[str, float]] = {}
    intervals: dict[str, dict[str, tuple[float, float]]] = {}
    for row in results.cross_play:
        rates.setdefault(row.algorithm, {})[str(row.opponent)] = row.iqm
        intervals.setdefault(row.algorithm, {})[str(row.opponent)] = row.low, row.high
    return heat_map(rates, intervals, players, f"Cross-play, {players} players")
