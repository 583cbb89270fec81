"""From a user's seed to the keys of unrelated random streams."""

import hashlib
import secrets

import numpy as np

from .checks import whole

_SMALL_SEEDS = 2**31  # what every library's seeding accepts


def checked_seed(seed: int | None) -> int:
    """The seed itself, or a fresh one for None."""
    return secrets.randbits(63) if seed is None else whole("seed", seed, 0)


def derive_seed(seed: int, *purpose: str | int) -> int:
    """A 64-bit seed that shares nothing with those of other seeds or purposes."""
    text = "/".join(map(str, (seed, *purpose)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little")


def derive_key(seed: int, *purpose: str | int) -> np.uint64:
    return np.uint64(derive_seed(seed, *purpose))


def derive_small_seed(seed: int, *purpose: str | int) -> int:
    return derive_seed(seed, *purpose) % _SMALL_SEEDS
