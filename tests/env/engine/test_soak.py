"""The soak and fairness scripts, at a small size, and that their checks can fail."""

import importlib.util
import sys
from pathlib import Path

import numpy as np
import pytest

import blitz_env


def load(name):
    path = Path(__file__).parents[3] / "benchmarks" / f"{name}.py"
    spec = importlib.util.spec_from_file_location(name, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


soak, fairness = load("soak"), load("fairness")


def test_a_short_soak(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["soak.py", "--decisions", "768000"])
    soak.main()
    out = capsys.readouterr().out
    assert "768,000 decisions\n" in out and "MB resident" in out and "Every invariant held" in out
    assert " 0 reshuffles" not in out and " 0 episodes" not in out


def test_the_full_soak_covers_every_table_size_under_every_mix_of_rules():
    tables = soak.tables(np.random.default_rng(0))
    mixes = {tuple(table[name] for name in ("players", *soak.HOUSE_RULES)) for table in tables}
    assert len(mixes) == 15 * 48


def flip(array, index):
    array[index] = not array[index]


def give_31(game, step):
    game["seats"]["hand"][(game["turn"] + 1) % 2] = 0b111 << 10


@pytest.mark.parametrize(
    ("fault", "damage"),
    [
        (soak.CARDS, lambda game, step: game["stock"].put(0, game["stock"][1])),
        (soak.HANDS, lambda game, step: game["seats"]["hand"].put(0, 1)),
        (soak.MISSED_BLITZ, give_31),
        (soak.TURN, lambda game, step: flip(step.seat, 0)),
        (soak.STOCK, lambda game, step: game.__setitem__("reshuffled", 1)),
        (soak.MASK, lambda game, step: flip(step.action_mask[0], 54)),
        (soak.OBSERVATION, lambda game, step: flip(step.observation[0], 0)),
        (soak.LIVES, lambda game, step: game["seats"]["lives"].put(0, 3)),
        (soak.LIVES, lambda game, step: flip(step.terminated[0], 1)),
        (soak.REWARDS, lambda game, step: flip(step.rewards[0], 1)),
    ],
)
def test_the_soak_notices(fault, damage):
    class Faulty(blitz_env.BatchEnv):
        def step(self, actions):
            step = super().step(actions)
            damage(self._set.games[0], step)
            return step

    with pytest.raises(soak.BrokenInvariantError, match=f"{soak.FAULTS[fault]}: game 0, step 1"):
        soak.play_table(Faulty(4, seed=0), 5, np.random.default_rng(0), np.zeros(5, np.int64))


def test_deals_and_reshuffles_are_fair(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["fairness.py", "--games", "20000"])
    fairness.main()
    assert len(capsys.readouterr().out.splitlines()) == 2 + 7


@pytest.mark.parametrize("flaw", [None, "swap with any card", "never stay in place"])
def test_the_fairness_test_tells_a_shuffle_from_its_classic_mistakes(flaw):
    rng, rows = np.random.default_rng(0), np.arange(20_000)
    decks = np.tile(np.arange(52), (len(rows), 1))
    for last in range(51, 0, -1):
        bound = {None: last + 1, "swap with any card": 52, "never stay in place": last}[flaw]
        other = rng.integers(bound, size=len(rows))
        decks[rows, last], decks[rows, other] = decks[rows, other], decks[rows, last]
    result = fairness.uniform_orders("", fairness.tally(decks, np.arange(52), 52))
    assert result.fair == (flaw is None)
