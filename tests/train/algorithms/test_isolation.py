"""A run learns the same whatever global state its caller has set, and leaves that state alone."""

import contextlib
import functools

import numpy as np
import pytest
import torch

import blitz_train

QUICK = {"steps": 64, "games": 2, "hidden": [4], "curve_points": 1, "curve_matches": 2}


@contextlib.contextmanager
def setting(get, put, value):
    before = get()
    put(value)
    try:
        yield
    finally:
        put(before)


STATES = [
    torch.no_grad,
    torch.inference_mode,
    functools.partial(torch.autocast, "cpu"),
    functools.partial(torch.device, "meta"),
    functools.partial(np.errstate, all="raise"),
    functools.partial(setting, torch.get_default_dtype, torch.set_default_dtype, torch.float64),
    functools.partial(setting, torch.get_num_threads, torch.set_num_threads, 2),
    functools.partial(
        setting,
        torch.are_deterministic_algorithms_enabled,
        torch.use_deterministic_algorithms,
        True,
    ),
]


def global_state():
    return (
        torch.is_grad_enabled(),
        torch.is_inference_mode_enabled(),
        torch.is_autocast_enabled("cpu"),
        torch.get_default_device(),
        np.geterr(),
        torch.get_default_dtype(),
        torch.get_num_threads(),
        torch.are_deterministic_algorithms_enabled(),
    )


@pytest.mark.parametrize("algo", ["selfplay", "mmd", "dmc", "ppo", "dqn"])
def test_the_callers_state_neither_changes_a_run_nor_is_changed(algo, tmp_path, monkeypatch):
    def train(name):
        return blitz_train.train(algo, out=tmp_path / name, eval_matches=0, **QUICK).agent.layers

    monkeypatch.setattr("blitz_train._runs.plots.plot_curve", lambda *arguments: None)
    plain = train("plain")
    with contextlib.ExitStack() as stack:
        for state in STATES:
            stack.enter_context(state())
        before = global_state()
        np.testing.assert_equal(train("odd"), plain)
        assert global_state() == before
