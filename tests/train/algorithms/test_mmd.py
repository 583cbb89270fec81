import signal

import numpy as np
import pytest

import blitz_agents
import blitz_train
from blitz_env import Rules

TINY = Rules.named("tiny")
SETTINGS = {"rules": TINY, "episode": "round", "curve_points": 1, "curve_matches": 2}
SETTINGS |= {"eval_matches": 0, "games": 256, "hidden": [32], "critic_hidden": [32]}


def test_it_learns_the_tiny_game(tmp_path):
    result = blitz_train.train("mmd", out=tmp_path, steps=100_000, exact=True, **SETTINGS)
    scored = blitz_agents.exploitability(tmp_path, TINY)
    assert scored.samples and scored.value == result.curve[-1].exploitability < 0.1  # from 0.37


def test_a_stopped_run_ends_as_one_that_never_stopped(tmp_path):
    def train(name, **more):
        return blitz_train.train("mmd", out=tmp_path / name, steps=2000, **SETTINGS, **more)

    def stop_half_way(progress):
        if progress.steps_done > progress.steps / 2:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        train("stopped", progress=stop_half_way)
    resumed, straight = train("stopped", resume=True).agent, train("straight").agent
    assert np.array_equal(resumed.layers[0][0], straight.layers[0][0])
