"""A batch of games as each seat's own transitions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import CallOrderError, InputError, InputTypeError, check_fits, one_of

from .._engine.credit import ENDED, NONE, OPEN, credit_decisions, open_decisions
from .._game.devices import Cpu
from .._game.values import Step
from .batch import BatchEnv, games_of
from .transitions import Transitions, sums_onward


class Collector:
    """Steps `env`. A decision closes when its seat is to act again, or its seat's episode ends.

    With `episode="round"` each round is an episode, even if `env` plays whole matches. Step and
    reset the games only through the collector.
    """

    def __init__(self, env: BatchEnv, *, episode: str | None = None) -> None:
        if not isinstance(env, BatchEnv):
            raise InputTypeError(f"A Collector takes a BatchEnv, not a {type(env).__name__}")
        self.env, self._set = env, games_of(env)
        options = self._set.options
        if not isinstance(self._set.device, Cpu):
            raise InputError("A Collector keeps NumPy arrays, so its BatchEnv must be on the CPU")
        self.episode = one_of("episode", episode or options.episode, ("match", "round"))
        if self.episode == "round" and options.reward != "round":
            raise InputError("episode='round' needs a BatchEnv with reward='round'")
        if self.episode == "match" and options.episode != "match":
            raise InputError("episode='match' needs a BatchEnv that plays whole matches")
        # The first `_size` rows are in use. The last of those wait for their actions, one a game.
        self._columns: dict[str, np.ndarray] = {}
        self._extras: dict[str, np.ndarray] | None = None  # until the first step names them
        self._size = 0
        self._latest = np.full((len(env), env.rules.players), NONE)  # each seat's open decision

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Step:
        """As `BatchEnv.reset`. All decisions that have not been taken are dropped."""
        step, rows = self.env.reset(seed, options), self._set.rows
        examples = {"observations": step.observation, "masks": step.action_mask, "seats": rows}
        examples |= {"games": rows, "actions": rows, "successors": rows}
        self._columns = _with_room(examples | {"rewards": step.rewards[:, 0]}, 0, 0)
        self._extras, self._size, self._latest[:] = None, 0, NONE
        self._open(step, rows)
        return step

    def step(self, actions: ArrayLike, **extras: ArrayLike) -> Step:
        """As `BatchEnv.step`. `extras` have a row a game, and come back with their decisions."""
        self._require_reset()
        rows, arrays = self._set.rows, self._checked(extras)
        step, waiting = self.env.step(actions), slice(self._size - len(rows), self._size)
        if self._extras is None:
            self._extras = _with_room(arrays, 0, self._room)
        self._columns["actions"][waiting] = actions
        for name, array in arrays.items():
            self._extras[name][waiting] = array
        outcome = step.round_over, step.done, step.rewards, step.terminated
        credit_decisions(len(rows), rows, *outcome, self.episode == "match", *self._links)
        self._open(step, step.done)
        return step

    def take(self, *, whole_episodes: bool = False) -> Transitions:
        """The decisions that have closed since the last take. The others wait for a later one.

        With `whole_episodes`, a decision also waits until its seat's episode is over.
        """
        self._require_reset()
        successors = self._columns["successors"][: self._size]
        ready = successors != OPEN
        if whole_episodes:
            ready = sums_onward(successors == ENDED, successors, 1) > 0
        count = self._move_to_the_front(ready)
        columns, extras, size = self._columns, self._extras or {}, self._size
        self._size -= count
        self._rehouse(count, size + len(self.env))
        self._renumber(np.arange(-count, size - count))
        taken = {name: column[:count] for name, column in columns.items()}
        successors = taken.pop("successors")
        return Transitions(
            **taken,
            terminated=successors == ENDED,
            extras={name: column[:count] for name, column in extras.items()},
            _seen=(columns["observations"], columns["masks"]),
            _successors=successors,
        )

    @property
    def _links(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._latest, self._columns["rewards"], self._columns["successors"]

    @property
    def _room(self) -> int:
        return len(self._columns["actions"])

    def _require_reset(self) -> None:
        if not self._size:
            raise CallOrderError("Call the collector's reset() first")

    def _checked(self, extras: Mapping[str, ArrayLike]) -> dict[str, np.ndarray]:
        arrays = {name: np.asarray(each) for name, each in extras.items()}
        kept = arrays if self._extras is None else self._extras
        if arrays.keys() != kept.keys():
            raise InputError(f"Every step needs the same extras: {[*kept]}, not {[*arrays]}")
        for name, array in arrays.items():
            shape, dtype = (len(self.env), *kept[name].shape[1:]), kept[name].dtype
            if array.shape != shape:
                raise InputError(f"{name} must have a row a game, shape {shape}, not {array.shape}")
            if not np.can_cast(array.dtype, dtype, "same_kind"):
                raise InputError(f"{name} was {dtype} at the first step, and is now {array.dtype}")
        return arrays

    def _open(self, step: Step, restarted: np.ndarray) -> None:
        """Add the decisions that now wait, which closes their seats' earlier ones."""
        self._set.pay(restarted)  # a 31 in a match's first deal is no decision's doing
        first, rows = self._size, self._set.rows
        if first + len(rows) > self._room:
            self._rehouse(0, 2 * (first + len(rows)))
        self._size += len(rows)
        new = {"observations": step.observation, "masks": step.action_mask, "seats": step.seat}
        for name, values in (new | {"games": rows}).items():
            self._columns[name][first : self._size] = values
        open_decisions(len(rows), first, step.seat, *self._links)

    def _move_to_the_front(self, ready: np.ndarray) -> int:
        """Both groups keep their order. Few rows move, since those that wait are the newest."""
        order, first = np.concatenate([*map(np.flatnonzero, (ready, ~ready))]), ready.argmin()
        for column in (*self._columns.values(), *(self._extras or {}).values()):
            column[first : self._size] = column.take(order[first:], 0)
        places = np.empty_like(order)
        places[order] = np.arange(self._size)
        self._renumber(places)
        return int(np.count_nonzero(ready))

    def _renumber(self, places: np.ndarray) -> None:
        for links in (self._latest, self._columns["successors"][: self._size]):
            links[:] = np.where(links < 0, links, places.take(links, mode="clip"))

    def _rehouse(self, first: int, room: int) -> None:
        """Go on in new arrays, with the `_size` rows from `first` on."""
        both = self._columns, self._extras or {}
        needed = room * sum(each[:1].nbytes for columns in both for each in columns.values())
        check_fits(f"Room for {room:,} decisions between takes", needed)
        self._columns, extras = (_with_room(each, self._size, room, first) for each in both)
        self._extras = self._extras and extras


def _with_room(
    columns: Mapping[str, np.ndarray], rows: int, room: int, first: int = 0
) -> dict[str, np.ndarray]:
    """New arrays of the same kinds, which begin with so many of their rows from `first` on."""
    new = {name: np.empty((room, *each.shape[1:]), each.dtype) for name, each in columns.items()}
    for name, column in columns.items():
        new[name][:rows] = column[first : first + rows]
    return new
