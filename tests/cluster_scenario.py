"""A head, a worker that is killed in mid-job, and a benchmark. `test_cluster.py` runs this."""

import fcntl
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

ADDRESS = "127.0.0.1:6399"
HOME = Path.cwd()
USER = HOME / "user"
ALGORITHM = f"""
import os, pathlib, time
import numpy as np
from blitz_agents import Policy

def train(run):
    node = os.environ.get("NODE", "here")
    pathlib.Path({str(HOME)!r}, f"seed{{run.seed}}-on-{{node}}").touch()
    if node == "worker":
        time.sleep(600)
    return Policy([(np.random.default_rng(run.seed).normal(size=(7, 192)), np.zeros(7))])
"""
SUITE = """
steps = 500
seeds = [0, 1]
matches = 40
cross_play_matches = 20
curve_points = 1
curve_matches = 10
algorithms = ["stalling:train", { algo = "selfplay", games = 32, rollout = 4, hidden = [8] }]
"""
# A node gets its own processes, to be killed all at once, and the user's folder is hidden from it.
NODE = ["unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-c"]
NODE += [f'mount -t tmpfs hidden "{USER}" && exec "$@"', "node"]


def only_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Not in a namespace of its own"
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
    return node


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, f"{process.args} ended early"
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


def main():
    only_loopback()
    os.environ.update(
        RAY_USAGE_STATS_ENABLED="0",
        PYTHONUNBUFFERED="1",
        RAY_health_check_initial_delay_ms="0",
        RAY_health_check_period_ms="1000",
    )
    # Ray's sockets need a short path, which a test's folder is not. This one is private.
    subprocess.run(["mount", "-t", "tmpfs", "ray", "/mnt"], check=True)
    os.environ["RAY_TMPDIR"] = "/mnt"
    USER.mkdir()
    (USER / "stalling.py").write_text(ALGORITHM)
    (USER / "suite.toml").write_text(SUITE)
    seen = {"without_cluster": blitz("benchmark", "suite.toml", "--ray", ADDRESS).communicate()[1]}

    start_node("head", "--head", f"--port={ADDRESS.split(':')[1]}", "--include-dashboard=false")
    worker = start_node("worker", f"--address={ADDRESS}")
    benchmark = blitz("benchmark", "suite.toml", "--out", "on-ray", "--ray", ADDRESS)
    wait_for(lambda: any(HOME.glob("seed*-on-worker")), benchmark)
    seed, _, seen["killed_in"] = next(HOME.glob("seed*-on-worker")).name.split("-")
    worker.send_signal(signal.SIGKILL)
    output(benchmark)
    seen["finished_in"] = next(HOME.glob(f"{seed}-on-head")).name.split("-")[-1]

    output(blitz("benchmark", "suite.toml", "--out", "here", "--workers", "1"))
    agents = "on-ray/runs/02-selfplay-2p-seed0", "random", "greedy"
    tournament = "tournament", *agents, "--matches", "50", "--json", "--no-plot"
    seen["tournament_on_ray"] = output(blitz(*tournament, "--ray", ADDRESS))
    seen["tournament_here"] = output(blitz(*tournament, "--workers", "1"))
    (HOME / "seen.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    main()
