"""The house rules, and what a hand is worth under them."""

import dataclasses
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from blitz_common import InputError, InputTypeError, one_of, reworded, unknown, whole

from .._engine.cards import ALL_RANKS, DECK, HAND, RANKS, SUITS, TOTALS
from .._engine.cards_view import MAX_LAPS, MAX_TOKENS
from .._engine.state import MAX_PLAYERS
from .cards import RANK_NAMES, Cards, as_set, card_names, parse_cards

THREE_OF_A_KIND_VALUES = (None, 30, 30.5)
_PIQUET = [card for card in range(DECK) if card % RANKS >= RANK_NAMES.index("7")]
_SMALL_GAMES = {  # each one's pack and laps
    "tiny": ("7C 10C AC 10D AD AH 10S AS", 1),
    "small": ("9D 10D AD 9H 10H AH 9S 10S AS", 2),
    "medium": ("9D 10D KD AD 9H 10H KH AH 9S 10S KS AS", 2),
}


def _rule(default: Any, choices: Sequence[Any]) -> Any:
    return dataclasses.field(default=default, metadata={"choices": choices})


@dataclass(frozen=True)
class Rules:
    """The table and its house rules. The defaults are the standard game for two."""

    players: int = _rule(2, range(2, MAX_PLAYERS + 1))
    tokens: int = _rule(3, range(MAX_TOKENS + 1))
    three_of_a_kind: float | None = _rule(None, THREE_OF_A_KIND_VALUES)
    knocker_penalty: int = _rule(2, range(1, 3))
    knocker_safe_in_tie: bool = _rule(True, (True, False))
    first_lap_knock: bool = _rule(True, (True, False))
    empty_stock: str = _rule("reshuffle", ("reshuffle", "showdown"))
    max_laps: int = _rule(30, range(1, MAX_LAPS + 1))
    pack: Cards | None = None  # the cards in play, kept as their names in order; None for all 52

    def __post_init__(self) -> None:
        for rule in dataclasses.fields(self):
            value, choices = getattr(self, rule.name), rule.metadata.get("choices")
            value = value.item() if isinstance(value, np.generic) else value
            if isinstance(choices, range):
                value = whole(rule.name, value, choices[0], choices[-1])
            elif choices:
                value = one_of(rule.name, value, choices)
            object.__setattr__(self, rule.name, value)
        object.__setattr__(self, "pack", checked_pack(self.pack, self.players))

    @classmethod
    def named(cls, name: str) -> "Rules":
        """A game for two that is small enough to solve: "tiny", "small" or "medium"."""
        tidy = name.strip().lower() if isinstance(name, str) else name
        pack, laps = _SMALL_GAMES[one_of("game", tidy, _SMALL_GAMES)]
        return cls(pack=pack, max_laps=laps, empty_stock="showdown")

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Rules":
        """Rules from stored or typed fields. One that is left out has its default."""
        if not isinstance(fields, Mapping):
            raise InputError(f"rules must be a table of house rules, not {fields!r}")
        for name in fields:
            if name not in RULE_NAMES:
                raise InputError(unknown("rule", name, RULE_NAMES))
        return cls(**fields)


RULE_NAMES = tuple(field.name for field in dataclasses.fields(Rules))
RULE_CHOICES: dict[str, Sequence[Any]] = {  # of every rule but the pack
    field.name: field.metadata["choices"] for field in dataclasses.fields(Rules) if field.metadata
}


def pack_cards(pack: Cards | None) -> list[int]:
    """The numbers of a pack's cards, lowest first."""
    if pack is None:
        return list(range(DECK))
    if isinstance(pack, str) and pack.strip().lower() == "piquet":
        return list(_PIQUET)
    with reworded("pack: ", ' A pack lists its cards, or is "piquet".'):
        return sorted(parse_cards(pack))


def checked_pack(pack: Cards | None, players: int) -> str | None:
    """One spelling for each pack, so that equal rules compare equal."""
    cards, needed = pack_cards(pack), HAND * players + 2
    if len(cards) < needed:
        raise InputError(
            f"The pack has {len(cards)} cards, and {players} players need {needed}: "
            f"{HAND} each, one to turn up and one for the stock"
        )
    return None if len(cards) == DECK else card_names(cards)


def check_in_pack(cards: Iterable[int], pack: Cards | None) -> None:
    if absent := sorted(set(cards).difference(pack_cards(pack))):
        raise InputError(f"The pack has no {card_names(absent)}")


def resolve_rules(
    rules: Rules | Mapping[str, Any] | None,
    overrides: dict[str, Any] | None = None,
    caller: Callable[..., Any] | None = None,
) -> Rules:
    """`overrides` are the spare keywords of `caller`, whose own ones help to explain a mistake."""
    if isinstance(rules, Mapping):  # as in a Gymnasium spec that has been JSON
        rules = Rules.from_dict(rules)
    if not isinstance(rules, Rules | None):
        raise InputTypeError(f"rules must be a blitz_env.Rules, not {rules!r}")
    for name in overrides or {}:
        if name not in RULE_NAMES:
            takes = inspect.signature(caller).parameters.values() if caller else ()
            own = (each.name for each in takes if each.kind != each.VAR_KEYWORD)
            raise InputTypeError(unknown("keyword", name, (*RULE_NAMES, *own)))
    return dataclasses.replace(rules or Rules(), **overrides or {})


def lives_from_tokens(tokens: Any, players: int, fewest_in: int = 2) -> tuple[int, ...]:
    """Lives by seat, from tokens by seat with None for a seat that is out."""
    is_list = isinstance(tokens, Iterable) and not isinstance(tokens, str | Mapping)
    listed = list(tokens) if is_list else []
    if len(listed) != players:
        raise InputError(f"tokens must list {players} seats, not {tokens!r}")
    lives = tuple(0 if n is None else whole("tokens", n, 0, MAX_TOKENS) + 1 for n in listed)
    if np.count_nonzero(lives) < fewest_in:
        raise InputError("tokens must leave at least two players in")
    return lives


def hand_value(
    cards: Cards, rules: Rules | None = None, *, three_of_a_kind: float | None = None
) -> float:
    """What three cards are worth: their largest total in one suit, or a house rule's value."""
    hand = parse_cards(cards)
    if len(hand) != HAND:
        raise InputError(f"A hand is valued at {HAND} cards, not {len(hand)}")
    bonus = one_of("three_of_a_kind", three_of_a_kind, THREE_OF_A_KIND_VALUES)
    bonus = bonus or (rules is not None and resolve_rules(rules).three_of_a_kind)
    if bonus and len({card % RANKS for card in hand}) == 1:
        return bonus
    return max(int(TOTALS[as_set(hand) >> RANKS * suit & ALL_RANKS]) for suit in range(SUITS))
