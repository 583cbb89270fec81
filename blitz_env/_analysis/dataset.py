"""Records as arrays for offline learning."""

from dataclasses import dataclass, fields

import numpy as np

from blitz_common import InputError, PathLike, check_fits

from .._game.playback import Playback
from .._records.lines import naming_line, read_lines
from .._records.transcript import Transcript, from_fields
from .._spec.options import Options
from .._spec.views import View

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

    def __len__(self) -> int:
        return len(self.actions)


def load_dataset(path: PathLike, view: str = "cards", reward: str | None = None) -> Dataset:
    """Every decision in a record file. `view` and `reward` are as in the environments."""
    wanted = Options.of(reward=reward, view=view).view
    transcripts = _read_transcripts(path, wanted)
    sizes = [_decisions(transcript) for transcript in transcripts.values()]
    width = wanted.width(next(iter(transcripts.values())).rules.players)
    dataset, start = _allocate(sum(sizes), wanted, width), 0
    for index, (line, transcript) in enumerate(transcripts.items()):
        rows = slice(start, start + sizes[index])
        part = Dataset(*(getattr(dataset, field.name)[rows] for field in fields(Dataset)))
        with naming_line(path, line):
            _fill(part, Playback(transcript, reward, view))
        part.matches[:] = index
        start = rows.stop
    return dataset


def _read_transcripts(path: PathLike, view: View) -> dict[int, Transcript]:
    transcripts = {}
    for line, stored in read_lines(path):
        with naming_line(path, line):
            transcripts[line] = from_fields(stored)
    if not transcripts:
        raise InputError(f"{path} holds no match")
    tables = sorted({transcript.rules.players for transcript in transcripts.values()})
    if len(set(map(view.width, tables))) > 1:
        raise InputError(
            f"{path} mixes tables of {', '.join(map(str, tables))} players, whose {view.name!r} "
            "views differ in width. Use view='compact', or a file for each table size."
        )
    return transcripts


def _decisions(transcript: Transcript) -> int:
    return sum(len(deal.actions) for deal in transcript.deals)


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
