"""Players for Blitz: baselines, search, trained policies, and their evaluation."""

from ._advice.advise import MoveAdvice, advise
from ._advice.review import Review, ReviewedMove, review
from ._arena.compare import Comparison, compare
from ._arena.evaluate import Evaluation, RoundEvaluation, evaluate
from ._arena.findings import Finding
from ._arena.tournament import Tournament, tournament
from ._arena.weakness import Weakness, local_best_response
from ._exact.exploitability import Exploitability, exploitability
from ._exact.rewards import exact_rewards
from ._exact.solve import solve
from ._players.agent import Agent
from ._players.load import load
from ._players.lookahead.beliefs import Belief, beliefs
from ._players.lookahead.player import LookAhead
from ._players.mixture import Mixture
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
    "Belief",
    "Comparison",
    "Evaluation",
    "Exploitability",
    "Finding",
    "LookAhead",
    "Mixture",
    "MoveAdvice",
    "Policy",
    "Review",
    "ReviewedMove",
    "RoundEvaluation",
    "Search",
    "Session",
    "Solution",
    "Tournament",
    "Weakness",
    "advise",
    "beliefs",
    "compare",
    "evaluate",
    "exact_rewards",
    "exploitability",
    "from_sb3",
    "from_torch",
    "load",
    "local_best_response",
    "play",
    "review",
    "rules_for",
    "solve",
    "tournament",
]
