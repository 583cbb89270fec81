"""What agents remember: a state for each seat of each game, until its match ends."""

from collections.abc import Callable, Container, Mapping
from typing import Any

import numpy as np

_PARTS = ("held", "state")


class Memories:
    def __init__(self, count: int) -> None:
        self._count = count
        self._seats: dict[int, np.ndarray] = {}  # by game: whether a state is `held`, and that

    def __bool__(self) -> bool:
        return bool(self._seats)

    def _column(self, seat: int, states: np.ndarray) -> np.ndarray:
        """A seat's memories. Room for them is made on first use, in the form of `states`."""
        if seat not in self._seats:
            entry = np.dtype([("held", np.bool_), ("state", states.dtype, states.shape[1:])])
            self._seats[seat] = np.zeros(self._count, entry)
        return self._seats[seat]

    def recall(
        self, rows: np.ndarray, seats: np.ndarray, new_states: Callable[[int], np.ndarray]
    ) -> np.ndarray:
        """A state for one seat in each of `rows`: its own, or a new one if it has none yet."""
        places, states = [], []
        for seat, column in self._seats.items():
            if len(held := np.flatnonzero((seats == seat) & column["held"][rows])):
                places.append(held)
                states.append(column["state"][rows[held]])
        if len(new := np.delete(np.arange(len(rows)), np.concatenate([rows[:0], *places]))):
            places.append(new)
            states.append(new_states(len(new)))
        return np.concatenate(states)[np.concatenate(places).argsort()]

    def keep(self, rows: np.ndarray, seats: np.ndarray, states: np.ndarray) -> None:
        for seat in np.unique(seats).tolist():
            column, own = self._column(seat, states), seats == seat
            column["held"][rows[own]], column["state"][rows[own]] = True, states[own]

    def forget(self, rows: np.ndarray) -> None:
        for column in self._seats.values():
            column["held"][rows] = False

    def keep_only(self, seats: Container[int]) -> None:
        """Make way for other agents, whose states may have another form."""
        self._seats = {seat: column for seat, column in self._seats.items() if seat in seats}

    def take(self, rows: np.ndarray) -> "Memories":
        taken = Memories(len(rows))
        taken._seats = {seat: column[rows] for seat, column in self._seats.items()}
        return taken

    def put(self, rows: np.ndarray, source: "Memories") -> None:
        self.forget(rows)
        if len(rows) == self._count:
            self.keep_only(())
        for seat, column in source._seats.items():
            self._column(seat, column["state"])[rows] = column

    def save(self) -> dict[str, np.ndarray]:
        columns = self._seats.items()
        return {f"memory.{seat}.{part}": each[part] for seat, each in columns for part in _PARTS}

    def load(self, arrays: Mapping[str, Any], players: int) -> None:
        self._seats = {}
        for seat in range(players):
            held, states = (arrays.get(f"memory.{seat}.{part}") for part in _PARTS)
            if states is not None:
                column = self._column(seat, states)
                column["held"], column["state"] = held, states
