"""Who sits where."""

from .jit import jit
from .state import MAX_PLAYERS, Game


@jit
def is_in(game: Game, seat: int) -> bool:
    return game.seats[seat].lives > 0


@jit
def clockwise(game: Game, seat: int, steps: int) -> int:
    """The seat `steps` to the left, whether in or out. At most once round the table."""
    seat += steps
    seat -= game.rules.players if seat >= game.rules.players else 0
    return seat & MAX_PLAYERS - 1  # which shows LLVM that indexing needs no test for negatives


@jit
def next_in(game: Game, seat: int) -> int:
    other = clockwise(game, seat, 1)
    while not is_in(game, other) and other != seat:
        other = clockwise(game, other, 1)
    return other


@jit
def players_in(game: Game) -> int:
    total = 0
    for seat in range(game.rules.players):
        total += is_in(game, seat)
    return total
