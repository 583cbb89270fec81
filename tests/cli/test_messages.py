"""A user's mistake gets a short message with its real cause. Anything else keeps its traceback."""

import json
import shutil
from pathlib import Path

import pytest

import blitz_agents

DATA = Path(__file__).parents[1] / "data"
FAILING = """
class Agent:
    def __init__(self, rules, seed): pass
    def act(self, observations, masks): raise {}("mine")
"""


@pytest.mark.parametrize("kind", [EOFError, ValueError, OSError])
def test_an_agents_own_error_is_not_passed_off_as_another(kind, blitz, tmp_path):
    (tmp_path / f"raises_{kind.__name__}.py").write_text(FAILING.format(kind.__name__))
    with pytest.raises(kind, match="mine"):
        blitz("eval", f"raises_{kind.__name__}:Agent")


def test_an_import_that_fails_inside_a_module_keeps_its_traceback(blitz, tmp_path):
    (tmp_path / "needy.py").write_text("import a_library_that_is_not_here")
    with pytest.raises(ModuleNotFoundError, match="a_library_that_is_not_here"):
        blitz("eval", "needy:make")


@pytest.mark.parametrize("command", [["eval"], ["replay"], ["benchmark"], ["train", "--out"]])
def test_a_name_that_the_system_refuses(command, blitz):
    run = blitz(*command, "x" * 300)
    assert run.code == 2 and "File name too long" in run.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r'against = "C:\Users\me\run"', "put a path in 'single quotes'"),
        (
            "algo = 'dmc'\ngames = 8\nbatch = 8\nlearning_rate = 1\nweight_decay = 100",
            "diverged",
        ),
    ],
)
def test_settings_that_cannot_work(text, cause, blitz, tmp_path):
    (tmp_path / "settings.toml").write_text(text)
    run = blitz("train", "--config", "settings.toml")
    assert run.code == 2 and cause in run.err


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("settings.json", lambda stored: stored.update(config=None), "settings.json is damaged"),
        ("metrics.json", lambda stored: stored["curve"][0].clear(), "metrics.json is damaged"),
        (
            "settings.json",
            lambda stored: stored["config"]["options"].update(hidden=[5]),
            "another network",
        ),
    ],
)
def test_a_run_folder_that_was_edited(name, change, cause, blitz, tmp_path):
    file = shutil.copytree(DATA / "run-v1", tmp_path / "run") / name
    change(stored := json.loads(file.read_text()))
    file.write_text(json.dumps(stored))
    run = blitz("train", "--out", "run", "--resume")
    assert run.code == 2 and cause in run.err


def test_a_name_that_hides_a_file_says_how_to_reach_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(DATA / "run-v1", "champion")
    with pytest.raises(ValueError, match=r"Write champion-v1 or \./champion"):
        blitz_agents.load("champion")
    assert blitz_agents.load("champion-v1").name == "champion-v1"
    assert isinstance(blitz_agents.load("./champion"), blitz_agents.Policy)
    Path("json.py").touch()
    with pytest.raises(ValueError, match=r"rename \./json\.py"):
        blitz_agents.load("json:make")


@pytest.mark.parametrize(
    "command",
    [
        "replay big",
        "benchmark big",
        "eval big",
        "eval sb3:big",
        "train --config big",
        "play --record big",
        "web --port 0 --replay big",
    ],
)
def test_a_huge_file_is_refused_by_its_size(command, blitz, tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(8 * 10**9)  # which takes no room on the disk
    run = blitz(*command.split())
    assert run.code == 2 and "big is larger than" in run.err
