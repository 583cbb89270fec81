"""Games in which the caller plays seat 0 and agents play the rest."""

from typing import Any, NamedTuple

import numpy as np

from blitz_common import IllegalActionError, InputError

from .._engine.state import DRAW, Game
from .._spec.observations import whole_action, whole_actions
from .game_set import GameSet, refusal
from .opponents import Opponents
from .rig import Rig
from .values import take_games


class SeatStep(NamedTuple):
    rewards: np.ndarray
    terminated: np.ndarray
    round_over: np.ndarray
    illegal: np.ndarray  # the action was replaced


class OneSeatGames:
    """Between calls, each game waits for the learner, or the learner's episode in it is over."""

    def __init__(self, games: GameSet, opponents: Opponents, rendered: bool = False) -> None:
        self.set, self.opponents = games, opponents
        self.seat(opponents)
        self.showdowns: dict[int, list[Game]] = {}  # by row, of the rounds that have just ended
        self._watch = self._keep_showdowns if rendered else None

    @property
    def _finished(self) -> np.ndarray:
        return self.set.games["seats"]["finished"][:, 0]

    def seat(self, opponents: Opponents) -> None:
        """Other opponents, from their next move on."""
        if [seat for seat, agent in enumerate(opponents.seated) if agent is None] != [0]:
            raise InputError("Opponents must fill every seat but 0, which is the learner's")
        opponents.replace(self.opponents, self.set)
        self.opponents = opponents

    def start(self, seed: int | None, rig: Rig | None = None) -> None:
        with self.set.lock:
            self.showdowns.clear()
            self.set.start(seed, _with_the_learner_in(rig), self._watch)
            if seed is not None:
                self.opponents.reseed(int(seed))
            self.opponents.play_on(self.set, self.set.rows, self._watch)

    def restart(self, rows: np.ndarray, rig: Rig | None = None) -> None:
        """Start the next match in these games."""
        with self.set.lock:
            self.showdowns = {row: kept for row, kept in self.showdowns.items() if row not in rows}
            self.set.start(None, _with_the_learner_in(rig), self._watch, rows)
            self.opponents.play_on(self.set, rows, self._watch)

    def step(self, actions: Any, ignored: Any = np.False_) -> SeatStep:
        """Play the learner's actions, and on to its next turns.

        Games marked `ignored` have already reported their end, and take any action.
        """
        games = self.set
        with games.lock:
            games.require_started()
            chosen, over = whole_actions(actions, len(games.rows)), self._finished | ignored
            live = games.rows[~over]
            illegal = self._vet_forced_moves(chosen, over, ignored)
            vetted, illegal[live] = games.vet(live, chosen[live])
            self.showdowns.clear()
            games.play(live, vetted, self._watch)
            self.opponents.play_on(games, live, self._watch)
            terminated = self._finished & ~ignored
            games.finish(games.rows[terminated])
            rewards, round_over = games.pay()
        return SeatStep(rewards[:, 0].copy(), terminated, round_over, illegal)

    def step_one(self, action: Any) -> SeatStep:
        """`step`, for the only game."""
        if (number := whole_action(action)) is None:
            if self._finished[0]:
                raise _only_the_forced_move(action, 0)
            raise refusal(self.set, 0, action, self.set.view)
        return self.step([number])

    def observe(self, rows: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The learner's observations and masks. An ended episode offers the forced move."""
        self.set.require_started()
        rows = self.set.rows if rows is None else rows
        observations, masks = self.set.observe(rows, np.zeros_like(rows))
        masks[:, DRAW] |= self._finished[rows]
        return observations.astype(np.float32, copy=False), masks

    def _vet_forced_moves(self, actions: np.ndarray, over: np.ndarray, ignored: Any) -> np.ndarray:
        illegal = over & (actions != DRAW)
        if illegal.any():
            outside = illegal & ((actions < 0) | (actions >= self.set.view.actions.count))
            illegal &= ~ignored
            refused = outside | (illegal & (self.set.options.illegal == "raise"))
            if refused.any():
                raise _only_the_forced_move(int(actions[refused][0]), int(refused.argmax()))
        return illegal

    def _keep_showdowns(self, rows: np.ndarray) -> None:
        for row, game in zip(rows.tolist(), take_games(self.set.games, rows), strict=True):
            self.showdowns.setdefault(row, []).append(game)


def _with_the_learner_in(rig: Rig | None) -> Rig | None:
    if rig and rig.lives and not rig.lives[0]:
        raise InputError("Seat 0 is the learner's, so it cannot start out of the match")
    return rig


def _only_the_forced_move(action: Any, row: int) -> IllegalActionError:
    return IllegalActionError(
        f"Action {action!r} is not legal in game {row}, whose episode is already over. "
        "Legal actions: 0 (the forced move)"
    )
