"""A user's algorithm: what it learns is kept, with its game and its origins."""

import pickle
import signal
import sys

import numpy as np
import pytest
import safetensors.numpy
import torch

import blitz_agents
import blitz_train
from blitz_env import Rules, UserError

QUICK = {"curve_points": 1, "curve_matches": 2, "eval_matches": 0}
HOUSE = Rules(players=3, tokens=1, three_of_a_kind=30.5)


def kept_weights(folder):
    return safetensors.numpy.load_file(folder / "weights.safetensors")


class Branching(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(192, 7)

    def forward(self, observations):
        scores = self.layer(observations)
        return scores if observations[0, 0] > 0 else -scores


def test_a_module_that_cannot_be_exported_keeps_its_weights(tmp_path):
    module = Branching()
    result = blitz_train.train(lambda run: module, out=tmp_path, **QUICK)
    assert result.policy_file is None and "cannot be exported" in result.export_error
    assert result.agent_files == [tmp_path / "weights.safetensors"] and result.curve
    np.testing.assert_equal(
        kept_weights(tmp_path), {name: each.numpy() for name, each in module.state_dict().items()}
    )


@pytest.mark.parametrize(
    ("returned", "name"),
    [
        (lambda layer: layer, "weight"),  # of the wrong shape
        (lambda layer: layer.state_dict(), "weight"),
        (lambda layer: (layer, {"loss": 0.1}), "0.weight"),
        (lambda layer: layer.weight.detach().numpy(), "weights"),
    ],
)
def test_what_cannot_play_is_refused_and_kept(tmp_path, returned, name):
    layer = torch.nn.Linear(5, 7)
    with pytest.raises(UserError):
        blitz_train.train(lambda run: returned(layer), out=tmp_path, **QUICK)
    np.testing.assert_equal(kept_weights(tmp_path)[name], layer.weight.detach().numpy())


class Table:
    def __init__(self):
        self.values = {"AS KS": 0.5}

    def act(self, observations, masks):
        return masks.argmax(1)


def test_a_crash_keeps_the_agent_that_was_reported(tmp_path):
    def algorithm(run):
        run.report(1, Table())
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        blitz_train.train(algorithm, out=tmp_path, **QUICK)
    assert pickle.loads((tmp_path / "agent.pickle").read_bytes()).values == {"AS KS": 0.5}


def test_diverged_weights_replace_nothing(tmp_path):
    def algorithm(run):
        run.report(1, layer := torch.nn.Linear(192, 7))
        layer.bias.data[:] = torch.nan
        return layer

    with pytest.raises(UserError, match="diverged"):
        blitz_train.train(algorithm, out=tmp_path, **QUICK)
    assert blitz_agents.load(tmp_path).rules == Rules()
    assert not (tmp_path / "weights.safetensors").exists()


@pytest.mark.parametrize(
    "make",
    [
        lambda: blitz_agents.Policy([(np.zeros((7, 192)), np.zeros(7))]),
        lambda: torch.nn.Linear(192, 7),
        lambda: blitz_agents.from_torch(torch.nn.Linear(192, 7)),
    ],
)
def test_the_policy_holds_the_runs_rules_and_the_views_version(tmp_path, make):
    blitz_train.train(lambda run: make(), rules=HOUSE, out=tmp_path, **QUICK)
    saved = blitz_agents.load(tmp_path)
    assert (saved.rules, saved.reads.full_name) == (
        HOUSE,
        "compact-v1",
    )


@pytest.mark.parametrize("view", ["compact-v0", "cards-v0"])
def test_both_files_of_an_sb3_run_hold_its_game(tmp_path, view):
    settings = {"steps": 40, "games": 2, "hidden": [4], "view": view, **QUICK}
    blitz_train.train("dqn", rules=HOUSE, out=tmp_path, **settings)
    for saved in map(blitz_agents.load, (tmp_path, f"sb3:{tmp_path}")):
        assert (saved.rules, saved.view) == (HOUSE, view)


@pytest.mark.skipif(sys.platform == "win32", reason="needs Unix signals")
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM"])
def test_a_signal_saves_the_latest_report(tmp_path, name):
    def algorithm(run):
        for steps in (1, 2, 3):
            policy = blitz_agents.Policy([(np.zeros((7, 192)), np.full(7, steps))])
            run.report(steps, policy, dict)
            signal.raise_signal(getattr(signal, name))

    before = signal.signal(getattr(signal, name), signal.SIG_DFL)  # the tests may run under nohup
    try:
        with pytest.raises(KeyboardInterrupt):
            blitz_train.train(algorithm, out=tmp_path, **QUICK)
    finally:
        assert signal.signal(getattr(signal, name), before) == signal.SIG_DFL
    assert blitz_agents.load(tmp_path).layers[0][1][0] == 2


FILES = {
    "my_learner.py": """
import signal
import my_helper

def train(run):
    run.report(run.steps_done + 1, my_helper.POLICY, dict)
    if run.steps_done == 1:
        signal.raise_signal(signal.SIGINT)
        run.report(2, my_helper.POLICY, dict)
    return my_helper.POLICY
""",
    "my_helper.py": """
import numpy as np
from blitz_agents import Policy

POLICY = Policy([(np.zeros((7, 192)), np.zeros(7))])
""",
    "my_rival.py": """
from blitz_agents import load

def make(rules, seed):
    return load("greedy", rules)
""",
    "my_schedule.py": "def rate(): ...\n",
    "games.txt": "AS KS\n",
}


@pytest.mark.parametrize("edited", FILES)
def test_resuming_after_an_edit_is_refused(tmp_path, monkeypatch, edited):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
        monkeypatch.delitem(sys.modules, name.removesuffix(".py"), raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    options = {"data": ["games.txt"], "rate": "my_schedule:rate", "note": "a: b\0" * 999}
    with pytest.raises(KeyboardInterrupt):
        blitz_train.train(
            "my_learner:train", out="run", against="my_rival:make", options=options, **QUICK
        )
    (tmp_path / edited).write_text(FILES[edited] + "# edited\n")
    with pytest.raises(UserError, match=r"has changed since the run.*Put it back") as refusal:
        blitz_train.train(out="run", resume=True)
    assert edited.removesuffix(".py") in str(refusal.value)
    (tmp_path / edited).write_text(FILES[edited])
    assert blitz_train.train(out="run", resume=True).steps == 3
