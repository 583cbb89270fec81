"""A run's learning curve."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from blitz_common import printable
from blitz_common.figures import save

from .folder import CurvePoint
from .plan import Plan


def plot_curve(curve: list[CurvePoint], plan: Plan, path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    steps, players = [point.steps for point in curve], plan.rules.players
    low, high = zip(*(point.interval for point in curve), strict=True)
    axes.plot(steps, [point.win_rate for point in curve], marker="o", ms=4, label="win rate")
    axes.fill_between(steps, low, high, alpha=0.2, lw=0, label="95% interval")
    axes.axhline(1 / players, color="0.4", ls="--", lw=1, label="fair share")
    title = f"{plan.run.algo} against {plan.run.against}, {players} players"
    axes.set_title(printable(title), parse_math=False, wrap=True)
    axes.set(xlabel="steps", ylabel="matches won", xlim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right")
    save(figure, path)
