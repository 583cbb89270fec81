"""From a network's scores to chances, and from chances to moves."""

import math

from blitz_env.internal.engine import (
    FIRST_DISCARD, Array, Games, count, kernel, legal_actions, only, replacement,
)  # fmt: skip

SOFTMAX = -1.0  # in place of an epsilon


@kernel
def soften(scores: Array, allowed: Array, epsilon: float, chances: Array) -> bool:
    """The softmax of the allowed scores, or their ε-greedy choice. False if one is no number.

    `chances` come as zeros. A score of minus infinity is a move that is never made.
    """
    for row in range(len(scores)):
        best, choices = -1, 0
        for action in range(scores.shape[1]):
            if allowed[row, action]:
                choices += 1
                if not scores[row, action] < math.inf:
                    return False
                if best < 0 or scores[row, action] > scores[row, best]:
                    best = action
        if not choices:
            continue
        if scores[row, best] == -math.inf:
            return False
        total = 0.0
        for action in range(scores.shape[1]):
            if allowed[row, action]:
                if epsilon == SOFTMAX:
                    chances[row, action] = math.exp(scores[row, action] - scores[row, best])
                else:
                    chances[row, action] = epsilon / choices + (1 - epsilon) * (action == best)
                total += chances[row, action]
        for action in range(scores.shape[1]):
            chances[row, action] /= total
    return True


@kernel
def sample(chances: Array, fractions: Array, actions: Array) -> None:
    for row in range(len(chances)):
        actions[row], left = 0, fractions[row]
        for action in range(chances.shape[1]):
            if chances[row, action] > 0 and left >= 0:
                actions[row] = action
                left -= chances[row, action]


@kernel
def replace_illegal_moves(games: Games, rows: Array, actions: Array) -> None:
    for index in range(len(rows)):
        legal = legal_actions(games[rows[index]])
        if not legal & only(actions[index]):
            actions[index] = replacement(legal)


@kernel
def add_by_slot(
    games: Games, rows: Array, which: Array, actions: Array, chances: Array, slots: Array
) -> None:
    """Each card action is a move in the game `rows[which]`, and adds its chance to `slots`."""
    for index in range(len(which)):
        game, slot = games[rows[which[index]]], actions[index]
        if slot >= FIRST_DISCARD:
            slot = count(game.seats[game.turn].hand & only(slot - FIRST_DISCARD) - 1)
        slots[which[index], slot] += chances[index]
