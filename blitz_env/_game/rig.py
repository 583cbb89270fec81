"""Rigged deals: the `options` of `reset`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from blitz_common import InputError, unknown, whole

from .._engine.kernels import choose_dealers
from .._spec.cards import parse_cards
from .._spec.rules import Rules, check_in_pack, lives_from_tokens

_KEYS = ("deck", "dealer", "tokens")
_PROBE = "options"  # PettingZoo's API tests pass this key, and every environment must take it


@dataclass(frozen=True)
class Rig:
    deck: tuple[int, ...] = ()
    dealer: int | np.ndarray | None = None  # one for all games, or one for each
    lives: tuple[int, ...] | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any] | None, rules: Rules) -> "Rig | None":
        if not isinstance(options, Mapping | None):
            raise InputError(f"options must be a dict, not {options!r}")
        if not options:
            return None
        for key in options:
            if key not in (*_KEYS, _PROBE):
                raise InputError(unknown("reset option", key, _KEYS))
        deck, dealer, tokens = (options.get(key) for key in _KEYS)
        rig = cls(
            () if deck is None else _one_deck(deck),
            None if dealer is None else whole("dealer", dealer, 0, rules.players - 1),
            None if tokens is None else lives_from_tokens(tokens, rules.players),
        )
        check_in_pack(rig.deck, rules.pack)
        if rig.dealer is not None and rig.lives and not rig.lives[rig.dealer]:
            raise InputError(f"Seat {rig.dealer} is out, so it cannot be the dealer")
        return rig

    def apply(self, games: np.ndarray) -> None:
        """Rig games that are shuffled and not yet dealt."""
        if self.lives:
            games["seats"]["lives"][:, : len(self.lives)] = self.lives
            choose_dealers(games)
        if self.dealer is not None:
            games["dealer"] = self.dealer
        if self.deck:
            stock = games["stock"][:, : games["stock_size"][0]]
            beneath = stock[~np.isin(stock, self.deck)].reshape(len(games), -1)
            stock[:, : beneath.shape[1]] = beneath
            stock[:, beneath.shape[1] :] = self.deck[::-1]


def _one_deck(deck: Any) -> tuple[int, ...]:
    parts = (
        list(deck) if isinstance(deck, Iterable) and not isinstance(deck, str | bytes) else [deck]
    )
    if len(parts) > 1 and any(len(parse_cards(part)) > 1 for part in parts):
        raise InputError(
            "deck must be one deck, which every game gets: a string of cards, or a list of single "
            f"cards. This lists {len(parts)} groups of cards."
        )
    return tuple(parse_cards(parts))
