"""Playing each legal move out to the end of the round, in many guesses at the hidden cards."""

import math
from typing import Any

import numpy as np

from blitz_env.internal.engine import (
    DECK, MAX_PLAYERS, SLOTS, Array, Game, Games, Phase, branch, count, gather_actions, jit, kernel,
    legal_actions, nth, place_hidden_cards, play, players_in, read_cards_view, shuffle_stock, stack,
)  # fmt: skip

from .chain import start_chain, stir
from .scripted import next_planned_move
from .worlds import cards_add_up, keep_stock_in_step

CHAIN = np.dtype(
    [
        ("stock", "i8"),
        ("drawable", "i8"),
        ("weights", "f8", (MAX_PLAYERS,)),
        ("unseen_count", "i8"),
        ("unseen", "i1", (DECK,)),
    ],
    align=True,
)
# Sums over play-outs, for each legal move in the order of its number.
WEIGHING = np.dtype(
    [
        ("best", "i8"),  # an action
        ("worlds", "i8"),
        ("lives_lost", "f8", (SLOTS,)),
        ("reward", "f8", (SLOTS,)),
        ("latest", "f8", (SLOTS,)),
        ("squared_gap", "f8", (SLOTS, SLOTS)),
    ]
)

_GUESS, _PLAY_OUT = range(2)  # the two scratch games
_WARM_UP_STIRS = 100
_STIRS_PER_WORLD = 2
_WORLDS_BETWEEN_CUTS = 48
_SURE = 3.0  # standard errors
_NEGLIGIBLE = 0.004  # in lives


@jit
def _play_out(game: Game, action: int, plan: Array) -> int:
    """Make a move, then let everybody follow the plan. Returns the number of moves made."""
    keep_stock_in_step(game, action)
    moves = 0
    while game.phase == Phase.CHOOSE or game.phase == Phase.DISCARD:
        play(game, next_planned_move(game, plan) if moves else action)
        moves += 1
    return moves


@jit
def _leader(weighing: Any, contenders: int) -> int:
    best = nth(contenders, 0)
    for move in range(SLOTS):
        if contenders >> move & 1 and weighing.reward[move] > weighing.reward[best]:
            best = move
    return best


@jit
def _cut_the_beaten(weighing: Any, contenders: int) -> int:
    """Drop the moves that surely cannot beat the leader by anything that matters."""
    best = _leader(weighing, contenders)
    for move in range(SLOTS):
        gap = weighing.reward[best] - weighing.reward[move]
        # One extra disagreement, so that a short run of equal results does not look certain.
        spread = weighing.squared_gap[best, move] - gap * gap / weighing.worlds + 1
        if move != best and gap + _NEGLIGIBLE * weighing.worlds > _SURE * math.sqrt(max(spread, 0)):
            contenders &= ~(1 << move)
    return contenders


@jit
def _try_moves(scratch: Games, legal: int, contenders: int, plan: Array, weighing: Any) -> int:
    """Play each contender out in the current guess. Returns the number of moves made."""
    moves = 0
    for move in range(SLOTS):
        if contenders >> move & 1:
            scratch[_PLAY_OUT] = scratch[_GUESS]
            moves += _play_out(scratch[_PLAY_OUT], nth(legal, move), plan)
            me = scratch[_PLAY_OUT].seats[0]
            weighing.latest[move] = me.reward
            weighing.reward[move] += me.reward
            weighing.lives_lost[move] += me.loss
    for move in range(SLOTS):
        for rival in range(SLOTS):
            gap = weighing.latest[move] - weighing.latest[rival]
            weighing.squared_gap[move, rival] += gap * gap
    weighing.worlds += 1
    return moves


@jit
def _weigh(
    scratch: Games, legal: int, plan: Array, chain: Any, budget: int, cuts: bool, weighing: Any
) -> None:
    guess, contenders = scratch[_GUESS], (1 << count(legal)) - 1
    key, stirs = guess.key, 0
    start_chain(guess, plan, chain)
    while budget > 0 and (count(contenders) > 1 or not cuts):
        for _ in range(_STIRS_PER_WORLD if weighing.worlds else _WARM_UP_STIRS):
            stirs += 1
            stir(guess, plan, chain, branch(key, -stirs))
        guess.match += 1
        stack(guess, chain.stock)
        shuffle_stock(guess)
        budget -= _try_moves(scratch, legal, contenders, plan, weighing)
        budget -= 2 * _STIRS_PER_WORLD * players_in(guess)  # a proposal costs about one move
        if cuts and weighing.worlds % _WORLDS_BETWEEN_CUTS == 0:
            contenders = _cut_the_beaten(weighing, contenders)
    weighing.best = nth(legal, _leader(weighing, contenders))


@kernel
def weigh_moves(
    views: Array,
    masks: Array,
    scratch: Games,  # two games, paying round rewards
    chains: Array,  # one CHAIN
    plans: Array,  # by the number of players in
    key: Any,
    budget: int,  # simulated moves for each row
    cuts: bool,  # stop trying a move once it is clearly beaten
    out: Array,  # (N,) WEIGHING, zeroed
) -> bool:
    """False if a row is no position in which its seat is to act."""
    guess = scratch[_GUESS]
    for row in range(len(views)):
        legal = gather_actions(masks[row], 0)
        if count(legal) <= 1:
            out[row].best = nth(legal, 0) if legal else 0
            continue
        read_cards_view(views[row], guess)
        playable = guess.turn == 0 and legal & ~legal_actions(guess) == 0 and cards_add_up(guess)
        if not playable or not place_hidden_cards(guess, branch(key, row)):
            return False
        _weigh(scratch, legal, plans[players_in(guess)], chains[0], budget, cuts, out[row])
    return True
