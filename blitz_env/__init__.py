"""Blitz (31, Scat) as a reinforcement-learning environment."""

import gymnasium as _gymnasium
import pettingzoo as _pettingzoo

from blitz_common import IllegalActionError, UserError, __version__  # noqa: F401

from . import blitz_v0
from ._adapters.batch import BatchEnv
from ._adapters.collector import Collector
from ._adapters.transitions import Transitions
from ._analysis.dataset import Dataset, load_dataset
from ._analysis.matches import Match, read_matches
from ._analysis.position import Position, describe
from ._analysis.replay import Replay
from ._analysis.sampling import sample_games
from ._game.values import Snapshot, Step
from ._spec.cards import action_name, card_name, parse_cards
from ._spec.observations import actions_from_compact, actions_to_compact, to_compact
from ._spec.rounds import Round
from ._spec.rules import Rules, hand_value
from ._spec.views import layout, state_layout
from .blitz_v0 import env, parallel_env, raw_env

__all__ = [
    "BatchEnv",
    "Collector",
    "Dataset",
    "IllegalActionError",
    "Match",
    "Position",
    "Replay",
    "Round",
    "Rules",
    "Snapshot",
    "Step",
    "Transitions",
    "UserError",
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
    "parallel_env",
    "parse_cards",
    "raw_env",
    "read_matches",
    "sample_games",
    "state_layout",
    "to_compact",
]

for _name, _defaults in (("Blitz-v0", {}), ("Blitz-v1", {"view": "compact", "episode": "round"})):
    _gymnasium.register(
        _name,
        entry_point="blitz_env._gym:OneSeatEnv",
        vector_entry_point="blitz_env._gym:OneSeatVectorEnv",
        kwargs=_defaults,
    )
_pettingzoo.register("aec", "blitz_env/blitz-v0", entry_point="blitz_env.blitz_v0:env")
_pettingzoo.register(
    "parallel", "blitz_env/blitz-v0", entry_point="blitz_env.blitz_v0:parallel_env"
)
