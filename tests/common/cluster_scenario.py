"""A head, a worker that is killed in mid-job, and a benchmark. `test_cluster.py` runs this."""

import contextlib
import fcntl
import json
import os
import secrets
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ADDRESS = "127.0.0.1:6399"
HOME = Path.cwd()
USER = HOME / "user"
RIVAL = Path(__file__).parents[1] / "data" / "policy-v1.safetensors"
# It never ends on the worker, and on the head it waits, so that the worker must take a job.
ALGORITHM = f"""
import os, pathlib, time
import numpy as np
from blitz_agents import Policy

def train(run):
    node = os.environ.get("NODE", "here")
    home = pathlib.Path({str(HOME)!r})
    (home / f"seed{{run.seed}}-on-{{node}}").touch()
    while node == "worker" or not any(home.glob("seed*-on-worker")):
        time.sleep(0.1)
    return Policy([(np.random.default_rng(run.seed).normal(size=(7, 192)), np.zeros(7))])

def make(rules, seed):
    return Policy([(np.ones((7, 192)), np.arange(7))])
"""
SUITE = """
steps = 500
seeds = [0, 1]
matches = 40
cross_play_matches = 20
curve_points = 1
curve_matches = 10
against = ["rival.safetensors"]
algorithms = ["stalling:train", { algo = "selfplay", games = 32, rollout = 4, hidden = [8] }]
"""
# The head claims a GPU that it does not have.
ON_A_GPU = f"""
import os
from blitz_common.jobs import Job, open_runner
with open_runner({ADDRESS!r}, 1) as runner:
    print(len({{outcome.value for _, outcome in runner.run([Job(os.getpid, gpus=1)] * 2)}}))
"""
# The user's folder is hidden from the nodes, as it would be on other machines.
NODE = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs hidden "$0" && exec "$@"', USER]


def only_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Not in a namespace of its own"
    assert os.getpid() == 1, "Other programs' processes are in reach"
    set_flags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH14x", b"lo", up))


def start_node(name, *options):
    ray = Path(sys.executable).with_name("ray")
    sizes = ["--num-cpus=1", "--object-store-memory=80000000", "--node-ip-address=127.0.0.1"]
    command = [*NODE, ray, "start", "--block", "--disable-usage-stats", *sizes, *options]
    log = HOME / f"{name}.log"
    with log.open("w") as file:
        node = subprocess.Popen(command, env=os.environ | {"NODE": name}, stdout=file)
    wait_for(lambda: "Ray runtime started" in log.read_text(), node)


def kill_node(name):
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"NODE={name}".encode() in (process / "environ").read_bytes().split(b"\0"):
                os.kill(int(process.name), signal.SIGKILL)


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, f"{process.args} ended early: {process.communicate()}"
        time.sleep(0.1)


def blitz(*arguments):
    command = [sys.executable, "-m", "blitz_cli", *arguments]
    return subprocess.Popen(
        command, cwd=USER, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def output(process):
    out, err = process.communicate()
    assert process.returncode == 0, err
    return out


def main(scratch):
    only_loopback()
    os.environ.update(
        RAY_USAGE_STATS_ENABLED="0",
        RAY_AUTH_TOKEN=secrets.token_hex(32),
        RAY_TMPDIR=scratch,
        PYTHONUNBUFFERED="1",
        RAY_health_check_initial_delay_ms="0",
        RAY_health_check_period_ms="1000",
    )
    USER.mkdir()
    (USER / "stalling.py").write_text(ALGORITHM)
    shutil.copy(RIVAL, USER / "rival.safetensors")
    (USER / "suite.toml").write_text(SUITE)
    seen = {"without_cluster": blitz("benchmark", "suite.toml", "--ray", ADDRESS).communicate()[1]}

    port = f"--port={ADDRESS.split(':')[1]}"
    start_node("head", "--head", port, "--include-dashboard=false", "--num-gpus=1")
    start_node("worker", f"--address={ADDRESS}")
    benchmark = blitz("benchmark", "suite.toml", "--out", "on-ray", "--ray", ADDRESS)
    wait_for(lambda: any(HOME.glob("seed*-on-worker")), benchmark)
    seed, _, seen["killed_in"] = next(HOME.glob("seed*-on-worker")).name.split("-")
    kill_node("worker")
    output(benchmark)
    seen["finished_in"] = next(HOME.glob(f"{seed}-on-head")).name.split("-")[-1]

    output(blitz("benchmark", "suite.toml", "--out", "here", "--workers", "1"))
    agents = "on-ray/runs/02-selfplay-2p-seed0", "random", "stalling:make"
    tournament = "tournament", *agents, "--matches", "50", "--json", "--no-plot"
    seen["tournament_on_ray"] = output(blitz(*tournament, "--ray", ADDRESS))
    seen["tournament_here"] = output(blitz(*tournament, "--workers", "1"))
    seen["gpu_processes"] = int(subprocess.check_output([sys.executable, "-c", ON_A_GPU]))
    (HOME / "seen.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    # Ray's sockets need a shorter path than a test's folder has.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        main(folder)
