"""What a `GameSet` hands out: steps, snapshots, and its games as copies or named arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._engine.state import GAME
from .._spec.options import Options
from .._spec.rules import Rules
from .memories import Memories

SHUFFLED = np.empty(0, np.int8)  # a deck in which no card is chosen
_RAW_GAME = np.dtype((np.void, GAME.itemsize))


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


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Games frozen in time, for `restore`. A value in memory, not a file format."""

    rules: Rules
    _options: Options = field(repr=False)
    _games: np.ndarray = field(repr=False)
    _memories: Memories = field(repr=False)
    _extras: Mapping[str, Any] = field(repr=False)  # of the environment that took it

    def __len__(self) -> int:
        return len(self._games)


def take_games(games: np.ndarray, rows: Any) -> np.ndarray:
    """A copy of some records. NumPy copies plain bytes many times faster than nested fields."""
    return games.view(_RAW_GAME)[rows].copy().view(GAME)


def put_games(games: np.ndarray, rows: Any, source: np.ndarray) -> None:
    games.view(_RAW_GAME)[rows] = source.view(_RAW_GAME)


def named_fields(records: np.ndarray, prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for name in records.dtype.names or ():
        if records[name].dtype.names:
            yield from named_fields(records[name], f"{prefix}{name}.")
        else:
            yield prefix + name, records[name]
