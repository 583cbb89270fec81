"""Rigged deals: the `options` of `reset`."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._cards import parse_cards
from ._checks import unknown, whole
from ._engine import kernels
from ._engine.cards import DECK
from ._engine.cards_view import MAX_TOKENS

_KEYS = ("deck", "dealer", "tokens")


def lives_from_tokens(tokens: Any, players: int, fewest_in: int = 2) -> tuple[int, ...]:
    """Lives by seat, from tokens by seat with None for a seat that is out."""
    listed = (
        list(tokens)
        if isinstance(tokens, Iterable) and not isinstance(tokens, str | Mapping)
        else []
    )
    if len(listed) != players:
        raise ValueError(f"tokens must list {players} seats, not {tokens!r}")
    lives = tuple(0 if n is None else whole("tokens", n, 0, MAX_TOKENS) + 1 for n in listed)
    if np.count_nonzero(lives) < fewest_in:
        raise ValueError("tokens must leave at least two players in")
    return lives


@dataclass(frozen=True)
class Rig:
    deck: tuple[int, ...] = ()
    dealer: int | None = None
    lives: tuple[int, ...] | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any] | None, players: int) -> "Rig | None":
        if not isinstance(options, Mapping | None):
            raise ValueError(f"options must be a dict, not {options!r}")
        if not options:
            return None
        for key in options:
            if key not in _KEYS:
                warnings.warn(f"{unknown('reset option', key, _KEYS)} It is ignored.", stacklevel=4)
        deck, dealer, tokens = (options.get(key) for key in _KEYS)
        rig = cls(
            () if deck is None else tuple(parse_cards(deck)),
            None if dealer is None else whole("dealer", dealer, 0, players - 1),
            None if tokens is None else lives_from_tokens(tokens, players),
        )
        if rig.dealer is not None and rig.lives and not rig.lives[rig.dealer]:
            raise ValueError(f"Seat {rig.dealer} is out, so it cannot be the dealer")
        return rig

    def apply(self, games: np.ndarray) -> None:
        """Rig games that are shuffled and not yet dealt."""
        if self.lives:
            games["seats"]["lives"][:, : len(self.lives)] = self.lives
            kernels.choose_dealers(games)
        if self.dealer is not None:
            games["dealer"] = self.dealer
        if self.deck:
            stock = games["stock"]
            beneath = stock[~np.isin(stock, self.deck)].reshape(len(games), DECK - len(self.deck))
            stock[:, : beneath.shape[1]] = beneath
            stock[:, beneath.shape[1] :] = self.deck[::-1]
