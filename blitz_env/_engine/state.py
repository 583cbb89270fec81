"""The record that holds one game, and the names of its codes."""

from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

from .cards import DECK

MAX_PLAYERS = 16
NOBODY = -1
TURNS_KEPT = 64

DRAW, TAKE, KNOCK, FIRST_DISCARD = range(4)
ACTIONS = FIRST_DISCARD + DECK
NO_ACTION = -1


class Phase(IntEnum):
    CHOOSE = 0  # draw, take or knock
    DISCARD = 1
    OVER = 2  # the episode has ended
    SHOWN = 3  # the round is scored and the next is not yet dealt; no player observes this


class Ending(IntEnum):
    KNOCK = 0
    BLITZ = 1
    SHOWDOWN = 2


RULES = np.dtype(
    [
        ("pack", "i8"),  # the set of cards in play
        ("players", "i1"),
        ("tokens", "i1"),
        ("three_of_a_kind_score", "i1"),  # 0: worth nothing special
        ("knocker_penalty", "i1"),
        ("knocker_safe_in_tie", "?"),
        ("first_lap_knock", "?"),
        ("reshuffles", "?"),
        ("max_laps", "i1"),
        ("single_round", "?"),
        ("round_rewards", "?"),
    ]
)

SEAT = np.dtype(
    [
        ("hand", "i8"),
        ("known", "i8"),  # taken in full view, and not discarded since
        ("discarded", "i8"),
        ("passed", "i8"),
        ("reward", "f8"),  # earned, and not yet handed to the caller
        ("finished", "?"),  # its episode ended, and the caller has not been told
        ("lives", "i1"),  # tokens + 1; 0 when out
        ("turns", "i1"),
        ("loss", "i1"),  # lives taken in this round
    ],
    align=True,
)

TURN = np.dtype([("seat", "i1"), ("move", "i1"), ("card", "i1")])  # all of it is public

GAME = np.dtype(
    [
        ("log", TURN, (TURNS_KEPT,)),  # a ring of the latest turns
        ("rules", RULES),
        ("phase", "i1"),
        ("turn", "u1"),  # unsigned, so that indexing by it needs no test for negatives
        ("dealer", "u1"),
        ("knocker", "i1"),
        ("top", "i1"),
        ("taken", "i1"),
        ("stock_size", "u1"),
        ("ending", "i1"),
        ("round_over", "?"),  # a round ended, and the caller has not been told
        ("reshuffles", "i2"),
        ("turns_logged", "u2"),  # in this round
        ("buried", "i8"),  # a set, since a covered discard never comes to the top again
        ("reshuffled", "i8"),
        ("key", "u8"),  # with the next two, the source of all this game's chance
        ("match", "i8"),
        ("round", "i8"),
        ("stock", "i1", (DECK,)),  # bottom first
        ("seats", SEAT, (MAX_PLAYERS,)),
    ],
    align=True,
)

Game: TypeAlias = Any  # one GAME record
Seat: TypeAlias = Any  # one SEAT record
Turn: TypeAlias = Any  # one TURN record
Games: TypeAlias = np.ndarray  # an array of GAME records
Array: TypeAlias = np.ndarray
