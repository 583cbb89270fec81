"""Advice against the champion's own play: python benchmarks/advice.py

It shows how often the first move is the champion's, and how far the chance of the match that is
worked out from the lives left is from the share of matches that champions win from there.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import blitz_agents
import blitz_env
from blitz_agents.internal import MatchOdds

MATCHES, POSITIONS, FEWEST_VISITS, HINT_BUDGET = 3000, 60, 1000, 40_000


def agreement(record: Path, rules: blitz_env.Rules) -> str:
    seen = blitz_env.load_dataset(record).observations
    gains = []
    for row in np.random.default_rng(0).choice(len(seen), POSITIONS, replace=False):
        moves = blitz_agents.advise(blitz_env.describe(seen[row]), rules=rules, budget=HINT_BUDGET)
        own = max(moves, key=lambda move: move.probability)
        gains.append(moves[0].win_chance - own.win_chance)
    same, most = gains.count(0), 100 * max(gains)
    return f"the champion's move is first in {same} of {POSITIONS}; largest gain {most:.1f} points"


def standings(rules: blitz_env.Rules) -> Iterator[tuple[np.ndarray, int]]:
    """The lives by seat after each round of whole matches, with the seat that went on to win."""
    batch, fields = blitz_env.BatchEnv(MATCHES, rules=rules, seed=0), blitz_env.layout(rules)
    champion, step = blitz_agents.load("champion", rules), batch.reset()
    playing = np.ones(MATCHES, bool)
    passed: dict[int, list[np.ndarray]] = defaultdict(list)
    while playing.any():
        actions = step.action_mask.argmax(1)
        actions[playing] = champion.act(step.observation[playing], step.action_mask[playing])
        step = batch.step(actions)
        for game in np.flatnonzero(step.round_over & playing).tolist():
            if step.done[game]:
                yield from ((lives, int(step.rewards[game].argmax())) for lives in passed[game])
            else:
                seen = step.observation[game]
                lives = seen[fields["tokens"]] + seen[fields["in_play"]]
                passed[game].append(np.roll(lives, step.seat[game]))
        playing &= ~step.done


def calibration(rules: blitz_env.Rules) -> str:
    results = defaultdict(list)  # by a seat's lives, then the others' in order
    for lives, winner in standings(rules):
        for seat in np.flatnonzero(lives):
            results[lives[seat], *sorted(np.delete(lives, seat))].append(seat == winner)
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
            print(f"{players} players: {calibration(rules)}", flush=True)


if __name__ == "__main__":
    main()
