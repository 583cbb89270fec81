"""Blitz (31, Scat) as a reinforcement-learning environment."""

import gymnasium as _gymnasium
import pettingzoo as _pettingzoo

from . import blitz_v0
from ._batch import BatchEnv, Step
from ._cards import action_name, card_name, hand_value, parse_cards
from ._checks import IllegalActionError
from ._games import Snapshot
from ._position import Position, describe
from ._records.dataset import Dataset, load_dataset
from ._records.matches import Match, read_matches
from ._rounds import Round
from ._rules import Rules
from ._sampling import sample_games
from ._views import actions_from_compact, actions_to_compact, layout, state_layout, to_compact
from .blitz_v0 import env, raw_env

__version__ = "0.1.0"
__all__ = [
    "BatchEnv",
    "Dataset",
    "IllegalActionError",
    "Match",
    "Position",
    "Round",
    "Rules",
    "Snapshot",
    "Step",
    "action_name",
    "actions_from_compact",
    "actions_to_compact",
    "blitz_v0",
    "card_name",
    "describe",
    "env",
    "hand_value",
    "layout",
    "load_dataset",
    "parse_cards",
    "raw_env",
    "read_matches",
    "sample_games",
    "state_layout",
    "to_compact",
]

_gymnasium.register(
    "Blitz-v0",
    entry_point="blitz_env._gym:OneSeatEnv",
    vector_entry_point="blitz_env._gym:OneSeatVectorEnv",
)
_pettingzoo.register("aec", "blitz_env/blitz-v0", entry_point="blitz_env.blitz_v0:env")
