"""A set of one game, which stops at each showdown and is stepped with plain numbers."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from numpy import empty  # looking it up in the module each time would slow `observe_one`

from blitz_common import PathLike

from .._engine.kernels import REFUSED, collect_one, deal_rows, play_one
from .._records.transcript import Transcript
from .._spec.options import Options
from .._spec.rules import Rules
from .game_set import GameSet
from .recorder import Notes, transcribe
from .rig import Rig
from .values import SHUFFLED

_FLAG = np.dtype(np.bool_)
_MASK = np.dtype(np.int8)  # as PettingZoo has it


class OneGame(GameSet):
    def __init__(
        self,
        rules: Rules,
        options: Options | None = None,
        seed: int | None = None,
        record: PathLike | None = None,
    ) -> None:
        super().__init__(1, rules, options, seed, record)
        self._width, self._dtype = self.view.width(rules.players), np.dtype(self.view.dtype)
        self._actions = self.view.actions.count

    def begin(self, seed: int | None = None, rig: Rig | None = None) -> bool:
        """`start`, up to the first deal. Returns whether the round ended as it was dealt."""
        self._settle_seed(seed)
        self._prepare(self.rows, rig)
        return self.deal()

    def deal(self, deck: np.ndarray = SHUFFLED) -> bool:
        """Deal one round, unless the episode is over. Returns whether it ended at once."""
        self._legal = None
        return _CALL[deal_rows](self.games, self.rows, deck, self.rows.copy()) > 0

    def play_one(self, action: int) -> int:
        """Try a card action. Returns the next seat, REFUSED or ROUND_ENDED."""
        self._legal = None
        seat = _CALL[play_one](self.games, action)
        if self._recorder and seat != REFUSED:
            self._recorder.note(self.rows, np.array([action]))
        return seat

    def pay_one(self) -> tuple[int, list[float], list[bool]]:
        """The seat to act; and by seat, its reward and whether its episode ended."""
        rewards, ended = empty(self.rules.players), empty(self.rules.players, _FLAG)
        seat = _CALL[collect_one](self.games, rewards, ended)
        return seat, rewards.tolist(), ended.tolist()

    def observe_one(self, seat: int) -> tuple[np.ndarray, np.ndarray]:
        """A seat's observation and mask."""
        observation, mask = empty(self._width, self._dtype), empty(self._actions, _MASK)
        _CALL[self.view.writer.observe_one](self.games, seat, observation, mask)
        return observation, mask

    def take_up(self, record: bytes) -> None:
        """Become the game whose `games.tobytes()` this is."""
        self.games.view(np.uint8).data[:] = record
        self._take_over(self.rows)

    def restack(self, cards: Sequence[int]) -> None:
        """Put the stock in this order, from the top."""
        self.games["stock"][0, : len(cards)] = cards[::-1]

    def transcript(self, actions: Sequence[int]) -> Transcript:
        """The match, which was not rigged and has had these card actions."""
        notes = Notes(self._undealt(self.rows), self._sitters, bytearray(actions))
        return transcribe(notes, self.rules, self.options.episode)


class _CompiledCalls(dict[Any, Callable[..., Any]]):
    """By kernel, its compiled code for the types of argument that it is first given.

    For one game, Numba's look at those types in every call takes longer than the work.
    """

    def __missing__(self, kernel: Any) -> Callable[..., Any]:
        return functools.partial(self._first_call, kernel)

    def _first_call(self, kernel: Any, *arguments: Any) -> Any:
        result = kernel(*arguments)
        self[kernel] = kernel.get_overload(tuple(map(numba.typeof, arguments)))
        return result


_CALL = _CompiledCalls()
