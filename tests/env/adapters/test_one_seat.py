"""The Gymnasium environment and its vector form."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

import blitz_env
from blitz_env import IllegalActionError
from tables import DRAW, KNOCK, TAKE, Scripted, discard, random_actions, rig, stock_of

ID = "blitz_env:Blitz-v0"
allow_replacement = pytest.mark.filterwarnings("ignore:An illegal action was replaced")


def one(**options):
    return gymnasium.make(ID, **{"opponents": Scripted(last=True)} | options)


def many(count=4, **options):
    return gymnasium.make_vec(ID, count, **{"opponents": Scripted(last=True)} | options)


def episode(env, seed=None):
    """Play on at random, after a reset if given a seed."""
    if seed is not None:
        env.reset(seed=seed)
    rng, steps, terminated = np.random.default_rng(0), [], False
    while not terminated:
        action = random_actions(env.unwrapped.action_masks(), rng)
        observation, reward, terminated, truncated, info = env.step(action)
        assert not truncated and not info["illegal_action"]
        assert np.array_equal(info["action_mask"], env.unwrapped.action_masks())
        steps.append((action, observation.tobytes(), reward))
    return steps


@allow_replacement
@pytest.mark.parametrize("options", [{}, {"players": 5, "view": "compact", "episode": "round"}])
def test_the_libraries_own_checks(options):
    from stable_baselines3.common.env_checker import check_env as sb3_check_env

    env = gymnasium.make(ID, **options).unwrapped
    assert env.opponents == "threshold" and env.observation_space.dtype == np.float32
    check_env(env, skip_render_check=True)
    sb3_check_env(env)


@pytest.mark.parametrize(
    "options", [{}, {"players": 4, "reward": "round"}, {"players": 3, "episode": "round"}]
)
def test_it_is_seat_0_of_the_pettingzoo_game(options):
    for seed in range(4):
        steps, table, seen = episode(one(**options), seed), blitz_env.env(**options), []
        table.reset(seed=seed)
        actions = iter(step[0] for step in steps)
        for agent in table.agent_iter():
            observation, reward, terminated, _, _ = table.last()
            if agent == "player_0":
                seen.append((observation["observation"].astype(np.float32).tobytes(), reward))
                if terminated:
                    break
                table.step(next(actions))
            else:
                mask = observation["action_mask"][None]
                table.step(None if terminated else Scripted(last=True).act(None, mask)[0])
        assert [step[1] for step in steps] == [each[0] for each in seen[1:]]
        assert sum(step[2] for step in steps) == pytest.approx(sum(each[1] for each in seen))


def test_the_learner_has_no_fixed_place():
    observations, _ = many(400, players=4, opponents=Scripted()).reset(seed=0)
    assert observations[:, blitz_env.layout(players=4)["dealer"]].sum(0).min() > 70


def test_listed_opponents_sit_clockwise_and_see_the_cards_view():
    class Spy(Scripted):
        def act(self, observations, masks):
            self.hand = blitz_env.describe(observations[0]).hand
            return super().act(observations, masks)

    spies = [Spy(), Spy()]
    env = one(players=3, opponents=spies, view="compact")
    env.reset(seed=0, options=rig("2C 3D 4H", "5C 6D 7H", "8C 9D JH", dealer=0))
    assert "7H" in spies[0].hand and "JH" in spies[1].hand
    with pytest.raises(ValueError, match="list of 3, not a list of 2"):
        one(players=4, opponents=spies)


def test_a_seeded_reset_seeds_the_opponents_and_keeps_the_rules():
    env = one(players=5, tokens=1, knocker_penalty=1, opponents="random")
    first = episode(env, seed=1)
    assert episode(env, seed=2) != first
    assert episode(env, seed=1) == first
    assert episode(one(rules=env.unwrapped.rules, opponents="random"), seed=1) == first


def test_the_opponents_do_not_move_the_deck():
    def decks(opponents):
        env, found = one(tokens=99, opponents=opponents).unwrapped, []
        observation, _ = env.reset(seed=0, options={"dealer": 1})
        while len(found) < 4:
            position = blitz_env.describe(observation)
            if (position.dealer, position.lap, position.phase) == (1, 0, "choose"):
                found.append(stock_of(env.state(), env.rules))
            observation = env.step(env.action_masks().argmax())[0]
        return found

    assert decks("random") == decks(Scripted()) == decks(Scripted(last=True))


@pytest.mark.parametrize("vector", [False, True])
@pytest.mark.parametrize(
    ("hands", "options", "reward", "ends"),
    [
        (["2C 3D 4S", "AH KH QH"], {"tokens": 0}, -1, True),
        (["AH KH QH", "2C 3D 4S"], {"tokens": 0}, 1, True),
        (["2C 3D 4S", "AH KH QH", "AS KS QS"], {"tokens": 0}, -0.5, True),
        (["2C 3D 4S", "AH KH QH"], {"reward": "round"}, -0.5, False),
        (["2C 3D 4S", "AH KH QH"], {"episode": "round"}, -0.5, True),
    ],
)
def test_a_dealt_31_is_paid_with_the_first_step(vector, hands, options, reward, ends):
    env = (many if vector else one)(players=len(hands), opponents=Scripted(), **options)
    _, info = env.reset(seed=0, options=rig(*hands))
    assert np.all((info["action_mask"].sum(-1) == 1) == ends)
    _, paid, terminated, _, _ = env.step([DRAW] * 4 if vector else DRAW)
    assert np.all(paid == reward) and np.all(terminated == ends)


def test_an_episode_can_end_with_no_reward():
    env = one(max_laps=1, reward="round", opponents=Scripted())
    env.reset(seed=0, options=rig("2S 3D 5S", "2C 3H 7D", then="4C 4D 4H", tokens=[0, 1]))
    env.step(DRAW)
    assert env.step(discard("4D"))[1:3] == (0, True)


def test_illegal_actions_are_replaced_by_default_with_one_warning():
    env = one(opponents=Scripted())
    env.reset(seed=0, options=rig("3S 3H 4C", "5C 6D 7H", then="2C 9S"))
    with pytest.warns(UserWarning, match="replaced") as caught:
        assert env.step(discard("3S"))[4]["illegal_action"] is True
        observation = env.step(TAKE)[0]
    assert len(caught) == 1 and blitz_env.describe(observation).discarded[0] == ("3H",)


@pytest.mark.parametrize("action", [-1, 55, 2.5, None, [0, 0]])
def test_a_value_outside_the_space_always_raises(action):
    env, vector = one(), many(2)
    env.reset(seed=0)
    vector.reset(seed=0)
    twin, before = copy.deepcopy(env), vector.state()
    with pytest.raises(IllegalActionError):
        env.step(action)
    with pytest.raises(IllegalActionError):
        vector.step([DRAW, action])
    assert episode(env) == episode(twin) and np.array_equal(vector.state(), before)


@pytest.mark.parametrize("hand", ["5C 6D 7H", "AH KH QH"], ids=["in play", "already over"])
def test_raising_on_illegal_actions(hand):
    env = many(2, illegal="raise", tokens=0)
    env.reset(seed=0, options=rig("2C 3D 4H", hand))
    before = env.state()
    with pytest.raises(IllegalActionError, match=r"game 1.*Legal actions: 0"):
        env.step([DRAW, discard("2C")])
    assert np.array_equal(env.state(), before)


def test_an_opponent_that_breaks_the_rules_is_named_and_the_learner_never_moves_for_it():
    class Cheat:
        def act(self, observations, masks):
            return np.full(len(masks), KNOCK)

    env = one(opponents=Cheat())
    env.reset(seed=0, options={"dealer": 1})
    with pytest.raises(IllegalActionError, match="Cheat broke the rules"):
        env.step(KNOCK)
    with pytest.raises(RuntimeError, match="reset"):
        env.step(DRAW)


def test_bad_calls():
    env = one(players=3)
    with pytest.raises(ValueError, match="learner"):
        env.reset(options={"tokens": [None, 1, 1]})
    with pytest.raises(ValueError, match="must be a dict"):
        env.unwrapped.reset(options="AS")
    with pytest.raises(ValueError, match="treshold"):
        one(opponents="treshold")
    env = one()
    episode(env, seed=0)
    with pytest.raises(RuntimeError, match="episode is over"):
        env.step(DRAW)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_alike_and_apart(duplicate):
    env, vector = one(players=3, opponents="random"), many(opponents="random")
    env.reset(seed=0)
    env.step(DRAW)
    assert episode(duplicate(env)) == episode(env)
    vector.reset(seed=0)
    actions = vector.step([DRAW] * 4)[4]["action_mask"].argmax(1)
    assert np.array_equal(duplicate(vector).step(actions)[0], vector.step(actions)[0])


@pytest.mark.parametrize("view", ["cards", "compact"])
@pytest.mark.parametrize("make", [one, many])
def test_arrays_stay_as_they_were_handed_out(make, view):
    env, rng, handed = make(view=view), np.random.default_rng(0), []
    _, info = env.reset(seed=0)
    for _ in range(4):
        *arrays, info = env.step(random_actions(info["action_mask"], rng))
        handed += [(each, np.copy(each)) for each in (*arrays, *info.values())]
    assert all(np.array_equal(*pair) for pair in handed)


def test_the_vector_form_restarts_on_the_next_step_and_matches_single_games():
    vector, single = many(3, tokens=0, players=3, illegal="raise"), one(tokens=0, players=3)
    assert vector.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP
    observations, info = vector.reset(seed=5)
    assert np.array_equal(observations[0], single.reset(seed=5)[0])
    rng, ended, episodes = np.random.default_rng(0), np.zeros(3, bool), 0
    for _ in range(100):
        actions = np.where(ended, 54, random_actions(info["action_mask"], rng))
        observations, rewards, terminated, truncated, info = vector.step(actions)
        expected = (single.reset()[0], 0, False) if ended[0] else single.step(actions[0])[:3]
        assert np.array_equal(observations[0], expected[0])
        assert (rewards[0], terminated[0]) == expected[1:]
        assert not (truncated | info["illegal_action"]).any() and info["_action_mask"].all()
        assert not rewards[ended].any() and not terminated[ended].any()
        assert observations in vector.observation_space
        ended, episodes = terminated, episodes + terminated[0]
    assert episodes > 5


@allow_replacement
@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_gymnasiums_vector_wrappers(mode):
    env = many(4, tokens=0, vectorization_mode=mode)
    for wrapper in ("RecordEpisodeStatistics", "FlattenObservation", "NormalizeObservation"):
        env = getattr(wrappers.vector, wrapper)(env)
    env = wrappers.vector.DictInfoToList(wrappers.vector.NormalizeReward(env))
    env.reset(seed=0)
    env.action_space.seed(0)
    returns = []
    for _ in range(40):
        observations, *_, infos = env.step(env.action_space.sample())
        returns += [info["episode"]["r"] for info in infos if "episode" in info]
        assert np.isfinite(observations).all() and infos[0]["action_mask"].shape == (55,)
    assert set(returns) == {-1, 1}


def test_new_opponents_play_through_wrappers():
    old, new = Scripted(), Scripted()
    vector = wrappers.vector.RecordEpisodeStatistics(many(opponents=old))
    single = wrappers.RecordEpisodeStatistics(one(opponents=old))
    for env in (vector, single):
        env.reset(seed=0, options={"dealer": 1})
    vector.unwrapped.set_opponents(new)
    vector.step(np.full(4, KNOCK))
    asked = new.asked
    single.set_wrapper_attr("opponents", new)
    single.step(KNOCK)
    assert old.asked == 0 < asked < new.asked


def test_an_episode_that_is_over_names_only_the_forced_move():
    env = gymnasium.make("Blitz-v0", players=3, tokens=0).unwrapped
    env.reset(options={"deck": "AS AH 2C KS KH 3C QS QH 4D", "dealer": 0})
    with pytest.raises(blitz_env.IllegalActionError, match=r"None .* 0 \(the forced move\)$"):
        env.step(None)
