"""Whether an agent without memory does what it says, and answers each row by itself."""

import functools
from collections.abc import Callable

import numpy as np

from blitz_common import InputError
from blitz_env import BatchEnv, Rules
from blitz_env.internal import View

from .agent import Player

TOLERANCE = 1e-3  # of a typical output, since rounding depends on the runtime and the batch
SAMPLE_GAMES, _SAMPLE_STEPS = 37, 16
_BATCHES = 16
_NEAR_TIES = 0.01  # the share of moves that such rounding may change
_SURE = 8.0  # standard deviations
_MIXED = (
    "answers a row differently when the batch has other rows. Rows must not mix, as they do in a "
    "softmax or a mean over the first axis, or in an `if` on their values."
)


@functools.lru_cache(8)
def sample_positions(view: View, rules: Rules) -> tuple[np.ndarray, np.ndarray]:
    """Observations and masks from a little random play, step by step."""
    games = BatchEnv(SAMPLE_GAMES, rules=rules, view=view.full_name, seed=0)
    steps, rng = [games.reset()], np.random.default_rng(0)
    while len(steps) < _SAMPLE_STEPS:
        masks = steps[-1].action_mask
        steps.append(games.step((rng.random(masks.shape) + masks).argmax(1)))
    observations = np.concatenate([step.observation for step in steps])
    return observations, np.concatenate([step.action_mask for step in steps])


def agree(ours: np.ndarray, theirs: np.ndarray) -> bool:
    finite = np.abs(theirs[np.isfinite(theirs)])
    scale = np.median(finite) if len(finite) else 0
    return np.allclose(ours, theirs, TOLERANCE, TOLERANCE * scale + 1e-6, equal_nan=True)


def regrouped(answer: Callable[[np.ndarray], np.ndarray], answers: np.ndarray) -> np.ndarray:
    """The answers again, asked for in batches of rows that were answered alike, and of one row."""
    order = answers.reshape(len(answers), -1)[:, 0].argsort(kind="stable")
    batches = [order[:1], *np.array_split(order[1:], _BATCHES)]
    return np.concatenate([answer(rows) for rows in batches if len(rows)])[order.argsort()]


def check_rows_apart(name: str, answer: Callable[[np.ndarray], np.ndarray], count: int) -> None:
    """`answer` gives numbers for the rows that it is asked about."""
    whole = answer(np.arange(count))
    if not agree(answer(np.arange(count)), whole):
        raise InputError(f"{name} uses chance: it answers the same observations in two ways")
    if not agree(regrouped(answer, whole), whole):
        raise InputError(f"{name} {_MIXED}")


def _asking(
    player: Player, observations: np.ndarray, masks: np.ndarray
) -> Callable[..., np.ndarray]:
    return lambda rows: player.choose(observations[rows], masks[rows], None)[0]


def check_moves(player: Player, observations: np.ndarray, masks: np.ndarray) -> None:
    ask, rows = _asking(player, observations, masks), np.arange(len(masks))
    moves = ask(rows)
    # Backwards, which also shows up an agent that starts its random numbers anew at each call.
    if (ask(rows[::-1])[::-1] != moves).any():
        raise InputError(
            f"{player.name} gave two different moves for one observation, so it is not "
            "deterministic. An agent that samples needs probabilities(observations, masks)."
        )
    if np.count_nonzero(regrouped(ask, moves) != moves) > 1 + _NEAR_TIES * len(rows):
        raise InputError(f"{player.name} {_MIXED}")


def check_chances(
    player: Player, observations: np.ndarray, masks: np.ndarray, askings: int
) -> None:
    """Tests the squared distance between its stated chances and its play, over all the rows.

    The surprises of two separate moves in one position multiply to that distance, on average.
    """

    def stated(rows: np.ndarray) -> np.ndarray:
        return player.weigh(observations[rows], masks[rows], None)[0]

    check_rows_apart(f"{player.name}.probabilities", stated, len(masks))
    ask, rows = _asking(player, observations, masks), np.arange(len(masks))
    chances, rng = stated(rows), np.random.default_rng(0)
    surprises, squares = -askings * chances, (chances**2).sum(1)
    own_products = askings * (1 + squares)
    for order in (rng.permutation(rows) for _ in range(askings)):
        moves = ask(order)
        surprises[order, moves] += 1
        own_products[order] -= 2 * chances[order, moves]
    products = ((surprises**2).sum(1) - own_products).sum() / 2
    variance = askings * (askings - 1) / 2 * (squares - 2 * (chances**3).sum(1) + squares**2).sum()
    if products > _SURE * np.sqrt(variance + 1):
        raise InputError(
            f"{player.name} does not play by its own probabilities. Make act sample from them, or "
            "set deterministic = True if it always makes the same move."
        )
