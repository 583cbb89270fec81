"""A new algorithm, linear Q-learning. From this folder: blitz train --algo my_algorithm:train"""

import numpy as np

import blitz_train
from blitz_agents import Policy

GAMES, EXPLORATION = 256, 0.1


def train(run: blitz_train.Run) -> Policy:
    env = blitz_train.make_vec_env(
        GAMES, rules=run.rules, seed=run.seed, episode=run.episode, reward="round"
    )
    dice, seen, legal = np.random.default_rng(run.seed), env.reset(), env.action_masks()
    weights, biases = np.zeros((legal.shape[1], seen.shape[1])), np.zeros(legal.shape[1])
    for steps in range(GAMES, run.steps + GAMES, GAMES):
        values, exploring = seen @ weights.T, dice.random((GAMES, 1)) < EXPLORATION
        scores = np.where(exploring, dice.random(values.shape), values)
        actions = np.where(legal, scores, -np.inf).argmax(1)
        result, rewards, ended, _ = env.step(actions)
        after, legal = np.asarray(result), env.action_masks()
        best_next = np.where(legal, after @ weights.T, -np.inf).max(1)
        targets = np.where(ended | (rewards != 0), rewards, best_next)
        errors = np.eye(len(weights))[actions] * (targets[:, None] - values)
        rate = run.options.get("rate", 0.05) * max(1 - steps / run.steps, 0)
        weights += rate * errors.T @ seen / GAMES
        seen = after
        run.report(steps, lambda: Policy([(weights, biases)]))  # noqa: B023
    return Policy([(weights, biases)])
