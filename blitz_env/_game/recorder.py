"""Collects the moves of games in play, and writes each match out when its episode ends."""

import os
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from blitz_common import InputError, PathLike, user_path

from .._engine import kernels
from .._engine.state import Games, Phase
from .._records.lines import append_lines, open_for_records
from .._records.transcript import Deal, Transcript, to_line
from .._spec.rules import Rules
from .values import SHUFFLED, take_games


class Sitter(NamedTuple):
    """Who has a seat: an agent's name, and the digests of the user's files behind it."""

    name: str | None
    digests: dict[str, str]

    @classmethod
    def of(cls, agent: Any) -> "Sitter":
        return cls(None, {}) if agent is None else cls(str(agent.name), dict(agent.digests))


@dataclass
class Notes:
    """Enough to play a match again, and so to learn its decks."""

    undealt: Games  # the one game, shuffled for its first deal
    sitters: list[Sitter]
    actions: bytearray


class Recorder:
    def __init__(self, path: PathLike, rules: Rules, episode: str) -> None:
        if not isinstance(path, str | os.PathLike) or not os.fspath(path):
            raise InputError(f"record must be the path of a file, not {path!r}")
        open_for_records(path)
        self._path, self._rules, self._episode = user_path(path).absolute(), rules, episode
        self._sitters: list[Sitter] = []
        self._playing: dict[int, Notes] = {}  # by row
        self._unwritten: deque[Notes] = deque()

    def seat(self, sitters: list[Sitter]) -> None:
        """These play from now on. A seat that changes hands in mid-match has nobody's name."""
        for notes in self._playing.values():
            pairs = zip(notes.sitters, sitters, strict=True)
            notes.sitters = [old if old == new else Sitter.of(None) for old, new in pairs]
        self._sitters = sitters

    def begin(self, rows: np.ndarray, undealt: Games) -> None:
        for index, row in enumerate(rows.tolist()):
            self._playing[row] = Notes(take_games(undealt, [index]), self._sitters, bytearray())

    def note(self, rows: np.ndarray, actions: np.ndarray) -> None:
        """Legal card actions were played, one a row. A forced move may be among them."""
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            if notes := self._playing.get(row):
                notes.actions.append(action)

    def finish(self, rows: np.ndarray) -> None:
        """These rows' matches go no further."""
        self._unwritten += (self._playing.pop(row) for row in rows.tolist() if row in self._playing)

    def abandon(self, rows: np.ndarray) -> None:
        """These rows no longer hold the match they began. Ignore them until `begin`."""
        for row in rows.tolist():
            self._playing.pop(row, None)

    def write(self) -> None:
        """Append the finished matches. Each is kept until written, so a failure loses none."""
        while self._unwritten:
            transcript = transcribe(self._unwritten[0], self._rules, self._episode)
            append_lines(self._path, to_line(transcript))
            self._unwritten.popleft()


def transcribe(notes: Notes, rules: Rules, episode: str) -> Transcript:
    game = notes.undealt[0]
    lives = game["seats"]["lives"][: rules.players].tolist()
    return Transcript(
        rules,
        episode,
        int(game["dealer"]),
        [left - 1 if left else None for left in lives],
        list(_play_again(take_games(notes.undealt, [0]), iter(notes.actions))),
        agents=[sitter.name for sitter in notes.sitters],
        digests=[sitter.digests for sitter in notes.sitters],
    )


def _play_again(scratch: Games, actions: Iterator[int]) -> Iterator[Deal]:
    """The rounds, until the moves run out or the episode ends. That drops a forced move."""
    game, rows = scratch[0], np.zeros(1, np.int64)
    size = int(game["stock_size"])
    while True:
        ended = bool(kernels.deal_rows(scratch, rows, SHUFFLED, rows.copy()))
        deal = Deal(game["stock"][:size][::-1].tolist(), [], [])  # dealing leaves the deck in place
        while not ended and (action := next(actions, None)) is not None:
            status = kernels.play_one(scratch, action)
            if status == kernels.REFUSED:
                raise RuntimeError("A recorded game was changed without the recorder being told")
            ended = status == kernels.ROUND_ENDED
            deal.actions.append(action)
            if game["reshuffles"] > len(deal.reshuffles):
                deal.reshuffles.append(game["stock"][: game["stock_size"]][::-1].tolist())
        yield deal
        if game["phase"] != Phase.SHOWN:
            return
