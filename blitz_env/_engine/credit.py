"""Linking each decision to its seat's next one, paying it, and tracing its advantage."""

from .jit import RowKernel
from .state import Array

NONE = -1  # where a seat has no open decision
ENDED, OPEN = -1, -2  # where a decision's successor is not another decision of its seat


@RowKernel
def open_decisions(
    game: int, first: int, seats: Array, latest: Array, rewards: Array, successors: Array
) -> None:
    """The decision of the seat to act is number `first + game`. `latest` is by game and seat."""
    decision, earlier = first + game, latest[game, seats[game]]
    if earlier != NONE:
        successors[earlier] = decision
    latest[game, seats[game]], rewards[decision], successors[decision] = decision, 0, OPEN


@RowKernel
def credit_decisions(
    index: int,
    rows: Array,
    round_over: Array,
    done: Array,
    paid: Array,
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
