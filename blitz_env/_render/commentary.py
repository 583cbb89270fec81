"""Moves in words. Each is described from the position before it is played."""

from collections.abc import Sequence

from rich.text import Text

from .._engine.cards import RANKS
from .._engine.state import DRAW, FIRST_DISCARD, KNOCK, TAKE, Game
from .._spec.cards import RANK_NAMES
from .text import card_text, show

_SUIT_WORDS = ("clubs", "diamonds", "hearts", "spades")
_RANK_WORDS = {"J": "jack", "Q": "queen", "K": "king", "A": "ace"}


def move_words(game: Game, action: int) -> str:
    """What everybody sees of a move, in letters that the picture's font has."""
    if action == DRAW:
        return "drew from the stock"
    if action == KNOCK:
        return "knocked"
    suit, rank = divmod(int(game["top"]) if action == TAKE else action - FIRST_DISCARD, RANKS)
    card = f"{_RANK_WORDS.get(RANK_NAMES[rank], RANK_NAMES[rank])} of {_SUIT_WORDS[suit]}"
    return f"{'took' if action == TAKE else 'discarded'} the {card}"


class Commentary:
    """A line for each turn, as `eye` saw it, kept until it is time to print."""

    def __init__(self, names: Sequence[str], eye: int | None) -> None:
        width = max(map(len, names))
        self._names, self._eye = [name.ljust(width) for name in names], eye
        self._lines: list[Text] = []
        self._reshuffled = 0

    def add(self, game: Game, action: int) -> None:
        if game["reshuffled"] not in (0, self._reshuffled):
            self._lines.append(Text("  The discards were shuffled into a new stock.", "dim"))
        self._reshuffled = int(game["reshuffled"])
        move = self._move(game, action)
        if action >= FIRST_DISCARD and self._lines:
            self._lines[-1] += Text.assemble(" and ", move)
        else:
            self._lines.append(Text.assemble(f"  {self._names[game['turn']]}  ", move))

    def flush(self) -> None:
        if self._lines:
            show(Text("\n").join(self._lines), end="\n\n")
        self._lines = []

    def _move(self, game: Game, action: int) -> Text:
        if action == KNOCK:
            return Text("knocked", "bold yellow")
        if action == TAKE:
            return Text.assemble("took ", card_text(int(game["top"])))
        if action == DRAW:
            drawn = int(game["stock"][game["stock_size"] - 1])
            seen = self._eye in (None, game["turn"])
            return Text.assemble("drew ", card_text(drawn if seen else None))
        return Text.assemble("discarded ", card_text(action - FIRST_DISCARD))
