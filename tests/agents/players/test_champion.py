from pathlib import Path

import numpy as np
import pytest

import blitz_agents
import blitz_env
from blitz_env import Position, Rules
from blitz_train._migrations.settings import with_earlier_defaults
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
        stored = with_earlier_defaults(blitz_agents.load(file).settings)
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


class KeepsThreeOfAKind:
    """The champion, made to take the third of a kind and to throw the fourth card."""

    def __init__(self, rules):
        self.champion, self.at = blitz_agents.load("champion", rules), blitz_env.layout(rules)

    def act(self, observations, masks):
        hand, top = (observations[:, self.at[name]] for name in ("hand", "discard_top"))
        of_its_rank = np.tile(hand.reshape(-1, 4, 13).sum(1), 4)
        takes = masks[:, 1] & ((of_its_rank == 2) & (top == 1)).any(1)
        spare = masks[:, 3:] & (of_its_rank == 1) & (of_its_rank == 3).any(1, keepdims=True)
        own = self.champion.act(observations, masks)
        return np.select([takes, spare.any(1)], [1, 3 + spare.argmax(1)], own)


@pytest.mark.parametrize(("worth", "pack"), [(30, None), (30.5, "piquet")])
def test_it_does_not_lose_to_itself_made_to_keep_three_of_a_kind(worth, pack):
    rules = Rules(three_of_a_kind=worth, pack=pack)
    result = blitz_agents.evaluate("champion", KeepsThreeOfAKind(rules), rules=rules, matches=1500)
    assert result.win_rate > 0.47


@pytest.mark.parametrize("players", [2, 3, 6])
@pytest.mark.parametrize("worth", [30, 30.5])
@pytest.mark.parametrize(
    ("hand", "top", "move"),
    [
        ("4C 4D 4H KS", "9D", "discard KS"),
        ("QC QD QH AH", "3S", "discard AH"),
        ("9C 9D 9S 2H", "KC", "discard 2H"),
        ("7C 7D 2S", "7H", "take"),
    ],
)
def test_it_takes_and_keeps_three_of_a_kind(hand, top, move, worth, players):
    rules = Rules(players=players, three_of_a_kind=worth)
    seen = Position(hand, top, players=players, lap=1).observe(rules).values()
    (chances,) = blitz_agents.load("champion", rules).probabilities(*(part[None] for part in seen))
    assert blitz_env.action_name(chances.argmax()) == move and chances.max() > 0.9


def test_only_the_newest_reads_the_view_that_follows_the_rules():
    views = [blitz_agents.load(f"champion-v{version}").policy_for(2).view for version in (0, 1)]
    assert views == ["compact-v0", "compact-v1"]


def test_advice_is_to_take_the_third_of_a_kind():
    position, rules = Position("7C 7D 2S", "7H", lap=1), Rules(three_of_a_kind=30.5)
    assert blitz_agents.advise(position, rules=rules, budget=5000)[0].move == "take"


def test_a_learner_meets_the_champion_that_keeps_three_of_a_kind():
    from blitz_train._algorithms.shared.opponents import is_mlp

    games = Rules(), Rules(three_of_a_kind=30)
    assert [is_mlp(blitz_agents.load("champion-v1", rules), 2) for rules in games] == [True, False]
