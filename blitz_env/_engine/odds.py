"""The chance of winning the match from the lives left, among equal players.

If each round costs a random player one life, a player with k lives lasts for a Gamma(k) time, and
wins by lasting longest. `lasting` tabulates that by lives and by time.
"""

from .jit import RowKernel, jit
from .state import Array

OUT_BY, GOING_OUT = range(2)  # the chance of being out by a time, and of going out about then
CHANCE, STAKE = range(2)  # of the match, and what one life less would cost of it


@jit
def write_odds(lives: Array, lasting: Array, odds: Array) -> None:
    players, total = len(lives), 0.0
    for seat in range(players):
        odds[seat, CHANCE] = odds[seat, STAKE] = 0
    for time in range(lasting.shape[1]):
        all_out = 1.0
        for seat in range(players):
            all_out *= lasting[lives[seat], time, OUT_BY]
        for seat in range(players):
            others_out = all_out / lasting[lives[seat], time, OUT_BY]
            wins = others_out * lasting[lives[seat], time, GOING_OUT]
            poorer = others_out * lasting[max(lives[seat] - 1, 0), time, GOING_OUT]
            odds[seat, CHANCE] += wins
            odds[seat, STAKE] += wins - poorer
            total += wins
    for seat in range(players):
        odds[seat, CHANCE] /= total
        odds[seat, STAKE] /= total


@RowKernel
def find_odds(row: int, lives: Array, lasting: Array, odds: Array) -> None:
    write_odds(lives[row], lasting, odds[row])
