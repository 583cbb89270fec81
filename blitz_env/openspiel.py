"""Importing this registers one round of Blitz with OpenSpiel, as "python_blitz"."""

from blitz_common import require

require("pyspiel", "openspiel")

from ._adapters.openspiel import load_game  # noqa: E402
from ._adapters.openspiel_agents import as_agent, tabulate  # noqa: E402

__all__ = ["as_agent", "load_game", "tabulate"]
