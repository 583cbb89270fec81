"""Benchmarks that a release wrote still open. Never rewrite the samples: add new ones."""

import json
import shutil
from pathlib import Path

import pytest

import blitz_agents
import blitz_train
from blitz_env import UserError
from blitz_train._benchmark.store import Store
from blitz_train._benchmark.suite_file import read_suite

DATA = Path(__file__).parents[1] / "data"
FIRST_RELEASE = DATA / "release-8845665"
BENCHMARKS = DATA / "release-f81f243" / "benchmarks"
pytestmark = pytest.mark.usefixtures("jobs_in_this_process", "no_figures")


@pytest.fixture
def stopped_work(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIRST_RELEASE, tmp_path / "work"))
    return Path.cwd()


def test_a_stopped_benchmark_resumes(stopped_work):
    suite, said = json.loads(Path("benchmark/suite.json").read_text())["suite"], []
    result = blitz_train.benchmark(suite, out="benchmark", workers=1, progress=said.append)
    assert said[0] == "4 runs in benchmark, of which 2 are finished"
    assert not result.failures and {row["seeds"] for row in result.summary} == {2}
    assert {row["opponent"] for row in result.summary} == {"threshold", "greedy"}


def test_a_version_1_benchmark_is_reported_without_running_again(tmp_path):
    folder, said = shutil.copytree(DATA / "benchmark-v1", tmp_path / "benchmark"), []
    stored = json.loads((folder / "results.json").read_text())
    result = blitz_train.benchmark(stored["suite"], out=folder, progress=said.append)
    assert result.summary == stored["summary"]
    assert said == [f"2 runs in {folder}, of which 2 are finished"]


def test_a_finished_exact_benchmark_keeps_its_figures(tmp_path):
    folder, said = shutil.copytree(BENCHMARKS / "exact", tmp_path / "exact"), []
    stored = json.loads((folder / "results.json").read_text())
    result = blitz_train.benchmark(BENCHMARKS / "exact.toml", out=folder, progress=said.append)
    assert len(said) == 1 and result.references == stored["references"]
    today = json.loads((folder / "results.json").read_text())
    assert all(today[key] == stored[key] for key in ("summary", "runs", "curves", "comparisons"))
    assert "champion-v1 (reference)" in result.report.read_text(encoding="utf-8")


def test_a_stopped_cross_play_goes_on_against_its_champion(tmp_path):
    folder, said = shutil.copytree(BENCHMARKS / "cross-play", tmp_path / "cross-play"), []
    suite = BENCHMARKS / "cross-play.toml"
    result = blitz_train.benchmark(suite, out=folder, workers=1, progress=said.append)
    assert said[0].endswith("of which 2 are finished") and not result.failures
    assert [row["seeds"] for row in result.ranking] == [2, 2]
    runs = json.loads((folder / "results.json").read_text())["runs"]
    assert [run["scores"]["champion"]["opponent"] for run in runs] == ["champion-v1"] * 4
    old, new = (blitz_agents.load(run) for run in sorted(folder.glob("runs/01-selfplay-*")))
    assert old.settings["options"].items() <= new.settings["options"].items()
    assert new.settings["options"]["sharpness"] == 1
    assert blitz_train.benchmark(suite, out=folder).ranking == result.ranking


def test_runs_that_could_not_see_three_of_a_kind_are_not_pooled_with_those_that_can(tmp_path):
    folder = shutil.copytree(DATA / "benchmark-v1", tmp_path / "benchmark")
    stored = json.loads((folder / "suite.json").read_text())
    stored["suite"]["rules"]["three_of_a_kind"] = 30.5
    (folder / "suite.json").write_text(json.dumps(stored))
    suite = stored["suite"]
    assert blitz_train.benchmark(suite, out=folder).summary
    with pytest.raises(UserError, match="ignored three_of_a_kind"):
        blitz_train.benchmark(suite | {"seeds": [*suite["seeds"], 9]}, out=folder)


@pytest.mark.parametrize("name", ["exact", "full"])
def test_a_shipped_suite_still_has_the_runs_that_its_folder_began_with(name):
    begun = Store(BENCHMARKS / f"shipped-{name}").read_claim()
    today = read_suite(name, begun)
    assert today.replace(lookahead_matches=0) == begun.suite.replace(
        algorithms=[*begun.suite.algorithms, *today.algorithms[len(begun.suite.algorithms) :]]
    )
