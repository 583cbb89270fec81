"""PSRO with exact best responses and payoffs on `tiny`: python examples/exact_psro.py [ITERATIONS]

This is the double oracle algorithm, so the mixture's exploitability falls towards zero.
"""

import sys

import numpy as np

import blitz_agents
from blitz_env import Rules
from blitz_train import kit

rules, iterations = Rules.named("tiny"), int(sys.argv[1]) if len(sys.argv) > 1 else 200
population, payoffs = [blitz_agents.load("random", rules)], np.zeros((1, 1))
for iteration in range(iterations + 1):
    mixture = blitz_agents.Mixture(population, kit.equilibrium(payoffs))
    result = blitz_agents.exploitability(mixture, rules, workers=1)
    print(f"{iteration:3} {result.value:.6f}", flush=True)
    if result.value < 1e-6:
        break
    wins = blitz_agents.exact_rewards(result.best_response, population, workers=1)
    population.append(result.best_response)
    payoffs = np.pad(payoffs, (0, 1))
    payoffs[-1, :-1], payoffs[:-1, -1] = wins, -wins
