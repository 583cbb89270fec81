"""An array of games with its rules and options: what every environment is an adapter over."""

import copy
import operator
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from ._cards import MOVE_NAMES, action_name
from ._checks import IllegalActionError, whole
from ._engine import kernels
from ._engine.state import FIRST_DISCARD, GAME
from ._files import PathLike
from ._memory import check_fits
from ._records.recorder import Recorder
from ._rig import Rig
from ._rules import Options, Rules, blank_games
from ._seeds import checked_seed, derive_key
from ._views import action_count, for_kernels, state_layout, view_width

_BOOKKEEPING_BYTES = 256  # a game's masks, rewards and indexes, generously
_RAW_GAME = np.dtype((np.void, GAME.itemsize))


def take_games(games: np.ndarray, rows: Any) -> np.ndarray:
    """A copy of some records. NumPy copies plain bytes many times faster than nested fields."""
    return games.view(_RAW_GAME)[rows].copy().view(GAME)


def put_games(games: np.ndarray, rows: Any, source: np.ndarray) -> None:
    games.view(_RAW_GAME)[rows] = source.view(_RAW_GAME)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Games frozen in time, for `restore`. A value in memory, not a file format."""

    rules: Rules
    _options: Options = field(repr=False)
    _games: np.ndarray = field(repr=False)
    _turn_taking: Any = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self._games)


class GameSet:
    def __init__(
        self,
        count: int,
        rules: Rules,
        options: Options,
        seed: int | None = None,
        record: PathLike | None = None,
    ) -> None:
        count = whole("The number of games", count, 1)
        self.rules, self.options = rules, options
        self.check_fits(count)
        self.games = blank_games(count, rules, options)
        self.rows = np.arange(count)
        self.recorder = None if record is None else Recorder(record, rules, options)
        self.started = False
        self._warned = False
        self.key(checked_seed(seed))

    def __getstate__(self) -> dict[str, Any]:
        """A copy does not record: its moves were never part of the match."""
        return {**self.__dict__, "recorder": None}

    def check_fits(self, count: int, bytes_per_feature: int = 1) -> None:
        features = view_width(self.options.view, self.rules.players)
        row = features * (4 if self.options.view == "compact" else bytes_per_feature)
        # Callers hold one step's observations while the next are written.
        check_fits(f"{count:,} games", count * (GAME.itemsize + 2 * row + _BOOKKEEPING_BYTES))

    def key(self, seed: int, streams: np.ndarray | None = None) -> None:
        """Start the deals over. Games given the same stream number get the same ones."""
        streams = self.rows if streams is None else streams
        kernels.key_games(self.games, derive_key(seed, "deals"), streams)

    def prepare(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        """Shuffle for a new match in every game, ready to deal."""
        rig = Rig.of(options, self.rules.players)
        if seed is not None:
            self.key(checked_seed(seed))
        elif self.started:
            self.games["match"] += 1
        self.started = True
        kernels.prepare_matches(self.games, self.rows)
        if rig:
            rig.apply(self.games)
        if self.recorder:
            self.recorder.begin(self.games, self.rows, rig)

    def start(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        self.prepare(seed, options)
        kernels.deal_rows(self.games, self.rows)

    def require_started(self) -> None:
        if not self.started:
            raise RuntimeError("Call reset() first")

    def blank_views(self, count: int, view: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        view = view or self.options.view
        width, dtype = view_width(view, self.rules.players), "f4" if view == "compact" else "i1"
        return np.empty((count, width), dtype), np.empty((count, action_count(view)), np.bool_)

    def observe(
        self,
        rows: np.ndarray,
        seats: np.ndarray,
        view: str | None = None,
        out: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Observations (N, D) and masks (N, actions) for one seat in each of `rows`."""
        view = view or self.options.view
        observations, masks = out or self.blank_views(len(rows), view)
        write = kernels.observe_compact if view == "compact" else kernels.observe_cards
        write(self.games, rows, seats, observations, masks)
        return observations, masks

    def turns(self, rows: Any = slice(None)) -> np.ndarray:
        return self.games["turn"][rows].astype(np.int64)

    def state(self) -> np.ndarray:
        self.require_started()
        width = max(place.stop for place in state_layout(self.rules).values())
        states = np.empty((len(self.games), width), np.int8)
        kernels.observe_state(self.games, states)
        return states

    def whole_action(self, action: Any) -> int:
        """A single game's action. NumPy and PyTorch scalars pass; floats, None and bools do not."""
        try:
            number = None if isinstance(action, bool) else operator.index(action)
        except TypeError:
            number = None
        if number is None:
            self.refuse(0, action, self.options.view)
        return number

    def whole_actions(self, actions: Any, count: int) -> np.ndarray:
        try:
            chosen = np.asarray(actions)
        except ValueError:
            chosen = np.asarray(actions, object)
        if chosen.shape != (count,):
            raise IllegalActionError(
                f"Expected one action a game, shape {(count,)}, not shape {chosen.shape}"
            )
        if chosen.dtype.kind not in "iu":
            raise IllegalActionError(f"Actions must be whole numbers, not {chosen.dtype} values")
        return for_kernels(chosen, np.int64)

    def vet(
        self, rows: np.ndarray, actions: Any, options: Options | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Legal card actions for the seats to act, and which of them replace an illegal one."""
        options = options or self.options
        given = chosen = self.whole_actions(actions, len(rows))
        if options.view == "compact":
            chosen = np.empty_like(given)
            kernels.expand_actions(self.games, rows, given, chosen)
        vetted, illegal = np.empty_like(given), np.empty(len(rows), np.bool_)
        if kernels.vet_actions(self.games, rows, chosen, vetted, illegal):
            outside = (given < 0) | (given >= action_count(options.view))
            refused = illegal if options.illegal == "raise" else outside
            if refused.any():
                index = refused.argmax()
                self.refuse(rows[index], int(given[index]), options.view)
            self.warn_of_replacement()
        return vetted, illegal

    def refuse(self, row: int, action: Any, view: str) -> NoReturn:
        rows = np.array([row], np.int64)
        seats = self.turns(rows)
        legal = np.flatnonzero(self.observe(rows, seats, view)[1][0]).tolist()
        name = action_name if view == "cards" else _compact_action_name
        where = f" in game {row}" if len(self.games) > 1 else ""
        raise IllegalActionError(
            f"Action {action!r} is not legal for seat {seats[0]}{where}. "
            f"Legal actions: {', '.join(f'{each} ({name(each)})' for each in legal)}"
        )

    def warn_of_replacement(self) -> None:
        if not self._warned:
            warnings.warn(
                "An illegal action was replaced by a draw or by the lowest legal discard. "
                "Use the action mask to avoid that, or illegal='raise' to catch it.",
                stacklevel=4,
            )
        self._warned = True

    def pick(self, rows: Any) -> np.ndarray:
        """A caller's choice of games as row numbers; None for all."""
        self.require_started()
        if rows is None:
            return self.rows
        try:
            picked = np.atleast_1d(self.rows[np.asarray(rows)])
        except IndexError:
            picked = self.rows[:0]
        if picked.ndim != 1 or not len(picked):
            raise ValueError(f"games must be one or more numbers below {len(self.rows)}")
        self.check_fits(len(picked))
        return picked

    def snapshot(self, rows: Any = None, turn_taking: Any = None) -> Snapshot:
        games = take_games(self.games, self.pick(rows))
        return Snapshot(self.rules, self.options, games, turn_taking)

    def restore(self, snapshot: Snapshot, rows: Any = None) -> None:
        if not isinstance(snapshot, Snapshot):
            raise TypeError(f"Expected what snapshot() returned, not {type(snapshot).__name__}")
        theirs = snapshot.rules, snapshot._options.episode, snapshot._options.reward
        if theirs != (self.rules, self.options.episode, self.options.reward):
            raise ValueError("The snapshot was taken under other rules, episode or reward")
        picked = self.rows if rows is None else self.pick(rows)
        if len(snapshot) not in (1, len(picked)):
            raise ValueError(f"A snapshot of {len(snapshot)} games cannot fill {len(picked)}")
        put_games(self.games, picked, snapshot._games)
        self.started = True
        if self.recorder:
            self.recorder.abandon(picked)

    def clone(self, rows: Any = None) -> "GameSet":
        twin = copy.copy(self)
        twin.games = take_games(self.games, self.pick(rows))
        twin.rows = np.arange(len(twin.games))
        return twin


def _compact_action_name(action: int) -> str:
    slot = action - FIRST_DISCARD
    return MOVE_NAMES[action] if slot < 0 else f"discard card {slot + 1} of the sorted hand"
