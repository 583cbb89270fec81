"""One agent against a table of others, on deals that it plays from every seat."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from blitz_common import PathLike, checked_seed, derive_seed, derive_small_seed, whole
from blitz_env import Rules
from blitz_env.internal import GameSet, Opponents, Rig, ask, resolve_rules
from blitz_env.internal.engine import HALVES

from .._kernels.tally import TALLY, tally_rounds
from .._players.agent import Agent
from .._players.load import load
from .statistics import win_interval

MAX_MATCHES = 100_000_000
_MATCHES_AT_ONCE = 5040


@dataclass(frozen=True)
class Evaluation:
    """How an agent did. The knock figures are None if it never knocked."""

    agent: str
    opponent: str
    rules: Rules
    seed: int
    matches: int
    win_rate: float
    interval: tuple[float, float]  # 95%
    fair_share: float
    mean_place: float
    knock_rate: float  # of the rounds it was dealt into
    mean_knock_value: float | None
    knock_failure_rate: float | None  # knocks that cost it a life
    _set_wins: np.ndarray = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values, ready for JSON."""
        fields = dataclasses.asdict(self)
        return {name: value for name, value in fields.items() if not name.startswith("_")}


def evaluate(
    agent: Any,
    opponent: Any = "threshold",
    *,
    rules: Rules | None = None,
    matches: int = 10_000,
    seed: int | None = 0,
    record: PathLike | None = None,
    **overrides: Any,
) -> Evaluation:
    """Play `agent` in one seat against copies of `opponent`, or a list of them, clockwise.

    Each sequence of deals is played once from every seat, so `matches` rounds up to a multiple of
    the table size. No environment or training run sees these deals, whatever its seed.
    A match stops, in a `record` too, when the agent wins or goes out.
    """
    rules, seed = resolve_rules(rules, overrides, evaluate), checked_seed(seed)
    sets = -(-whole("matches", matches, 1, MAX_MATCHES) // rules.players)
    player = load(agent, rules)
    listed = isinstance(opponent, list | tuple)
    rivals = [load(each, rules) for each in (opponent if listed else [opponent])]
    opponents = Opponents(rivals if listed else rivals[0], rules, seed, load)
    player.reseed(derive_small_seed(seed, "agent"))
    opponents.reseed(seed)

    at_once = _MATCHES_AT_ONCE // rules.players
    set_wins, totals = np.empty(sets, np.int8), dict.fromkeys(TALLY.names or (), 0.0)
    for first in range(0, sets, at_once):
        numbers = np.arange(first, min(first + at_once, sets))
        games = GameSet(len(numbers) * rules.players, rules, record=record)
        games.key(derive_seed(seed, "evaluation"), numbers.repeat(rules.players))
        tallies = _play(games, player, opponents)
        set_wins[numbers] = (tallies["place"] == 1).reshape(-1, rules.players).sum(1)
        totals = {name: total + float(tallies[name].sum()) for name, total in totals.items()}

    played, knocks = sets * rules.players, totals["knocks"]
    return Evaluation(
        agent=player.name,
        opponent=", ".join(rival.name for rival in rivals),
        rules=rules,
        seed=seed,
        matches=played,
        win_rate=int(set_wins.sum()) / played,
        interval=win_interval(set_wins, rules.players),
        fair_share=1 / rules.players,
        mean_place=totals["place"] / played,
        knock_rate=knocks / totals["rounds"],
        mean_knock_value=totals["knock_scores"] / HALVES / knocks if knocks else None,
        knock_failure_rate=totals["failed_knocks"] / knocks if knocks else None,
        _set_wins=set_wins,
    )


def _play(games: GameSet, player: Agent, opponents: Opponents) -> np.ndarray:
    tallies = np.zeros(len(games.rows), TALLY)
    games.seat([str(player.name), *opponents.names[1:]])

    def tally(rows: np.ndarray) -> None:
        tally_rounds(games.games, rows, tallies)

    # The agent stays in seat 0 and the first dealer goes round, which is to change its seat.
    games.start(rig=Rig(dealer=games.rows % games.rules.players), watch=tally)
    while len(rows := np.flatnonzero(tallies["place"] == 0)):
        actions, mine = np.empty_like(rows), games.turns(rows) == 0
        if mine.any():
            actions[mine] = ask(player, games, rows[mine])
        if not mine.all():
            actions[~mine] = opponents.moves(games, rows[~mine])
        games.play(rows, actions, tally)
    games.finish(games.rows)
    return tallies
