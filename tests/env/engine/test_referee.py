"""The engine against the referee, move by move."""

import dataclasses
from collections import Counter

import pytest

import referee
from blitz_env import Rules
from tables import (
    RULE_SAMPLES,
    RefereedMatch,
    always_take,
    at_random,
    collector,
    patient,
    rig,
    throw_back,
)

HOUSE_RULES = [
    *(
        {name: choice}
        for name, choices in RULE_SAMPLES.items()
        for choice in choices[1:]
        if name != "players"
    ),
    {"empty_stock": "showdown", "players": 13, "tokens": 0},
    {"max_laps": 2, "first_lap_knock": False},
]


@pytest.mark.parametrize("players", range(2, 17))
def test_whole_matches_at_every_table_size(players):
    rules = Rules(players=players, tokens=3 if players < 6 else 0)
    for policy in (at_random, collector):
        match = RefereedMatch(rules, seed=players)
        match.play_out(policy, seed=players)
        assert len(match.judge.still_in()) == 1


@pytest.mark.parametrize("house", HOUSE_RULES, ids=str)
def test_every_house_rule(house):
    rules = Rules(**{"players": 3, "tokens": 1} | house)
    for seed, policy in enumerate((at_random, collector, patient)):
        match = RefereedMatch(rules, seed, reward=("round", "match")[seed % 2])
        assert match.play_out(policy, seed, limit=200)


def test_single_rounds_reach_every_ending():
    endings = Counter()
    for seed in range(40):
        match = RefereedMatch(Rules(players=4, tokens=seed % 2, max_laps=3), seed, episode="round")
        (only,) = match.play_out(collector, seed)
        endings[only["ending"]] += 1
    assert set(endings) == {"knock", "blitz", "showdown"}


@pytest.mark.parametrize("players", [2, 9, 16])
def test_reshuffles(players):
    match = RefereedMatch(Rules(players=players, max_laps=120), seed=0)
    match.play_out(throw_back, limit=200)
    assert match.judge.reshuffled


@pytest.mark.parametrize("policy", [always_take, throw_back])
def test_the_longest_round(policy):
    (only,) = RefereedMatch(Rules(max_laps=120), seed=3, episode="round").play_out(policy)
    assert only["ending"] == "showdown"


@pytest.mark.parametrize("reward", ["match", "round"])
@pytest.mark.parametrize("tokens", [[3, 3, 3], [0, 0, 0], [0, 0, 2], [1, 0, 0]])
def test_a_dealt_31(tokens, reward):
    options = rig("2C 3D 4S", "AH KH QH", "5C 6D 7S", tokens=tokens)
    rounds = RefereedMatch(Rules(players=3), 0, options, reward=reward).play_out(at_random)
    assert rounds[0]["losses"] == [1, 0, 1]


@pytest.mark.parametrize(
    "house",
    [
        {},
        {"three_of_a_kind": 30},
        {"three_of_a_kind": 30.5},
        {"three_of_a_kind": 30, "knocker_safe_in_tie": False},
        {"three_of_a_kind": 30, "knocker_safe_in_tie": False, "tokens": 0},
        {"three_of_a_kind": 30.5, "knocker_penalty": 1},
    ],
    ids=str,
)
@pytest.mark.parametrize("dealer", [0, 1, 2])
def test_showdowns_that_chance_seldom_deals(house, dealer):
    options = rig("7C 7D 7H", "KS QS JS", "2C 2D 2H", dealer=dealer)
    match = RefereedMatch(Rules(players=3, **house), 0, options, reward="round")
    match.play(referee.KNOCK)
    assert match.play_out(throw_back, limit=6)[0]["ending"] == "knock"


def test_a_start_with_seats_out():
    options = {"tokens": [None, 2, None, 0, 1, None]}
    for seed in range(5):
        rounds = RefereedMatch(Rules(players=6), seed, options).play_out(at_random, seed)
        assert rounds[0]["dealer"] in (1, 3, 4)


@pytest.mark.parametrize("change", [{"knocker_penalty": 1}, {"first_lap_knock": False}])
def test_a_referee_with_other_rules_objects(change):
    match = RefereedMatch(Rules(tokens=9), seed=0)
    match.judge.rules = dataclasses.replace(match.rules, **change)
    with pytest.raises(AssertionError):
        match.play_out(at_random)


def test_the_referee_imports_nothing_of_the_project():
    modules = {getattr(value, "__module__", "referee") for value in vars(referee).values()}
    assert not [name for name in modules if name.startswith("blitz")]
