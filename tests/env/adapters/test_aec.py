"""The PettingZoo environment."""

import copy
import pickle

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, seed_test
from pettingzoo.test.state_test import test_state as check_state
from pettingzoo.test.state_test import test_state_space as check_state_space

import blitz_env
from blitz_env import IllegalActionError, Rules
from tables import DRAW, KNOCK, TAKE, discard, finish, legal, play, rig, rigged_env, totals

# PettingZoo advises against dict observations and empty masks, except in games on its own list.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")

COPIES = {
    "deepcopy": copy.deepcopy,
    "pickle": lambda env: pickle.loads(pickle.dumps(env)),
    "clone": lambda env: env.clone(),
}


@pytest.mark.parametrize("view", ["cards", "compact"])
@pytest.mark.parametrize("players", [2, 3, 9, 16])
def test_pettingzoos_own_tests(players, view):
    def make():
        return blitz_env.env(players=players, view=view, tokens=3 if players < 9 else 0)

    env = make()
    for number, agent in enumerate(env.possible_agents):
        env.action_space(agent).seed(number)
    api_test(env, num_cycles=60)
    seed_test(make, num_cycles=30)


@pytest.mark.parametrize("players", [2, 16])
def test_pettingzoos_state_tests(players):
    env = blitz_env.env(players=players, illegal="replace")
    check_state_space(env)
    with pytest.warns(UserWarning, match="illegal action was replaced"):
        check_state(env, 20)


def test_names():
    env = pettingzoo.make("aec", "blitz_env/blitz-v0", players=3)
    assert env.unwrapped.possible_agents == ["player_0", "player_1", "player_2"]
    assert isinstance(blitz_env.blitz_v0.env(), blitz_env.blitz_v0.raw_env)
    assert env.action_space("player_0").n == 55


def test_a_draw_is_two_decisions_and_the_drawn_card_may_go():
    env = rigged_env("2C 3D 4H", "5C 6D 7H", then="8S 9S")
    assert legal(env) == [DRAW, TAKE, KNOCK]
    env.step(DRAW)
    assert env.agent_selection == "player_0"
    assert legal(env) == sorted(map(discard, ["2C", "3D", "4H", "9S"]))
    assert not env.observe("player_1")["action_mask"].any()


@pytest.mark.parametrize(
    ("reward", "expected"), [("match", [-0.5, -0.5, 1]), ("round", [-1 / 3, -1 / 3, 2 / 3])]
)
def test_a_reward_out_of_turn_reaches_its_seat(reward, expected):
    env = rigged_env("2C 3D 4S", "5C 6D 7S", "AH KH 2S", then="8C 9C QH", tokens=0, reward=reward)
    play(env, DRAW, "9C", DRAW, "QH", TAKE, "2S")
    assert totals(finish(env), 3) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_last_adds_up_to_each_seats_rewards(seed):
    env = blitz_env.env(players=4, reward="round")
    env.reset(seed=seed)
    paid, expected = totals(finish(env), 4), np.zeros(4)
    for each in env.rounds:
        dealt_in, losses = np.array(list(map(bool, each.hands))), np.array(each.losses)
        expected += dealt_in * (losses[dealt_in].mean() - losses)
    assert paid == pytest.approx(expected)
    assert sum(paid) == pytest.approx(0)


def test_a_dealt_31_is_paid_with_the_first_step():
    env = rigged_env("AH KH QH", "2C 3D 4S", reward="round")
    assert env.rounds[0].losses == [0, 1]
    assert env.rewards == {"player_0": 0, "player_1": 0}
    env.step(DRAW)
    assert env.rewards == {"player_0": 0.5, "player_1": -0.5}
    env.step(legal(env)[0])
    assert env.rewards == {"player_0": 0, "player_1": 0}


@pytest.mark.parametrize("duplicate", [lambda env: env, *COPIES.values()])
def test_a_match_over_before_its_first_move_offers_a_forced_one(duplicate):
    env = duplicate(rigged_env("2C 3D 4S", "AH KH QH", tokens=0))
    before = env.state()
    assert legal(env) == [DRAW] and not any(env.terminations.values())
    with pytest.raises(IllegalActionError):
        env.step(KNOCK)
    assert totals(finish(env), 2) == [-1, 1]
    assert np.array_equal(env.state(), before) and len(env.rounds) == 1


def test_two_players_go_out_together():
    hands = ["2C 3D 5S", "2D 3H 5C", "KS QS 2H", "KH QH 2S"]
    env = rigged_env(*hands, then="4C 4D 4H 4S 3C", start=[0, 0, 3, 3], max_laps=1)
    play(env, DRAW, "4D", DRAW, "4H", DRAW, "4S", DRAW, "3C")
    for agent in ("player_0", "player_1"):
        _, reward, terminated, _, _ = env.last()
        assert (env.agent_selection, reward) == (agent, -1 / 3) and terminated is True
        with pytest.raises(ValueError, match="None"):
            env.step(DRAW)
        env.step(None)
    assert env.agents == ["player_2", "player_3"] and len(env.possible_agents) == 4
    assert env.agent_selection == "player_3"
    finish(env)
    assert env.rounds[1].dealer == 2
    assert env.rounds[1].hands[:2] == [[], []]


def test_a_match_can_end_with_no_reward():
    env = rigged_env(
        "2C 3D 5S", "2D 3H 5C", then="4C 4D 4H", start=[0, 1], max_laps=1, reward="round"
    )
    play(env, DRAW, "4D", DRAW, "4H")
    assert env.rounds[0].losses == [1, 1]
    assert not any(env.rewards.values()) and all(env.terminations.values())


@pytest.mark.parametrize(
    ("moves", "action"),
    [([KNOCK], KNOCK), ([TAKE], discard("8S")), ([DRAW], DRAW), ([], discard("2C"))]
    + [([], bad) for bad in (-1, 55, 2.5, 1.0, None, True, "0", [0], np.array([0]), 10**30)],
)
def test_an_illegal_action_changes_nothing(moves, action):
    env = rigged_env("2C 3D 4H", "5C 6D 7H", then="8S 9S", tokens=0)
    play(env, *moves)
    twin = env.clone()
    with pytest.raises(IllegalActionError, match=r"Legal actions: \d+ \("):
        env.step(action)
    assert finish(env) == finish(twin)


def test_replacing_illegal_actions():
    env = rigged_env("3S 3D 4C", "5C 6D 7H", then="2C 9S", illegal="replace")
    env.step(TAKE)
    with pytest.warns(UserWarning, match="replaced") as caught:
        env.step(KNOCK)
        assert env.infos["player_0"] == {"illegal_action": True}
        assert blitz_env.describe(env.observe("player_1")).discard_top == "3D"
        env.step(discard("5C"))
    assert len(caught) == 1 and len(legal(env)) == 4
    with pytest.raises(IllegalActionError):
        env.step(55)
    env.step(np.int32(discard("5C")))
    assert env.infos["player_1"] == {"illegal_action": False}


@pytest.mark.parametrize("view", ["cards", "compact"])
def test_observations_stay_as_they_were_handed_out(view):
    env = rigged_env("2C 3D 4H", "5C 6D 7H", view=view)
    seen = env.observe("player_0")
    kept = copy.deepcopy(seen)
    finish(env)
    assert all(np.array_equal(seen[key], kept[key]) for key in kept)
    assert seen["action_mask"].dtype == np.int8


@pytest.mark.parametrize("how", COPIES)
def test_a_copy_plays_on_alike_and_apart(how):
    env = blitz_env.env(players=3, tokens=1, reward="round")
    env.reset(seed=4)
    env.step(DRAW)
    twin, before = COPIES[how](env), env.state()
    played = finish(twin)
    assert np.array_equal(env.state(), before) and not env.rounds
    assert finish(env) == played and env.rounds == twin.rounds


def test_restore_returns_to_any_point_even_among_dead_steps():
    env, rng = blitz_env.env(players=4, tokens=0), np.random.default_rng(0)
    env.reset(seed=1)
    points = []
    for _ in env.agent_iter():
        points.append((env.snapshot(), finish(env.clone()), env.rounds))
        env.step(None if env.last()[2] else rng.choice(legal(env)))
    for target in (env, blitz_env.env(players=4, tokens=0)):
        for snapshot, future, rounds in points:
            target.restore(snapshot)
            assert target.rounds == rounds and finish(target) == future


def test_restore_refuses_what_does_not_fit():
    env, batch = rigged_env("2C 3D 4H", "5C 6D 7H"), blitz_env.BatchEnv(1, seed=0)
    batch.reset()
    with pytest.raises(ValueError, match="other rules"):
        blitz_env.env(tokens=1).restore(env.snapshot())
    with pytest.raises(ValueError, match="BatchEnv"):
        env.restore(batch.snapshot())
    with pytest.raises(TypeError, match="snapshot"):
        env.restore(env.state())


def test_a_seeded_reset_keeps_the_rules_and_repeats_the_match():
    rules = Rules(players=5, tokens=1, three_of_a_kind=30.5, first_lap_knock=False)
    env, matches = blitz_env.env(rules=rules), []
    for seed in (1, None, 1, None, 2):
        env.reset(seed=seed)
        assert env.rules == rules and KNOCK not in legal(env)
        matches.append(tuple(finish(env)))
    assert matches[:2] == matches[2:4] and len(set(matches)) == 3


def test_a_rig_lasts_one_reset():
    env = blitz_env.env(players=3)
    env.reset(seed=0, options={"tokens": [1, None, 0]})
    assert env.agents == ["player_0", "player_2"]
    env.reset()
    assert blitz_env.describe(env.observe("player_0")).tokens == (3, 3, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"options": {"deck": "AS 2C AS"}}, "AS is named twice"),
        ({"options": {"deck": "AS ZZ"}}, "'ZZ' is not a card"),
        ({"options": {"deck": ["AS 2C KS", "AH 5C KH"]}}, "must be one deck"),
        ({"options": {"deeler": 0}}, "Did you mean 'dealer'"),
        ({"options": {"dealer": 3}}, "dealer must be"),
        ({"options": {"tokens": [1, 2]}}, "must list 3 seats"),
        ({"options": {"tokens": {0: 1, 1: 1, 2: 1}}}, "must list 3 seats"),
        ({"options": {"tokens": [1, 2, 100]}}, "from 0 to 99"),
        ({"options": {"tokens": [1, None, None]}}, "at least two"),
        ({"options": {"tokens": [1, None, 1], "dealer": 1}}, "cannot be the dealer"),
        ({"options": "AS"}, "must be a dict"),
        ({"seed": -1}, "seed must be"),
        ({"seed": 1.5}, "seed must be"),
    ],
)
def test_a_bad_reset_leaves_the_game_alone(arguments, message):
    env = blitz_env.env(players=3, tokens=0)
    env.reset(seed=0, options=rig("2C 3D 4H", "5C 6D 7H", "8C 9D 2H"))
    twin = env.clone()
    with pytest.raises(ValueError, match=message):
        env.reset(**arguments)
    assert finish(env) == finish(twin)


def test_calls_out_of_order():
    env = blitz_env.env()
    for call in (lambda: env.step(0), lambda: env.observe("player_0"), env.last, env.state):
        with pytest.raises(RuntimeError, match="reset"):
            call()
    env.reset(seed=0)
    with pytest.raises(ValueError, match="Unknown agent 'player_2'"):
        env.observe("player_2")
    finish(env)
    with pytest.raises(RuntimeError, match="episode is over"):
        env.step(0)
