import ast
import importlib.util
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import blitz_agents
import blitz_env

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def example(monkeypatch, capsys, tmp_path):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.chdir(tmp_path)

    def run(name, size):
        monkeypatch.setattr(sys, "argv", [name, str(size)])
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.filterwarnings("ignore:An illegal action was replaced")
@pytest.mark.parametrize(
    "name", ["maskable_ppo", "dqn_without_masks", "own_loop", "attention_on_history"]
)
def test_a_training_example_runs(name, example, monkeypatch):
    evaluate = blitz_agents.evaluate
    monkeypatch.setattr(
        blitz_agents, "evaluate", lambda *agents, **options: evaluate(*agents, matches=20)
    )
    assert re.fullmatch(r"Won [\d.]+% of 20 matches against greedy\n", example(name, 2000))


def test_a_users_own_algorithm_trains(blitz, tmp_path):
    config = tmp_path / "quick.toml"
    config.write_text("curve_points = 1\ncurve_matches = 2\neval_matches = 0\n")
    options = "--steps", 30_000, "--config", config, "--out", tmp_path / "run"
    assert blitz("train", "--algo", "my_algorithm:train", *options, cwd=EXAMPLES).code == 0
    assert blitz_agents.evaluate(tmp_path / "run", "random", matches=100).win_rate > 0.7


@pytest.mark.parametrize("library", ["torchrl", "tianshou"])
def test_a_match_through_another_librarys_wrapper(library, example):
    if not importlib.util.find_spec(library):
        pytest.skip(f"{library} is not installed: it is in none of Blitz's extras")
    returns = re.findall(r"returns (\[.*\])", example(f"{library}_match", 2))
    assert [sorted(ast.literal_eval(each)) for each in returns] == [[-0.5, -0.5, 1]] * 2


def test_seats_stay_pays_every_seat_and_selects_none_that_is_out():
    game = blitz_env.env(players=4, tokens=1, reward="round")
    env = runpy.run_path(str(EXAMPLES / "seats_stay.py"))["SeatsStay"](game)
    agent = blitz_agents.load("greedy", game.rules)
    for seed in range(5):
        env.reset(seed=seed)
        paid, owed = np.zeros(4), np.zeros(4)
        while not all(env.terminations.values()):
            env.step(agent(env.observe(env.agent_selection)))
            paid += list(env.rewards.values())
        for result in game.rounds:
            dealt_in, losses = [len(hand) > 0 for hand in result.hands], np.array(result.losses)
            owed[dealt_in] += losses[dealt_in].mean() - losses[dealt_in]
        assert paid == pytest.approx(owed, abs=1e-5)
