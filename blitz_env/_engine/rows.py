"""Passes over an array of games: fetching ahead, and the kernels that every view gets."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .bits import prefetch
from .dealing import deal, deal_on, prepare_match
from .jit import RowKernel, inlined, jit, kernel
from .moves import legal_actions, play
from .seats import is_in
from .state import GAME, NOBODY, SEAT, TURN, Array, Game, Games, Phase

_CACHE_LINE, _LINES_AT_ONCE, _ROWS_AHEAD = 64, 5, 5
_NOT_NEGATIVE = 2**63 - 1  # a mask, after which indexing needs no test for negatives
_GAME_BYTES, _SEAT_BYTES = GAME.itemsize, SEAT.itemsize
_FIELDS: Any = GAME.fields
_FIRST_IN_USE = _FIELDS["rules"][1] - 4 * TURN.itemsize  # with a round's first turns
_TABLE_BYTES = _FIELDS["seats"][1] - _FIRST_IN_USE


@inlined
def _fetch(array: Array, start: int, size: int) -> None:
    stop = start + size
    while start < stop:
        for _ in range(_LINES_AT_ONCE):
            prefetch(array, start)
            start += _CACHE_LINE


@inlined
def fetch_game_ahead(games: Games, row: int) -> None:
    """Only a part of each record is in use, a pattern that processors do not foresee."""
    used = _TABLE_BYTES + games[row].rules.players * _SEAT_BYTES
    _fetch(games, (row + _ROWS_AHEAD) * _GAME_BYTES + _FIRST_IN_USE, used + _CACHE_LINE - 1)


@inlined
def _fetch_view_ahead(views: Array, row: int) -> None:
    _fetch(views, (row + _ROWS_AHEAD) * views.strides[0], views.strides[0])


@jit
def collect(game: Game, rewards: Array, terminated: Array) -> None:
    """Hand over what each seat is owed."""
    for index in range(game.rules.players):
        seat = game.seats[index]
        rewards[index], terminated[index] = seat.reward, seat.finished
        seat.reward, seat.finished = 0, False
    game.round_over = False


class Writer(NamedTuple):
    observe: RowKernel
    observe_one: Callable[..., None]
    step: RowKernel


def writer(write: Any) -> Writer:
    """A view's kernels. `write(game, seat, actions, out, mask)` is given the seat's legal set."""

    def observe(
        index: int, games: Games, rows: Array, seats: Array, out: Array, masks: Array
    ) -> None:
        fetch_game_ahead(games, rows[index])
        game, seat = games[rows[index]], seats[index]
        _fetch_view_ahead(out, index)
        write(game, seat, legal_actions(game) * (seat == game.turn), out[index], masks[index])

    def observe_one(games: Games, seat: int, out: Array, mask: Array) -> None:
        write(games[0], seat, legal_actions(games[0]) * (seat == games[0].turn), out, mask)

    def step(
        index: int,
        games: Games,
        rows: Array,
        actions: Array,  # legal, one for each of `rows`
        ends_with: int,  # NOBODY, or the seat whose going out ends the match
        legal: Array,  # (N,) the set of actions open next. It and the rest are written by game
        out: Array,  # (N, D) the view of the seat to act
        masks: Array,  # (N, actions)
        seats: Array,  # (N,) who acts next
        rewards: Array,  # (N, players)
        terminated: Array,  # (N, players)
        round_over: Array,  # (N,)
        done: Array,  # (N,)
    ) -> None:
        """Views are written in the same pass, so that waiting for memory overlaps the play."""
        row = rows[index] & _NOT_NEGATIVE
        fetch_game_ahead(games, row)
        game = games[row]
        play(game, actions[index])
        _fetch_view_ahead(out, row)
        deal_on(game)
        round_over[row] = game.round_over
        done[row] = game.phase == Phase.OVER or (ends_with != NOBODY and not is_in(game, ends_with))
        collect(game, rewards[row], terminated[row])
        if done[row]:
            game.match += 1
            prepare_match(game)
            deal(game)
            deal_on(game)
        seat, actions_open = np.int64(game.turn), legal_actions(game)
        seats[row], legal[row] = seat, actions_open
        write(game, seat, actions_open, out[row], masks[row])

    for function in (observe, observe_one, step):  # Numba names cache files by this
        function.__qualname__ = f"{write.__module__}.{write.__name__}.{function.__name__}"
    return Writer(RowKernel(observe), kernel(observe_one), RowKernel(step))
