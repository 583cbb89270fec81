"""Collects the moves of games in play, and writes each match out when its episode ends."""

import dataclasses
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from blitz_common import InputError, PathLike, user_path

from .._engine.kernels import REFUSED, ROUND_ENDED
from .._engine.state import Phase
from .._records.lines import append_lines, open_for_records
from .._records.transcript import Deal, Transcript, to_line
from .._spec.rules import pack_cards
from .rig import Rig

if TYPE_CHECKING:
    from .game_set import GameSet


@dataclass
class Notes:
    """Enough to play a match again, and so to learn its decks."""

    key: int
    match: int
    rig: Rig | None
    actions: bytearray = field(default_factory=bytearray)
    agents: list[str | None] = field(default_factory=list)


class Recorder:
    def __init__(self, path: PathLike, replayer: "GameSet") -> None:
        if not isinstance(path, str | os.PathLike) or not os.fspath(path):
            raise InputError(f"record must be the path of a file, not {path!r}")
        open_for_records(path)
        self._path, self._replayer = user_path(path).absolute(), replayer
        self._notes: dict[int, Notes] = {}
        self._agents: list[str | None] = [None] * replayer.rules.players

    def name(self, agents: list[str | None]) -> None:
        """These play from now on. A seat that changes hands in mid-match has nobody's name."""
        for notes in self._notes.values():
            pairs = zip(notes.agents, agents, strict=True)
            notes.agents = [old if old == new else None for old, new in pairs]
        self._agents = agents

    def begin(self, games: np.ndarray, rows: np.ndarray, rig: Rig | None = None) -> None:
        """A match starts in these rows. Unless it is rigged, it may be dealt already."""
        keys, matches = games["key"][rows].tolist(), games["match"][rows].tolist()
        for row, key, match in zip(rows.tolist(), keys, matches, strict=True):
            own_rig = rig and dataclasses.replace(rig, dealer=int(games["dealer"][row]))
            self._notes[row] = Notes(key, match, own_rig, agents=self._agents)

    def note(self, rows: np.ndarray, actions: np.ndarray) -> None:
        """Legal card actions were played, one a row. A forced move may be among them."""
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            if notes := self._notes.get(row):
                notes.actions.append(action)

    def finish(self, rows: np.ndarray) -> None:
        """Append these rows' matches to the file, as far as they got."""
        ended = [self._notes.pop(row) for row in rows.tolist() if row in self._notes]
        if ended:
            lines = (to_line(transcribe(self._replayer, notes)) for notes in ended)
            append_lines(self._path, "".join(lines))

    def abandon(self, rows: np.ndarray) -> None:
        """These rows no longer hold the match they began. Ignore them until `begin`."""
        for row in rows.tolist():
            self._notes.pop(row, None)


def transcribe(games: "GameSet", notes: Notes) -> Transcript:
    """The match in these notes. It is played again in `games`, a set of one."""
    game, games.started = games.games[0], False
    game["key"], game["match"] = notes.key, notes.match
    ended = bool(len(games.deal_first(rig=notes.rig)))
    dealer, seats = int(game["dealer"]), game["seats"][: games.rules.players]
    tokens = [left - 1 if left else None for left in (seats["lives"] + seats["loss"]).tolist()]
    deals = list(_play_again(games, iter(notes.actions), ended))
    return Transcript(
        games.rules, games.options.episode, dealer, tokens, deals, agents=notes.agents
    )


def _play_again(games: "GameSet", actions: Iterator[int], ended: bool) -> Iterator[Deal]:
    """The rounds, until the moves run out or the episode ends. That drops a forced move."""
    game, size = games.games[0], len(pack_cards(games.rules.pack))
    while True:
        deal = Deal(game["stock"][:size][::-1].tolist(), [], [])  # dealing leaves the deck in place
        while not ended and (action := next(actions, None)) is not None:
            status = games.play_one(action)
            if status == REFUSED:
                raise RuntimeError("A recorded game was changed without the recorder being told")
            ended = status == ROUND_ENDED
            deal.actions.append(action)
            if game["reshuffles"] > len(deal.reshuffles):
                deal.reshuffles.append(game["stock"][: game["stock_size"]][::-1].tolist())
        yield deal
        if game["phase"] != Phase.SHOWN:
            return
        ended = bool(len(games.deal(games.rows)))
