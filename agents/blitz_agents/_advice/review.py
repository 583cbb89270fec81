"""What each move of a match cost, judged by what its seat knew."""

import dataclasses
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from blitz_common import (
    InputError,
    InputTypeError,
    as_list,
    checked_seed,
    derive_seed,
    derive_small_seed,
    whole,
)
from blitz_env import Match, Rules
from blitz_env.internal import HISTORY, Playback

from .._arena.findings import Finding, breakdown
from .._arena.playing import side_by_side
from .._exact.game import Progress
from .._players.load import load
from .._players.lookahead.model import SOME_SLIPS, Model
from .._players.lookahead.play_outs import Simulator, Trial
from .._players.search import MAX_BUDGET
from .advise import BEST_PLAYER, margin

_SURE = 3.0  # standard errors, since a match has dozens of moves that might look bad by luck
_FEWEST_WORLDS, _MOST_WORLDS = 256, 8192
_MOVES_TO_A_WORLD = 40  # of the budget


@dataclass(frozen=True)
class ReviewedMove(Finding):
    """Its `cost` is 0 unless it is clearly a mistake. The figures are chances of the match, or in a
    record of single rounds the `"round"` reward.
    """

    interval: tuple[float, float]  # of the cost, 95%
    win_chance: float  # after this move
    match: int  # its line in the record
    round: int  # from 1
    step: int  # as a `Session` counts them


@dataclass(frozen=True)
class Review:
    seat: int
    judge: str
    rules: Rules
    episode: str
    matches: int
    error_rate: float  # the mean cost of a move
    costs: dict[str, dict[str, float]] = field(repr=False)  # of a match, added up in three ways
    moves: list[ReviewedMove] = field(repr=False)  # in the order of play

    @property
    def mistakes(self) -> list[ReviewedMove]:
        """The moves that cost something, the costliest first."""
        return sorted((move for move in self.moves if move.cost), key=lambda move: -move.cost)

    def to_dict(self) -> dict[str, Any]:
        """The review as plain values, ready for JSON."""
        figures = dataclasses.asdict(dataclasses.replace(self, moves=[]))
        return figures | {"moves": [move.to_dict() for move in self.moves]}


class _Decision(NamedTuple):
    observation: np.ndarray
    choices: np.ndarray
    action: int
    match: int
    round: int
    step: int


def review(
    match: Match | Sequence[Match],
    seat: int = 0,
    *,
    judge: Any = BEST_PLAYER,
    budget: int = 60_000,
    seed: int | None = 0,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Review:
    """Judge one seat's moves in a match from `read_matches`, or in a list of them.

    The other seats are read as if they played like `judge`, which also plays every move out.
    `budget` counts simulated moves for a decision. `progress` is called with the share that is
    done, and an error that it raises stops the review.
    """
    matches = as_list(match)
    if not matches or not all(isinstance(each, Match) for each in matches):
        raise InputTypeError("Expected a match from read_matches, or a list of them")
    if len(games := {(each.rules, each.episode) for each in matches}) > 1:
        raise InputError("These matches differ in their rules. Review each kind by itself.")
    ((rules, episode),), seed = games, checked_seed(seed)
    seat = whole("seat", seat, 0, rules.players - 1)
    model = Model(load(judge, rules, derive_small_seed(seed, "model")), rules, SOME_SLIPS)
    simulator = Simulator(model, whole("budget", budget, 1, MAX_BUDGET), episode)
    rounds = [decisions for each in matches for decisions in _rounds(each, seat) if decisions]
    total, done, stop = sum(map(len, rounds)), [], threading.Event()

    def judge_round(decisions: list[_Decision]) -> list[ReviewedMove]:
        moves = []
        for decision in decisions:
            if not stop.is_set():
                moves.append(_judged(simulator, decision, seed))
                done.append(decision.step)
                if progress:
                    progress(len(done) / total)
        return moves

    parts = side_by_side(judge_round, rounds, [model.agent], workers, stop)
    moves = [move for part in parts for move in part]
    return Review(
        seat=seat,
        judge=model.agent.name,
        rules=rules,
        episode=episode,
        matches=len(matches),
        error_rate=sum(move.cost for move in moves) / max(len(moves), 1),
        costs=breakdown(moves, len(matches)),
        moves=moves,
    )


def _rounds(match: Match, seat: int) -> Iterator[list[_Decision]]:
    playback, decisions = Playback(match), list[_Decision]()
    games = playback.set
    for step, action in enumerate(playback):
        if action is None:
            yield decisions
            decisions = []
        elif playback.game["turn"] == seat:
            (seen,), (mask,) = games.observe(games.rows, games.turns(), HISTORY)
            where = match.line, int(playback.game["round"]) + 1, step
            decisions.append(_Decision(seen, np.flatnonzero(mask), action, *where))


def _judged(simulator: Simulator, decision: _Decision, seed: int) -> ReviewedMove:
    seed, made = derive_seed(seed, "review", decision.step), decision.action
    belief = simulator.belief(decision.observation, seed)
    (verdict,) = simulator.compare([belief], [decision.choices], [seed])
    best = int(decision.choices[np.lexsort([decision.choices != made, verdict.shortfalls])[0]])
    # Fresh play-outs, since those that chose the best move flatter it.
    worlds = np.clip(simulator.budget // _MOVES_TO_A_WORLD, _FEWEST_WORLDS, _MOST_WORLDS)
    pair = np.tile(list(dict.fromkeys([made, best])), (worlds, 1))
    (outcomes,) = simulator.play_out([Trial(belief, pair, derive_seed(seed, "cost"))])
    gaps, stake = outcomes.payoffs[:, -1] - outcomes.payoffs[:, 0], simulator.stake(belief)
    cost, error = float(gaps.mean()), margin(gaps, stake) * (best != made)
    clear = cost > margin(gaps, stake, _SURE)
    return ReviewedMove(
        action=made,
        better_action=best if clear else made,
        cost=cost if clear else 0.0,
        rules=belief.rules,
        _observation=decision.observation,
        interval=(cost - error if clear else 0.0, max(cost + error, 0.0)),
        win_chance=float(outcomes.payoffs[:, 0].mean()),
        match=decision.match,
        round=decision.round,
        step=decision.step,
    )
