"""The scripted players, and the ways to name an agent."""

import numpy as np
import pytest

import blitz_agents
import blitz_env
from blitz_env import Position, Rules
from tables import DRAW, KNOCK, TAKE, Scripted, discard

FACTORY = """
class First:
    def __init__(self, rules, seed):
        self.rules, self.seed = rules, seed
        print("chatter")

    def act(self, observations, masks):
        return masks.argmax(1)
"""


@pytest.mark.parametrize(
    ("name", "position", "move"),
    [
        ("greedy", Position("9H 8H 2C", "3H"), TAKE),
        ("greedy", Position("9H 8H 2C", "AS"), DRAW),
        ("greedy", Position("KH 9H 5H", "2C"), DRAW),
        ("greedy", Position("KH 9H 6H", "2C"), KNOCK),
        ("greedy", Position("KH 9H 6H", "2C", knocker=1), DRAW),
        ("greedy", Position("KH 9H 6H AS", "2C"), discard("AS")),
        ("greedy", Position("KH 9H 3C 8S", "2C"), discard("3C")),
        ("threshold", Position("9H 8H 2C", "3H"), DRAW),
        ("threshold", Position("9H 8H 2C", "7H"), TAKE),
        ("threshold", Position("KH 9H 4H", "2C"), KNOCK),
        ("threshold", Position("KH 9H 4H", "2C", lap=5), DRAW),
        ("threshold", Position("KH QH JH", "AH"), TAKE),
    ],
)
def test_scripted_moves(name, position, move):
    assert blitz_agents.load(name)(position.observe()) == move


def test_three_of_a_kind_counts_where_the_house_says_so():
    rules, position = Rules(three_of_a_kind=30.5), Position("7C 7D KH", "7S")
    assert blitz_agents.load("threshold", rules)(position.observe(rules)) == TAKE
    assert blitz_agents.load("threshold")(position.observe()) == DRAW


@pytest.mark.parametrize(("players", "least"), [(2, 0.53), (4, 0.28)])
def test_threshold_beats_greedy(players, least):
    result = blitz_agents.evaluate("threshold", "greedy", players=players, matches=20_000)
    assert result.win_rate > least


def test_random_is_uniform_and_follows_its_seed():
    seen = Position("9H 8H 2C", "3H").observe()
    rows, masks = (np.tile(part, (9000, 1)) for part in seen.values())
    first, again, other = (blitz_agents.load("random", seed=s).act(rows, masks) for s in (1, 1, 2))
    assert np.bincount(first) == pytest.approx([3000] * 3, rel=0.06)
    assert (first == again).all() and (first != other).any()


@pytest.mark.parametrize("name", ["random", "greedy", "threshold", "search", "champion"])
@pytest.mark.parametrize(
    "rules",
    [
        Rules(tokens=0, first_lap_knock=False, max_laps=1),
        Rules(5, 1, three_of_a_kind=30, knocker_penalty=1, knocker_safe_in_tie=False),
        Rules(15, 99, empty_stock="showdown"),
        Rules(16, 0, three_of_a_kind=30.5),
    ],
)
def test_every_built_in_agent_plays_legally(name, rules):
    agent = blitz_agents.load(name, rules)
    agent = blitz_agents.Search(rules, budget=300) if name == "search" else agent
    batch = blitz_env.BatchEnv(16, rules=rules, seed=0)
    step = batch.reset()
    for _ in range(150):
        actions = agent.act(step.observation, step.action_mask)
        assert step.action_mask[np.arange(16), actions].all()
        step = batch.step(actions)
    assert agent.act(step.observation[:0], step.action_mask[:0]).shape == (0,)


@pytest.mark.parametrize("rules", [Rules(tokens=0, max_laps=1), Rules(5, 1, three_of_a_kind=30)])
def test_the_look_ahead_plays_legally(rules):
    agent = blitz_agents.LookAhead("greedy", rules=rules, budget=1)
    batch = blitz_env.BatchEnv(2, rules=rules, view="history", seed=0)
    step = batch.reset()
    for _ in range(20):
        actions = agent.act(step.observation, step.action_mask)
        assert step.action_mask[np.arange(2), actions].all()
        step = batch.step(actions)


def test_names_are_forgiving_and_results_carry_the_version():
    assert {blitz_agents.load(name).name for name in (" Greedy", "greedy-v0")} == {"greedy-v0"}


def test_any_object_with_act_is_an_agent():
    assert blitz_agents.load(Scripted(last=True))(Position("9H 8H 2C", "3H").observe()) == KNOCK


def test_a_factory_gets_the_rules_and_a_seed(tmp_path, monkeypatch):
    (tmp_path / "first_mover.py").write_text(FACTORY)
    monkeypatch.syspath_prepend(tmp_path)
    made = blitz_agents.load("first_mover:First", Rules(players=3), seed=7)._own
    assert (made.rules.players, made.seed) == (3, 7)


def test_an_agents_chatter_stays_out_of_the_json(blitz, tmp_path):
    (tmp_path / "chatty.py").write_text(FACTORY)
    run = blitz("eval", "chatty:First", "--matches", 2, "--json")
    assert run.out.startswith("{") and run.out.count("\n") == 1 and "chatter" in run.err


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ("treshold", "Did you mean 'threshold'?"),
        ("", "Unknown agent ''"),
        ("missing.safetensors", "no policy file at missing.safetensors"),
        (".", "no policy file at policy.safetensors"),
        ("no_such_module:make", "No module named 'no_such_module'"),
        ("json:nothing", "json has no function 'nothing'"),
    ],
)
def test_an_unknown_agent_is_explained(blitz, agent, cause):
    run = blitz("eval", agent)
    assert (run.code, run.out) == (2, "") and cause in run.err


def test_the_wrong_view_is_named():
    step = blitz_env.BatchEnv(2, view="compact").reset()
    with pytest.raises(ValueError, match="This is the 'compact' view"):
        blitz_agents.load("greedy").act(step.observation, step.action_mask)
