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


@pytest.mark.parametrize(
    ("file", "choosing", "discarding"),
    [
        ("policy.safetensors", [0.178571, 0.035714, 0.785714], [0.892857, *[0.035714] * 3]),
        ("agent.onnx", [0.327411, 0.164079, 0.50851], [0.305891, 0.33685, 0.227364, 0.129895]),
    ],
)
def test_an_agent_of_f81f243_keeps_its_view_under_a_house_rule(file, choosing, discarding):
    rules = blitz_env.Rules(players=3, three_of_a_kind=30.5, pack="piquet")
    agent = blitz_agents.load(DATA / "release-f81f243" / "agents" / file, rules)
    for hand, top, expected in (("7C 7D 8S", "7H", choosing), ("7C 7D 7H KS", "9H", discarding)):
        seen = blitz_env.Position(hand, top, players=3, pack="piquet").observe(rules)
        mask = seen["action_mask"].astype(bool)
        chances = agent.probabilities(seen["observation"][None], mask[None])[0]
        assert chances[mask] == pytest.approx(expected, abs=1e-5)
