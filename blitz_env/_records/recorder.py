"""Collects the moves of games in play, and writes each match out when its episode ends."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from .._engine import kernels
from .._engine.state import Game
from .._files import PathLike, user_path
from .._rig import Rig
from .._rules import Options, Rules, blank_games
from .lines import append_lines, open_for_records
from .transcript import Deal, Transcript, to_line


@dataclass
class _Notes:
    """Enough to play a match again, and so to learn its decks."""

    key: int
    match: int
    rig: Rig | None
    actions: bytearray = field(default_factory=bytearray)


class Recorder:
    def __init__(self, path: PathLike, rules: Rules, options: Options) -> None:
        if not isinstance(path, str | os.PathLike) or not os.fspath(path):
            raise ValueError(f"record must be the path of a file, not {path!r}")
        open_for_records(path)
        self._path, self._rules, self._options = user_path(path).absolute(), rules, options
        self._notes: dict[int, _Notes] = {}

    def begin(self, games: np.ndarray, rows: np.ndarray, rig: Rig | None = None) -> None:
        """A match starts in these rows. Only their `key` and `match` are sure to be untouched."""
        keys, matches = games["key"][rows].tolist(), games["match"][rows].tolist()
        for row, key, match in zip(rows.tolist(), keys, matches, strict=True):
            self._notes[row] = _Notes(key, match, rig)

    def note(self, rows: np.ndarray, actions: np.ndarray) -> None:
        """Legal card actions were played, one a row. A forced move may be among them."""
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            if notes := self._notes.get(row):
                notes.actions.append(action)

    def finish(self, rows: np.ndarray) -> None:
        """Append these rows' matches to the file, as far as they got."""
        ended = [self._notes.pop(row) for row in rows.tolist() if row in self._notes]
        if ended:
            append_lines(self._path, "".join(to_line(self._transcribe(notes)) for notes in ended))

    def abandon(self, rows: np.ndarray) -> None:
        """These rows no longer hold the match they began. Ignore them until `begin`."""
        for row in rows.tolist():
            self._notes.pop(row, None)

    def _transcribe(self, notes: _Notes) -> Transcript:
        games = blank_games(1, self._rules, self._options)
        games["key"], games["match"] = notes.key, notes.match
        kernels.prepare_matches(games, np.arange(1))
        if notes.rig:
            notes.rig.apply(games)
        dealer, lives = int(games["dealer"][0]), games["seats"]["lives"][0, : self._rules.players]
        tokens = [left - 1 if left else None for left in lives.tolist()]
        deals = list(_deal_again(games, iter(notes.actions)))
        return Transcript(self._rules, self._options.episode, dealer, tokens, deals)


def _deal_again(games: np.ndarray, actions: Iterator[int]) -> Iterator[Deal]:
    """The rounds, until the moves run out or the episode ends. That drops a forced move."""
    game = games[0]
    while True:
        deal = Deal(_stock_from_top(game), [], [])
        status = kernels.deal_one(games)
        while status != kernels.ROUND_ENDED and (action := next(actions, None)) is not None:
            status = kernels.play_one(games, action)
            if status == kernels.REFUSED:
                raise RuntimeError("A recorded game was changed without the recorder being told")
            deal.actions.append(action)
            if game["reshuffles"] > len(deal.reshuffles):
                deal.reshuffles.append(_stock_from_top(game))
        yield deal
        if status != kernels.ROUND_ENDED or not kernels.prepare_one(games):
            return


def _stock_from_top(game: Game) -> list[int]:
    return game["stock"][: game["stock_size"]][::-1].tolist()
