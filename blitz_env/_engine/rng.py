"""SplitMix64 streams. A stream is a key and a counter, so it can live inside a record."""

from typing import Any

import numpy as np

from .jit import jit

_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)
_HALF_WORD = np.uint64(32)


@jit
def _scramble(word: Any) -> Any:
    word = (word ^ word >> np.uint64(30)) * _FIRST_MULTIPLIER
    word = (word ^ word >> np.uint64(27)) * _SECOND_MULTIPLIER
    return word ^ word >> np.uint64(31)


@jit
def branch(key: Any, index: int) -> Any:
    """The `index`-th word of a stream. It also serves as the key of an unrelated stream."""
    return _scramble(key + np.uint64(index + 1) * _GAMMA)


@jit
def below(word: Any, bound: int) -> int:
    """A random word as a number from 0 to `bound` - 1, uniform to one part in 2**32 / `bound`."""
    return np.int64((word >> _HALF_WORD) * np.uint64(bound) >> _HALF_WORD)  # type: ignore[return-value]


@jit
def fraction(word: Any) -> float:
    """A random word as a number from 0 up to, but never, 1."""
    return float(word >> _HALF_WORD) / 2.0**32


@jit
def shuffle(cards: Any, size: int, key: Any) -> None:
    """Fisher-Yates, on the first `size` cards."""
    for last in range(size - 1, 0, -1):
        other = np.uint8(below(branch(key, last), last + 1))
        cards[last], cards[other] = cards[other], cards[last]
