"""One table's decisions in the order they were made, each linked to its own seat's next one."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from blitz_common import check_fits
from blitz_env.internal import Device
from blitz_env.internal.engine import (
    COMPACT_ACTIONS,
    COMPACT_WIDTH,
    MAX_PLAYERS,
    NONE,
    OPEN,
    open_decisions,
    trace_advantages,
)

from ..._kernels.luck import LUCK_WIDTH
from ..._kernels.peek import PEEK_WIDTH

_BYTES_PER_DECISION = 2 * 4 * (COMPACT_WIDTH + PEEK_WIDTH + LUCK_WIDTH) + 128  # with the batch
_COLUMNS = ("inputs", "masks", "actions", "log_probs", "luck", "rewards", "successors")


def check_room(games: int, rollout: int) -> None:
    decisions = games * (rollout + MAX_PLAYERS)
    check_fits(f"{games:,} games with a rollout of {rollout:,}", decisions * _BYTES_PER_DECISION)


class Experience:
    """A seat's latest decision stays open until that seat acts again or its episode ends.

    Decisions come in blocks, with one for each game. Open ones are carried into the next rollout,
    in a first block for each learning seat, so a cut-off is never taken for an ending.
    """

    def __init__(
        self, games: int, seats: int, rollout: int, width: int, dtype: torch.dtype, device: Device
    ) -> None:
        def column(dtype: torch.dtype, *shape: int) -> Tensor:
            return torch.zeros(games * (seats + rollout), *shape, dtype=dtype, device=device.name)

        self.games, self._device = games, device
        self.size = self._carried = games * seats
        self.inputs = column(dtype, width)  # the compact view, and then the critic's peeks
        self.masks = column(torch.bool, COMPACT_ACTIONS)
        self.actions, self.log_probs = column(torch.int64), column(torch.float32)
        self.luck = column(torch.float32, LUCK_WIDTH)
        self.rewards, self.successors = column(torch.float32), column(torch.int64).fill_(OPEN)
        self.latest = torch.full((games, seats), NONE, device=device.name)  # each seat's open one

    def add(self, seats: Tensor | np.ndarray) -> slice:
        """Open a decision in every game. The caller fills in the rows that are returned."""
        links = self.latest, self.rewards, self.successors
        self._device.run(open_decisions, self.games, self.size, seats, *links)
        self.size += self.games
        return slice(self.size - self.games, self.size)

    def advantages(self, values: Tensor, rewards: Tensor, gae_lambda: float) -> Tensor:
        out = torch.empty_like(values)
        trace = values, rewards, self.successors, gae_lambda, out
        self._device.run(trace_advantages, self.games, self.games, *trace)
        return out

    def closed(self) -> Tensor:
        """Whether each decision has its outcome."""
        return self.successors[: self.size] != OPEN

    def forget_closed(self) -> None:
        self._carry({name: getattr(self, name) for name in _COLUMNS}, self.latest)

    def _carry(self, columns: Mapping[str, Tensor], latest: Tensor) -> None:
        """Start afresh with the decisions of `columns` that `latest` names."""
        self.size, waiting = self._carried, latest != NONE
        places = torch.arange(self.size, device=latest.device).view(-1, self.games).T
        sources, targets = latest[waiting], places[waiting]
        for name in _COLUMNS:
            column, kept = getattr(self, name), columns[name][sources]
            column[: self.size] = 0
            column[targets] = kept.to(column.dtype)
        self.successors[: self.size] = OPEN
        self.latest = torch.where(waiting, places, NONE).contiguous()


def save_open(experiences: Sequence[Experience]) -> dict[str, np.ndarray]:
    """The open decisions of all tables, and in `open` their numbers by game and seat."""
    seats = max(each.latest.shape[1] for each in experiences)
    pad = torch.nn.functional.pad
    waiting = [pad(e.latest.cpu() != NONE, (0, seats - e.latest.shape[1])) for e in experiences]
    flags = torch.cat(waiting).numpy()
    arrays = {"open": np.where(flags, flags.cumsum().reshape(flags.shape) - 1, NONE)}
    for name in _COLUMNS:
        kept = torch.cat([getattr(e, name)[e.latest[e.latest != NONE]].cpu() for e in experiences])
        arrays[name] = (kept.float() if kept.is_floating_point() else kept).numpy()
    return arrays


def load_open(experiences: Sequence[Experience], arrays: Mapping[str, np.ndarray]) -> None:
    by_table = torch.tensor(arrays["open"]).split([each.games for each in experiences])
    for each, latest in zip(experiences, by_table, strict=True):
        device, seats = each.latest.device, each.latest.shape[1]
        columns = {name: torch.tensor(arrays[name], device=device) for name in _COLUMNS}
        each._carry(columns, latest[:, :seats].to(device))
