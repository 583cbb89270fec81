"""What a benchmark ranks by, adding to one, and what must not spoil its results."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import blitz_agents
import blitz_train
from blitz_env import Rules, UserError
from blitz_train._benchmark.suite_file import read_suite

ALGORITHMS = """
import numpy as np
from blitz_agents import Policy

def guess(run):
    rng = np.random.default_rng(run.seed)
    assert run.episode == ("round" if run.rules.pack else "match")
    biases = run.options.get("biases", np.zeros(7))
    return Policy([(rng.normal(size=(7, 192)) / 99, biases)], deterministic=not run.options)
"""
QUICK = {"steps": 10, "matches": 20, "cross_play_matches": 40, "curve_matches": 2, "seeds": [0]}
GUESS = {"algo": "guessing:guess", "label": "猜 é"}
KNOCK = {"algo": "guessing:guess", "label": "knock", "options": {"biases": [0, 0, 9, 0, 0, 0, 9]}}


@pytest.fixture(autouse=True)
def home(tmp_path, tmp_path_factory, monkeypatch, jobs_in_this_process):
    (tmp_path_factory.getbasetemp() / "guessing.py").write_text(ALGORITHMS)
    monkeypatch.syspath_prepend(tmp_path_factory.getbasetemp())
    monkeypatch.chdir(tmp_path)


def test_a_small_game_is_ranked_by_exact_exploitability():
    suite = QUICK | {"game": "tiny", "algorithms": [GUESS, KNOCK], "against": ["random"]}
    result = blitz_train.benchmark(suite, out="out")
    runs = json.loads(Path("out/results.json").read_text())["runs"]
    exact = {
        run["algorithm"]: blitz_agents.exploitability(f"out/{run['folder']}", Rules.named("tiny"))
        for run in runs
    }
    assert [(pytest.approx(row["iqm"]), row["samples"]) for row in result.summary] == sorted(
        (each.value, each.samples) for each in exact.values()
    )
    assert (exact["猜 é"].samples, exact["knock"].samples) == (False, True)
    cfr, uniform = result.references
    assert cfr["exploitability"] < 0.001 and uniform["exploitability"] == pytest.approx(0.36655506)
    report = result.report.read_text(encoding="utf-8")
    assert "CFR (reference)" in report and "| sampled |" in report and "| fixed |" in report
    assert Path("out/figures/curves-2p.png").is_file()
    assert Path("out/summary.csv").read_bytes().startswith(b"\xef\xbb\xbfalgorithm")


def test_additions_run_alone_and_cross_play_ranks(no_figures):
    trained = KNOCK | {"options": KNOCK["options"] | {"opponents": ["Greedy-v0"]}}
    first = QUICK | {"against": ["greedy", "random"], "algorithms": [trained]}
    blitz_train.benchmark(first, out="out")
    kept, said = Path("out/runs/01-own-2p-seed0/result.json"), []
    written = kept.stat().st_mtime_ns
    more = first | {"algorithms": [GUESS, trained], "seeds": [1, 0]}
    result = blitz_train.benchmark(more, out="out", progress=said.append)
    assert said[0] == "4 runs in out, of which 1 are finished"
    assert kept.stat().st_mtime_ns == written

    best, worst = result.ranking
    assert best["iqm"] > 0.5 and best["iqm"] + worst["iqm"] == pytest.approx(1)
    assert result.summary[0]["algorithm"] == best["algorithm"]
    with Path("out/summary.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["trained_against"]]
    assert [(row["algorithm"], row["opponent"]) for row in rows] == [("knock", "greedy")]
    assert result.report.read_text(encoding="utf-8").count("‡") == 2  # the score, and its note
    for change in ({"seeds": [1]}, {"steps": 11}, {"against": ["random"]}):
        with pytest.raises(UserError, match="holds a different suite"):
            blitz_train.benchmark(more | change, out="out")


def test_an_opponent_of_another_game_is_named(no_figures):
    suite = QUICK | {"against": ["champion-v0"], "algorithms": [GUESS], "rules": {"tokens": 1}}
    result = blitz_train.benchmark(suite, out="out")
    assert "champion-v0 was made for tokens=3" in result.report.read_text(encoding="utf-8")


def test_only_a_suite_that_says_version_1_has_its_opponents():
    def opponents(**keys):
        return read_suite({"algorithms": ["dmc"], **keys}).against

    today = "champion", "threshold"
    assert opponents() == opponents(version=2) == opponents(cfr_target=0.01) == today
    assert opponents(version=1) == opponents(version=1, cfr_target=0.01) == ("threshold", "greedy")
    assert opponents(game="tiny") == (*today, "greedy", "random")
    with pytest.raises(UserError, match="information states"):
        opponents(game="small", rules={"max_laps": 9})


def test_no_clock_counts_compiling(monkeypatch):
    from numba.core.compiler_lock import global_compiler_lock

    now = [0.0]

    def algorithm(run):
        now[0] += 2
        with global_compiler_lock:  # as Numba holds it to compile, or to read its cache
            now[0] += 100
        return blitz_agents.load("greedy")

    monkeypatch.setattr("time.perf_counter", lambda: now[0])
    monkeypatch.setattr("numba.core.event.timer", lambda: now[0])
    assert blitz_train.train(algorithm, curve_matches=2, eval_matches=0).seconds == 2


def test_a_plot_keeps_text_as_text_and_never_costs_the_result():
    shutil.copy(Path(__file__).parents[2] / "data" / "policy-v1.safetensors", "cost$5_$6")
    settings = {"against": "cost$5_$6", "curve_matches": 2, "eval_matches": 0}
    result = blitz_train.train("guessing:guess", **settings)
    assert result.plot.read_bytes().startswith(b"\x89PNG")
    result.plot.unlink()
    result.plot.mkdir()
    with pytest.warns(match="was not drawn"):
        again = blitz_train.train("guessing:guess", out=result.folder, resume=True)
    assert again.curve == result.curve


def test_a_finished_folder_gains_the_look_aheads_column(no_figures):
    rules = {"tokens": 0, "max_laps": 2}
    suite = QUICK | {"rules": rules, "algorithms": [KNOCK], "against": ["random"]}
    assert blitz_train.benchmark(suite, out="out").lookahead == []
    result = blitz_train.benchmark(suite | {"lookahead_matches": 8}, out="out")
    (row,) = result.lookahead
    assert row["algorithm"] == "knock" and row["iqm"] > 0.5
    assert "look-ahead wins" in result.report.read_text(encoding="utf-8")
