"""Players for Blitz: baselines, search, trained policies, and their evaluation."""

from ._arena.evaluate import Evaluation, evaluate
from ._arena.tournament import Tournament, tournament
from ._players.agent import Agent
from ._players.load import load
from ._players.policy import Policy
from ._players.sb3 import from_sb3
from ._players.search import Advice, Search
from ._players.torch_modules import from_torch
from ._terminal.play import play

__all__ = [
    "Advice",
    "Agent",
    "Evaluation",
    "Policy",
    "Search",
    "Tournament",
    "evaluate",
    "from_sb3",
    "from_torch",
    "load",
    "play",
    "tournament",
]
