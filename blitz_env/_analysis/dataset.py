"""Records as arrays for offline learning."""

import re
from dataclasses import dataclass, fields

import numpy as np

from blitz_common import InputError, PathLike, check_fits

from .._engine.state import MAX_PLAYERS
from .._game.playback import Playback
from .._records.lines import naming_line
from .._spec.options import Options
from .._spec.views import View
from .matches import Match, read_matches

_BYTES_BESIDE_OBSERVATION = 128  # a row's mask and numbers, generously


@dataclass(frozen=True, eq=False)
class Dataset:
    """One row for each decision, in the order they were made."""

    observations: np.ndarray  # (N, D), of the seat that decided
    masks: np.ndarray  # (N, actions) bool
    actions: np.ndarray  # (N,)
    rewards: np.ndarray  # (N,) float32: the seat's, from this decision until its next
    returns: np.ndarray  # (N,) float32: the seat's rewards from this decision on, undiscounted
    seats: np.ndarray  # (N,)
    matches: np.ndarray  # (N,) places in the list that `read_matches` gives
    finished: np.ndarray  # (N,) bool: this seat's episode ends in the record
    rules: np.ndarray  # (N,) objects: the `Rules` of the row's match

    def __len__(self) -> int:
        return len(self.actions)


def load_dataset(
    path: PathLike, view: str = "cards", reward: str | None = None, *, agent: str | None = None
) -> Dataset:
    """Every decision in a record file, or with `agent` those of the seats that have that name.

    `view` and `reward` are as in the environments.
    """
    wanted, matches = Options.of(reward=reward, view=view).view, read_matches(path)
    width = _width(path, matches, wanted)
    seats = [_seats_of(match, agent) for match in matches]
    if not any(seats):
        named = sorted({name for match in matches for name in match.agents if name})
        raise InputError(f"No seat in {path} has the agent {agent!r}. It names: {named or 'none'}")
    dataset, start = _allocate(sum(map(_decisions, matches)), wanted, width), 0
    for index, match in enumerate(matches):
        part = _rows(dataset, slice(start, start := start + _decisions(match)))
        with naming_line(path, match.line):
            _fill(part, Playback(match, reward, view))
        part.matches[:], part.rules[:] = index, match.rules
    if agent is None:
        return dataset
    sat = np.array([[seat in own for seat in range(MAX_PLAYERS)] for own in seats])
    return _rows(dataset, sat[dataset.matches, dataset.seats])


def _rows(dataset: Dataset, rows: slice | np.ndarray) -> Dataset:
    return Dataset(*(getattr(dataset, field.name)[rows] for field in fields(Dataset)))


def _seats_of(match: Match, agent: str | None) -> list[int]:
    """A built-in agent's bare name stands for any version of it."""
    names = [(name, re.sub(r"-v\d+$", "", name or "")) for name in match.agents]
    return [seat for seat, both in enumerate(names) if agent is None or agent in both]


def _width(path: PathLike, matches: list[Match], view: View) -> int:
    if not matches:
        raise InputError(f"{path} holds no match")
    tables = sorted({match.rules.players for match in matches})
    if len(set(map(view.width, tables))) > 1:
        raise InputError(
            f"{path} mixes tables of {', '.join(map(str, tables))} players, whose {view.name!r} "
            "views differ in width. Use view='compact', or a file for each table size."
        )
    return view.width(tables[0])


def _decisions(match: Match) -> int:
    return sum(len(deal.actions) for deal in match.deals)


def _allocate(count: int, view: View, width: int) -> Dataset:
    row_bytes = width * np.dtype(view.dtype).itemsize + _BYTES_BESIDE_OBSERVATION
    check_fits(f"{count:,} decisions", count * row_bytes)
    return Dataset(
        observations=np.empty((count, width), view.dtype),
        masks=np.empty((count, view.actions.count), np.bool_),
        actions=np.empty(count, np.int64),
        rewards=np.empty(count, np.float32),
        returns=np.empty(count, np.float32),
        seats=np.empty(count, np.int64),
        matches=np.empty(count, np.int64),
        finished=np.empty(count, np.bool_),
        rules=np.empty(count, object),
    )


def _fill(part: Dataset, playback: Playback) -> None:
    """Write one match into its rows."""
    # Nothing collects the engine's rewards here, so each seat's is its total so far.
    totals, earned = playback.game["seats"]["reward"], np.empty(len(part))
    for row, action in enumerate(action for action in playback if action is not None):
        seat = int(playback.game["turn"])
        part.observations[row], part.masks[row] = playback.set.observe_one(seat)
        part.actions[row] = playback.in_view(action)
        part.seats[row], earned[row] = seat, totals[seat]
    part.returns[:] = totals[part.seats] - earned
    part.finished[:] = playback.game["seats"]["finished"][part.seats]
    for seat in np.unique(part.seats):
        own = part.seats == seat
        part.rewards[own] = np.diff(earned[own], append=totals[seat])
