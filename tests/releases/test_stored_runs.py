"""Runs and probes that a release wrote still open. Never rewrite the samples: add new ones."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import blitz_agents
import blitz_train

DATA = Path(__file__).parents[1] / "data"
FIRST_RELEASE, SECOND_RELEASE = DATA / "release-8845665", DATA / "release-f81f243" / "training"


@pytest.fixture
def stopped_work(release, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(release, tmp_path / "work"))
    return Path.cwd()


def assert_went_on(folder, before):
    """The run finished from its checkpoint: its first point stays, and its weights moved little."""
    old, new = (json.loads((each / "metrics.json").read_text()) for each in (before, folder))
    assert new["finished"] and new["curve"][0] == old["curve"][0]
    assert new["curve"][-1]["steps"] >= 600
    assert blitz_agents.load(folder).view == "compact-v0"
    start, end = (blitz_agents.load(each).layers[0][0] for each in (before, folder))
    assert 0 < np.linalg.norm(end - start) < np.linalg.norm(start)


@pytest.mark.parametrize(
    ("release", "algo"),
    [
        (each, run.name)
        for each in (FIRST_RELEASE, SECOND_RELEASE)
        for run in sorted(each.glob("runs/*"))
    ],
)
def test_a_stopped_run_resumes(release, algo, stopped_work):
    folder = blitz_train.train(out=f"runs/{algo}", resume=True).folder
    assert_went_on(folder, release / "runs" / algo)


@pytest.mark.parametrize("release", [FIRST_RELEASE, SECOND_RELEASE])
def test_a_stopped_probe_resumes(release, blitz, stopped_work):
    options = "--out", "probe", "--resume", "--matches", 10, "--method", "train", "--json"
    run = blitz("exploit", "target.safetensors", *options, cwd=stopped_work)
    assert json.loads(run.out)["agent"] == "target.safetensors"
    assert_went_on(stopped_work / "probe", release / "probe")


@pytest.mark.parametrize("release", [FIRST_RELEASE, SECOND_RELEASE])
def test_a_stopped_self_play_run_goes_on_with_the_learner_that_it_began_with(release, stopped_work):
    options = blitz_train.train(out="runs/selfplay", resume=True).agent.settings["options"]
    assert [options[key] for key in ("barrier_start", "barrier_end", "sharpness")] == [0, 0, 1]


def test_a_stopped_version_1_run_resumes(tmp_path):
    folder = shutil.copytree(DATA / "run-v1", tmp_path / "run")
    (first,) = json.loads((folder / "metrics.json").read_text())["curve"]
    result = blitz_train.train(out=folder, resume=True)
    assert result.steps == 200 and result.curve[0].seconds == first["seconds"]


@pytest.mark.parametrize(
    ("sample", "agent"),
    [(DATA / "exploit-v1", "greedy"), (SECOND_RELEASE / "finished-probe", "champion")],
)
def test_a_finished_probe_gives_its_result_again(blitz, tmp_path, sample, agent):
    folder = shutil.copytree(sample, tmp_path / "probe")
    stored = json.loads((folder / "exploit.json").read_text())
    options = "--out", folder, "--resume", "--matches", 10, "--method", "train", "--json"
    again = json.loads(blitz("exploit", agent, *options).out)
    assert all(
        again[key] == stored[key] for key in ("agent", "win_rate", "steps", "seconds", "curve")
    )


@pytest.mark.parametrize("name", ["settings.json", "metrics.json"])
def test_a_run_from_a_newer_blitz_is_refused(blitz, tmp_path, name):
    file = shutil.copytree(DATA / "run-v1", tmp_path / "run") / name
    file.write_text(file.read_text().replace('"version": 1', '"version": 2'))
    run = blitz("train", "--out", "run", "--resume")
    assert run.code == 2 and "Upgrade Blitz" in run.err
