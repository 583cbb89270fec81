"""Benchmarks that a release wrote still open. Never rewrite the samples: add new ones."""

import json
import shutil
from pathlib import Path

import pytest

import blitz_train

DATA = Path(__file__).parents[1] / "data"
FIRST_RELEASE = DATA / "release-8845665"


@pytest.fixture
def stopped_work(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIRST_RELEASE, tmp_path / "work"))
    return Path.cwd()


def test_a_stopped_benchmark_resumes(stopped_work):
    suite, said = json.loads(Path("benchmark/suite.json").read_text())["suite"], []
    result = blitz_train.benchmark(suite, out="benchmark", workers=1, progress=said.append)
    assert said[0] == "4 runs in benchmark, of which 2 are finished"
    assert not result.failures and {row["seeds"] for row in result.summary} == {2}


def test_a_version_1_benchmark_is_reported_without_running_again(tmp_path):
    folder, said = shutil.copytree(DATA / "benchmark-v1", tmp_path / "benchmark"), []
    stored = json.loads((folder / "results.json").read_text())
    result = blitz_train.benchmark(stored["suite"], out=folder, progress=said.append)
    assert result.summary == stored["summary"]
    assert said == [f"2 runs in {folder}, of which 2 are finished"]
