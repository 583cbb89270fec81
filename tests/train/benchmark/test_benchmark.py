import csv
import json
import multiprocessing
import shutil

import numpy as np
import pytest

import blitz_agents
import blitz_train
from blitz_train._benchmark.seeds import bootstrap_interval, chance_of_beating, interquartile_mean
from blitz_train._benchmark.suite_file import read_suite

ALGORITHMS = """
import os
import numpy as np
import torch
from blitz_agents import Policy

def guess(run):
    assert torch.get_num_threads() == 1
    weights = np.random.default_rng(run.seed).normal(size=(7, 192))
    return Policy([(weights, np.zeros(7))])

def fail(run):
    if run.seed:
        os._exit(9)
    raise RuntimeError("<b>broken</b>")
"""
HOSTILE = r"=1+1|<i>$\frac{$"
SUITE = f"""
steps = 600
seeds = [0, 1]
matches = 40
cross_play_matches = 20
curve_points = 2
curve_matches = 10
algorithms = [
    {{ algo = "selfplay", games = 32, rollout = 4, hidden = [8] }},
    {{ algo = "own_algorithms:guess", label = '{HOSTILE}' }},
    "own_algorithms:fail",
]
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmark")
    (folder / "own_algorithms.py").write_text(ALGORITHMS)
    (folder / "suite.toml").write_text(SUITE)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield folder


@pytest.fixture(scope="module")
def result(home):
    """Made inside a pool, whose workers may not ordinarily start processes."""
    options = {"out": home / "out", "workers": 2}
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(blitz_train.benchmark, [home / "suite.toml"], options)


def test_the_report_has_all_its_parts(result):
    report = result.report.read_text(encoding="utf-8")
    for heading in ("Failures", "chance that one", "Cross-play", "Settings", "Hardware"):
        assert heading in report
    for name in ("scores", "curves", "cross-play"):
        assert (result.folder / f"figures/{name}-2p.png").read_bytes().startswith(b"\x89PNG")
        assert (result.folder / f"figures/{name}-2p.pdf").read_bytes().startswith(b"%PDF")


def test_the_report_says_whose_critic_saw_hidden_cards(result):
    report = result.report.read_text(encoding="utf-8")
    assert "| selfplay | selfplay | cpu | yes |" in report and "| cpu | not declared |" in report
    note = "The critic of selfplay saw hidden cards in training."
    assert note in report and note in result.notes()


def test_a_score_can_be_had_again_from_its_policy(result):
    results = json.loads((result.folder / "results.json").read_text())
    assert len(results["runs"]) == 4
    for run in results["runs"]:
        again = blitz_agents.evaluate(
            result.folder / run["folder"], matches=40, seed=results["scoring_seed"]
        )
        assert again.win_rate == run["scores"]["threshold"]["win_rate"]


def test_runs_that_raise_or_die_are_reported_and_sink_no_other(result):
    assert [(row["seed"], row["error"]) for row in result.failures] == [
        (0, "RuntimeError: <b>broken</b>"),
        (1, "Its process died (exit code 9)"),
    ]
    assert {row["seeds"] for row in result.summary} == {2}


def test_names_stay_text(result):
    report = result.report.read_text(encoding="utf-8")
    assert "<i>" not in report and "<b>" not in report and r"=1+1\|&lt;i&gt;\$" in report
    with (result.folder / "summary.csv").open(encoding="utf-8") as file:
        assert {row["algorithm"] for row in csv.DictReader(file)} == {"selfplay", f"'{HOSTILE}"}


def test_a_stopped_benchmark_keeps_its_finished_runs(result, home, blitz, tmp_path, no_figures):
    out = shutil.copytree(result.folder, tmp_path / "out")
    (out / "runs/01-selfplay-2p-seed1/result.json").unlink()  # as a kill in that run leaves it
    kept = out / "runs/01-selfplay-2p-seed0/policy.safetensors"
    written = kept.stat().st_mtime_ns
    run = blitz("benchmark", home / "suite.toml", "--out", out, "--workers", 1)
    assert run.code == 1 and "of which 3 are finished" in run.err
    assert kept.stat().st_mtime_ns == written
    for table in ("summary.csv", "cross_play.csv"):
        assert (out / table).read_bytes() == (result.folder / table).read_bytes()


def test_another_suites_folder_is_refused(result, blitz):
    run = blitz("benchmark", "quick", "--out", result.folder)
    assert run.code == 2 and "holds a different suite" in run.err


def test_the_shipped_suites():
    suites = [read_suite(name) for name in ("Quick", "full", "exact")]
    assert [len(suite.trials()) for suite in suites] == [18, 60, 35]
    assert suites[0].against == suites[1].against == ("champion", "threshold")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("algorithms = ['dmc']\nseed = [1]", "Did you mean 'seeds'?"),
        ("algorithms = ['dmc']\nseeds = [1, 1]", "each once"),
        ("algorithms = ['dmc']\nversion = 99", "newer"),
        ("algorithms = ['dmc', 'DMC']", "Two algorithms are called 'dmc'"),
        ("algorithms = ['pppo']", "Did you mean 'ppo'?"),
        ("algorithms = [{algo = 'dmc', steps = 5}]", "steps is the same for all"),
        ("steps = 5", "needs a list"),
        ("algorithms = [{algo = 'dmc', device = 'cuda:99'}]", "cuda:99"),
    ],
)
def test_a_bad_suite_is_refused_before_anything_runs(blitz, tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    run = blitz("benchmark", "bad.toml")
    assert run.code == 2 and cause in run.err and not (tmp_path / "runs").exists()


def test_statistics_over_seeds():
    assert interquartile_mean([100, 1, 2, 3, 4, 5, 6, -100]) == pytest.approx(3.5)
    assert interquartile_mean([0, 1, 2, 4, 9]) == pytest.approx((0.75 + 2 + 3) / 2.5)
    low, high = bootstrap_interval(np.arange(20))
    assert 5 < low < 9.5 < high < 14
    chance, (low, high) = chance_of_beating([1, 2, 3], [0, 2])
    assert chance == 0.75 and low < 0.5 < high
    chance, (low, high) = chance_of_beating(range(5, 10), range(5))
    assert 0.5 < low < high == chance == 1
