"""Version 0 of the PettingZoo environment, under the names that PettingZoo uses."""

from typing import Any

from ._adapters.aec import BlitzEnv as raw_env  # noqa: N813
from ._adapters.parallel import ParallelBlitzEnv

__all__ = ["env", "parallel_env", "raw_env"]


def env(**options: Any) -> raw_env:
    """A PettingZoo AEC environment. See `raw_env` for the options."""
    return raw_env(**options)


def parallel_env(**options: Any) -> ParallelBlitzEnv:
    """The same in PettingZoo's Parallel API. Only the action of the seat to act counts."""
    return ParallelBlitzEnv(raw_env(**options))
