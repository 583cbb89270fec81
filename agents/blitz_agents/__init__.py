"""Players for Blitz: baselines, search, trained policies, and their evaluation."""

from ._advice.advise import MoveAdvice, advise
from ._arena.evaluate import Evaluation, evaluate
from ._arena.tournament import Tournament, tournament
from ._exact.exploitability import Exploitability, exploitability
from ._exact.solve import solve
from ._players.agent import Agent
from ._players.load import load
from ._players.own_game import rules_for
from ._players.policy import Policy
from ._players.sb3 import from_sb3
from ._players.search import Advice, Search
from ._players.strategy import Solution
from ._players.torch_modules import from_torch
from ._session.session import Session
from ._terminal.play import play

__all__ = [
    "Advice",
    "Agent",
    "Evaluation",
    "Exploitability",
    "MoveAdvice",
    "Policy",
    "Search",
    "Session",
    "Solution",
    "Tournament",
    "advise",
    "evaluate",
    "exploitability",
    "from_sb3",
    "from_torch",
    "load",
    "play",
    "rules_for",
    "solve",
    "tournament",
]
