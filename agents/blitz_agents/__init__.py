"""Players for Blitz: baselines, search, trained policies, and their evaluation."""

from ._agent import Agent
from ._evaluate import Evaluation, evaluate
from ._load import load
from ._policy import Policy
from ._sb3 import from_sb3
from ._search import Advice, Search
from ._tournament import Tournament, tournament

__all__ = [
    "Advice",
    "Agent",
    "Evaluation",
    "Policy",
    "Search",
    "Tournament",
    "evaluate",
    "from_sb3",
    "load",
    "tournament",
]
