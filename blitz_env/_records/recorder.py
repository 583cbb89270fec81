"""Collects the moves of games in play, and writes each match out when its episode ends."""

import numpy as np

from .._files import PathLike
from .._rig import Rig
from .._rules import Options, Rules


class Recorder:
    def __init__(self, path: PathLike, rules: Rules, options: Options) -> None:
        raise NotImplementedError

    def begin(self, games: np.ndarray, rows: np.ndarray, rig: Rig | None = None) -> None:
        """A match starts in these rows. Only their `key` and `match` are sure to be untouched."""

    def note(self, rows: np.ndarray, actions: np.ndarray) -> None:
        """Legal card actions were played, one a row. A forced move may be among them."""

    def finish(self, rows: np.ndarray) -> None:
        """Append these rows' matches to the file, as far as they got."""

    def abandon(self, rows: np.ndarray) -> None:
        """These rows no longer hold the match they began. Ignore them until `begin`."""
