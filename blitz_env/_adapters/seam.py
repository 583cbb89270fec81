"""The one place where the game reaches up for the agents, so that `opponents=` can name them."""

import importlib
from typing import Any

from .._game.opponents import Opponents
from .._spec.rules import Rules


def load_opponents(given: Any, rules: Rules, seed: int) -> Opponents:
    return Opponents(given, rules, seed, importlib.import_module("blitz_agents").load)
