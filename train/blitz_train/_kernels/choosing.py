"""From logits (actions, N) to moves."""

import math
from typing import Any

from blitz_env.internal.engine import Array, RowKernel, branch, fraction, jit


@jit
def _likeliest(logits: Array, column: int, mask: Array) -> int:
    best = -1
    for action in range(len(mask)):
        if mask[action] and (best < 0 or logits[action, column] > logits[best, column]):
            best = action
    return best


@jit
def _log_total(logits: Array, column: int, mask: Array) -> float:
    """What the softmax takes off every legal logit."""
    largest, total = logits[_likeliest(logits, column, mask), column], 0.0
    for action in range(len(mask)):
        if mask[action]:
            total += math.exp(logits[action, column] - largest)
    return largest + math.log(total)


@RowKernel
def choose_likeliest(row: int, logits: Array, masks: Array, actions: Array) -> None:
    actions[row] = _likeliest(logits, row, masks[row])


@RowKernel
def sample_actions(
    row: int, logits: Array, masks: Array, key: Any, actions: Array, log_probs: Array
) -> None:
    """Sample from the masked softmax. Only legal actions are ever written, whatever the logits."""
    log_total, left = _log_total(logits, row, masks[row]), fraction(branch(key, row))
    for action in range(masks.shape[1]):
        if masks[row, action]:
            actions[row], log_probs[row] = action, logits[action, row] - log_total
            left -= math.exp(log_probs[row])
            if left < 0:
                break
