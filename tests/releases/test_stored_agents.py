"""Agents that a release wrote still open. Never rewrite the samples: add new ones."""

from pathlib import Path

import pytest

import blitz_agents
import blitz_env

DATA = Path(__file__).parents[1] / "data"


def test_a_version_1_policy_plays_as_it_did():
    policy = blitz_agents.load(DATA / "policy-v1.safetensors")
    step = blitz_env.BatchEnv(12, players=3, seed=0).reset()
    assert policy.rules == blitz_env.Rules(players=3, tokens=1)
    assert policy.act(step.observation, step.action_mask).tolist() == [1] * 9 + [0, 1, 1]
    chances = policy.probabilities(step.observation, step.action_mask)[0, :3]
    assert chances == pytest.approx([0.00025034, 0.99667869, 0.00307097], rel=1e-3)
