"""Transcripts that pin v0. `python tests/transcripts.py` writes them anew.

Each has the moves of a batch of two games and what came back: a digest of all that is whole
numbers, the rewards, and a weighted sum of each compact observation, which allows for rounding.
"""

import hashlib
import json
import random
from pathlib import Path

import numpy as np

import blitz_env

FOLDER = Path(__file__).parent / "data" / "transcripts"
GAMES, STEPS, KNOCK_WEIGHT = 2, 80, 0.3
SETTINGS = {
    "two-players": {"seed": 0, "tokens": 1},
    "house-rules": {
        "seed": 1,
        "players": 4,
        "tokens": 0,
        "three_of_a_kind": 30.5,
        "knocker_penalty": 1,
        "knocker_safe_in_tie": False,
        "first_lap_knock": False,
        "empty_stock": "showdown",
        "max_laps": 3,
        "reward": "round",
    },
    "reshuffles": {"seed": 2**40, "players": 16, "episode": "round"},
}


def outcome(cards, compact):
    """One step of the same games in both views."""
    whole = [cards.observation, cards.action_mask, compact.action_mask, cards.seat]
    whole += [cards.terminated, cards.round_over, cards.done]
    digest = hashlib.sha256(b"".join(each.astype(np.int8).tobytes() for each in whole))
    weights = 1 + np.arange(compact.observation.shape[1]) * 37 % 211 / 211
    return {
        "digest": digest.hexdigest()[:12],
        "compact": (compact.observation @ weights).round(4).tolist(),
        "rewards": cards.rewards.astype(float).round(4).tolist() if cards.rewards.any() else 0,
    }


def replay(settings, choose):
    """Each step's actions and outcome, starting with the reset."""
    cards, compact = (
        blitz_env.BatchEnv(GAMES, view=view, **settings) for view in ("cards-v0", "compact-v0")
    )
    step = cards.reset()
    yield {"actions": None, **outcome(step, compact.reset())}
    for _ in range(STEPS):
        actions = choose(step.action_mask)
        short = compact.step(blitz_env.actions_to_compact(step.observation, actions))
        step = cards.step(actions)
        yield {"actions": actions, **outcome(step, short)}


def write(name):
    rng, weights = random.Random(0), np.array([1, 1, KNOCK_WEIGHT] + [1] * 52)

    def choose(masks):
        return [rng.choices(range(55), mask * weights)[0] for mask in masks]

    lines = [{"version": 1, "settings": SETTINGS[name]}, *replay(SETTINGS[name], choose)]
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / f"{name}.jsonl").write_text(text)


if __name__ == "__main__":
    for each in SETTINGS:
        write(each)
