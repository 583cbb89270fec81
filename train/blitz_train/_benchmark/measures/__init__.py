"""The ways to rank a suite's algorithms."""

from blitz_agents.internal import is_solvable

from ..suite import Suite
from .cross_play import CrossPlay
from .exact import Exploitability
from .measure import Measure, Workplace  # noqa: F401


def measure_for(suite: Suite) -> Measure:
    solvable = suite.players == (2,) and is_solvable(suite.rules_for(2))
    return Exploitability(suite) if solvable else CrossPlay(suite)
