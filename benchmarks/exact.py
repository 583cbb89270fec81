"""Checks exact answers against known values, and times them against OpenSpiel's.

python benchmarks/exact.py          uniform play on `medium`, and the ratio of speeds
python benchmarks/exact.py --solve  also solves `small`, and plays a best response out
"""

import resource
import sys
import time

import blitz_agents
from blitz_env import Rules

UNIFORM = {"tiny": 0.366555060, "small": 0.558700305, "medium": 0.534027912}
SMALL_VALUE = 0.079267


def ours(game: str) -> tuple[int, float]:
    """The information states and the processor seconds of one evaluation of uniform play."""
    start = time.process_time()
    result = blitz_agents.exploitability("random", Rules.named(game), workers=1)
    seconds = time.process_time() - start
    print(f"{game}: {result.value:.9f}, {result.information_states:,} states, {seconds:.2f} s")
    assert abs(result.value - UNIFORM[game]) < 1e-8
    return result.information_states, seconds


def openspiel_on_tiny() -> float:
    from open_spiel.python import policy
    from open_spiel.python.algorithms import exploitability

    from blitz_env.openspiel import load_game

    game, start = load_game(Rules.named("tiny")), time.process_time()
    value = exploitability.exploitability(game, policy.UniformRandomPolicy(game))
    seconds = time.process_time() - start
    print(f"OpenSpiel on tiny: {value:.9f}, {seconds:.1f} s")
    assert abs(value - UNIFORM["tiny"]) < 1e-8
    return seconds


def solve_small() -> None:
    rules, start = Rules.named("small"), time.process_time()
    solution = blitz_agents.solve(rules, workers=1)
    print(
        f"small solved to {solution.exploitability:.2e}, value {solution.game_value:.6f}, "
        f"{solution.iterations} iterations, {time.process_time() - start:.0f} s"
    )
    assert abs(solution.game_value - SMALL_VALUE) < 1e-5
    result = blitz_agents.exploitability("threshold", rules, workers=1)
    played = blitz_agents.evaluate(result.best_response, episode="round", matches=200_000)
    mean, (low, high) = played.mean_reward, played.interval
    print(f"threshold: {result.value:.4f} exactly, {mean:.4f} played out ({low:.4f} to {high:.4f})")


def main() -> None:
    blitz_agents.exploitability("random", Rules.named("tiny"))  # compiles
    (tiny_states, _), _, (states, seconds) = map(ours, UNIFORM)
    unit = 1 if sys.platform == "darwin" else 1024
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6:.0f} MB")
    ratio = (openspiel_on_tiny() / tiny_states) / (seconds / states)
    print(f"For each information state, Blitz on medium is {ratio:,.0f} times as fast")
    if "--solve" in sys.argv:
        solve_small()


if __name__ == "__main__":
    main()
