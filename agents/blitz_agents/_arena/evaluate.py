"""One agent against a table of others, on deals that it plays from every seat."""

import dataclasses
from dataclasses import dataclass, field
from types import EllipsisType
from typing import Any, Literal, overload

import numpy as np

from blitz_common import PathLike, as_list, checked_seed, derive_seed, whole
from blitz_env import Rules
from blitz_env.internal import GameSet, Options, Rig, Seating
from blitz_env.internal.engine import HALVES

from .._kernels.tally import TALLY, tally_rounds
from .._players.game import other_games
from .._players.own_game import choose_game
from .playing import lineup, play_in_parts
from .statistics import mean_interval, win_interval

MAX_MATCHES = 100_000_000
_TALLIES = TALLY.names or ()


@dataclass(frozen=True)
class _Played:
    """The knock figures are None if the agent never knocked."""

    agent: str
    opponent: str
    rules: Rules
    seed: int
    matches: int
    knock_rate: float  # of the rounds it was dealt into
    mean_knock_value: float | None
    knock_failure_rate: float | None  # knocks that cost it a life
    made_for: dict[str, Rules] = field(compare=False)  # by name, the agents of other games
    _set_totals: np.ndarray = field(repr=False, compare=False)  # its wins or rewards in each set

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values, ready for JSON."""
        fields = dataclasses.asdict(self)
        return {name: value for name, value in fields.items() if not name.startswith("_")}


@dataclass(frozen=True)
class Evaluation(_Played):
    """How an agent did in whole matches."""

    win_rate: float
    interval: tuple[float, float]  # 95%
    fair_share: float
    mean_place: float


@dataclass(frozen=True)
class RoundEvaluation(_Played):
    """How an agent did in single rounds, of which there were `matches`."""

    mean_reward: float  # the `"round"` reward, in lives
    interval: tuple[float, float]  # 95%


@overload
def evaluate(
    agent: Any, opponent: Any = ..., *, episode: Literal["match"] = ..., **options: Any
) -> Evaluation: ...
@overload
def evaluate(
    agent: Any, opponent: Any = ..., *, episode: Literal["round"], **options: Any
) -> RoundEvaluation: ...
@overload
def evaluate(
    agent: Any, opponent: Any = ..., *, episode: str, **options: Any
) -> Evaluation | RoundEvaluation: ...
def evaluate(
    agent: Any,
    opponent: Any = "threshold",
    *,
    rules: Rules | None = None,
    episode: str = "match",
    matches: int = 10_000,
    seed: int | EllipsisType | None = ...,
    record: PathLike | None = None,
    workers: int | None = None,
    **overrides: Any,
) -> Evaluation | RoundEvaluation:
    """Play `agent` in one seat against copies of `opponent`, or a list of them, clockwise.

    Each sequence of deals is played once from every seat, so `matches` rounds up to a multiple of
    the table size. No environment or training run sees these deals, whatever its seed.
    Without `rules`, the game is the agent's own. Without a `seed`, it is 0, or a fresh one with a
    `record`, so that an agent which learns from records is not scored on their deals. `workers` is
    the number of threads. A match stops, in a record too, when the agent wins or goes out.
    With `episode="round"`, each match is a single round, which is scored by its reward.
    """
    options = Options.of(episode)
    rivals = as_list(opponent)
    rules = choose_game([[agent], rivals], rules, overrides, evaluate)
    seed = checked_seed((0 if record is None else None) if seed is ... else seed)
    sets = -(-whole("matches", matches, 1, MAX_MATCHES) // rules.players)
    seated, deals = lineup(agent, opponent, rules), derive_seed(seed, "evaluation")

    def play(numbers: np.ndarray, seating: Seating) -> tuple[np.ndarray, list[float]]:
        games = GameSet(len(numbers) * rules.players, rules, options, record=record)
        games.key(deals, numbers.repeat(rules.players))
        tallies = _play(games, seating)
        wins = (tallies["place"] == 1).astype(np.int8)
        scores = games.pay()[0][:, 0] if episode == "round" else wins
        by_set = scores.reshape(-1, rules.players).sum(1, scores.dtype)
        return by_set, [tallies[name].sum() for name in _TALLIES]

    threads = workers if record is None else 1  # which keeps a record in order
    parts, sums = zip(*play_in_parts(play, sets, seated, seed, threads), strict=True)
    totals = dict(zip(_TALLIES, np.sum(sums, 0).tolist(), strict=True))
    by_set, played, knocks = np.concatenate(parts), sets * rules.players, totals["knocks"]
    mean = float(by_set.sum(dtype=np.float64)) / played
    common = _Played(
        agent=seated[0].name,
        opponent=", ".join(rival.name for rival in seated[1 : 1 + len(rivals)]),
        rules=rules,
        seed=seed,
        matches=played,
        knock_rate=knocks / totals["rounds"],
        mean_knock_value=totals["knock_scores"] / HALVES / knocks if knocks else None,
        knock_failure_rate=totals["failed_knocks"] / knocks if knocks else None,
        made_for=other_games(seated, rules),
        _set_totals=by_set,
    )
    if episode == "round":
        interval = mean_interval(by_set / np.float64(rules.players), largest_reward(rules))
        return RoundEvaluation(**vars(common), mean_reward=mean, interval=interval)
    return Evaluation(
        **vars(common),
        win_rate=mean,
        interval=win_interval(by_set, rules.players),
        fair_share=1 / rules.players,
        mean_place=totals["place"] / played,
    )


def largest_reward(rules: Rules) -> float:
    """No seat wins or loses more in a round."""
    return min(rules.knocker_penalty, rules.tokens + 1) * (1 - 1 / rules.players)


def _play(games: GameSet, seating: Seating) -> np.ndarray:
    tallies = np.zeros(len(games.rows), TALLY)
    games.seat(seating.seated)

    def tally(rows: np.ndarray) -> None:
        tally_rounds(games.games, rows, tallies)

    # The agent stays in seat 0 and the first dealer goes round, which is to change its seat.
    games.start(rig=Rig(dealer=games.rows % games.rules.players), watch=tally)
    while len(rows := np.flatnonzero(tallies["place"] == 0)):
        games.play(rows, seating.moves(games, rows), tally)
    games.finish(games.rows)
    return tallies
