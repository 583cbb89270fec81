"""The house rules."""

import dataclasses
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from blitz_common import InputError, InputTypeError, one_of, unknown, whole

from .._engine.cards_view import MAX_LAPS, MAX_TOKENS
from .._engine.state import MAX_PLAYERS

THREE_OF_A_KIND_VALUES = (None, 30, 30.5)


@dataclass(frozen=True)
class Rules:
    """The table and its house rules. The defaults are the standard game for two."""

    players: int = 2
    tokens: int = 3
    three_of_a_kind: float | None = None
    knocker_penalty: int = 2
    knocker_safe_in_tie: bool = True
    first_lap_knock: bool = True
    empty_stock: str = "reshuffle"
    max_laps: int = 30

    def __post_init__(self) -> None:
        ranges = {
            "players": (2, MAX_PLAYERS),
            "tokens": (0, MAX_TOKENS),
            "knocker_penalty": (1, 2),
            "max_laps": (1, MAX_LAPS),
        }
        choices: dict[str, tuple[Any, ...]] = {
            "three_of_a_kind": THREE_OF_A_KIND_VALUES,
            "knocker_safe_in_tie": (True, False),
            "first_lap_knock": (True, False),
            "empty_stock": ("reshuffle", "showdown"),
        }
        for name in RULE_NAMES:
            value = getattr(self, name)
            value = value.item() if isinstance(value, np.generic) else value
            if name in ranges:
                object.__setattr__(self, name, whole(name, value, *ranges[name]))
            else:
                object.__setattr__(self, name, one_of(name, value, choices[name]))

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
