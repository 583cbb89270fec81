"""Decisions in the order they were made, each linked to its own seat's next one."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from blitz_common import check_fits
from blitz_env.internal.engine import COMPACT_ACTIONS, COMPACT_WIDTH, MAX_PLAYERS

from ..._kernels.learning import ENDED, OPEN, trace_advantages
from ..._kernels.peek import PEEK_WIDTH

_NONE = -1
_BYTES_PER_DECISION = 4 * (COMPACT_WIDTH + PEEK_WIDTH) + 64


def check_room(games: int, rollout: int) -> None:
    decisions = games * (rollout + MAX_PLAYERS)
    check_fits(f"{games:,} games with a rollout of {rollout:,}", decisions * _BYTES_PER_DECISION)


class Experience:
    """A seat's latest decision stays open until that seat acts again or its episode ends.

    Open decisions are carried into the next rollout, so a cut-off is never taken for an ending.
    """

    def __init__(
        self,
        games: int,
        rollout: int,
        players: int,
        dtype: torch.dtype,
        width: int = COMPACT_WIDTH,
        peeks: int = PEEK_WIDTH,
    ) -> None:
        room = games * (rollout + players)
        self.size = 0
        self.inputs = torch.zeros(room, width + peeks, dtype=dtype)  # the critic's
        self.features, self.peeks = self.inputs[:, :width], self.inputs[:, width:]
        self.masks = np.zeros((room, COMPACT_ACTIONS), np.bool_)
        self.actions = np.zeros(room, np.int64)
        self.log_probs = np.zeros(room, np.float32)
        self.rewards = np.zeros(room, np.float32)
        self.successors = np.zeros(room, np.int64)
        self._open = np.full((games, players), _NONE)

    def add(self, seats: np.ndarray) -> slice:
        """Open a decision in every game. The caller fills in the rows that are returned."""
        games = np.arange(len(seats))
        new, earlier = self.size + games, self._open[games, seats]
        self.successors[earlier[earlier != _NONE]] = new[earlier != _NONE]
        self._open[games, seats] = new
        rows = slice(self.size, self.size + len(seats))
        self.successors[rows], self.rewards[rows], self.size = OPEN, 0, rows.stop
        return rows

    def credit(self, games: np.ndarray, rewards: np.ndarray, ends: np.ndarray) -> None:
        """Pay rewards by seat to each seat's open decision, and close those whose episode ends."""
        players = rewards.shape[1]
        decisions = self._open[games, :players]
        waiting = decisions != _NONE
        self.rewards[decisions[waiting]] += rewards[waiting]
        self.successors[decisions[waiting & ends]] = ENDED
        self._open[games, :players] = np.where(ends, _NONE, decisions)

    def advantages(self, values: np.ndarray, gae_lambda: float) -> np.ndarray:
        out = np.empty(self.size, np.float32)
        trace_advantages(values, self.rewards, self.successors, gae_lambda, out)
        return out

    def closed(self) -> np.ndarray:
        return np.flatnonzero(self.successors[: self.size] != OPEN)

    def forget_closed(self) -> None:
        waiting = self._open != _NONE
        kept = self._open[waiting]
        self.size = len(kept)
        for column in self._columns().values():
            column[: self.size] = column[kept]
        self._open[waiting] = np.arange(self.size)

    def save(self) -> dict[str, np.ndarray]:
        arrays = {"open": self._open}
        for name, column in self._columns().items():
            kept = column[: self.size]
            arrays[name] = kept.float().numpy() if isinstance(kept, torch.Tensor) else kept
        return arrays

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._open[:], self.size = arrays["open"], len(arrays["actions"])
        for name, column in self._columns().items():
            tensor = isinstance(column, torch.Tensor)
            column[: self.size] = torch.tensor(arrays[name]) if tensor else arrays[name]

    def _columns(self) -> dict[str, Any]:
        names = ("inputs", "masks", "actions", "log_probs", "rewards", "successors")
        return {name: getattr(self, name) for name in names}
