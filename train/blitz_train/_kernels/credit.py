"""Linking each decision to its seat's next one, paying it, and tracing its advantage."""

from blitz_env.internal.engine import (
    CHANCE, STAKE, Array, Game, Games, RowKernel, collect, jit, write_odds,
)  # fmt: skip

NONE = -1  # where a seat has no open decision
ENDED, OPEN = -1, -2  # where a decision's successor is not another decision of its seat
_TINY = 1e-30
_LARGEST_GAIN = 8.0


@RowKernel
def open_decisions(
    game: int, first: int, seats: Array, latest: Array, rewards: Array, successors: Array
) -> None:
    """The decision of the seat to act is number `first + game`. `latest` is by game and seat."""
    decision, earlier = first + game, latest[game, seats[game]]
    if earlier != NONE:
        successors[earlier] = decision
    latest[game, seats[game]], rewards[decision], successors[decision] = decision, 0, OPEN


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
def credit_decisions(
    index: int,
    rows: Array,
    round_over: Array,
    done: Array,
    paid: Array,
    games: Games,
    terminated: Array,
    whole_matches: bool,  # or else each round is an episode
    latest: Array,
    rewards: Array,
    successors: Array,
) -> None:
    """Pay each seat's open decision, and close those whose episode ends."""
    row = rows[index]
    if not (round_over[row] or done[row]):
        return
    for seat in range(latest.shape[1]):
        decision = latest[row, seat]
        if decision != NONE:
            rewards[decision] += paid[row, seat]
            if done[row] or terminated[row, seat] or not whole_matches:
                successors[decision], latest[row, seat] = ENDED, NONE
    if done[row]:  # a round that ended as the next match was dealt is no decision's doing
        collect(games[row], paid[row], terminated[row])


@RowKernel
def trace_advantages(
    game: int,
    games: int,
    values: Array,
    rewards: Array,
    successors: Array,
    gae_lambda: float,
    out: Array,
) -> None:
    """Undiscounted GAE along each seat's own decisions. A game has every `games`-th one.

    An OPEN decision has no outcome yet. It gets no advantage, and its value stands in for all
    that follows the decision before it.
    """
    for decision in range(len(values) - games + game, -1, -games):
        successor = successors[decision]
        if successor == OPEN:
            out[decision] = 0
            continue
        out[decision] = rewards[decision] - values[decision]
        if successor != ENDED:
            out[decision] += values[successor] + gae_lambda * out[successor]
