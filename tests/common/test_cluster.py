"""Ray runs only inside a network namespace that has nothing but loopback."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCENARIO = Path(__file__).with_name("cluster_scenario.py")
# Its own process numbers too, so that all of Ray ends when the scenario does.
ISOLATED = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]


@pytest.fixture
def isolated():
    for command in (ISOLATED, [*ISOLATED, "--map-root-user"]):
        if not shutil.which("unshare"):
            reason = "there is no `unshare` here"
            break
        tried = subprocess.run([*command, "true"], capture_output=True, text=True)
        if not tried.returncode:
            return command
        reason = tried.stderr.strip()
    give_up = pytest.fail if os.environ.get("BLITZ_REQUIRE_CLUSTER") else pytest.skip
    return give_up(f"No network namespace can be made: {reason}")


def test_a_benchmark_on_ray_survives_a_killed_worker_and_scores_the_same(isolated, tmp_path):
    command = [*isolated, sys.executable, SCENARIO]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=240)
    assert run.returncode == 0, run.stderr
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert seen["killed_in"] == "worker" and seen["finished_in"] == "head"
    assert "No Ray cluster answers" in seen["without_cluster"]
    assert seen["tournament_on_ray"] == seen["tournament_here"]
    assert seen["gpu_processes"] == 2  # each job's has ended, and so freed the GPU
    for table in ("summary.csv", "cross_play.csv"):
        on_ray, here = (tmp_path / "user" / out / table for out in ("on-ray", "here"))
        assert on_ray.read_text() == here.read_text() and "selfplay" in here.read_text()
    # The cluster's machines cannot see this folder, and so have put no logs in it.
    assert not list((tmp_path / "user" / "on-ray").rglob("tensorboard"))
