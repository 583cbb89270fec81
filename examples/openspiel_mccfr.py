"""OpenSpiel's Monte Carlo CFR learns the tiny game, and Blitz scores it exactly.

Needs the `openspiel` extra: python examples/openspiel_mccfr.py [ITERATIONS]
"""

import sys

from open_spiel.python.algorithms import external_sampling_mccfr

import blitz_agents
import blitz_env.openspiel
from blitz_env import Rules

rules = Rules.named("tiny")
solver = external_sampling_mccfr.ExternalSamplingSolver(blitz_env.openspiel.load_game(rules))
for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 20_000):
    solver.iteration()

agent = blitz_env.openspiel.tabulate(solver.average_policy())
result = blitz_agents.exploitability(agent, rules)
print(f"Exploitability: {result.value:.4f}")
