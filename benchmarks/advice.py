"""Advice against the champion's own play: python benchmarks/advice.py

It shows how often the first move is the champion's, and how far the chance of the match that is
worked out from the lives left is from the share of matches that champions win from there.
"""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

import blitz_agents
import blitz_env
from blitz_agents.internal import MatchOdds

MATCHES, POSITIONS, FEWEST_VISITS, HINT_BUDGET = 3000, 60, 1000, 4_000_000


def agreement(record: Path, rules: blitz_env.Rules) -> str:
    seen = blitz_env.load_dataset(record).observations
    gains = []
    for row in np.random.default_rng(0).choice(len(seen), POSITIONS, replace=False):
        moves = blitz_agents.advise(blitz_env.describe(seen[row]), rules=rules, budget=HINT_BUDGET)
        own = max(moves, key=lambda move: move.probability)
        gains.append(moves[0].win_chance - own.win_chance)
    same, most = gains.count(0), 100 * max(gains)
    return f"the champion's move is first in {same} of {POSITIONS}; largest gain {most:.1f} points"


def calibration(record: Path, rules: blitz_env.Rules) -> str:
    results = defaultdict(list)  # by a seat's lives, then the others' in order
    for match in blitz_env.read_matches(record):
        lives = np.full(rules.players, rules.tokens + 1)
        for played in match.rounds[:-1]:
            lives -= played.losses
            for seat in np.flatnonzero(lives):
                results[lives[seat], *sorted(np.delete(lives, seat))].append(seat == match.winner)
    common = {lives: np.mean(won) for lives, won in results.items() if len(won) >= FEWEST_VISITS}
    chances = MatchOdds(rules.tokens).chances(np.array(list(common)))[0][:, 0]
    errors = 100 * np.abs(chances - list(common.values()))
    return f"{len(errors)} standings: off by {errors.mean():.1f} points, at most {errors.max():.1f}"


def main() -> None:
    for players in (2, 4):
        with tempfile.TemporaryDirectory() as folder:
            record, rules = Path(folder, "matches.jsonl"), blitz_env.Rules(players=players)
            blitz_agents.evaluate(
                "champion", "champion", rules=rules, matches=MATCHES, record=record
            )
            print(f"{players} players: {agreement(record, rules)}", flush=True)
            print(f"{players} players: {calibration(record, rules)}", flush=True)


if __name__ == "__main__":
    main()
