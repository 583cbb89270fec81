"""The engine's constants and compiled functions, for other packages and their kernels.

This only passes names on, so the engine's own sources still decide when a kernel is stale.
"""

# ruff: noqa: F401, I001
# fmt: off
from .._engine.bits import count, lowest
from .._engine.cards import (
    BLITZ, BLITZ_SCORE, CARD_POINTS, DECK, HALVES, HAND, NO_CARD, RANK_POINTS, RANKS, SUITS,
    nth, only, ranks_in, ranks_of, score, suit_total, value, without_lowest,
)
from .._engine.cards_view import drawable_by, gather_actions, read_cards_view, unseen_by
from .._engine.compact_view import COMPACT_WIDTH, scaled_value
from .._engine.credit import ENDED, NONE, OPEN, credit_decisions, open_decisions, trace_advantages
from .._engine.dealing import deal, prepare_match, shuffle_stock, stack
from .._engine.draws import draw_odds, ranks_above, room_made, score_with, third_of_a_kind
from .._engine.jit import RowKernel, inlined, jit, kernel
from .._engine.moves import legal_actions, logged_turn, play, replacement
from .._engine.odds import CHANCE, STAKE, find_odds, write_odds
from .._engine.rng import below, branch, fraction
from .._engine.rows import collect
from .._engine.sampling import hand_size, place_hidden_cards
from .._engine.scoring import end_round, seat_score
from .._engine.seats import is_in, next_in, players_in
from .._engine.state import (
    ACTIONS, DRAW, FIRST_DISCARD, KNOCK, MAX_PLAYERS, NOBODY, TAKE, TURNS_KEPT, Array, Ending, Game,
    Games, Phase,
)
from .._engine.suit_order import COMPACT_ACTIONS, SLOTS, suit_at, suit_order
