"""A recorded match as text or as an animation."""

from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from blitz_common import (
    InputError,
    PathLike,
    check_writable,
    claimed_file,
    require,
    whole,
    write_atomically,
)

from .._engine.state import Game
from .._game.playback import Playback
from .._records.lines import read_lines
from .._render.commentary import Commentary, move_words
from .._render.scene import Scene, scene_of, seat_names
from .._render.text import scene_text, show
from .matches import Match, checked_match

MAX_FRAMES = 600  # Pillow holds them all in memory, at about 1.5 MB each
_MOVE_MS, _DEAL_MS, _SHOWDOWN_MS = 900, 1500, 3500


def _find_match(path: PathLike, number: int) -> tuple[Match, int]:
    """The match, and how many the file has. Only this one is checked against the rules."""
    found, count = None, 0
    for count, stored in enumerate(read_lines(path), 1):
        if count == number:
            found = stored
    if not found:
        if count:
            whole("--match", number, 1, count)
        raise InputError(f"{path} holds no match")
    return checked_match(path, *found), count


class Replay:
    """One match of a record file, as `blitz replay` shows it.

    `match` and `round` count from 1. With `seat`, only what that seat saw is shown.
    """

    def __init__(
        self, path: PathLike, match: int = 1, *, round: int | None = None, seat: int | None = None
    ) -> None:
        self._match, count = _find_match(path, match)
        players = self._match.rules.players
        self._title = f"Match {match:,} of {count:,}, {players} players"
        self._eye = None if seat is None else whole("--seat", seat, 0, players - 1)
        self._rounds = range(len(self._match.deals))
        if round is not None:
            self._rounds = range(whole("--round", round, 1, len(self._rounds)) - 1, round)
        self._names = seat_names(players)

    def print(self) -> None:
        """Every deal, move and showdown as text."""
        show(Text(self._title, "bold"), end="\n\n")
        commentary, dealt = Commentary(self._names, self._eye), True
        for game, action in self._positions():
            if dealt or action is None:
                commentary.flush()
                show(scene_text(self._scene(game)), end="\n\n")
            if action is not None:
                commentary.add(game, action)
            dealt = action is None
        if not self._match.finished and self._rounds.stop == len(self._match.deals):
            show(Text("The record stops here, before the end of the episode."))

    def write_gif(self, path: PathLike, *, overwrite: bool = False) -> Path:
        """An animation with a frame for each move. Needs the `render` extra.

        Returns the file, which is NAME-2.gif if another appeared at `path` meanwhile.
        """
        if Path(path).suffix.lower() != ".gif":
            raise InputError(f"An animation needs a file name that ends in .gif, not {path}")
        check_writable(path, overwrite)
        count = sum(len(self._match.deals[index].actions) + 1 for index in self._rounds)
        if count > MAX_FRAMES:
            raise InputError(
                f"That is {count:,} frames, and a GIF can have {MAX_FRAMES}. "
                "Choose one round with --round, or read it as text."
            )
        animation = require("blitz_env._render.animation", "render")
        frames, caption = [], ""
        for game, action in self._positions():
            scene = self._scene(game)
            pause = _SHOWDOWN_MS if action is None else _MOVE_MS if caption else _DEAL_MS
            frames.append(animation.Frame(scene, caption, pause))
            name = self._names[game["turn"]]
            caption = "" if action is None else f"{name} {move_words(game, action)}"
        content = animation.make_gif(frames)
        with claimed_file(path, overwrite) as file:
            write_atomically(file, content)
        return file

    def _positions(self) -> Iterator[tuple[Game, int | None]]:
        playback = Playback(self._match)
        for action in playback:
            if int(playback.game["round"]) in self._rounds:
                yield playback.game, action

    def _scene(self, game: Game) -> Scene:
        return scene_of(game, [], self._match.rules, self._eye)
