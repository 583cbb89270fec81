"""The options that every environment takes, and the engine's record of them and the rules."""

import functools
from dataclasses import dataclass

import numpy as np

from blitz_common import InputError, one_of

from .._engine.cards import HALVES
from .._engine.state import GAME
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


@functools.lru_cache
def _pack_set(rules: Rules) -> int:
    """Cached, since agents make scratch games for every move."""
    return as_set(pack_cards(rules.pack))


def blank_games(count: int, rules: Rules, options: Options | None = None) -> np.ndarray:
    """Engine records with their rules set and nothing dealt."""
    options = options or Options.of()
    games = np.zeros(count, GAME)
    games["rules"] = (
        _pack_set(rules),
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
