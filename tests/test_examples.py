import re
import runpy
import sys
from pathlib import Path

import pytest

import blitz_agents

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
    "name",
    ["maskable_ppo", "dqn_without_masks", "own_loop", "attention_on_history", "sb3_selfplay"],
)
def test_a_training_example_runs(name, example, monkeypatch):
    evaluate = blitz_agents.evaluate
    monkeypatch.setattr(
        blitz_agents, "evaluate", lambda *agents, **options: evaluate(*agents, matches=20)
    )
    assert re.fullmatch(r"Won [\d.]+% of 20 matches against \w+\n", example(name, 2000))


def test_psro_with_exact_responses_closes_in_on_an_equilibrium(example):
    first, *_, last = (float(line.split()[1]) for line in example("exact_psro", 8).splitlines())
    assert first == pytest.approx(0.366555) and last < 0.05


def test_a_users_own_algorithm_trains(blitz, tmp_path):
    config = tmp_path / "quick.toml"
    config.write_text("curve_points = 1\ncurve_matches = 2\neval_matches = 0\n")
    options = "--steps", 30_000, "--config", config, "--out", tmp_path / "run"
    assert blitz("train", "--algo", "my_algorithm:train", *options, cwd=EXAMPLES).code == 0
    assert blitz_agents.evaluate(tmp_path / "run", "random", matches=100).win_rate > 0.7
