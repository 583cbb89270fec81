"""Players for Blitz: baselines, search, trained policies, and their evaluation."""

from ._agent import Agent
from ._evaluate import Evaluation, evaluate
from ._load import load
from ._policy import Policy

__all__ = ["Agent", "Evaluation", "Policy", "evaluate", "load"]
