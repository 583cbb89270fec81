"""An array of games, and the only code that plays, deals on, restarts and records them."""

import contextlib
import copy
import threading
import warnings
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Any, Self, TypeAlias

import numpy as np

from blitz_common import (
    CallOrderError,
    IllegalActionError,
    InputError,
    InputTypeError,
    PathLike,
    check_fits,
    checked_seed,
    derive_key,
    whole,
)

from .._engine import kernels
from .._engine.full_view import observe_state
from .._engine.state import GAME, NOBODY, Phase
from .._spec.observations import as_rows
from .._spec.options import Options, blank_games
from .._spec.rules import Rules
from .._spec.views import STATE, View
from .devices import Cpu, Device
from .memories import Memories
from .recorder import Recorder, Sitter
from .rig import Rig
from .values import SHUFFLED, Snapshot, Step, named_fields, put_games, take_games

# Called with the rows whose round has just been scored, before the next one is dealt.
Watcher: TypeAlias = Callable[[np.ndarray], None]

_BOOKKEEPING_BYTES = 256  # a game's masks, rewards and indexes, generously
_OVER = int(Phase.OVER)
_NO_ROWS = np.empty(0, np.int64)


class GameSet:
    """Others only read its attributes. `games` has the engine's records, and `rows` their numbers.

    Stepping and observing take and give arrays of the `device`. Starting and copying work with any
    device too. The rest, such as agents, records and single rounds, needs the CPU.
    """

    def __init__(
        self,
        count: int,
        rules: Rules,
        options: Options | None = None,
        seed: int | None = None,
        record: PathLike | None = None,
        device: Device | None = None,
    ) -> None:
        count = whole("The number of games", count, 1)
        self.device = device or Cpu()
        if record is not None and not isinstance(self.device, Cpu):
            raise InputError("Matches are recorded on the CPU only. It plays the same games.")
        self.lock = threading.RLock()  # kernels release the GIL, so callers take turns by this
        self.rules, self.options = rules, options or Options.of()
        self.view = self.options.view
        check_room(count, rules, self.view, self.view.dtype)
        self.games = self.device.put(blank_games(count, rules, self.options))
        self.rows = self.device.put(np.arange(count))
        self.memories = Memories(count)  # of the agents that play
        self.seeded = self.started = self._warned = False
        self._legal: np.ndarray | None = None  # as `advance` last left it, which saves a pass
        if seed is not None:
            self.key(seed)
        self._recorder = None if record is None else Recorder(record, rules, self.options.episode)
        self.seat([None] * rules.players)

    def __getstate__(self) -> dict[str, Any]:
        """A copy does not record: its moves were never part of the match."""
        return {**self.__dict__, "_recorder": None, "_legal": None, "lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, lock=threading.RLock())

    def seat(self, agents: Sequence[Any], staying: Container[int] = ()) -> None:
        """Say which agent has each seat, None for the caller. Only those `staying` remember."""
        self._sitters = [Sitter.of(agent) for agent in agents]
        self.memories.keep_only(staying)
        if self._recorder:
            self._recorder.seat(self._sitters)

    def halt(self) -> None:
        """The games cannot go on, and need a new start."""
        self.started = False

    def require_started(self) -> None:
        if not self.started:
            raise CallOrderError("Call reset() first")

    @contextlib.contextmanager
    def _on_the_cpu(self) -> Iterator[None]:
        """For rare work, the games are fetched from their device, and then put back."""
        self.games, self.rows = self.device.fetch(self.games), self.device.fetch(self.rows)
        try:
            yield
        finally:
            self.games, self.rows = self.device.put(self.games), self.device.put(self.rows)

    # Dealing

    def key(self, seed: int, streams: np.ndarray | None = None, part: slice = slice(None)) -> None:
        """Have the next `start` deal this seed's first match. Equal stream numbers deal alike."""
        key = derive_key(checked_seed(seed), "deals")
        with self._on_the_cpu():
            games = self.games[part]
            kernels.key_games(games, key, self.rows[part] if streams is None else streams)
            games["match"] = -1
        self.seeded = True

    def start(
        self,
        seed: int | None = None,
        rig: Rig | None = None,
        watch: Watcher | None = None,
        rows: np.ndarray | None = None,
    ) -> None:
        """Start a match in these games, or in all: a seed's first, or without one the next."""
        self._settle_seed(seed)
        with self._on_the_cpu():
            rows = self.rows if rows is None else rows
            self._prepare(rows, rig)
            self._deal_on(self._deal(rows), watch)

    def _settle_seed(self, seed: int | None) -> None:
        """A missing seed is drawn this late so that copies of an unused set differ."""
        if seed is not None or not self.seeded:
            self.key(checked_seed(seed))

    def _prepare(self, rows: np.ndarray, rig: Rig | None) -> None:
        """Shuffle for the next match."""
        kernels.prepare_matches(self.games, rows, 1)
        self.memories.forget(rows)
        self.started = True
        if rig:
            rig.apply(rigged := take_games(self.games, rows))
            put_games(self.games, rows, rigged)
        if self._recorder:
            self._recorder.begin(rows, take_games(self.games, rows))

    def _undealt(self, rows: np.ndarray) -> np.ndarray:
        """Copies of these games, which were not rigged, as they were before their first deal."""
        games = take_games(self.games, rows)
        kernels.prepare_matches(games, np.arange(len(rows)), 0)
        return games

    def _deal(self, rows: np.ndarray) -> np.ndarray:
        """Deal one round, unless the episode is over. Returns the rows that it ended in."""
        self._legal, scored = None, rows.copy()
        return scored[: kernels.deal_rows(self.games, rows, SHUFFLED, scored)]

    def _deal_on(self, scored: np.ndarray, watch: Watcher | None) -> None:
        """Follow scored rounds with deals, until somebody has a decision or the episode is over."""
        while len(scored):
            if watch:
                watch(scored)
            scored = self._deal(scored)

    @contextlib.contextmanager
    def laying_out(self) -> Iterator[np.ndarray]:
        """Lends the records, to be filled with positions that were not reached by play."""
        with self._on_the_cpu():
            yield self.games
            self._take_over(self.rows)

    def _take_over(self, rows: np.ndarray) -> None:
        """These rows now hold other games than they began with."""
        self.seeded, self.started, self._legal = True, True, None
        if self._recorder:
            self._recorder.abandon(rows)

    def sample(self, observation: np.ndarray, view: View, seed: int) -> None:
        """Make every game one in which seat 0 has this observation."""
        assert view.read
        template = blank_games(1, self.rules, self.options)
        view.read(as_rows(observation[None], view), template)
        with self.laying_out() as games:
            put_games(games, slice(None), template)
            if not kernels.place_hidden(games, derive_key(seed, "samples")):
                raise InputError("The hidden cards cannot be placed without giving an opponent 31")

    # Playing

    def play(self, rows: np.ndarray, actions: np.ndarray, watch: Watcher | None = None) -> None:
        """Play vetted actions in unfinished games, and deal on. What seats are owed waits."""
        self._legal, scored = None, np.empty_like(rows)
        count = kernels.play_rows(self.games, rows, actions, scored)
        if self._recorder:
            self._recorder.note(rows, actions)
        self._deal_on(scored[:count], watch)

    def advance(
        self, rows: Any, actions: Any, step: Step | None = None, ends_with: int = NOBODY
    ) -> Step:
        """Play vetted actions, pay, restart the games that finish, and observe: all in one pass.

        It rewrites these rows of `step`. A match also finishes when the seat `ends_with` goes out.
        """
        step, legal = step or self._blank_step(), self.device.empty(len(self.rows), np.int64)
        waiting = legal, step.observation, step.action_mask, step.seat
        results = step.rewards, step.terminated, step.round_over, step.done
        task = self.games, rows, actions, ends_with
        self.device.run(self.view.writer.step, len(rows), *task, *waiting, *results)
        self._legal = legal if rows is self.rows else None
        if self.memories or self._recorder:
            rows = self.device.fetch(rows)
            finished = rows[step.done[rows]]
            self.memories.forget(finished)
            if self._recorder:
                self._recorder.note(rows, actions)
                self._recorder.finish(finished)
                self._recorder.begin(finished, self._undealt(finished))
                self._recorder.write()
        return step

    def pay(self, rows: Any = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """What each seat has earned since the last payment, and whether a round ended meanwhile."""
        rewards = self.games["seats"]["reward"][:, : self.rules.players]
        owed = rewards[rows].copy(), self.games["round_over"][rows].copy()
        rewards[rows], self.games["round_over"][rows] = 0, False
        return owed

    def finish(self, rows: np.ndarray = _NO_ROWS) -> None:
        """Record these matches as far as they got, and any that could not be written before."""
        if self._recorder:
            self._recorder.finish(rows)
            self._recorder.write()

    # Observing

    def unfinished(self, rows: np.ndarray) -> np.ndarray:
        return rows[self.games["phase"][rows] != _OVER]

    def turns(self, rows: Any = slice(None)) -> np.ndarray:
        return self.games["turn"][rows].astype(np.int64)

    def observe(
        self, rows: np.ndarray, seats: np.ndarray, view: View | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Observations (N, D) and masks (N, actions) for one seat in each of `rows`."""
        view = view or self.view
        observations = self.device.empty((len(rows), view.width(self.rules.players)), view.dtype)
        masks = self.device.empty((len(rows), view.actions.count), np.bool_)
        self.device.run(
            view.writer.observe, len(rows), self.games, rows, seats, observations, masks
        )
        return observations, masks

    def current(self) -> Step:
        """The decisions now waiting, with no rewards or endings."""
        self.require_started()
        step = self._blank_step()
        self.device.run(kernels.find_turns, len(self.rows), self.games, step.seat)
        step.observation, step.action_mask = self.observe(self.rows, step.seat)
        step.rewards[:] = 0
        for flags in (step.terminated, step.round_over, step.done, step.illegal_action):
            flags[:] = False
        return step

    def _blank_step(self) -> Step:
        count, by_seat = len(self.rows), (len(self.rows), self.rules.players)
        empty = self.device.empty
        return Step(
            empty((count, self.view.width(self.rules.players)), self.view.dtype),
            empty((count, self.view.actions.count), np.bool_),
            empty(count, np.int64),
            empty(by_seat, np.float32),
            empty(by_seat, np.bool_),
            *(empty(count, np.bool_) for _ in range(3)),
        )

    def state(self) -> np.ndarray:
        self.require_started()
        states = self.device.empty((len(self.rows), STATE.width(self.rules.players)), np.int8)
        self.device.run(observe_state, len(self.rows), self.games, states)
        return states

    # Checking actions

    def vet(
        self, rows: np.ndarray, actions: Any, view: View | None = None, strict: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Legal card actions for the seats to act, and which of them replace an illegal one."""
        device, count, view = self.device, len(rows), view or self.view
        given = device.whole_actions(actions, count)
        vetted, illegal = self.card_actions(rows, given, view), device.empty(count, np.bool_)
        if (legal := self._legal if rows is self.rows else None) is None:
            legal = device.empty(count, np.int64)
            device.run(kernels.find_legal, count, self.games, rows, legal)
        device.run(kernels.vet_actions, count, legal, vetted, illegal)
        if illegal.any():
            outside = (given < 0) | (given >= view.actions.count)
            refused = illegal if strict or self.options.illegal == "raise" else outside
            if refused.any():
                first = int(device.fetch(refused).argmax())
                raise refusal(self, int(rows[first]), int(given[first]), view)
            if not self._warned:
                warnings.warn(
                    "An illegal action was replaced by a draw or by the lowest legal discard. "
                    "Use the action mask to avoid that, or illegal='raise' to catch it.",
                    stacklevel=5,
                )
            self._warned = True
        return vetted, illegal

    def card_actions(self, rows: Any, actions: Any, view: View) -> Any:
        """A view's actions for the seats to act, as a new array of card actions."""
        cards = self.device.copy(actions)
        if view.actions.to_cards:
            self.device.run(view.actions.to_cards, len(rows), self.games, rows, cards)
        return cards

    # Copying

    def _pick(self, rows: Any) -> np.ndarray:
        """A caller's choice of games as row numbers; None for all."""
        self.require_started()
        every = self.device.fetch(self.rows)
        if rows is None:
            return every
        try:
            picked = np.atleast_1d(every[self.device.fetch(rows)])
        except IndexError:
            picked = every[:0]
        if picked.ndim != 1 or not len(picked):
            raise InputError(f"games must be one or more numbers below {len(self.rows)}")
        check_room(len(picked), self.rules, self.view, self.view.dtype)
        return picked

    def snapshot(self, rows: Any = None, **extras: Any) -> Snapshot:
        with self.lock:
            picked, every = self._pick(rows), self.device.fetch(self.games)
            games, memories = take_games(every, picked), self.memories.take(picked)
        return Snapshot(self.rules, self.options, games, memories, extras)

    def restore(self, snapshot: Snapshot, rows: Any = None) -> None:
        if not isinstance(snapshot, Snapshot):
            raise InputTypeError(f"Expected a snapshot, not {type(snapshot).__name__}")
        theirs = snapshot.rules, snapshot._options.episode, snapshot._options.reward
        if theirs != (self.rules, self.options.episode, self.options.reward):
            raise InputError("The snapshot was taken under other rules, episode or reward")
        with self._on_the_cpu():
            picked = self.rows if rows is None else self._pick(rows)
            if len(snapshot) not in (1, len(picked)):
                raise InputError(f"A snapshot of {len(snapshot)} games cannot fill {len(picked)}")
            put_games(self.games, picked, snapshot._games)
        self.memories.put(picked, snapshot._memories)
        self._take_over(picked)

    def clone(self, rows: Any = None) -> Self:
        twin, frozen = copy.copy(self), self.snapshot(rows)
        twin.games, twin.rows = map(self.device.put, (frozen._games, np.arange(len(frozen))))
        twin.memories = frozen._memories
        return twin

    def save(self) -> dict[str, np.ndarray]:
        """The games by field name, so that a file does not depend on the record's layout."""
        return dict(named_fields(self.device.fetch(self.games))) | self.memories.save()

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Take up saved games. A field that they lack is as in a new game under these rules."""
        games = blank_games(len(self.rows), self.rules, self.options)
        for name, column in named_fields(games):
            column[...] = arrays.get(name, column)
        self.restore(Snapshot(self.rules, self.options, games, Memories(len(games)), {}))
        self.memories.load(arrays, self.rules.players)


def check_room(count: int, rules: Rules, view: View, dtype: Any) -> None:
    row = view.width(rules.players) * np.dtype(dtype).itemsize
    # Callers hold one step's observations while the next are written.
    check_fits(f"{count:,} games", count * (GAME.itemsize + 2 * row + _BOOKKEEPING_BYTES))


def refusal(games: GameSet, row: int, action: Any, view: View) -> IllegalActionError:
    """The error for an action that the seat to act may not take."""
    device = games.device
    seat = int(device.fetch(games.games)["turn"][row])
    rows, seats = (device.put(np.array([each], np.int64)) for each in (row, seat))
    legal = np.flatnonzero(device.fetch(games.observe(rows, seats, view)[1])).tolist()
    where = f" in game {row}" if len(games.rows) > 1 else ""
    return IllegalActionError(
        f"Action {action!r} is not legal for seat {seat}{where}. "
        f"Legal actions: {', '.join(f'{each} ({view.actions.name(each)})' for each in legal)}"
    )
