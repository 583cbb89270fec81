"""Programs written against this release keep working, and what it left half done can go on."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import blitz_agents
import blitz_train
import pins

PINNED = Path(__file__).parents[1] / "data" / "release-8845665"
BY_POSITION = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def pinned(kind):
    return json.loads((PINNED / f"{kind}.json").read_text())


@pytest.fixture
def stopped_work(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(PINNED, tmp_path / "work"))
    return Path.cwd()


def takes_the_same_calls(old, new):
    """Old parameters keep their kind, default and place, and new ones are optional."""
    by_position = [each for each in old if each[1] in BY_POSITION]
    added = [each for each in new if each not in old]
    return (
        all(each in new for each in old)
        and new[: len(by_position)] == by_position
        and all(default is not None or kind.startswith("VAR") for _, kind, default in added)
    )


def test_names_and_arguments():
    old, new = pinned("names"), pins.public_names()
    assert not old.keys() - new.keys()
    assert not [
        name for name in old if old[name] and not takes_the_same_calls(old[name], new[name])
    ]


def test_commands_and_flags():
    old, new = pinned("flags"), pins.flags()
    assert {name: new.get(name) for name in old} == old
    commands = {name.split()[0] for name in old}
    assert not [name for name in new.keys() - old if name.split()[0] in commands and new[name][0]]


@pytest.mark.parametrize(("name", "digest"), pinned("games").items())
def test_seeded_games(name, digest):
    assert pins.digest(pins.GAMES[name]()) == digest


def assert_holds(new, old, tolerance=1e-9):
    if isinstance(old, dict):
        for key in old:
            # An interval's method is promised, but not the rounding of its quantiles.
            assert_holds(new[key], old[key], 0.005 if "interval" in key else tolerance)
    elif isinstance(old, list):
        for ours, theirs in zip(new, old, strict=True):
            assert_holds(ours, theirs, tolerance)
    elif isinstance(old, float):
        assert new == pytest.approx(old, rel=tolerance, abs=tolerance)
    else:
        assert new == old


@pytest.mark.parametrize("name", pinned("evaluations"))
def test_seeded_evaluations(name):
    assert_holds(pins.plain(pins.EVALUATIONS[name]()), pinned("evaluations")[name])


@pytest.mark.parametrize("name", pinned("errors"))
def test_mistakes_raise_the_types_they_did(name):
    old = pinned("errors")[name]
    assert old and set(old) <= set(pins.error_types(pins.MISTAKES[name]))


def assert_went_on(folder, before):
    """The run finished from its checkpoint: its first point stays, and its weights moved little."""
    old, new = (json.loads((each / "metrics.json").read_text()) for each in (before, folder))
    assert new["finished"] and new["curve"][0] == old["curve"][0]
    assert new["curve"][-1]["steps"] >= pins.SMALL["steps"]
    start, end = (blitz_agents.load(each).layers[0][0] for each in (before, folder))
    assert 0 < np.linalg.norm(end - start) < np.linalg.norm(start)


@pytest.mark.parametrize("algo", pins.ALGORITHMS)
def test_a_stopped_run_resumes(algo, stopped_work):
    folder = blitz_train.train(out=f"runs/{algo}", resume=True).folder
    assert_went_on(folder, PINNED / "runs" / algo)


def test_a_stopped_probe_resumes(blitz, stopped_work):
    options = "--out", "probe", "--resume", "--matches", 10, "--json"
    run = blitz("exploit", "target.safetensors", *options, cwd=stopped_work)
    assert json.loads(run.out)["agent"] == "target.safetensors"
    assert_went_on(stopped_work / "probe", PINNED / "probe")


def test_a_stopped_benchmark_resumes(stopped_work):
    suite, said = json.loads(Path("benchmark/suite.json").read_text())["suite"], []
    result = blitz_train.benchmark(suite, out="benchmark", workers=1, progress=said.append)
    assert said[0] == "4 runs in benchmark, of which 2 are finished"
    assert not result.failures and {row["seeds"] for row in result.summary} == {2}
