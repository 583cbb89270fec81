"""Seat 0's moves, each played out to the end of the round in games drawn from its belief."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from blitz_common import derive_seed
from blitz_env.internal.engine import FIRST_DISCARD, Games

from ..._kernels import worlds
from .beliefs import Belief
from .model import Model
from .odds import MeasuredOdds
from .ordered import Reader

_GAMES_AT_ONCE = 16_384
_FIRST_WORLDS = 64
# A move is dropped once it is so many standard errors behind. The first is for a move that the
# agent never makes, and the second for its likeliest, which is most often the best after all.
_SURE = 1.0, 3.0
_NEGLIGIBLE = 0.002  # of a life
_ROUNDS_MEASURED = 256, 4096  # the fewest and the most, for the odds of the match
_MOVES_TO_A_MEASURED_ROUND = 8  # of the budget


class Trial(NamedTuple):
    """`actions` (worlds, moves) are tried side by side, so that luck cancels along a row."""

    belief: Belief
    actions: np.ndarray
    seed: int


class Outcomes(NamedTuple):
    """For seat 0, in the shape of the trial's actions."""

    payoffs: np.ndarray
    lives_lost: np.ndarray
    moves: int  # made in all


class Verdict(NamedTuple):
    """For each of seat 0's legal moves."""

    own: np.ndarray  # how likely the model itself is to make it
    shortfalls: np.ndarray  # in lives, behind the best
    errors: np.ndarray  # the standard errors of those


class Simulator:
    """The model plays every seat. A payoff is the chance of the match, or the `round` reward.

    `budget` is the number of moves to simulate for one decision.
    """

    def __init__(
        self, model: Model, budget: int, episode: str = "match", neglect: float = 0
    ) -> None:
        self.model, self.budget, self.episode = model, budget, episode
        self._reader = Reader(model, neglect)
        self._odds: dict[int, MeasuredOdds] = {}  # by the most lives

    def belief(self, observation: np.ndarray, seed: int) -> Belief:
        return Belief(observation, self._reader, seed)

    def odds(self, lives: int = 0) -> MeasuredOdds:
        if (most := max(lives, self.model.rules.tokens + 1)) not in self._odds:
            rounds = np.clip(self.budget // _MOVES_TO_A_MEASURED_ROUND, *_ROUNDS_MEASURED)
            self._odds[most] = MeasuredOdds(self.model, most, int(rounds))
        return self._odds[most]

    def stake(self, belief: Belief) -> float:
        """What a life is worth in payoffs."""
        if self.episode == "round":
            return 1.0
        return self.odds(int(belief.lives.max())).stake(belief.lives)

    def play_out(self, trials: Sequence[Trial]) -> list[Outcomes]:
        """Several trials at once, since the last moves of the longest rounds come few at a time."""
        ends = np.cumsum([trial.actions.size for trial in trials])
        if len(trials) > 1 and ends[-1] > _GAMES_AT_ONCE:
            half = len(trials) // 2
            return self.play_out(trials[:half]) + self.play_out(trials[half:])
        if not trials:
            return []
        games = self.model.new_games(int(ends[-1]))
        parts = list(map(slice, [0, *ends], ends))
        firsts = np.empty_like(games.rows)
        with games.laying_out() as records:
            for (belief, actions, seed), part in zip(trials, parts, strict=True):
                belief.deal(records[part][: len(actions)], seed)
                worlds.fork(records[part], np.array(actions, np.int64, order="C"))
                firsts[part] = belief.first_discard
        games.play(games.rows, np.concatenate([trial.actions.ravel() for trial in trials]))
        made = 1 + self.model.play_on(games, firsts)
        return [
            self._outcomes(trial, records[part], int(made[part].sum()))
            for trial, part in zip(trials, parts, strict=True)
        ]

    def _outcomes(self, trial: Trial, games: Games, moves: int) -> Outcomes:
        own, shape = games["seats"][:, 0], trial.actions.shape
        if self.episode == "round":
            payoffs = own["reward"].copy()
        else:
            payoffs = self.odds(int(trial.belief.lives.max())).after(games)
        return Outcomes(payoffs.reshape(shape), own["loss"].reshape(shape).copy(), moves)

    def compare(
        self, beliefs: Sequence[Belief], choices: Sequence[np.ndarray], seeds: Sequence[int]
    ) -> list[Verdict]:
        """The worlds double while the budget lasts, and a beaten move is tried no more."""
        races = [_Race(self, *each) for each in zip(beliefs, choices, seeds, strict=True)]
        while running := [race for race in races if race.worlds]:
            trials = [race.next_trial() for race in running]
            for race, outcomes in zip(running, self.play_out(trials), strict=True):
                race.add(outcomes)
        return [race.verdict for race in races]

    def agents_chances(self, belief: Belief, actions: np.ndarray) -> np.ndarray:
        """How likely the model itself is to make each of seat 0's legal moves."""
        games = self.model.new_games(1)
        with games.laying_out() as records:
            belief.deal(records, 0)
        (chances,) = self.model.chances(games, games.rows, np.array([belief.first_discard]))
        below = records["seats"]["hand"][0, 0] & (1 << (actions - FIRST_DISCARD).clip(0)) - 1
        return chances[np.where(actions < FIRST_DISCARD, actions, np.bitwise_count(below))]


class _Race:
    verdict: Verdict

    def __init__(
        self, simulator: Simulator, belief: Belief, actions: np.ndarray, seed: int
    ) -> None:
        self._belief, self._actions, self._seed = belief, actions, seed
        self._stake, self._budget = simulator.stake(belief), simulator.budget
        self._own = own = simulator.agents_chances(belief, actions)
        self._sure = np.interp(own, (0, own.max()), _SURE)
        self._payoffs, self._running = np.empty((0, len(actions))), np.ones(len(actions), bool)
        self.worlds = _FIRST_WORLDS

    def next_trial(self) -> Trial:
        actions = np.tile(self._actions[self._running], (self.worlds, 1))
        return Trial(self._belief, actions, derive_seed(self._seed, "race", len(self._payoffs)))

    def add(self, outcomes: Outcomes) -> None:
        latest = np.full((self.worlds, len(self._actions)), np.nan)
        latest[:, self._running] = outcomes.payoffs / self._stake
        self._payoffs = payoffs = np.concatenate([self._payoffs, latest])
        best = np.nanargmax(payoffs.mean(0))
        gaps = payoffs[:, [best]] - payoffs
        shortfalls, tried = np.nanmean(gaps, 0).clip(0), np.isfinite(gaps).sum(0)
        # One more disagreement, so that a short run of equal results does not look certain.
        errors = np.sqrt(np.nanvar(gaps, 0) * tried + 1) / tried
        self.verdict = Verdict(self._own, shortfalls, errors)
        self._running &= shortfalls + _NEGLIGIBLE < self._sure * errors
        self._running[best] = True
        self._budget -= outcomes.moves
        each = outcomes.moves / outcomes.payoffs.size * self._running.sum()
        affordable = min(len(payoffs), int(self._budget / each), _GAMES_AT_ONCE)
        self.worlds = affordable * (self._running.sum() > 1 and affordable >= _FIRST_WORLDS)
