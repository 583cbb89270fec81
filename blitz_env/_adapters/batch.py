"""Thousands of games stepped by one call, every seat played by the caller."""

import copy as copying
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from blitz_common import InputError, PathLike

from .._game.devices import find_device
from .._game.game_set import GameSet
from .._game.rig import Rig
from .._game.values import Snapshot, Step
from .._spec.options import Options
from .._spec.rules import Rules, resolve_rules
from .._spec.views import STATE


class BatchEnv:
    """`num_games` games of Blitz. A game that finishes restarts in the same step.

    Any field of `Rules` can be given as a keyword. With `copy=False`, each step overwrites the
    arrays of the one before. With `record`, finished matches are appended to that file.
    `threads` share the work of a step, and change nothing in its results. With `device="cuda"`
    the same games are played on a GPU, and the arrays are PyTorch tensors there.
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
        threads: int = 1,
        device: Any = "cpu",
        **overrides: Any,
    ) -> None:
        options = Options.of(episode, reward, view, illegal)
        rules = resolve_rules(rules, overrides, BatchEnv)
        self._set = GameSet(num_games, rules, options, seed, record, find_device(device, threads))
        self._copy = copy
        self._reused: Step | None = None

    @property
    def rules(self) -> Rules:
        return self._set.rules

    @property
    def view(self) -> str:
        """The view's name, with its version."""
        return self._set.view.full_name

    @property
    def num_games(self) -> int:
        return len(self._set.rows)

    def __len__(self) -> int:
        return self.num_games

    @property
    def observation_space(self) -> spaces.Box:
        """Of one game."""
        return self._set.view.space(self.rules.players)

    @property
    def action_space(self) -> spaces.Discrete:
        """Of one game."""
        return spaces.Discrete(self._set.view.actions.count)

    @property
    def state_space(self) -> spaces.Box:
        """Of one game."""
        return STATE.space(self.rules.players)

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Step:
        """Start a new match in every game. `options` rigs the first deal of them all."""
        with self._set.lock:
            self._set.start(seed, Rig.of(options, self.rules))
            return self.current()

    def current(self) -> Step:
        """The decisions now waiting, with no rewards or endings. Changes nothing."""
        with self._set.lock:
            return self._set.current()

    def step(self, actions: ArrayLike) -> Step:
        """Play one action in each game, for its seat to act."""
        with self._set.lock:
            self._set.require_started()
            vetted, illegal = self._set.vet(self._set.rows, actions)
            step = self._set.advance(self._set.rows, vetted, self._reused)
        step.illegal_action = illegal
        if not self._copy:
            self._reused = step
        return step

    def observe(self, seats: ArrayLike) -> np.ndarray:
        """The observations (N, D) of one seat, or of a seat for each game."""
        self._set.require_started()
        chosen = self._set.device.fetch(seats)
        if (
            chosen.shape not in ((), (self.num_games,))
            or chosen.dtype.kind not in "iu"
            or not 0 <= chosen.min() <= chosen.max() < self.rules.players
        ):
            raise InputError(
                f"seats must be one seat from 0 to {self.rules.players - 1}, or one for each game"
            )
        by_game = self._set.device.put(np.full(self.num_games, chosen, np.int64))
        with self._set.lock:
            return self._set.observe(self._set.rows, by_game)[0]

    def state(self) -> np.ndarray:
        """Every game in full, hidden cards too: (N, S), laid out as in `state_layout`."""
        with self._set.lock:
            return self._set.state()

    def snapshot(self, games: ArrayLike | None = None) -> Snapshot:
        """Freeze all games, or those with these numbers."""
        return self._set.snapshot(games)

    def restore(self, snapshot: Snapshot, games: ArrayLike | None = None) -> Step:
        """Put a snapshot back into all games, or into those given. One game fills many."""
        with self._set.lock:
            self._set.restore(snapshot, games)
            return self.current()

    def clone(self, games: ArrayLike | None = None) -> "BatchEnv":
        """A separate batch of copies of all games, or of those listed, repeats allowed."""
        twin = copying.copy(self)
        twin._set, twin._reused = self._set.clone(games), None
        return twin


def games_of(batch: BatchEnv) -> GameSet:
    return batch._set
