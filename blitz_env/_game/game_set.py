"""An array of games, and the only code that plays, deals on, restarts and records them."""

import contextlib
import copy
import threading
import warnings
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Any, NoReturn, TypeAlias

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
from .._engine.kernels import REFUSED
from .._engine.state import GAME, NOBODY
from .._records.transcript import Transcript
from .._spec.observations import as_rows
from .._spec.options import Options, blank_games
from .._spec.rules import Rules
from .._spec.views import STATE, View
from .devices import Cpu, Device
from .memories import Memories
from .recorder import Notes, Recorder, transcribe
from .rig import Rig
from .values import Snapshot, Step, named_fields, put_games, take_games

# Called with the rows whose round has just been scored, before the next one is dealt.
Watcher: TypeAlias = Callable[[np.ndarray], None]

_BOOKKEEPING_BYTES = 256  # a game's masks, rewards and indexes, generously
_SHUFFLED = np.empty(0, np.int8)


class GameSet:
    """`games` holds the engine's records, for others to read. `rows` picks games by number.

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
        self.view, self.width = self.options.view, self.options.view.width(rules.players)
        self.check_fits(count)
        self.games, self.rows = blank_games(count, rules, self.options), np.arange(count)
        self.key(checked_seed(seed))
        self.games, self.rows = self.device.put(self.games), self.device.put(self.rows)
        self.started = self._warned = False
        self._legal: np.ndarray | None = None  # as the last `step` left it, which saves a pass
        self._recorder = None if record is None else Recorder(record, GameSet(1, rules, options))
        self.memories = Memories(count)  # of the agents that `ask` is given
        self.seat([None] * rules.players)

    def __getstate__(self) -> dict[str, Any]:
        """A copy does not record: its moves were never part of the match."""
        return {**self.__dict__, "_recorder": None, "_legal": None, "lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, lock=threading.RLock())

    def check_fits(self, count: int, dtype: Any = None) -> None:
        row = self.width * np.dtype(dtype or self.view.dtype).itemsize
        # Callers hold one step's observations while the next are written.
        check_fits(f"{count:,} games", count * (GAME.itemsize + 2 * row + _BOOKKEEPING_BYTES))

    def seat(self, agents: Sequence[str | None], staying: Container[int] = ()) -> None:
        """Name the agent in each seat, None for the caller's. Only those `staying` remember."""
        self.agents = list(agents)
        self.memories.keep_only(staying)
        if self._recorder:
            self._recorder.name(self.agents)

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

    def key(self, seed: int, streams: np.ndarray | None = None) -> None:
        """Start the deals over. Games given the same stream number get the same ones."""
        streams = self.rows if streams is None else streams
        kernels.key_games(self.games, derive_key(seed, "deals"), streams)

    def start(
        self, seed: int | None = None, rig: Rig | None = None, watch: Watcher | None = None
    ) -> None:
        """Start a match in every game: a seed's first, or without one the next."""
        with self._on_the_cpu():
            self.deal_on(self.deal_first(seed, rig), watch)

    def rekey(self, rows: np.ndarray, seed: int, streams: np.ndarray) -> None:
        """Have these games' next `restart` be this seed's first match."""
        games = take_games(self.games, rows)
        kernels.key_games(games, derive_key(checked_seed(seed), "deals"), streams)
        games["match"] = -1
        put_games(self.games, rows, games)

    def restart(
        self, rows: np.ndarray, watch: Watcher | None = None, rig: Rig | None = None
    ) -> None:
        """Start the next match in these games."""
        self.deal_on(self._deal_match(rows, 1, rig), watch)

    def deal_first(self, seed: int | None = None, rig: Rig | None = None) -> np.ndarray:
        """`start`, up to the first deal. Returns the rows whose round ended as it was dealt."""
        if seed is not None:
            self.key(checked_seed(seed))
        matches_on, self.started = int(self.started and seed is None), True
        return self._deal_match(self.rows, matches_on, rig)

    def _deal_match(self, rows: np.ndarray, matches_on: int, rig: Rig | None) -> np.ndarray:
        kernels.prepare_matches(self.games, rows, matches_on)
        self.memories.forget(rows)
        if rig:
            rig.apply(rigged := take_games(self.games, rows))
            put_games(self.games, rows, rigged)
        if self._recorder:
            self._recorder.begin(self.games, rows, rig)
        return self.deal(rows)

    def deal(self, rows: np.ndarray, deck: np.ndarray = _SHUFFLED) -> np.ndarray:
        """Deal one round, unless the episode is over. Returns the rows that it ended in."""
        self._legal, scored = None, rows.copy()
        return scored[: kernels.deal_rows(self.games, rows, deck, scored)]

    def deal_on(self, rows: np.ndarray, watch: Watcher | None = None) -> None:
        """Follow scored rounds with deals, until somebody has a decision or the episode is over."""
        while len(rows):
            if watch:
                watch(rows)
            rows = self.deal(rows)

    def restack(self, cards: Sequence[int]) -> None:
        """Put the only game's stock in this order, from the top."""
        self.games["stock"][0, : len(cards)] = cards[::-1]

    def sample(self, observation: np.ndarray, view: View, seed: int) -> None:
        """Make every game one in which seat 0 has this observation."""
        assert view.read
        template = blank_games(1, self.rules, self.options)
        view.read(as_rows(observation[None], view), template)
        put_games(self.games, slice(None), template)
        if not kernels.place_hidden(self.games, derive_key(seed, "samples")):
            raise InputError("The hidden cards cannot be placed without giving an opponent 31")
        self.started = True

    # Playing

    def play(self, rows: np.ndarray, actions: np.ndarray, watch: Watcher | None = None) -> None:
        """Play vetted actions in unfinished games, and deal on. What seats are owed waits."""
        self._legal, scored = None, np.empty_like(rows)
        count = kernels.play_rows(self.games, rows, actions, scored)
        if self._recorder:
            self._recorder.note(rows, actions)
        self.deal_on(scored[:count], watch)

    def play_one(self, action: int) -> int:
        """Try a card action in the only game. Returns the next seat, REFUSED or ROUND_ENDED."""
        self._legal = None
        seat = kernels.play_one(self.games, action)
        if self._recorder and seat != REFUSED:
            self._recorder.note(self.rows, np.array([action]))
        return seat

    def step(self, actions: Any, out: Step | None = None) -> Step:
        """Play in every game, pay, restart those that finish, and observe: all in one pass."""
        self.require_started()
        vetted, illegal = self.vet(self.rows, actions)
        step = out or self._blank_step()
        step.illegal_action = illegal
        self.advance(self.rows, vetted, step)
        return step

    def advance(self, rows: Any, actions: Any, step: Step, ends_with: int = NOBODY) -> None:
        """`step`, for vetted actions in some of the games. It rewrites their rows of `step`.

        A match also finishes when the seat `ends_with` goes out.
        """
        legal = self.device.empty(len(self.rows), np.int64)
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
                self._recorder.begin(self.games, finished)

    def pay_one(self) -> tuple[int, list[float], list[bool]]:
        """The only game's seat to act; and by seat, its reward and whether its episode ended."""
        rewards, ended = np.empty(self.rules.players), np.empty(self.rules.players, np.bool_)
        return kernels.collect_one(self.games, rewards, ended), rewards.tolist(), ended.tolist()

    def pay(self, rows: Any = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """What each seat has earned since the last payment, and whether a round ended meanwhile."""
        rewards = self.games["seats"]["reward"][:, : self.rules.players]
        owed = rewards[rows].copy(), self.games["round_over"][rows].copy()
        rewards[rows], self.games["round_over"][rows] = 0, False
        return owed

    def finish(self, rows: np.ndarray) -> None:
        """These matches go no further, and are recorded as far as they got."""
        if self._recorder:
            self._recorder.finish(rows)

    def transcript(self, actions: Sequence[int]) -> Transcript:
        """The only game's match, which was not rigged and has had these card actions."""
        key, match = self.games["key"].item(), self.games["match"].item()
        notes = Notes(key, match, None, bytearray(actions), self.agents)
        return transcribe(GameSet(1, self.rules, self.options), notes)

    # Observing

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

    def observe_one(self, seat: int) -> tuple[np.ndarray, np.ndarray]:
        """A seat's observation of the only game, and its mask as `int8`."""
        view = self.view
        observation, mask = np.empty(self.width, view.dtype), np.empty(view.actions.count, np.int8)
        view.writer.observe_one(self.games, seat, observation, mask)
        return observation, mask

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
            empty((count, self.width), self.view.dtype),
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
                self.refuse(int(rows[first]), int(given[first]), view)
            self.warn_of_replacement()
        return vetted, illegal

    def card_actions(self, rows: Any, actions: Any, view: View) -> Any:
        """A view's actions for the seats to act, as a new array of card actions."""
        cards = self.device.copy(actions)
        if view.actions.to_cards:
            self.device.run(view.actions.to_cards, len(rows), self.games, rows, cards)
        return cards

    def refuse(self, row: int, action: Any, view: View) -> NoReturn:
        seat = int(self.device.fetch(self.games)["turn"][row])
        rows, seats = (self.device.put(np.array([each], np.int64)) for each in (row, seat))
        legal = np.flatnonzero(self.device.fetch(self.observe(rows, seats, view)[1])).tolist()
        where = f" in game {row}" if len(self.rows) > 1 else ""
        raise IllegalActionError(
            f"Action {action!r} is not legal for seat {seat}{where}. "
            f"Legal actions: {', '.join(f'{each} ({view.actions.name(each)})' for each in legal)}"
        )

    def warn_of_replacement(self) -> None:
        if not self._warned:
            warnings.warn(
                "An illegal action was replaced by a draw or by the lowest legal discard. "
                "Use the action mask to avoid that, or illegal='raise' to catch it.",
                stacklevel=5,
            )
        self._warned = True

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
        self.check_fits(len(picked))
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
        self.started, self._legal = True, None
        if self._recorder:
            self._recorder.abandon(picked)

    def clone(self, rows: Any = None) -> "GameSet":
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
