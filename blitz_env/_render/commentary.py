"""Moves in words. Each is described from the position before it is played."""

from collections.abc import Sequence

from rich.text import Text

from .._engine.cards import RANKS
from .._engine.state import DRAW, FIRST_DISCARD, KNOCK, TAKE, Game
from .._spec.cards import RANK_NAMES, SUIT_WORDS, action_name
from .text import card_text, show

_RANK_WORDS = {"J": "jack", "Q": "queen", "K": "king", "A": "ace"}
_PAST = {"draw": "drew", "take": "took", "discard": "discarded"}


def move_words(game: Game, action: int) -> str:
    """What everybody sees of a move, in letters that the picture's font has."""
    if action == DRAW:
        return "drew from the stock"
    if action == KNOCK:
        return "knocked"
    suit, rank = divmod(int(game["top"]) if action == TAKE else action - FIRST_DISCARD, RANKS)
    card = f"{_RANK_WORDS.get(RANK_NAMES[rank], RANK_NAMES[rank])} of {SUIT_WORDS[suit]}"
    return f"{'took' if action == TAKE else 'discarded'} the {card}"


def seen_move(game: Game, action: int, eye: int | None) -> tuple[int, str, int | None]:
    """Who moves, the move's verb, and its card if `eye` sees one."""
    card = None
    if action == DRAW and eye in (None, game["turn"]):
        card = int(game["stock"][game["stock_size"] - 1])
    elif action == TAKE:
        card = int(game["top"])
    elif action >= FIRST_DISCARD:
        card = action - FIRST_DISCARD
    return int(game["turn"]), action_name(action).split()[0], card


class Commentary:
    """A line for each turn, as `eye` saw it, kept until it is time to print."""

    def __init__(self, names: Sequence[str], eye: int | None) -> None:
        width = max(map(len, names))
        self._names, self._eye = [name.ljust(width) for name in names], eye
        self._lines: list[Text] = []
        self._reshuffled = 0

    def add(self, game: Game, action: int) -> None:
        if game["reshuffled"] not in (0, self._reshuffled):
            self.add_reshuffle()
        self._reshuffled = int(game["reshuffled"])
        self.add_seen(*seen_move(game, action, self._eye))

    def add_seen(self, seat: int, verb: str, card: int | None) -> None:
        if verb == "knock":
            move = Text("knocked", "bold yellow")
        else:
            move = Text.assemble(f"{_PAST[verb]} ", card_text(card))
        if verb == "discard" and self._lines:
            self._lines[-1] += Text.assemble(" and ", move)
        else:
            self._lines.append(Text.assemble(f"  {self._names[seat]}  ", move))

    def add_reshuffle(self) -> None:
        self._lines.append(Text("  The discards were shuffled into a new stock.", "dim"))

    def flush(self) -> None:
        if self._lines:
            show(Text("\n").join(self._lines), end="\n\n")
        self._lines = []
