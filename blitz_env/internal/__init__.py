"""What Blitz's other packages may use beside the public names. It can change in any release."""

# ruff: noqa: F401
from .._adapters.batch import games_of
from .._adapters.one_seat import OneSeatAdapter
from .._analysis.position import split_observation
from .._game.devices import Cpu, Device, find_device, parse_device, present_device
from .._game.game_set import GameSet
from .._game.one_game import OneGame
from .._game.opponents import Opponents, Seating, seat_groups
from .._game.playback import Playback
from .._game.rig import Rig
from .._game.values import put_games, take_games
from .._records.transcript import to_line
from .._render import RENDER_METADATA
from .._render.commentary import Commentary, seen_move
from .._render.scene import Player, RoundScene, is_scored, scene_of, seat_names, sorted_hand
from .._render.text import card_text, show, table_text
from .._spec.cards import SUIT_WORDS
from .._spec.observations import (
    decisions_in,
    leaves_three_of_a_kind,
    players_in_compact,
    players_of,
    scratch_games,
    whole_actions,
)
from .._spec.options import Options, blank_games
from .._spec.rounds import read_round
from .._spec.rules import RULE_CHOICES, RULE_NAMES, pack_cards, resolve_rules
from .._spec.views import CARDS, COMPACT, HISTORY, VIEWS, View, find_view, view_of_width
