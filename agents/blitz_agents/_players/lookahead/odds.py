"""The chance of winning the match, from the lives that a round leaves."""

import itertools

import numpy as np

from blitz_env.internal import GameSet, Rig
from blitz_env.internal.engine import CHANCE, STAKE, Games, find_odds

from .model import Model

_TIMES = 48
_TINY = 1e-30
_LIVES_TOLD_APART = 3  # with more, no loss can put a seat out, and play hardly changes
_LOSSES = range(3)
_SPARE_SWEEPS = 50  # for rounds that nobody loses


class MatchOdds:
    """The engine's method for equal players, with `doubles` of the losses costing two lives."""

    def __init__(self, tokens: int, doubles: float = 0) -> None:
        from scipy.special import gammainc  # slow to import

        most = tokens + 1
        edges = np.linspace(0, np.sqrt(most + 5 * np.sqrt(most) + 5), 2 * _TIMES + 1)[1:] ** 2
        losses = np.eye(most + 1)  # by lives: the chance of lasting for so many losses
        for lives in range(2, most + 1):
            losses[lives] = np.roll(losses[lives - 2 : lives].T @ [doubles, 1 - doubles], 1)
        out_by = np.maximum(losses @ gammainc(np.arange(most + 1)[:, None], edges), _TINY)
        going_out = np.diff(out_by[:, 1::2], prepend=0)
        going_out[0] = 0
        self.lasting = np.stack([out_by[:, ::2], going_out], -1)

    def chances(self, lives: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each seat's chance of the match (N, players), and what one life less would cost it."""
        odds = np.empty((*lives.shape, 2))
        find_odds(len(lives), np.array(lives, np.int64, order="C"), self.lasting, odds)
        return odds[..., CHANCE], odds[..., STAKE]


class MeasuredOdds:
    """For up to `most` lives, from so many `rounds` of the model's self-play in each standing.

    With two players in, the odds follow from how rounds end, by the lives and by who starts. With
    more, only the share of double losses is measured.
    """

    def __init__(self, model: Model, most: int, rounds: int) -> None:
        self._model, self._rounds, players = model, rounds, model.rules.players
        losses = self._losses([most] * players) if players > 2 else np.ones(1)
        self._crowd = MatchOdds(most - 1, (losses > 1).sum() / max((losses > 0).sum(), 1))
        self._starter_wins = self._duels(most)

    def _losses(self, lives: list[int]) -> np.ndarray:
        """By round and seat, where seat 1 deals."""
        games: GameSet = self._model.new_games(self._rounds)
        seated = (*lives, *[0] * (games.rules.players - len(lives)))
        games.start(0, Rig(dealer=1, lives=seated))
        self._model.play_on(games, games.games["top"].astype(np.int64))
        return games.games["seats"]["loss"][:, : len(lives)]

    def _duels(self, most: int) -> np.ndarray:
        """By its lives and the dealer's, the chance of the match for the seat that starts."""
        kinds = np.arange(1, most + 1).clip(max=_LIVES_TOLD_APART) - 1
        shares = np.zeros((kinds[-1] + 1, kinds[-1] + 1, len(_LOSSES), len(_LOSSES)))
        for own, other in np.ndindex(shares.shape[:2]):
            lost = self._losses([own + 1, other + 1])
            np.add.at(shares[own, other], tuple(lost.T), 1 / len(lost))
        shares, wins = shares[kinds][:, kinds], np.full((most + 1, most + 1), 0.5)
        wins[0], wins[1:, 0] = 0, 1
        left = [np.arange(1 - loss, most + 1 - loss).clip(0) for loss in _LOSSES]
        for _ in range(2 * most + _SPARE_SWEEPS):
            wins[1:, 1:] = sum(  # in the next round it is the other seat that starts
                shares[..., own, other] * (1 - wins.T[left[own]][:, left[other]])
                for own, other in itertools.product(_LOSSES, _LOSSES)
            )
        return wins

    def after(self, games: Games) -> np.ndarray:
        """Seat 0's chance of the match, in games whose round is over."""
        lives = games["seats"]["lives"][:, : self._model.rules.players].astype(np.int64)
        own, rival = lives[:, 0], 1 + lives[:, 1:].argmax(1)
        other, starts = lives[np.arange(len(lives)), rival], games["dealer"] < rival
        wins = self._starter_wins
        chances = np.where(starts, wins[own, other], 1 - wins[other, own])
        if (crowded := (own > 0) & (np.count_nonzero(lives, 1) > 2)).any():
            standings, which = np.unique(lives[crowded], axis=0, return_inverse=True)
            chances[crowded] = self._crowd.chances(standings)[0][which.ravel(), 0]
        return chances

    def stake(self, lives: np.ndarray) -> float:
        """About what it is worth to seat 0 that another seat loses a life, and not itself."""
        playing = np.count_nonzero(lives)
        return max(self._crowd.chances(lives[None])[1][0, 0] * playing / (playing - 1), _TINY)
