"""The cross-play heat map."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

_CELL_INCHES, _GRID_INCHES = 0.85, (2.8, 14.0)
_MOST_WITH_TEXT = 16  # agents; beyond that the cells are too small for numbers
_INCHES_A_LETTER = 0.075


def heat_map(
    win_rates: Mapping[str, Mapping[str, float]],
    intervals: Mapping[str, Mapping[str, Sequence[float]]],
    players: int,
    title: str,
) -> Any:
    import matplotlib
    from matplotlib.colors import TwoSlopeNorm
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    from blitz_common.figures import LINE_INCHES, label, lines_of

    names = list(win_rates)
    labels, fair = [label(name) for name in names], 1 / players
    rates = np.array([[win_rates[a].get(b, np.nan) for b in names] for a in names])
    cell = max(_CELL_INCHES, 2 * LINE_INCHES * lines_of(labels))  # slanted labels need twice
    side = np.clip(cell * len(names), *_GRID_INCHES)
    side += _INCHES_A_LETTER * max(map(len, "\n".join(labels).split("\n")))
    figure = Figure(figsize=(side + 1.6, side + 0.7), layout="compressed")
    axes = figure.subplots()
    shade = TwoSlopeNorm(fair, 0, 1)
    colours = matplotlib.colormaps["RdBu"].with_extremes(bad="0.88")
    image = axes.imshow(rates, cmap=colours, norm=shade)
    for row, column in np.argwhere(np.isfinite(rates)) if len(names) <= _MOST_WITH_TEXT else ():
        rate, (low, high) = rates[row, column], intervals[names[row]][names[column]]
        ink = "white" if abs(shade(rate) - 0.5) > 0.3 else "black"
        even = "≈" if low <= fair <= high else ""
        axes.text(column, row, f"{even}{rate:.1%}", ha="center", va="bottom", color=ink)
        span = f"{100 * low:.1f}–{100 * high:.1f}"
        axes.text(column, row + 0.06, span, ha="center", va="top", color=ink, size=7.5)
    axes.set_xticks(range(len(names)), labels, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), labels)
    against = "against" if players == 2 else f"against {players - 1} copies of"
    axes.set_xlabel(f"{against}\n(≈: the 95% interval holds the fair share)")
    axes.set_ylabel("agent")
    axes.set_title(title, size=11)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    ticks = [0, fair / 2, fair, (1 + fair) / 2, 1]
    figure.colorbar(image, label="matches won", format=PercentFormatter(1, 1), ticks=ticks)
    return figure
