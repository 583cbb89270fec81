"""Which game agents play when the user has not named all of it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from blitz_common import InputError, differences
from blitz_env import Rules
from blitz_env.internal import resolve_rules

from .load import full_name, is_factory, load


def rules_for(agents: Iterable[Any], rules: Rules | None = None, **overrides: Any) -> Rules:
    """`rules`, or else the game that these agents were made for, or else the standard one.

    `overrides` change single house rules or `players`. Agents of different games are refused.
    """
    return choose_game([agents], rules, overrides, rules_for)


def choose_game(
    sides: Iterable[Iterable[Any]],
    rules: Rules | None,
    overrides: Mapping[str, Any],
    caller: Callable[..., Any],
) -> Rules:
    """`rules_for` the first of these groups of agents that has a game."""
    for agents in sides if rules is None else ():
        # A built-in agent plays any game, and a factory is told which.
        given = (a for a in agents if not (isinstance(a, str) and (full_name(a) or is_factory(a))))
        games = {
            resolve_rules(player.rules, dict(overrides), caller): player.name
            for player in map(load, given)
            if player.rules
        }
        if len(games) > 1:
            (first, one), (second, other), *_ = games.items()
            raise InputError(
                f"{one} was made for {differences(first, second)}, and {other} for "
                f"{differences(second, first)}. Name the table and the rules to play by."
            )
        if games:
            return next(iter(games))
    return resolve_rules(rules, dict(overrides), caller)
