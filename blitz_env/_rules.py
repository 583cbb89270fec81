"""The house rules, and the options that every environment takes."""

import dataclasses
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._checks import one_of, unknown, whole
from ._engine.cards import HALVES
from ._engine.cards_view import MAX_LAPS, MAX_TOKENS
from ._engine.state import GAME, MAX_PLAYERS

THREE_OF_A_KIND_VALUES = (None, 30, 30.5)
VIEWS = ("cards", "compact")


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


RULE_NAMES = tuple(field.name for field in dataclasses.fields(Rules))


def resolve_rules(
    rules: Rules | None,
    overrides: dict[str, Any] | None = None,
    caller: Callable[..., Any] | None = None,
) -> Rules:
    """`overrides` are the spare keywords of `caller`, whose own ones help to explain a mistake."""
    if not isinstance(rules, Rules | None):
        raise TypeError(f"rules must be a blitz_env.Rules, not {rules!r}")
    for name in overrides or {}:
        if name not in RULE_NAMES:
            takes = inspect.signature(caller).parameters.values() if caller else ()
            own = (each.name for each in takes if each.kind != each.VAR_KEYWORD)
            raise TypeError(unknown("keyword", name, (*RULE_NAMES, *own)))
    return dataclasses.replace(rules or Rules(), **overrides or {})


def rules_from_file(fields: Any) -> Rules:
    """Rules from a stored or typed mapping."""
    if not isinstance(fields, dict):
        raise ValueError(f"rules must be a table of house rules, not {fields!r}")
    for name in fields:
        if name not in RULE_NAMES:
            raise ValueError(unknown("rule", name, RULE_NAMES))
    return Rules(**fields)


@dataclass(frozen=True)
class Options:
    episode: str = "match"
    reward: str = "match"
    view: str = "cards"
    illegal: str = "raise"

    @classmethod
    def of(
        cls,
        episode: str = "match",
        reward: str | None = None,
        view: str = "cards",
        illegal: str = "raise",
    ) -> "Options":
        """Checked options, with `reward` following `episode` unless it is given."""
        one_of("episode", episode, ("match", "round"))
        reward = episode if reward is None else one_of("reward", reward, ("match", "round"))
        if (episode, reward) == ("round", "match"):
            raise ValueError("reward='match' needs episode='match': one round has no match winner")
        one_of("view", view, (*VIEWS, *(f"{name}-v0" for name in VIEWS)))
        one_of("illegal", illegal, ("raise", "replace"))
        return cls(episode, reward, view.removesuffix("-v0"), illegal)


def blank_games(count: int, rules: Rules, options: Options | None = None) -> np.ndarray:
    """Engine records with their rules set and nothing dealt."""
    options = options or Options()
    games = np.zeros(count, GAME)
    games["rules"] = (
        rules.players,
        rules.tokens,
        HALVES * (rules.three_of_a_kind or 0),
        rules.knocker_penalty,
        rules.knocker_safe_in_tie,
        rules.first_lap_knock,
        rules.empty_stock == "reshuffle",
        rules.max_laps,
        options.episode == "round",
        options.reward == "round",
    )
    return games
