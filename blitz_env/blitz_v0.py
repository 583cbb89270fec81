"""Version 0 of the PettingZoo environment, under the names that PettingZoo uses."""

from typing import Any

from ._adapters.aec import BlitzEnv as raw_env  # noqa: N813

__all__ = ["env", "raw_env"]


def env(**options: Any) -> raw_env:
    """A PettingZoo AEC environment. See `raw_env` for the options."""
    return raw_env(**options)
