"""`blitz train`: runs, their folders, stopping and resuming."""

import signal
import subprocess
import sys
import time

import pytest
import torch

import blitz_agents
import blitz_train
from blitz_train import Run
from blitz_train._runs.folder import RunFolder, locked

SMALL = """\
games = 32
rollout = 8
hidden = [16]
critic_hidden = [16]
curve_points = 2
curve_matches = 10
eval_matches = 10
"""
QUICK = {"curve_points": 1, "curve_matches": 2, "eval_matches": 0}
TINY = QUICK | {"games": 32, "rollout": 8, "hidden": [16], "critic_hidden": [16]}
SHARDED = {"games": 1024, "minibatches": 1, "opponents": ["random"], "opponent_share": 0.1}
SHARDED |= {"critic_share": 1}  # so that both networks have several shards


@pytest.fixture
def config(tmp_path):
    (tmp_path / "small.toml").write_text(SMALL)
    return tmp_path / "small.toml"


def weights(folder):
    return b"".join(part.tobytes() for layer in blitz_agents.load(folder).layers for part in layer)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_run_ends_with_its_results_and_files(blitz, config, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    run = blitz("train", "--config", config, "--steps", 2000, "--players", 3, "--rule", "tokens=1")
    folder = RunFolder(tmp_path / "runs" / "selfplay-3p-seed0")
    assert run.code == 0 and "100%" in run.err
    assert all(f"{name}-v0" in run.out for name in ("random", "greedy", "threshold"))
    assert "champion-v1" in run.out
    assert folder.plot.read_bytes().startswith(b"\x89PNG")
    assert blitz_agents.load(folder.path).rules.tokens == 1
    logged = EventAccumulator(str(folder.logs)).Reload().Tags()["scalars"]
    assert {"eval/win_rate", "train/entropy", "train/value_loss"} <= set(logged)


def test_self_play_learns_to_beat_threshold(tmp_path):
    result = blitz_train.train(out=tmp_path, steps=1_000_000, **QUICK)
    assert blitz_agents.evaluate(result.agent, matches=2000).win_rate > 0.55


def test_the_seed_decides_the_weights_and_the_threads_do_not(tmp_path):
    for name, seed, threads in (("first", 1, 2), ("again", 1, 1), ("other", 2, 1)):
        torch.set_num_threads(threads)
        blitz_train.train(out=tmp_path / name, steps=40_000, seed=seed, **TINY | SHARDED)
    assert weights(tmp_path / "first") == weights(tmp_path / "again") != weights(tmp_path / "other")


@pytest.mark.parametrize(
    "settings",
    [
        {"precision": "bfloat16", "optimizer": "adam"},
        {"tables": [2, 5], "opponents": ["random"], "snapshot_share": 0.25, "reward": "match"},
    ],
)
def test_ctrl_c_leaves_a_policy_and_resuming_gives_the_same_weights(
    settings, tmp_path, monkeypatch
):
    blitz_train.train(out=tmp_path / "whole", steps=4000, **TINY, **settings)
    report = Run.report

    def interrupted(run, steps, *arguments, **metrics):
        if steps >= 1500:
            signal.raise_signal(signal.SIGINT)
        report(run, steps, *arguments, **metrics)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Run, "report", interrupted)
        blitz_train.train(out=tmp_path / "parts", steps=4000, **TINY, **settings)
    assert weights(tmp_path / "parts") != weights(tmp_path / "whole")
    blitz_train.train(out=tmp_path / "parts", resume=True)
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")


@pytest.mark.skipif(sys.platform == "win32", reason="needs Unix signals")
@pytest.mark.parametrize(("name", "code"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_real_process_is_stopped_and_resumed(blitz, config, tmp_path, name, code):
    options = "train", "--config", str(config), "--steps", "10000", "--out"
    command = [sys.executable, "-m", "blitz_cli", *options, "parts"]
    folder = RunFolder(tmp_path / "parts")
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as child:
        while child.poll() is None and not folder.checkpoint.exists():
            time.sleep(0.005)
        child.send_signal(getattr(signal, name))
        said = child.communicate()[1]
    assert child.returncode == code and "Traceback" not in said
    assert folder.read_checkpoint().steps < 10_000
    assert blitz("train", "--out", "parts", "--resume").code == blitz(*options, "whole").code == 0
    assert weights(folder.path) == weights(tmp_path / "whole")


def test_another_run_is_never_overwritten(blitz, config, tmp_path):
    options = "train", "--config", config, "--steps", 300
    blitz(*options)
    first = tmp_path / "runs" / "selfplay-2p-seed0"
    before = contents(first)
    for more, cause in (
        (["--out", first], "already holds a run"),
        (["--out", first, "--resume", "--seed", 1], "has seed = 0, not 1"),
        (["--out", config], "is a file"),
        (["--out", "nowhere", "--resume"], "no run to resume"),
    ):
        run = blitz(*options, *more)
        assert run.code == 2 and cause in run.err
    with locked(first):
        assert "Another process" in blitz(*options, "--resume").err
    assert "selfplay-2p-seed0-2" in blitz(*options).out
    assert contents(first) == before


def test_a_config_as_windows_saves_it(blitz, config, tmp_path):
    text = SMALL + 'Learning-Rate = 0.01\n\nSTEPS = 3e2\n[Rules]\nthree_of_a_kind = "None"\n'
    config.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert blitz("train", "--config", config, "--out", "run").code == 0
    settings = RunFolder(tmp_path / "run").read_record().config
    assert (settings["steps"], settings["options"]["learning_rate"]) == (300, 0.01)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("learning_rat = 0.1", "'learning_rat'. Did you mean 'learning_rate'?"),
        ("[rules]\ntoken = 1", "Did you mean 'tokens'?"),
        ("algo = 'self-play'", "Did you mean 'selfplay'?"),
        ("steps = 0", "steps must be a whole number from 1"),
        ("hidden = ['wide']", "hidden must be a whole number"),
        ("learning_rate = nan", "learning_rate must be a number"),
        ("device = 'abacus'", "'cuda:N', not 'abacus'"),
        ("start_from = 'greedy'", "only start from a self-play policy"),
        ("games = 1000000\nrollout = 4000", "GB of memory"),
        ("steps: 5", "not valid TOML"),
        ("seed = 1\r\nsteps =\xa05", "NO-BREAK SPACE"),
        ("algo = “dmc”", "LEFT DOUBLE QUOTATION MARK"),
    ],
)
def test_a_bad_config_is_named_before_anything_is_written(blitz, config, tmp_path, text, cause):
    config.write_text(text, encoding="utf-8")
    run = blitz("train", "--config", config)
    assert run.code == 2 and cause in run.err and not (tmp_path / "runs").exists()


def test_a_missing_extra_is_named(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from blitz_cli._app import main; main()"
    command = [sys.executable, "-c", code, "train"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 2 and 'pip install ".[train]"' in run.stderr
    assert not list(tmp_path.iterdir())


OWN_ALGORITHMS = """
import signal
import numpy as np
from blitz_agents import Policy, load

POLICY = Policy([(np.zeros((7, 192)), np.zeros(7))])

def stopped(run):
    run.report(1, POLICY)
    signal.raise_signal(signal.SIGTERM)
    run.report(2, POLICY)

def silent(run):
    signal.raise_signal(signal.SIGTERM)
    return POLICY

def scripted(run):
    run.report(1, POLICY)
    return load("threshold")

def broken(run):
    return np.zeros(3) + np.zeros(4)

def deaf():
    return POLICY
"""


@pytest.fixture
def own(blitz, tmp_path, monkeypatch):
    (tmp_path / "own_learners.py").write_text(OWN_ALGORITHMS)
    (tmp_path / "own.toml").write_text("".join(f"{key} = {n}\n" for key, n in QUICK.items()))
    monkeypatch.delitem(sys.modules, "own_learners", raising=False)
    options = "--config", "own.toml", "--out", "own"
    return lambda name, *more: blitz("train", "--algo", f"own_learners:{name}", *options, *more)


def test_resuming_without_a_checkpoint_would_lose_the_policy_and_is_refused(own, tmp_path):
    run = own("stopped")
    assert run.code == 130 and "--resume" not in run.err
    before, again = contents(tmp_path / "own"), own("stopped", "--resume")
    assert again.code == 2 and "no checkpoint" in again.err and contents(tmp_path / "own") == before


def test_an_algorithm_that_never_reports_stops_at_once(own):
    assert own("silent").code == 130


def test_an_earlier_policy_does_not_pass_for_the_result(own, tmp_path):
    assert "No policy file" in own("scripted").out
    assert blitz_agents.load(tmp_path / "own" / "last-reported.safetensors").view == "compact-v1"


def test_an_algorithm_that_cannot_be_called_is_explained(own):
    run = own("deaf")
    assert run.code == 2 and "must take (run), not ()" in run.err


def test_an_error_in_an_algorithm_keeps_its_traceback(own):
    with pytest.raises(ValueError, match="broadcast") as raised:
        own("broken")
    assert raised.traceback[-1].name == "broken"


def test_train_takes_a_table_of_rules_and_a_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    blitz_train.train(out="~/run", rules={"tokens": 1}, steps=100, **TINY)
    assert (tmp_path / "run").is_dir() and blitz_agents.load("~/run").rules.tokens == 1


@pytest.mark.parametrize("role", ["opponents", "start_from", "against"])
def test_a_run_plays_its_agents_game_but_for_the_rules_that_it_names(tmp_path, role):
    own = blitz_train.train(out=tmp_path / "own", players=3, tokens=1, steps=1, **TINY).folder
    run = blitz_train.train(out=tmp_path / "new", tokens=2, steps=1, **TINY, **{role: own})
    assert (run.agent.rules.players, run.agent.rules.tokens) == (3, 2)
