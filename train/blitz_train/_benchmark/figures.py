"""The report's figures. An algorithm has the same colour and marker in all of them."""

from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from blitz_agents.internal import heat_map
from blitz_common.figures import label

from .references import CFR
from .summary import is_exact, select

# Told apart with any kind of colour blindness. With eight markers, 56 algorithms all differ.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vPX*"
_WIDTH = 9.0
_EXACT_LABEL = "exact exploitability (log scale)"
_APART = 1.3  # as a factor, between two names on a log scale
_GUIDE: dict[str, Any] = {"color": "0.4", "ls": "--", "lw": 1}
_LEGEND_LETTERS = 100  # that fit in one row

Results = dict[str, Any]


def figures_for(results: Results, players: int) -> dict[str, Callable[[Results, int], Figure]]:
    figures: dict[str, Callable[[Results, int], Figure]] = {}
    if select(results["summary"], players=players):
        figures |= {"scores": _scores, "curves": _curves}
    if select(results["cross_play"], players=players):
        figures["cross-play"] = _cross_play
    return figures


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


def _plain_logarithms(axis: Axis) -> None:
    first, last = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if last < 1000 * first else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def _guides(results: Results, players: int) -> dict[str, float]:
    """The scores to draw lines at. CFR's is too near zero to share a scale with the others."""
    if not is_exact(results):
        return {"fair share": 1 / players}
    baselines = (row for row in results["references"] if row["algorithm"] != CFR)
    return {row["algorithm"]: row["exploitability"] for row in baselines}


def _title(name: str, results: Results, players: int) -> str:
    for row in select(results["references"], algorithm=CFR):
        return f"{name}. CFR reaches {row['exploitability']:.2g} in {row['seconds']:,.1f} s"
    return f"{name}, {players} players"


def _scores(results: Results, players: int) -> Figure:
    opponents, styles = results["opponents"], _styles(results)
    count = len(select(results["summary"], players=players, opponent=opponents[0]))
    size = max(_WIDTH, 3 * len(opponents)), 1.6 + 0.38 * count
    figure = Figure(figsize=size, layout="constrained")
    (panels,) = figure.subplots(1, len(opponents), sharey=True, squeeze=False)
    for axes, opponent in zip(panels, opponents, strict=True):
        rows = select(results["summary"], players=players, opponent=opponent)
        axes.use_sticky_edges = False  # or a seed at the end of its bar is cut off
        for place, row in enumerate(rows):
            style = styles[row["algorithm"]]
            runs = select(results["runs"], players=players, algorithm=row["algorithm"])
            scores = [run["scores"][opponent][results["measure"]] for run in runs]
            axes.barh(
                place, row["high"] - row["low"], 0.6, row["low"], color=style["color"], alpha=0.3
            )
            axes.plot(scores, [place] * len(scores), ls="", ms=3.5, **style)
            axes.vlines(row["iqm"], place - 0.3, place + 0.3, color="black", lw=1.5)
        for score in _guides(results, players).values():
            axes.axvline(score, **_GUIDE)
        axes.set_yticks(range(count), [label(row["algorithm"]) for row in rows])
        axes.set_ylim(count - 0.4, -0.6)
        if is_exact(results):
            axes.set(xlabel=_EXACT_LABEL, xscale="log")
            _plain_logarithms(axes.xaxis)
            _name_guides(axes.secondary_xaxis("top").xaxis, _guides(results, players))
        else:
            axes.set_xlabel(f"matches won against {label(opponent)}")
            axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        _tidy(axes, "x")
    figure.suptitle(_title("Final scores", results, players), size=11)
    return figure


def _name_guides(axis: Axis, guides: dict[str, float]) -> None:
    """Lines that lie close together share a tick, so that their names do not overlap."""
    ticks: dict[float, list[str]] = {}
    for name, score in sorted(guides.items(), key=lambda item: item[1]):
        near = next((tick for tick in ticks if score < _APART * tick), score)
        ticks.setdefault(near, []).append(label(name))
    axis.set_ticks(list(ticks), ["\n".join(names[::-1]) for names in ticks.values()], size=8)
    axis.set_ticks([], minor=True)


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
    entries = [(label(name), line) for name, line in legend.items()]
    for axes in (by_steps, by_seconds):
        guides = [axes.axhline(score, **_GUIDE) for score in _guides(results, players).values()]
        _tidy(axes, "both")
    if is_exact(results):
        by_steps.set(ylabel=_EXACT_LABEL, yscale="log")
        _plain_logarithms(by_steps.yaxis)
        _name_guides(by_seconds.secondary_yaxis("right").yaxis, _guides(results, players))
    else:
        by_steps.set_ylabel(f"matches won against {label(results['opponents'][0])}")
        by_steps.yaxis.set_major_formatter(PercentFormatter(1))
        entries.append(("fair share", guides[0]))
    by_steps.set(xlabel="steps", xlim=(0, None))
    by_steps.xaxis.set_major_formatter(EngFormatter(sep=""))
    by_seconds.set(xlabel="seconds of training (log scale)", xscale="log")
    _plain_logarithms(by_seconds.xaxis)
    _add_legend(figure, entries)
    figure.suptitle(_title("Learning curves", results, players), size=11)
    return figure


def _add_legend(figure: Figure, entries: list[tuple[str, Line2D]]) -> None:
    names, lines = zip(*entries, strict=True)
    box = figure.legend(
        lines,
        ["?"] * len(names),  # Matplotlib would drop a name that starts with an underscore
        loc="outside lower center",
        ncols=min(len(names), max(_LEGEND_LETTERS // (max(map(len, names)) + 2), 1), 7),
        frameon=False,
        columnspacing=1.2,
    )
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set_text(name)


def _cross_play(results: Results, players: int) -> Figure:
    rates: dict[str, dict[str, float]] = {}
    intervals: dict[str, dict[str, tuple[float, float]]] = {}
    for row in select(results["cross_play"], players=players):
        rates.setdefault(row["algorithm"], {})[row["opponent"]] = row["iqm"]
        intervals.setdefault(row["algorithm"], {})[row["opponent"]] = row["low"], row["high"]
    return heat_map(rates, intervals, players, f"Cross-play, {players} players")
