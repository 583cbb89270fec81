"""What a training table pays in place of the game's own rewards."""

from blitz_env.internal.engine import (
    CHANCE, STAKE, Array, Game, Games, RowKernel, collect, jit, write_odds,
)  # fmt: skip

_TINY = 1e-30
_LARGEST_GAIN = 8.0


@jit
def _note_odds(game: Game, lasting: Array, lives: Array, odds: Array) -> None:
    for seat in range(game.rules.players):
        lives[seat] = game.seats[seat].lives
    write_odds(lives, lasting, odds)


@RowKernel
def note_odds(row: int, games: Games, lasting: Array, lives: Array, odds: Array) -> None:
    _note_odds(games[row], lasting, lives[row], odds[row])


@RowKernel
def pay_by_odds(
    index: int,
    rows: Array,
    round_over: Array,
    done: Array,
    paid: Array,  # by seat, the match's reward, which is replaced
    games: Games,
    lasting: Array,
    lives: Array,
    odds: Array,
    before: Array,  # room for the odds before the round
) -> None:
    """Pay the change in each seat's chance of the match: its reward, without later rounds' luck.

    The change is in units of a life, so that every round teaches equally.
    """
    row = rows[index]
    if not (round_over[row] or done[row]):
        return
    for seat in range(paid.shape[1]):
        for part in (CHANCE, STAKE):
            before[row, seat, part] = odds[row, seat, part]
    _note_odds(games[row], lasting, lives[row], odds[row])
    for seat in range(paid.shape[1]):
        after = (paid[row, seat] > 0) * 1.0 if done[row] else odds[row, seat, CHANCE]
        gain = (after - before[row, seat, CHANCE]) / max(before[row, seat, STAKE], _TINY)
        paid[row, seat] = min(max(gain, -_LARGEST_GAIN), _LARGEST_GAIN)


@RowKernel
def drop_dealt_rewards(
    index: int, rows: Array, done: Array, games: Games, paid: Array, terminated: Array
) -> None:
    """A round that ended as the next match was dealt is no decision's doing."""
    row = rows[index]
    if done[row]:
        collect(games[row], paid[row], terminated[row])
