"""`Position` and `describe`."""

import numpy as np
import pytest

import blitz_env
from blitz_env import Position, Rules, describe
from tables import DRAW, KNOCK, TAKE, patient_actions, play, rigged_env

HAND, TOP = "AH 9H 4C", "KH"
OTHERS = sorted(set(range(52)) - set(blitz_env.parse_cards([HAND, TOP])))


def assert_same(one, other):
    for key in ("observation", "action_mask"):
        assert one[key].dtype == other[key].dtype and one[key].tobytes() == other[key].tobytes()


@pytest.mark.parametrize(
    "options",
    [
        {"players": 2, "tokens": 1},
        {"players": 4, "tokens": 0, "max_laps": 2, "first_lap_knock": False},
        {"players": 5, "tokens": 0, "episode": "round"},
        {"players": 14, "tokens": 0},
    ],
    ids=str,
)
def test_real_observations_come_back_unchanged(options):
    env, rng = blitz_env.env(**options), np.random.default_rng(0)
    env.reset(seed=0)
    for turn in range(200):
        if not env.agents:
            env.reset()
        for agent in (env.agent_selection, env.possible_agents[turn % env.rules.players]):
            seen = env.observe(agent)
            assert_same(describe(seen).observe(env.rules), seen)
        seen, _, terminated, _, _ = env.last()
        env.step(None if terminated else patient_actions(seen["action_mask"], rng))


def test_a_forced_move_comes_back_too():
    seen = rigged_env("2C 3D 4S", "AH KH QH", tokens=0).last()[0]
    assert describe(seen).phase == "over"
    assert_same(describe(seen).observe(), seen)


def test_a_short_description_is_the_real_observation():
    env = rigged_env(HAND, "2C 3D 5S", "6C 7D 8S", then="KH 2D 2H")
    assert_same(Position("ah, 9♥, 4c", 37, players=3).observe(), env.observe("player_0"))
    play(env, DRAW)
    drawn = Position(f"{HAND} 2D", TOP, players=3, passed={0: TOP})
    assert_same(drawn.observe(), env.observe("player_0"))
    play(env, "2D", TAKE, "5S", KNOCK)
    told = Position(
        HAND,
        "5S",
        lap=1,
        tokens=[3, 3, 3],
        knocker=2,
        known={1: "2D"},
        discarded=["2D", "5S", None],
        passed={0: TOP, 2: ["5S"]},
    )
    assert_same(told.observe(), env.observe("player_0"))
    assert (told.buried, told.stock_size) == (("KH",), 41)
    assert str(describe(env.observe("player_0")["observation"].astype(np.float32))) == (
        "Hand: AH 9H 4C (worth 20)\n"
        "Top discard: 5S\n"
        "Turn: seat 0 to draw or take\n"
        "Turns you have had: 1\n"
        "Cards in the stock: 41\n"
        "Buried: KH\n"
        "Seat 0 (you): 3 tokens; discarded 2D; passed over KH\n"
        "Seat 1: 3 tokens; holds 2D; discarded 5S\n"
        "Seat 2: 3 tokens; dealt; knocked; passed over 5S"
    )


def test_a_taken_card_cannot_be_discarded():
    env = rigged_env(HAND, "2C 3D 5S", then=TOP)
    env.step(TAKE)
    assert_same(Position(f"{HAND} {TOP}", taken=TOP).observe(), env.observe("player_0"))


def test_what_is_left_out_follows_the_rules():
    assert describe(Position(HAND, TOP).observe(Rules(tokens=7))).tokens == (7, 7)
    assert Position(HAND, TOP, players=3, tokens=1).tokens == (1, 1, 1)
    knocked = Position(HAND, TOP, lap=1, knocker=1)
    assert describe(knocked.observe()).dealer == 1
    assert describe(knocked.observe(Rules(first_lap_knock=False))).dealer == 0
    assert describe(Position(HAND, TOP, players=4, knocker=2).observe()).dealer == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"discard_top": "AH"}, "AH cannot be both in your hand and the top discard"),
        ({"known": {1: "KH"}}, "KH cannot be both the top discard and held by seat 1"),
        ({"buried": "4C"}, "4C cannot be both in your hand and buried"),
        ({"hand": "AH AH 2C"}, "hand: The card AH is named twice"),
        ({"hand": "AH 2C"}, "hand has 2 cards"),
        ({"hand": "AH 2C 3C 4C", "to_act": 1}, "hand has 4 cards"),
        ({"hand": "AS KS QS"}, "worth 31"),
        ({"hand": "AS KS QS 2C", "taken": "2C", "discard_top": None}, "worth 31"),
        ({"known": {1: "AS KS QS"}, "lap": 5}, "Seat 1 holds AS KS QS, worth 31"),
        ({"known": {1: "2S 3S 4S 5S"}, "lap": 5}, "cannot be known to hold 4"),
        ({"known": {1: "2S 3S"}}, "cannot have taken 2 cards in 1 turn"),
        ({"known": {1: "2S"}, "knocker": 1}, "one a knock"),
        ({"known": {0: "2S"}}, "not in the hand"),
        ({"known": {2: "2S"}}, "A seat in known"),
        ({"known": "2S"}, "dict by seat"),
        ({"discarded": {0: "2S"}}, "cannot have discarded 1 card in 0 turns"),
        ({"discard_top": None}, "Give the top discard"),
        ({"discard_top": "2S 3S"}, "one card, not 2"),
        ({"hand": f"{HAND} 2S", "taken": "2S"}, "no top discard between"),
        ({"knocker": 0}, "cannot be the one to act"),
        ({"knocker": 1, "dealer": 1}, "has not had a turn"),
        ({"to_act": 1, "dealer": 1}, "lap cannot be 0"),
        ({"to_act": None}, "to_act must be a seat"),
        ({"tokens": [1, None, 1], "dealer": 1}, "Seat 1 is out"),
        ({"tokens": [1, None, 1], "passed": {1: "2S"}}, "Seat 1 is out"),
        ({"tokens": [None, 1, 1], "to_act": 1}, "Seat 0 is out"),
        ({"tokens": [1, None]}, "at least two"),
        ({"tokens": [1, 1], "players": 3}, "must list 3 seats"),
        ({"players": 17}, "players must be"),
        ({"lap": -1}, "lap must be"),
        ({"lap": 30}, "past the limit"),
        ({"buried": "2S 3S 4S"}, "3 cards cannot have been buried in 1 turn"),
        ({"buried": OTHERS[:45], "lap": 29}, "none is left in the stock"),
        ({"stock_size": 3}, "leave 45 cards in the stock, not 3"),
        ({"reshuffled": OTHERS[:5], "lap": 29}, "takes 45 cards, not 5"),
        ({"reshuffled": [*OTHERS[:44], TOP], "lap": 29}, "only 44 of the reshuffled"),
    ],
)
def test_an_impossible_position_is_explained(changes, message):
    with pytest.raises(ValueError, match=message):
        Position(**{"hand": HAND, "discard_top": TOP} | changes).observe()


@pytest.mark.parametrize(
    ("changes", "rules", "message"),
    [
        ({"knocker": 1}, Rules(first_lap_knock=False), "first turn"),
        ({"lap": 2}, Rules(max_laps=2), "max_laps=2"),
        ({"reshuffled": OTHERS[:45], "lap": 29}, Rules(empty_stock="showdown"), "Nothing is"),
        ({}, Rules(players=3), "2 players, and the rules say 3"),
    ],
)
def test_a_position_that_other_rules_forbid(changes, rules, message):
    position = Position(HAND, TOP, **changes)
    position.observe()
    with pytest.raises(ValueError, match=message):
        position.observe(rules)


def test_describe_refuses_what_is_no_observation():
    good = Position(HAND, TOP).observe()["observation"]
    for bad, message in [
        (good[None], "one observation"),
        (None, "one observation"),
        ({"obs": good}, "one observation"),
        (good[:-1], "no table has one"),
        (blitz_env.to_compact(good, np.ones(55))[0], "'compact' view"),
        (good / 2, "outside"),
        (good * np.nan, "outside"),
        (good * 0, "marks no phase"),
        ({"observation": good, "action_mask": [1]}, "mask of shape"),
    ]:
        with pytest.raises(ValueError, match=message):
            describe(bad)


def test_a_damaged_observation_is_refused_or_is_a_position_that_plays():
    good = Position(HAND, TOP, lap=2, known={1: "2S"}, discarded={1: "3S"}).observe()["observation"]
    refused = 0
    for index in range(len(good)):
        damaged = good.copy()
        damaged[index] ^= 1
        try:
            batch = blitz_env.sample_games(damaged, 1, seed=0)
        except ValueError:
            refused += 1
        else:
            assert np.array_equal(batch.observe(0)[0], damaged)
    assert refused > 0.8 * len(good)


def test_three_of_a_kind_is_given_no_worth_since_that_depends_on_the_rules():
    assert str(Position("7C 7D 7H", "2S")).startswith("Hand: 7H 7D 7C (three of a kind)\n")
