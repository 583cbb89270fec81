"""The worked cases of the rules, and how cards and rules are written."""

import dataclasses
import itertools

import numpy as np
import pytest

import blitz_env
import referee
from blitz_env import Rules, action_name, card_name, hand_value, parse_cards
from tables import DRAW, KNOCK, TAKE, discard, legal, play, rigged_env, stock_of

HANDS = {
    19: ["10C 9C 2D"],
    20: ["KC QC 2H", "KD QD 2S", "KH QH 3S"],
    25: ["10C 9C 6C"],
    28: ["KS QS 8S"],
}
JUNK = "3C 3D 3H 4C 4D 4H"


def pass_turn(env):
    """Draw, and throw that card back."""
    env.step(DRAW)
    held = legal(env)
    env.step(next(discard(card) for card in JUNK.split()[::-1] if discard(card) in held))


def showdown(values, **options):
    """Seat 0 knocks, and the others keep their hands."""
    hands = [HANDS[value][values[:seat].count(value)] for seat, value in enumerate(values)]
    env = rigged_env(*hands, then=JUNK, **options)
    env.step(KNOCK)
    for _ in values[1:]:
        pass_turn(env)
    assert (env.rounds[0].values, env.rounds[0].knocker) == (values, 0)
    return env


@pytest.mark.parametrize(
    ("hand", "value"),
    [("A♣ 6♠ 4♠", 11), ("8♥ K♣ 5♠", 10), ("A♥ K♥ 2♠", 21), ("Q♣ J♣ K♣", 30), ("7♣ 7♦ 7♥", 7)],
)
def test_hand_values(hand, value):
    assert hand_value(hand) == referee.hand_value(parse_cards(hand)) == value


def test_three_of_a_kind_is_one_rank():
    assert hand_value("7C 7D 7H", three_of_a_kind=30.5) == 30.5
    assert hand_value("7C 7D 7H", Rules(three_of_a_kind=30)) == 30
    assert hand_value("KC QD JH", three_of_a_kind=30.5) == 10
    assert hand_value("QC JC KC", three_of_a_kind=30.5) == 30


def test_all_hands():
    hands = list(itertools.combinations(range(52), 3))
    values = list(map(hand_value, hands))
    assert (len(values), sum(values), values.count(31)) == (22_100, 289_244, 24)
    assert values == list(map(referee.hand_value, hands))


@pytest.mark.parametrize(
    ("values", "house", "losses"),
    [
        ([25, 20, 28], {}, [0, 1, 0]),
        ([25, 20, 20], {}, [0, 1, 1]),
        ([20, 20, 28], {}, [0, 1, 0]),
        ([20, 20, 20], {}, [0, 1, 1]),
        ([19, 20, 28], {}, [2, 0, 0]),
        ([19, 20, 28], {"knocker_penalty": 1}, [1, 0, 0]),
        ([20, 20, 28], {"knocker_safe_in_tie": False}, [1, 1, 0]),
        ([19, 20, 28], {"tokens": 0}, [1, 0, 0]),
        ([20, 20, 20], {"knocker_safe_in_tie": False, "tokens": 0}, [0, 0, 0]),
    ],
)
def test_showdowns(values, house, losses):
    (only,) = showdown(values, **house).rounds
    assert (only.ending, only.losses) == ("knock", losses)


@pytest.mark.parametrize(("tokens", "out"), [(0, True), (1, True), (2, False)])
def test_a_loss_of_two_takes_two_lives(tokens, out):
    assert showdown([19, 20, 28], tokens=tokens).terminations["player_0"] is out


def test_a_void_round_passes_the_deal():
    env = showdown([20, 20, 20], knocker_safe_in_tie=False, tokens=0)
    assert not any(env.terminations.values())
    assert env.agent_selection == "player_1"


@pytest.mark.parametrize(("bonus", "losses"), [(None, [2, 0]), (30, [0, 1]), (30.5, [0, 1])])
def test_three_of_a_kind_against_thirty(bonus, losses):
    env = rigged_env("7C 7D 7H", "KS QS JS", then=JUNK, three_of_a_kind=bonus)
    env.step(KNOCK)
    pass_turn(env)
    assert (env.rounds[0].values, env.rounds[0].losses) == ([bonus or 7, 30], losses)


def test_the_half_point_beats_a_knocker_with_thirty():
    env = rigged_env("KS QS JS", "7C 7D 7H", then=JUNK, three_of_a_kind=30.5)
    env.step(KNOCK)
    pass_turn(env)
    assert env.rounds[0].losses == [2, 0]


def test_a_31_ends_the_last_turns():
    env = rigged_env("10C 9C 2D", "AH KH 2S", "KS QS 8S", then="QH")
    play(env, KNOCK, TAKE, "2S")
    (only,) = env.rounds
    assert (only.ending, only.values, only.losses) == ("blitz", [19, 31, 28], [1, 0, 1])


def test_all_who_are_dealt_31_are_safe():
    assert rigged_env("AH KH QH", "AS KS QS", "10C 2C 3D").rounds[0].losses == [0, 0, 1]
    assert rigged_env("AH KH QH", "AS KS QS").rounds[0].losses == [0, 0]


def test_four_cards_are_never_scored():
    env = rigged_env("5S 7S 9S", "2C 3D 4H", then="2D 10S")
    play(env, DRAW, "5S")
    assert not env.rounds
    env = rigged_env("AS KS 2C", "2H 3D 4H", then="2D QS")
    play(env, DRAW, "AS")
    assert not env.rounds


def test_cards_go_out_one_at_a_time_from_the_dealers_left():
    env = blitz_env.env(players=4)
    env.reset(seed=0, options={"deck": range(12), "dealer": 1, "tokens": [3, 0, 1, None]})
    state, at = env.state(), blitz_env.state_layout(env.rules)
    hands = [np.flatnonzero(hand).tolist() for hand in state[at["hands"]].reshape(4, 52)]
    assert hands == [[1, 4, 7], [2, 5, 8], [0, 3, 6], []]
    assert state[at["discard_top"]].argmax() == 9
    assert stock_of(state, env.rules)[:2] == [10, 11]
    assert env.agent_selection == "player_2"


def test_last_turns_run_past_the_lap_limit():
    env = rigged_env("10C 9C 2D", "KS QS 8S", then=JUNK, max_laps=1)
    pass_turn(env)
    env.step(KNOCK)
    assert not env.rounds and legal(env) == [DRAW, TAKE]
    pass_turn(env)
    assert env.rounds[0].ending == "knock"


@pytest.mark.parametrize(("first", "ending"), [([KNOCK], "knock"), ([], "showdown")])
def test_an_empty_stock_can_end_the_round(first, ending):
    env = blitz_env.env(players=16, empty_stock="showdown")
    env.reset(seed=0, options={"deck": range(52)})
    play(env, *first)
    for drawn in (49, 50, 51):
        assert not env.rounds
        play(env, DRAW, 3 + drawn)
    assert env.rounds[0].ending == ending


def test_card_numbers_and_spellings():
    assert " ".join(map(card_name, (0, 8, 12, 13, 26, 51))) == "2C 10C AC 2D 2H AS"
    for spelling in ("AS", "as", "A♠", "a♠\ufe0f", " As ", 51, "51", np.int8(51), np.array(51)):
        assert parse_cards(spelling) == [51]
    for spelling in ("10h 2c", "Th,2C", "tH ,\t2♣", ["10♥", 0], np.array([34, 0])):
        assert parse_cards(spelling) == [34, 0]
    assert [action_name(a) for a in (0, 1, 2, 3)] == ["draw", "take", "knock", "discard 2C"]


@pytest.mark.parametrize("bad", ["1S", "A", "S", "AX", "ASKS", 52, -1, 2.0, True, None, b"AS"])
def test_what_is_not_a_card(bad):
    with pytest.raises(ValueError, match="is not a card"):
        parse_cards(bad)


def test_bad_hands_and_actions():
    with pytest.raises(ValueError, match="AS is named twice"):
        hand_value("AS as 2C")
    with pytest.raises(ValueError, match="3 cards, not 4"):
        hand_value("5S 7S 9S 10S")
    for action in (-1, 55, 2.5):
        with pytest.raises(ValueError, match="from 0 to 54"):
            action_name(action)


def test_rules_are_frozen_with_the_standard_defaults():
    assert dataclasses.astuple(Rules()) == (2, 3, None, 2, True, True, "reshuffle", 30, None)
    with pytest.raises(dataclasses.FrozenInstanceError):
        Rules().players = 3


@pytest.mark.parametrize(
    ("name", "values"),
    {
        "players": [1, 17, 2.0, "2", None, True],
        "tokens": [-1, 100],
        "three_of_a_kind": [31, 0, "30", [30]],
        "knocker_penalty": [0, 3],
        "knocker_safe_in_tie": ["no", None, 2],
        "first_lap_knock": ["False"],
        "empty_stock": ["shuffle", None],
        "max_laps": [0, 121],
    }.items(),
)
def test_rules_out_of_range(name, values):
    for value in values:
        with pytest.raises(ValueError, match=f"{name} must be"):
            Rules(**{name: value})
