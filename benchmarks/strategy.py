"""Draw what champion-v1 does at tables of its own kind: python benchmarks/strategy.py [FOLDER]"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

import blitz_agents
import blitz_env
from blitz_common.figures import save
from blitz_env.internal.engine import CARD_POINTS, KNOCK, RANKS, SUITS, TAKE

TABLES = {2: "#0072B2", 3: "#D55E00", 4: "#009E73", 9: "#CC79A7", 16: "#E69F00"}
GAMES, STEPS, LAPS, FEWEST_CASES = 4096, 600, 6, 100
VALUES, GAINS = np.arange(8, 31), np.arange(11)

Columns = dict[str, np.ndarray]


def best_three(cards: np.ndarray) -> np.ndarray:
    """The value of the best three of these cards, given as rows of 52 flags."""
    points = np.sort((cards * CARD_POINTS).reshape(-1, SUITS, RANKS))
    return points[..., -3:].sum(2).max(1)


def watch(players: int) -> tuple[Columns, np.ndarray]:
    """The decisions made before any knock, and each round's rewards in the order of play."""
    batch = blitz_env.BatchEnv(GAMES, players=players, episode="round", seed=0)
    agent, at, step = blitz_agents.load("champion-v1"), blitz_env.layout(batch.rules), batch.reset()
    decisions, rewards, leads = [], [], np.zeros(GAMES, int)
    starting = np.ones(GAMES, bool)
    for _ in range(STEPS):
        seen, actions = step.observation, agent.act(step.observation, step.action_mask)
        leads[starting] = (step.seat + seen[:, at["dealer"]].argmax(1) + 1)[starting]
        free = step.action_mask[:, KNOCK]
        hand, top = seen[free, at["hand"]], seen[free, at["discard_top"]]
        value = best_three(hand)
        decisions.append(
            (seen[free, at["lap"].start], value, best_three(hand + top) - value, actions[free])
        )
        step = batch.step(actions)
        starting = step.done
        order = (leads[step.done, None] + np.arange(players)) % players
        rewards.append(np.take_along_axis(step.rewards[step.done], order, 1))
    columns = map(np.concatenate, zip(*decisions, strict=True))
    return dict(zip(("lap", "value", "gain", "action"), columns, strict=True)), np.concatenate(
        rewards
    )


def shares(hits: np.ndarray, groups: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """How often `hits` is true in each group. NaN where there are too few to say."""
    picks = (hits[groups == key] for key in keys)
    return np.array([each.mean() if len(each) >= FEWEST_CASES else np.nan for each in picks])


def knocking(seen: dict[int, Columns]) -> Figure:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    by_lap, by_value = figure.subplots(1, 2)
    for players, each in seen.items():
        bars = []
        for lap in range(LAPS):
            now = (each["lap"] == lap) & (each["gain"] == 0)
            knocks = shares(each["action"][now] == KNOCK, each["value"][now], VALUES)
            bars.append(min(VALUES[knocks > 0.5], default=np.nan))
            if players == 2 and lap % 2 == 0:
                known, shade = np.isfinite(knocks), str(0.3 * lap / 2)
                by_value.plot(
                    VALUES[known], knocks[known], "o-", ms=3, c=shade, label=f"turn {lap + 1}"
                )
        print(f"{players} players knock from {np.array(bars, float)}")
        draw(by_lap, np.arange(1, LAPS + 1), np.array(bars), players)
    by_lap.set(
        xlabel="own turn in the round", ylabel="hand value", title="The least it usually knocks on"
    )
    by_lap.yaxis.get_major_locator().set_params(integer=True)
    by_value.set(xlabel="hand value", ylabel="knocks", title="Two players", xticks=VALUES[::2])
    by_value.yaxis.set_major_formatter(PercentFormatter(1))
    by_lap.legend(loc="lower right", frameon=False)
    by_value.legend(loc="upper left", frameon=False)
    return figure


def taking(seen: dict[int, Columns]) -> Figure:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (low, high) in zip(panels, ((2, 15), (16, 21)), strict=True):
        for players, each in seen.items():
            now = (each["action"] != KNOCK) & (low <= each["value"]) & (each["value"] <= high)
            takes = shares(each["action"][now] == TAKE, each["gain"][now], GAINS)
            print(f"{players} players, hands of {low} to {high}, take {takes.round(2)}")
            draw(axes, GAINS, takes, players)
        axes.set(
            xlabel="points that the top discard would add", title=f"Hands worth {low} to {high}"
        )
    panels[0].set_ylabel("takes it rather than draw")
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(
        handles=panels[0].lines, loc="outside lower center", ncols=len(seen), frameon=False
    )
    return figure


def seats(rewards: dict[int, np.ndarray]) -> Figure:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for players, each in rewards.items():
        places, means = np.arange(1, players + 1), each.mean(0)
        errors = 1.96 * each.std(0) / np.sqrt(len(each))
        print(f"{players} players, {len(each):,} rounds: {means.round(3)} ± {errors.max():.3f}")
        draw(axes, places, means, players)
        axes.fill_between(
            places, means - errors, means + errors, color=TABLES[players], alpha=0.2, lw=0
        )
    axes.axhline(0, color="0.4", ls="--", lw=1)
    axes.set(
        xlabel="place in the order of play (the dealer is last)", xticks=range(1, max(TABLES) + 1)
    )
    axes.set_ylabel("lives saved a round")
    axes.legend(frameon=False)
    return figure


def draw(axes: Axes, x: np.ndarray, y: np.ndarray, players: int) -> None:
    axes.plot(x, y, "o-", ms=4, color=TABLES[players], label=f"{players} players")


def main(folder: Path) -> None:
    seen, rewards = {}, {}
    for players in TABLES:
        seen[players], rewards[players] = watch(players)
    figures = {"knocking": knocking(seen), "taking": taking(seen), "seats": seats(rewards)}
    for name, figure in figures.items():
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.25)
        save(figure, folder / f"{name}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "docs/images"))
