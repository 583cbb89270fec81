"""Blitz's messages, for somebody who has never seen its code."""

import ast
import re
from collections.abc import Callable
from typing import Any

from blitz_env import UserError


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


_RULES: dict[str, Callable[[Any], str]] = {
    "players": lambda count: counted(count, "player"),
    "tokens": lambda count: f"{counted(count, 'token')} each",
    "three_of_a_kind": lambda worth: f"three cards of one rank worth {worth or 'nothing special'}",
    "knocker_penalty": lambda count: f"a failed knock that costs {counted(count, 'token')}",
    "knocker_safe_in_tie": lambda safe: f"a knocker who {'is safe' if safe else 'loses'} in a tie",
    "first_lap_knock": lambda allowed: f"{'knocking' if allowed else 'no knock'} on a first turn",
    "empty_stock": lambda then: f"a {then} when the stock runs out",
    "max_laps": lambda count: f"at most {counted(count, 'turn')} each in a round",
    "pack": lambda cards: f"a pack of {len(cards.split()) if cards else 52} cards",
}
_QUOTED_RULE = re.compile(
    rf"(?<= )({'|'.join(_RULES)})=(None|True|False|\d+(?:\.5)?|'[\w ]+')(?=[,.](?: |$))"
)


def plain(message: str) -> str:
    """With words in place of each rule that it quotes, like `tokens=1`."""
    return _QUOTED_RULE.sub(lambda rule: _RULES[rule[1]](ast.literal_eval(rule[2])), message)


def error_words(error: Exception) -> str:
    if isinstance(error, UserError):
        return plain(str(error))
    return f"{type(error).__name__}: {error}. The terminal that runs Blitz has the details."
