"""What all environments have in common: games that should differ do, and each knows its game."""

import dataclasses
import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import blitz_env
import blitz_train
from tables import rig

SINGLE = {
    "aec": blitz_env.env,
    "parallel": blitz_env.parallel_env,
    "gymnasium": lambda **options: gymnasium.make("Blitz-v1", **options).unwrapped,
}
BATCHED = {
    "batch": lambda **options: blitz_env.BatchEnv(2, **options),
    "vector": lambda **options: gymnasium.make_vec("Blitz-v1", 2, **options),
    "sb3": lambda **options: blitz_train.make_vec_env(2, **options),
}
ALL = SINGLE | BATCHED
SOLUTION = str(Path(__file__).parents[2] / "data" / "solution-v1.safetensors")  # of "tiny"


class Reseeded:
    seed = None

    def reseed(self, seed):
        self.seed = seed

    def act(self, observations, masks):
        return masks.argmax(1)


def reset_copies(env):
    copies = [pickle.loads(pickle.dumps(env)) for _ in range(2)]
    for each in copies:
        each.reset()
    return copies


def deal_alike(env):
    return np.array_equal(*(each.state() for each in reset_copies(env)))


@pytest.mark.parametrize("kind", ALL)
def test_an_environment_that_nobody_seeded_draws_its_seed_at_its_first_reset(kind):
    env = ALL[kind]()
    assert not deal_alike(env)
    env.reset()
    assert deal_alike(env)


@pytest.mark.parametrize("kind", ["gymnasium", "vector"])
def test_a_look_at_gymnasiums_generator_seeds_nothing(kind):
    env = ALL[kind]()
    env.np_random.random()
    assert not deal_alike(env)


@pytest.mark.parametrize("kind", BATCHED)
def test_copies_of_a_seeded_environment_deal_alike(kind):
    assert deal_alike(BATCHED[kind](seed=0))


@pytest.mark.parametrize("kind", ["gymnasium", "vector", "sb3"])
def test_the_opponents_of_unseeded_copies_differ_too(kind):
    first, second = reset_copies(ALL[kind](opponents=Reseeded()))
    assert first.opponents.seed != second.opponents.seed


def test_a_batch_refuses_a_deck_for_each_game_and_takes_a_list_of_cards():
    batch, options = blitz_env.BatchEnv(2), rig("2C 3D 4H", "5C 6D 7H")
    with pytest.raises(ValueError, match="must be one deck, which every game gets"):
        batch.reset(options={"deck": ["AS 2C KS", "AH 5C KH"]})
    step = batch.reset(options=options | {"deck": blitz_env.parse_cards(options["deck"])})
    assert [set(blitz_env.describe(row).hand) for row in step.observation] == [
        {"2C", "3D", "4H"}
    ] * 2


@pytest.mark.parametrize("kind", ALL)
def test_an_environment_names_its_view_with_the_version(kind):
    assert ALL[kind](view="history").view == "history-v0"


@pytest.mark.parametrize("kind", ["aec", "parallel", "gymnasium", "vector", "sb3"])
def test_the_opponents_own_game_is_played_unless_another_is_named(kind):
    tiny, opponents = blitz_env.Rules.named("tiny"), {1: SOLUTION}
    assert ALL[kind](opponents=opponents).rules == tiny
    assert ALL[kind](opponents=opponents, tokens=1).rules == dataclasses.replace(tiny, tokens=1)
    with pytest.raises(ValueError, match="plays only with"):
        ALL[kind](opponents=opponents, rules=blitz_env.Rules())
    with pytest.raises(TypeError, match="oponents"):
        ALL[kind](opponents=opponents, oponents=None)
