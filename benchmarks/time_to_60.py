"""Seconds of training until 60% against `threshold`: python benchmarks/time_to_60.py [CAP]

The default self-play run, against MaskablePPO set up the usual way: `DummyVecEnv`, the cards view
and default settings. Evaluating is off the clock for both. MaskablePPO stops after CAP seconds.
"""

import contextlib
import sys
import tempfile
import time

from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

import blitz_agents
import blitz_train

TARGET, MATCHES, SEEDS = 0.6, 10_000, (0, 1, 2)
CAP_SECONDS, SECONDS_BETWEEN_CHECKS, ENVIRONMENTS = 600, 30, 8


def self_play(seed: int) -> float:
    """The first point of the curve whose whole interval is above the target."""
    reached = []

    def watch(now: blitz_train.Progress) -> None:
        if now.point and now.point.interval[0] >= TARGET:
            reached.append(now.point)
            raise StopIteration

    with tempfile.TemporaryDirectory() as out, contextlib.suppress(StopIteration):
        blitz_train.train(out=out, seed=seed, curve_matches=MATCHES, progress=watch)
    (point,) = reached
    print(f"selfplay, seed {seed}: {point.win_rate:.1%} after {point.seconds:.1f} s", flush=True)
    return point.seconds


def usual_maskable_ppo(cap: float) -> tuple[float, bool]:
    """Its seconds, and whether it got there. Its win rate alone need reach the target."""
    env = make_vec_env("blitz_env:Blitz-v0", ENVIRONMENTS, seed=0)
    model, seconds, checks = MaskablePPO("MlpPolicy", env, seed=0), 0.0, 1
    while seconds < cap:
        start = time.perf_counter()
        model.learn(model.n_steps * ENVIRONMENTS, reset_num_timesteps=False)
        seconds += time.perf_counter() - start
        if seconds >= checks * SECONDS_BETWEEN_CHECKS:
            checks += 1
            wins = blitz_agents.evaluate(blitz_agents.from_sb3(model), matches=MATCHES).win_rate
            steps = f"{model.num_timesteps:,} steps"
            print(f"MaskablePPO: {wins:.1%} after {seconds:.0f} s, {steps}", flush=True)
            if wins >= TARGET:
                return seconds, True
    return seconds, False


if __name__ == "__main__":
    slowest = max(map(self_play, SEEDS))
    theirs, reached = usual_maskable_ppo(float(sys.argv[1]) if sys.argv[1:] else CAP_SECONDS)
    print(f"Self-play's slowest seed is {'' if reached else 'over '}{theirs / slowest:.0f}× sooner")
