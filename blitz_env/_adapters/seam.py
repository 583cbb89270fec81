"""The one place where the game reaches up for the agents, so that `opponents=` can name them."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any

from blitz_common import as_list

from .._game.opponents import Opponents
from .._spec.rules import Rules, resolve_rules


def _agents() -> Any:
    return importlib.import_module("blitz_agents")


def rules_against(
    opponents: Any, rules: Rules | None, overrides: dict[str, Any], caller: Callable[..., Any]
) -> Rules:
    """`resolve_rules`, starting from the opponents' own game if the caller names no `rules`."""
    named = resolve_rules(rules, overrides, caller)
    if rules is not None or opponents is None:
        return named
    if isinstance(opponents, Mapping):
        opponents = list(opponents.values())
    return _agents().rules_for(as_list(opponents), **overrides)


def load_opponents(given: Any, rules: Rules, seed: int) -> Opponents:
    return Opponents(given, rules, seed, _agents().load)
