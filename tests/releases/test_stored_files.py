"""Files that a release wrote still open. Never rewrite the samples: add new ones."""

import json
import shutil
from pathlib import Path

import pytest

import blitz_agents
import blitz_env
import blitz_train

DATA = Path(__file__).parents[1] / "data"


def test_a_version_1_policy_plays_as_it_did():
    policy = blitz_agents.load(DATA / "policy-v1.safetensors")
    step = blitz_env.BatchEnv(12, players=3, seed=0).reset()
    assert policy.rules == blitz_env.Rules(players=3, tokens=1)
    assert policy.act(step.observation, step.action_mask).tolist() == [1] * 9 + [0, 1, 1]
    chances = policy.probabilities(step.observation, step.action_mask)[0, :3]
    assert chances == pytest.approx([0.00025034, 0.99667869, 0.00307097], rel=1e-3)


def test_a_stopped_version_1_run_resumes(tmp_path):
    folder = shutil.copytree(DATA / "run-v1", tmp_path / "run")
    (first,) = json.loads((folder / "metrics.json").read_text())["curve"]
    result = blitz_train.train(out=folder, resume=True)
    assert result.steps == 200 and result.curve[0].seconds == first["seconds"]


def test_a_version_1_probe_gives_its_result_again(blitz, tmp_path):
    folder = shutil.copytree(DATA / "exploit-v1", tmp_path / "probe")
    stored = json.loads((folder / "exploit.json").read_text())
    run = blitz("exploit", "greedy", "--out", folder, "--resume", "--matches", 10, "--json")
    again = json.loads(run.out)
    assert all(again[key] == stored[key] for key in ("win_rate", "steps", "seconds", "curve"))


def test_a_version_1_benchmark_is_reported_without_running_again(tmp_path):
    folder, said = shutil.copytree(DATA / "benchmark-v1", tmp_path / "benchmark"), []
    stored = json.loads((folder / "results.json").read_text())
    result = blitz_train.benchmark(stored["suite"], out=folder, progress=said.append)
    assert result.summary == stored["summary"]
    assert said == [f"2 runs in {folder}, of which 2 are finished"]


@pytest.mark.parametrize("name", ["settings.json", "metrics.json"])
def test_a_run_from_a_newer_blitz_is_refused(blitz, tmp_path, name):
    file = shutil.copytree(DATA / "run-v1", tmp_path / "run") / name
    file.write_text(file.read_text().replace('"version": 1', '"version": 2'))
    run = blitz("train", "--out", "run", "--resume")
    assert run.code == 2 and "Upgrade Blitz" in run.err
