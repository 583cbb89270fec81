"""Sampling actions and tracing advantages."""

import math
from typing import Any

from blitz_env.internal.engine import Array, branch, fraction, kernel

# Where a decision's `successor` is not another decision of its seat.
ENDED, OPEN = -1, -2


@kernel
def sample_actions(logits: Array, masks: Array, key: Any, actions: Array, log_probs: Array) -> None:
    """Sample from the masked softmax. Only legal actions are ever written, whatever the logits."""
    for row in range(len(logits)):
        largest, total = -math.inf, 0.0
        for action in range(logits.shape[1]):
            if masks[row, action]:
                largest = max(largest, logits[row, action])
        for action in range(logits.shape[1]):
            if masks[row, action]:
                total += math.exp(logits[row, action] - largest)
        left = total * fraction(branch(key, row))
        for action in range(logits.shape[1]):
            if masks[row, action]:
                actions[row] = action
                left -= math.exp(logits[row, action] - largest)
                if left < 0:
                    break
        log_probs[row] = logits[row, actions[row]] - largest - math.log(total)


@kernel
def trace_advantages(
    values: Array, rewards: Array, successors: Array, gae_lambda: float, out: Array
) -> None:
    """Undiscounted GAE along each seat's own decisions.

    An OPEN decision has no outcome yet. It gets no advantage, and its value stands in for all
    that follows the decision before it.
    """
    for index in range(len(values) - 1, -1, -1):
        successor = successors[index]
        if successor == OPEN:
            out[index] = 0
            continue
        out[index] = rewards[index] - values[index]
        if successor != ENDED:
            out[index] += values[successor] + gae_lambda * out[successor]
