"""Records as arrays for offline learning."""

from dataclasses import dataclass, fields

import numpy as np

from .._engine.state import ACTIONS
from .._files import PathLike
from .._memory import check_fits
from .._rules import Options
from .._views import action_count, actions_to_compact, to_compact, view_width
from .lines import naming_line, read_lines
from .playback import Playback
from .transcript import Transcript, from_fields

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
    view = Options.of(reward=reward, view=view).view
    transcripts = _read_transcripts(path, view)
    sizes = [_decisions(transcript) for transcript in transcripts.values()]
    width = view_width(view, next(iter(transcripts.values())).rules.players)
    dataset, start = _allocate(sum(sizes), view, width), 0
    for index, (line, transcript) in enumerate(transcripts.items()):
        rows = slice(start, start + sizes[index])
        part = Dataset(*(getattr(dataset, field.name)[rows] for field in fields(Dataset)))
        with naming_line(path, line):
            _fill(part, transcript, view, reward)
        part.matches[:] = index
        start = rows.stop
    return dataset


def _read_transcripts(path: PathLike, view: str) -> dict[int, Transcript]:
    transcripts = {}
    for line, stored in read_lines(path):
        with naming_line(path, line):
            transcripts[line] = from_fields(stored)
    if not transcripts:
        raise ValueError(f"{path} holds no match")
    tables = sorted({transcript.rules.players for transcript in transcripts.values()})
    if view == "cards" and len(tables) > 1:
        raise ValueError(
            f"{path} mixes tables of {', '.join(map(str, tables))} players, whose 'cards' views "
            "differ in width. Use view='compact', or a file for each table size."
        )
    return transcripts


def _decisions(transcript: Transcript) -> int:
    return sum(len(deal.actions) for deal in transcript.deals)


def _allocate(count: int, view: str, width: int) -> Dataset:
    feature = np.dtype(np.float32 if view == "compact" else np.int8)
    row_bytes = width * feature.itemsize + _BYTES_BESIDE_OBSERVATION
    check_fits(f"{count:,} decisions", count * row_bytes)
    return Dataset(
        observations=np.empty((count, width), feature),
        masks=np.empty((count, action_count(view)), np.bool_),
        actions=np.empty(count, np.int64),
        rewards=np.empty(count, np.float32),
        returns=np.empty(count, np.float32),
        seats=np.empty(count, np.int64),
        matches=np.empty(count, np.int64),
        finished=np.empty(count, np.bool_),
    )


def _fill(part: Dataset, transcript: Transcript, view: str, reward: str | None) -> None:
    """Write one match into its rows."""
    playback, count = Playback(transcript, reward), len(part)
    observations = np.empty((count, view_width("cards", transcript.rules.players)), np.int8)
    masks, earned = np.empty((count, ACTIONS), np.int8), np.empty(count)
    # Nothing collects the engine's rewards here, so each seat's is its total so far.
    totals = playback.game["seats"]["reward"]
    for row, action in enumerate(action for action in playback if action is not None):
        seat = playback.game["turn"]
        playback.observe(observations[row], masks[row])
        part.actions[row], part.seats[row], earned[row] = action, seat, totals[seat]
    if view == "compact":
        part.actions[:] = actions_to_compact(observations, part.actions)
        observations, masks = to_compact(observations, masks)
    part.observations[:], part.masks[:] = observations, masks
    part.returns[:] = totals[part.seats] - earned
    part.finished[:] = playback.game["seats"]["finished"][part.seats]
    for seat in np.unique(part.seats):
        own = part.seats == seat
        part.rewards[own] = np.diff(earned[own], append=totals[seat])
