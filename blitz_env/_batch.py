"""Thousands of games stepped by one call, every seat played by the caller."""

import copy as copying
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from ._engine import kernels
from ._files import PathLike
from ._games import GameSet, Snapshot
from ._rules import Options, Rules, resolve_rules
from ._views import action_count, state_space, view_space


@dataclass(slots=True, eq=False)
class Step:
    """After a game finishes, the first three fields are the next game's and the rest its own."""

    observation: np.ndarray  # (N, D), of the seat to act
    action_mask: np.ndarray  # (N, actions) bool
    seat: np.ndarray  # (N,)
    rewards: np.ndarray  # (N, players) float32
    terminated: np.ndarray  # (N, players) bool: went out or won just now
    round_over: np.ndarray  # (N,) bool
    done: np.ndarray  # (N,) bool
    illegal_action: np.ndarray  # (N,) bool: the action was replaced


class BatchEnv:
    """`num_games` games of Blitz. A game that finishes restarts in the same step.

    Any field of `Rules` can be given as a keyword. With `copy=False`, each step overwrites the
    arrays of the one before. With `record`, finished matches are appended to that file.
    """

    def __init__(
        self,
        num_games: int,
        *,
        rules: Rules | None = None,
        seed: int | None = None,
        episode: str = "match",
        reward: str | None = None,
        view: str = "cards",
        illegal: str = "raise",
        copy: bool = True,
        record: PathLike | None = None,
        **overrides: Any,
    ) -> None:
        options = Options.of(episode, reward, view, illegal)
        rules = resolve_rules(rules, overrides, BatchEnv)
        self._set = GameSet(num_games, rules, options, seed, record)
        self._copy = copy
        self._reused: Step | None = None
        # Saves a pass over the games. It is emptied whenever anything but a step changes them.
        self._known_legal = np.zeros(self.num_games, np.int64)

    @property
    def rules(self) -> Rules:
        return self._set.rules

    @property
    def num_games(self) -> int:
        return len(self._set.games)

    def __len__(self) -> int:
        return self.num_games

    @property
    def observation_space(self) -> spaces.Box:
        """Of one game."""
        return view_space(self._set.options.view, self.rules.players)

    @property
    def action_space(self) -> spaces.Discrete:
        """Of one game."""
        return spaces.Discrete(action_count(self._set.options.view))

    @property
    def state_space(self) -> spaces.Box:
        """Of one game."""
        return state_space(self.rules.players)

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Step:
        """Start a new match in every game. `options` rigs the first deal of them all."""
        self._known_legal[:] = 0
        self._set.start(seed, options)
        return self.current()

    def current(self) -> Step:
        """The decisions now waiting, with no rewards or endings. Changes nothing."""
        self._set.require_started()
        seats = self._set.turns()
        return Step(*self._set.observe(self._set.rows, seats), seats, *self._blank_results())

    def step(self, actions: ArrayLike) -> Step:
        """Play one action in each game, for its seat to act."""
        games = self._set
        games.require_started()
        vetted, illegal = self._vet(actions)
        if reused := self._reused:
            views, seats = (reused.observation, reused.action_mask), reused.seat
            results = reused.rewards, reused.terminated, reused.round_over, reused.done
        else:
            views, seats = games.blank_views(len(vetted)), np.empty_like(vetted)
            results = self._blank_results()[:-1]
        compact = games.options.view == "compact"
        cards_views = games.blank_views(0, "cards") if compact else views
        kernels.step_batch(games.games, vetted, self._known_legal, *cards_views, seats, *results)
        if compact:
            games.observe(games.rows, seats, out=views)
        step = Step(*views, seats, *results, illegal)
        if not self._copy:
            self._reused = step
        if games.recorder:
            games.recorder.note(games.rows, vetted)
            games.recorder.finish(games.rows[step.done])
            games.recorder.begin(games.games, games.rows[step.done])
        return step

    def observe(self, seats: ArrayLike) -> np.ndarray:
        """The observations (N, D) of one seat, or of a seat for each game."""
        self._set.require_started()
        chosen = np.asarray(seats)
        if (
            chosen.shape not in ((), (self.num_games,))
            or chosen.dtype.kind not in "iu"
            or not 0 <= chosen.min() <= chosen.max() < self.rules.players
        ):
            raise ValueError(
                f"seats must be one seat from 0 to {self.rules.players - 1}, or one for each game"
            )
        return self._set.observe(self._set.rows, np.full(self.num_games, chosen, np.int64))[0]

    def state(self) -> np.ndarray:
        """Every game in full, hidden cards too: (N, S), laid out as in `state_layout`."""
        return self._set.state()

    def snapshot(self, games: ArrayLike | None = None) -> Snapshot:
        """Freeze all games, or those with these numbers."""
        return self._set.snapshot(games)

    def restore(self, snapshot: Snapshot, games: ArrayLike | None = None) -> Step:
        """Put a snapshot back into all games, or into those given. One game fills many."""
        self._known_legal[:] = 0
        self._set.restore(snapshot, games)
        return self.current()

    def clone(self, games: ArrayLike | None = None) -> "BatchEnv":
        """A separate batch of copies of all games, or of those listed, repeats allowed."""
        twin = copying.copy(self)
        twin._set, twin._reused = self._set.clone(games), None
        twin._known_legal = np.zeros(len(twin), np.int64)
        return twin

    def _vet(self, actions: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        games = self._set
        given = games.whole_actions(actions, self.num_games)
        if games.options.view == "cards" and kernels.are_all_legal(given, self._known_legal):
            return given.copy(), np.zeros(len(given), np.bool_)
        return games.vet(games.rows, given)

    def _blank_results(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        count, by_seat = self.num_games, (self.num_games, self.rules.players)
        return (
            np.zeros(by_seat, np.float32),
            np.zeros(by_seat, np.bool_),
            np.zeros(count, np.bool_),
            np.zeros(count, np.bool_),
            np.zeros(count, np.bool_),
        )
