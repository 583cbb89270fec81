"""Cards and actions as people write them."""

import re
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from blitz_common import InputError, is_whole, whole

from .._engine.cards import DECK, RANKS
from .._engine.state import ACTIONS, FIRST_DISCARD

Cards: TypeAlias = str | int | Iterable[str | int]

RANK_NAMES = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
SUIT_LETTERS = "CDHS"
SUIT_SYMBOLS = "♣♦♥♠"
SUIT_WORDS = ("clubs", "diamonds", "hearts", "spades")
MOVE_NAMES = ("draw", "take", "knock")

_RANK_OF = {name: rank for rank, name in enumerate(RANK_NAMES)} | {"T": RANK_NAMES.index("10")}
_SUIT_OF = {
    sign: suit for signs in (SUIT_LETTERS, SUIT_SYMBOLS, "♧♢♡♤") for suit, sign in enumerate(signs)
}
_EMOJI_SELECTORS = re.compile("[\ufe0e\ufe0f]")  # phones put these after a suit symbol


def _parse_card(card: object) -> int:
    if isinstance(card, str):
        text = _EMOJI_SELECTORS.sub("", card).upper()
        if text[:-1] in _RANK_OF and text[-1] in _SUIT_OF:
            return RANKS * _SUIT_OF[text[-1]] + _RANK_OF[text[:-1]]
        if text.isdecimal() and int(text) < DECK:
            return int(text)
    elif is_whole(card) and isinstance(card, int | np.integer) and 0 <= card < DECK:
        return int(card)
    raise InputError(
        f"{card!r} is not a card. Write a rank and a suit, like AS, 10h or Q♦, "
        f"or a number from 0 to {DECK - 1}."
    )


def parse_cards(cards: Cards) -> list[int]:
    """Card numbers from numbers or text (`AS`, `as`, `A♠`, `10h`, `Th`), listed or in a string."""
    if isinstance(cards, np.ndarray):
        cards = cards.tolist()
    items = cards if isinstance(cards, Iterable) and not isinstance(cards, str | bytes) else [cards]
    numbers: list[int] = []
    for item in items:
        for word in item.replace(",", " ").split() if isinstance(item, str) else [item]:
            card = _parse_card(word)
            if card in numbers:
                raise InputError(f"The card {card_name(card)} is named twice")
            numbers.append(card)
    return numbers


def card_name(card: int) -> str:
    """A card's name, like `AS` or `10H`."""
    suit, rank = divmod(_parse_card(card), RANKS)
    return RANK_NAMES[rank] + SUIT_LETTERS[suit]


def card_names(cards: Iterable[int]) -> str:
    return " ".join(map(card_name, cards))


def action_name(action: int) -> str:
    """A `cards` action in words: `draw`, `take`, `knock` or, say, `discard 10H`."""
    if whole("action", action, 0, ACTIONS - 1) < FIRST_DISCARD:
        return MOVE_NAMES[action]
    return f"discard {card_name(action - FIRST_DISCARD)}"


def compact_action_name(action: int) -> str:
    slot = action - FIRST_DISCARD
    return MOVE_NAMES[action] if slot < 0 else f"discard card {slot + 1} of the sorted hand"


def members(bits: int) -> tuple[int, ...]:
    """The numbers in a 64-bit set, lowest first."""
    bits = int(bits)
    return tuple(member for member in range(bits.bit_length()) if bits >> member & 1)


def as_set(cards: Iterable[int]) -> int:
    return sum(1 << card for card in cards)
