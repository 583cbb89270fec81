"""From logits (actions, N) to moves, and to the slope of PPO's loss."""

import math
from typing import Any

from blitz_env.internal.engine import Array, RowKernel, branch, fraction, jit

POLICY_LOSS, ENTROPY = range(2)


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


@RowKernel
def ppo_slopes(
    column: int,
    logits: Array,
    rows: Array,  # the decision behind each column, in the next four arrays
    masks: Array,
    actions: Array,
    old_log_probs: Array,
    advantages: Array,
    clip: float,
    entropy_bonus: float,
    slopes: Array,  # written: of the clipped loss less the bonus, by logit
    measures: Array,  # written: POLICY_LOSS and ENTROPY
) -> None:
    row = rows[column]
    mask, played, gain = masks[row], actions[row], advantages[row]
    log_total, entropy = _log_total(logits, column, mask), 0.0
    for action in range(len(mask)):
        log_prob = logits[action, column] - log_total
        slopes[action, column] = math.exp(log_prob) if mask[action] else 0  # for now, its chance
        entropy -= slopes[action, column] * log_prob
    ratio = math.exp(logits[played, column] - log_total - old_log_probs[row])
    free, clipped = ratio * gain, min(max(ratio, 1 - clip), 1 + clip) * gain
    pull = free if free <= clipped else 0.0
    for action in range(len(mask)):
        surprise = logits[action, column] - log_total + entropy
        slopes[action, column] *= pull + entropy_bonus * surprise
    slopes[played, column] -= pull
    measures[POLICY_LOSS, column], measures[ENTROPY, column] = -min(free, clipped), entropy
