"""A run leaves its caller, and other runs, as they were."""

import random
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import blitz_agents
import blitz_train
from blitz_env import Rules
from blitz_env.internal import GameSet

QUICK = {"curve_points": 1, "curve_matches": 2, "eval_matches": 0}


@pytest.mark.parametrize("algo", ["selfplay", "dmc", "ppo", "dqn"])
def test_the_callers_generators_and_threads_stay_as_they_were(algo, tmp_path):
    def state():
        generators = (
            random.getstate(),
            np.random.get_state()[1].tobytes(),
            torch.get_rng_state().tolist(),
        )
        return generators, torch.get_num_threads()

    before = state()
    blitz_train.train(algo, out=tmp_path, steps=40, games=2, hidden=[4], threads=2, **QUICK)
    assert state() == before


@pytest.mark.parametrize("algo", ["selfplay", "mmd", "dmc", "maskable-ppo", "a2c", "dqn"])
def test_a_run_on_the_cpu_touches_no_gpu(algo, tmp_path, monkeypatch):
    """A card whose driver is too old is counted, is not available, and fails when it is used."""

    def too_old(*arguments, **keywords):
        raise RuntimeError("The NVIDIA driver on your system is too old")

    for module in (torch.cuda, torch.accelerator):
        monkeypatch.setattr(module, "device_count", lambda: 1)
        monkeypatch.setattr(module, "is_available", lambda: False)
        monkeypatch.setattr(module, "current_stream", too_old)
    monkeypatch.setattr(
        torch.accelerator,
        "current_accelerator",
        lambda check_available=False: None if check_available else torch.device("cuda"),
    )
    for name in ("init", "_lazy_init", "current_device", "get_rng_state", "is_bf16_supported"):
        monkeypatch.setattr(torch.cuda, name, too_old)
    monkeypatch.setattr(torch.cuda.random, "_lazy_init", too_old)
    monkeypatch.setattr(torch.cuda, "manual_seed_all", too_old)
    result = blitz_train.train(algo, out=tmp_path, steps=40, games=2, hidden=[4], **QUICK)
    assert result.policy_file


def test_self_play_on_a_gpu_needs_the_extra_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    for device in ("cuda", "auto"):
        with pytest.raises(ImportError, match="'cuda' extra"):
            blitz_train.train(out=tmp_path / "run", device=device)
    assert not (tmp_path / "run").exists()


def test_two_runs_that_start_together_get_a_folder_each(tmp_path, monkeypatch):
    from blitz_train._runs import train as module

    def make_plan(*configs, real=module.make_plan):
        together.wait(60)
        return real(*configs)

    together = threading.Barrier(2)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(module, "make_plan", make_plan)
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(lambda _: module.open_run({"algo": "dmc"}, None, False)[1].path.name, "ab")
    assert sorted(runs) == ["dmc-2p-seed0", "dmc-2p-seed0-2"]


def test_resuming_clears_away_what_a_kill_left(tmp_path, request):
    folder = shutil.copytree(request.config.rootpath / "tests/data/run-v1", tmp_path / "run")
    (folder / ".checkpoint.safetensors.123.partial").write_text("half")
    blitz_train.train(out=folder, resume=True)
    assert not list(folder.rglob("*.partial"))


def test_progress_is_reported_from_the_start(tmp_path):
    def algorithm(run):
        for steps in (5, 10):
            run.report(steps, blitz_agents.load("greedy"))
        return blitz_agents.load("greedy")

    seen = []
    blitz_train.train(algorithm, out=tmp_path, steps=10, progress=seen.append, **QUICK)
    assert [(each.steps_done, each.steps, each.folder) for each in seen] == [
        (n, 10, tmp_path) for n in (0, 5, 10)
    ]


def test_saved_games_are_read_by_field_name():
    games, later = GameSet(3, Rules(max_laps=7), seed=0), GameSet(3, Rules(max_laps=7), seed=1)
    games.start()
    later.start()
    later.games["turns_logged"] = 9
    lacking = ("rules.max_laps", "turns_logged")
    later.load(
        {name: array for name, array in games.save().items() if name not in lacking} | {"new": 1}
    )
    assert later.games.tobytes() == games.games.tobytes()
