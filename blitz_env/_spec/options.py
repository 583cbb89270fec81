"""The options that every environment takes, and the engine's record of them and the rules."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from blitz_common import InputError, one_of

from .._engine.cards import HALVES
from .._engine.state import GAME, RULES
from .cards import as_set
from .rules import Rules, pack_cards
from .views import View, find_view


@dataclass(frozen=True)
class Options:
    episode: str
    reward: str
    view: View
    illegal: str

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
            raise InputError("reward='match' needs episode='match': one round has no match winner")
        one_of("illegal", illegal, ("raise", "replace"))
        return cls(episode, reward, find_view(view), illegal)


@functools.lru_cache  # since agents make scratch games for every move
def _rules_record(rules: Rules, episode: str, reward: str) -> tuple[Any, ...]:
    """A field of the engine's takes the rule of the same name, unless it is worked out here."""
    values = dataclasses.asdict(rules) | {
        "pack": as_set(pack_cards(rules.pack)),
        "three_of_a_kind_score": HALVES * (rules.three_of_a_kind or 0),
        "reshuffles": rules.empty_stock == "reshuffle",
        "single_round": episode == "round",
        "round_rewards": reward == "round",
    }
    return tuple(values[name] for name in RULES.names or ())


def blank_games(count: int, rules: Rules, options: Options | None = None) -> np.ndarray:
    """Engine records with their rules set and nothing dealt."""
    options = options or Options.of()
    games = np.zeros(count, GAME)
    games["rules"] = _rules_record(rules, options.episode, options.reward)
    return games
