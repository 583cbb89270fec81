"""NFSP, PSRO and R-NaD, and the kit that they are built from."""

import runpy
import shutil
import signal

import numpy as np
import pytest

import blitz_agents
import blitz_train
from blitz_env import Rules, UserError
from blitz_train import kit
from blitz_train._algorithms.baselines import nfsp, rnad
from blitz_train._runs.folder import RunFolder

TINY = Rules.named("tiny")
QUICK = {"curve_points": 1, "curve_matches": 2, "eval_matches": 0}
OPTIONS = {
    "nfsp": {"games": 256, "anticipation": 0.5, "batch": 256, "buffer": 10_000, "reservoir": 2000},
    "psro": {"games": 256, "batch": 256, "iterations": 3, "payoff_rounds": 400},
    "rnad": {"games": 256, "iterations": 3, "learning_rate": 0.01, "target_rate": 0.2},
}
each_baseline = pytest.mark.parametrize("algo", OPTIONS)


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    monkeypatch.setattr("blitz_train._runs.plots.plot_curve", lambda *arguments: None)


def train(algo, out, **settings):
    return blitz_train.train(algo, out=out, hidden=[32], **QUICK | OPTIONS[algo] | settings)


@each_baseline
def test_it_learns_the_tiny_game_across_a_stop(algo, tmp_path):
    def stop_late(progress):
        if progress.steps_done > 0.9 * progress.steps:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        train(algo, tmp_path, rules=TINY, episode="round", steps=60_000, progress=stop_late)
    before = RunFolder(tmp_path).read_checkpoint().arrays
    result = blitz_train.train(out=tmp_path, resume=True)
    assert 60_000 <= result.steps < 60_256
    assert blitz_agents.exploitability(tmp_path).value < 0.2  # from 0.37
    after = RunFolder(tmp_path).read_checkpoint().arrays
    if algo == "nfsp":
        assert after["moves.seen"] > before["moves.seen"] > len(after["moves.0"]) == 2000
    if algo == "psro":
        assert np.array_equal(after["payoffs"][:-1, :-1], before["payoffs"])
        assert len(blitz_agents.load(tmp_path).members) == 4


@each_baseline
@pytest.mark.parametrize("steps", [1, 300])
def test_a_small_budget_in_whole_matches(algo, steps, tmp_path):
    players = 2 if algo == "psro" else 4
    assert steps <= train(algo, tmp_path, steps=steps, players=players).steps < steps + 16


def test_a_copy_of_the_file_is_a_users_own_algorithm(tmp_path):
    own = runpy.run_path(shutil.copy(rnad.__file__, tmp_path))["train"]
    options = OPTIONS["rnad"] | {"hidden": [32]}
    copied = blitz_train.train(own, out=tmp_path / "own", steps=500, options=options, **QUICK)
    built_in = train("rnad", tmp_path / "built-in", steps=500)
    assert np.array_equal(copied.agent.layers[0][0], built_in.agent.layers[0][0])


def test_bad_settings_are_refused(tmp_path):
    with pytest.raises(UserError, match="two players"):
        train("psro", tmp_path, players=3)
    with pytest.raises(UserError, match="GB of memory"):
        train("nfsp", tmp_path, reservoir=10**9)


def test_a_reservoir_is_an_even_sample_and_a_replay_the_latest():
    rng = np.random.default_rng(0)
    replay, reservoir = nfsp.Memory(1000, rng), nfsp.Memory(1000, rng, reservoir=True)
    for numbers in np.array_split(np.arange(20_000), 30):
        replay.add(numbers)
        reservoir.add(numbers)
    assert sorted(replay.columns[0]) == list(range(19_000, 20_000))
    assert np.abs(np.bincount(reservoir.columns[0] // 5000) - 250).max() < 50


def test_penalties_add_up_within_their_own_round():
    sums = rnad._sums_onward(np.array([1.0, 2, 4, 8, 16]), np.array([7, 3, 7, 3, 7]))
    assert sums.tolist() == [21, 10, 20, 8, 16]


def test_the_equilibrium_of_a_matrix():
    assert kit.equilibrium([[0, -1, 2], [1, 0, -1], [-2, 1, 0]]) == pytest.approx([0.25, 0.5, 0.25])
    assert kit.equilibrium([[3, -1], [-2, 1], [-5, -5]]) == pytest.approx([3 / 7, 4 / 7, 0])
