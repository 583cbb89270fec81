"""A run's learning curve."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from blitz_common import warning_on_failure
from blitz_common.figures import label, save

from .folder import CurvePoint, ExactPoint
from .plan import Plan


def plot_curve(curve: list[CurvePoint], plan: Plan, path: Path) -> None:
    with warning_on_failure(path):
        figure = Figure(figsize=(7, 4), layout="constrained")
        axes = figure.subplots()
        if exact := [point for point in curve if isinstance(point, ExactPoint)]:
            _draw_exploitability(axes, exact, plan)
        else:
            _draw_wins(axes, curve, plan)
        axes.set(xlabel="steps", xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        save(figure, path)


def _draw_wins(axes: Axes, curve: list[CurvePoint], plan: Plan) -> None:
    steps, players = [point.steps for point in curve], plan.rules.players
    low, high = zip(*(point.interval for point in curve), strict=True)
    axes.plot(steps, [point.win_rate for point in curve], marker="o", ms=4, label="win rate")
    axes.fill_between(steps, low, high, alpha=0.2, lw=0, label="95% interval")
    axes.axhline(1 / players, color="0.4", ls="--", lw=1, label="fair share")
    title = f"{label(plan.run.algo)} against {label(plan.run.against)}, {players} players"
    axes.set(title=title, ylabel="matches won")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")


def _draw_exploitability(axes: Axes, curve: list[ExactPoint], plan: Plan) -> None:
    values = [point.exploitability for point in curve]
    axes.plot([point.steps for point in curve], values, marker="o", ms=4)
    axes.set(title=label(plan.run.algo), ylabel="exact exploitability", ylim=(0, None))
