from pathlib import Path

import numpy as np
import pytest

import blitz_agents
import blitz_env
from blitz_env import Position, Rules
from blitz_train._runs.plan import read_toml

RECIPES = Path(__file__).parents[3] / "train" / "recipes"
FILES = sorted((Path(blitz_agents.__file__).parent / "champions").rglob("*.safetensors"))


@pytest.mark.parametrize(
    ("name", "players", "matches", "least"),
    [
        ("champion-v0", 2, 4000, 0.64),
        ("champion", 2, 4000, 0.61),  # which never trained against it
        ("champion", 4, 2000, 0.35),
        ("champion", 16, 480, 0.08),
    ],
)
def test_it_beats_threshold(name, players, matches, least):
    assert blitz_agents.evaluate(name, players=players, matches=matches).win_rate > least


def test_the_files_are_small_and_come_from_the_recipes():
    assert FILES and sum(file.stat().st_size for file in FILES) < 8e6
    for file in FILES:
        version = "" if file.parent.name == "v0" else f"{file.parent.name}-"
        recipe = read_toml(RECIPES / f"{version}{file.stem}.toml")
        stored = blitz_agents.load(file).settings
        stored |= stored["rules"] | stored["options"]
        assert stored["steps_done"] >= recipe["steps"] and recipe.items() <= stored.items()


def test_the_newest_samples_and_the_first_does_not():
    newest, first = map(blitz_agents.load, ("champion", "champion-v0"))
    assert (newest.name, newest.deterministic, first.deterministic) == ("champion-v1", False, True)


def test_no_recipe_of_v1_trains_against_another_agent():
    recipes = {f"runs/{file.stem}": read_toml(file) for file in RECIPES.glob("v1-*.toml")}
    assert recipes
    for recipe in recipes.values():
        assert recipe.get("start_from") in {None, *recipes}
        assert "opponents" not in recipe
        assert recipe["against"] == "champion-v0"  # not even its curve looks at a yardstick


def test_the_last_two_of_a_table_play_as_a_duel():
    duel = Position("KH 9H 2H", "3D", tokens=[1, 2]).observe()
    last_two = Position("KH 9H 2H", "3D", tokens=[1, None, 2, None]).observe()
    chances = [
        blitz_agents.load("champion").probabilities(*(part[None] for part in seen.values()))
        for seen in (duel, last_two)
    ]
    np.testing.assert_array_equal(*chances)


def test_a_result_says_when_the_rules_are_new_to_it():
    assert not blitz_agents.evaluate("champion", "champion", players=3, matches=3).made_for
    result = blitz_agents.evaluate("champion", players=3, knocker_penalty=1, matches=3)
    assert result.made_for == {"champion-v1": Rules(players=3)}


def test_it_can_sample():
    step = blitz_env.BatchEnv(2000, seed=0).reset()
    first, again, other, likeliest = (
        blitz_agents.load("champion", seed=seed, deterministic=greedy).act(
            step.observation, step.action_mask
        )
        for seed, greedy in ((1, False), (1, False), (2, False), (2, True))
    )
    assert (first == again).all() and (first != other).any() and (other != likeliest).any()


def test_a_copy_that_plays_its_likeliest_move_leaves_the_original_sampling():
    sampling = blitz_agents.load("champion")
    fixed = blitz_agents.load(sampling, deterministic=True)
    step = blitz_env.BatchEnv(500, seed=0).reset()
    seen = step.observation, step.action_mask
    likeliest = sampling.probabilities(*seen).argmax(1)
    assert (fixed.act(*seen) == likeliest).all() and (sampling.act(*seen) != likeliest).any()


def test_it_tells_its_networks_apart_by_the_players_still_in():
    champion = blitz_agents.load("champion-v0")
    for players in range(2, 17):
        tokens = [1] * players + [None] * (16 - players)
        seen = [part[None] for part in Position("KH 9H 2H", "3D", tokens=tokens).observe().values()]
        expected = champion.policy_for(players).probabilities(*seen)
        np.testing.assert_array_equal(champion.probabilities(*seen), expected)
    assert len({champion.policy_for(players) for players in (2, 4, 5)}) == 3
