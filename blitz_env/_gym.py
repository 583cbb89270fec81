"""Stored Gymnasium specs, such as those in Minari's datasets, name this module. It stays put."""

from ._adapters.gym import OneSeatEnv, OneSeatVectorEnv  # noqa: F401
