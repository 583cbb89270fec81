"""A folder never pools runs that were made from different things, and is never locked for good."""

import sys
from pathlib import Path

import numpy as np
import pytest

import blitz_train
from blitz_agents import Policy
from blitz_env import UserError

LEARNER = """
import numpy as np
from blitz_agents import Policy
from shelf.sizes import SCALE

def train(run):
    if run.options.get("fail"):
        raise RuntimeError("as asked")
    return Policy([(SCALE * np.ones((7, 192)), np.zeros(7))])
"""
MINE = {"algo": "learner:train", "label": "mine", "options": {"data": "rows.csv"}}
SUITE = {"steps": 1, "matches": 2, "cross_play_matches": 2, "curve_matches": 2, "seeds": [0]}
SUITE |= {"against": ["rival.safetensors"], "algorithms": [MINE]}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, jobs_in_this_process, no_figures):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("shelf").mkdir()
    for name, text in {
        "learner.py": LEARNER,
        "shelf/sizes.py": "SCALE = 1",
        "rows.csv": "",
    }.items():
        Path(name).write_text(text)
    save_rival(0)
    yield
    for module in ("learner", "shelf", "shelf.sizes"):
        sys.modules.pop(module, None)


def save_rival(bias):
    Path("rival.safetensors").unlink(missing_ok=True)
    Policy([(np.zeros((7, 192)), np.full(7, bias))]).save("rival.safetensors")


def run(progress=None, **changes):
    return blitz_train.benchmark(SUITE | changes, out="out", progress=progress)


def contents():
    return {file: file.read_bytes() for file in Path("out").rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        (lambda: Path("learner.py").write_text(LEARNER.replace("ones", "zeros")), "learner"),
        (lambda: Path("shelf/sizes.py").write_text("SCALE = 2"), "shelf.sizes"),
        (lambda: Path("rows.csv").write_text("1"), "rows.csv"),
        (lambda: Path("rows.csv").unlink(), "rows.csv"),
        (lambda: save_rival(1), "rival.safetensors"),
    ],
)
def test_an_edit_is_refused_before_anything_is_written(edit, name):
    run()
    before = contents()
    edit()
    with pytest.raises(UserError, match=f"^{name} has changed"):
        run(seeds=[0, 1])
    assert contents() == before


def test_an_edit_in_mid_benchmark_fails_the_later_runs():
    def edit(line):
        if line.startswith("[1/2]"):
            Path("shelf/sizes.py").write_text("SCALE = 2")

    result = run(edit, seeds=[0, 1])
    assert result.summary[0]["seeds"] == 1
    assert "shelf.sizes has changed" in result.failures[0]["error"]


def test_what_never_finished_can_be_corrected_or_taken_out():
    failing = MINE | {"label": "other", "options": {"fail": True}}
    assert run(algorithms=[failing]).failures
    Path("shelf/sizes.py").write_text("SCALE = 2")
    assert len(run(algorithms=[MINE, failing]).failures) == 1
    assert len(run(algorithms=[MINE, failing | {"options": {}}]).ranking) == 2
    assert run(algorithms=[MINE, failing | {"options": {}}, failing | {"label": "third"}]).failures
    assert not run(algorithms=[MINE, failing | {"options": {}}]).failures


def test_a_table_size_that_would_change_the_measure_is_refused():
    rules = {"pack": "7C 8C AC 7D 8D AD 7H AH 7S 8S AS", "max_laps": 1, "empty_stock": "showdown"}
    small = {"rules": rules, "cfr_target": 1, "against": ["random"]}
    summary, before = run(**small).summary, contents()
    with pytest.raises(UserError, match="measure = 'exploitability', not 'win_rate'"):
        run(**small, players=[2, 3])
    assert contents() == before and run(**small).summary == summary
