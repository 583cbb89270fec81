import copy
import functools
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor, VecNormalize

import blitz_agents
import blitz_env
import blitz_train
from blitz_train._vec_env.vec_env import RoundByRound

DRAW = 0
make_vec_env = functools.partial(blitz_train.make_vec_env, view="cards", episode="match")
# With seat 0 dealing, seat 1 gets the first card.
OPPONENT_DEALT_31 = {"deck": "AS 2C KS 3D QS 4H", "dealer": 0}


def highest_legal(env):
    """Knock when allowed, or else take the discard: short matches."""
    masks = get_action_masks(env)
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(1)


def play(env, steps):
    return [env.step(highest_legal(env))[:3] for _ in range(steps)]


class Counting:
    def __init__(self):
        self.moves = 0

    def act(self, observations, masks):
        self.moves += len(masks)
        return masks.argmax(1)


def test_importing_the_packages_imports_no_torch():
    code = (
        "import sys, blitz_train, blitz_agents; blitz_train.make_vec_env, blitz_agents.from_sb3;"
        "sys.exit(bool({'torch', 'stable_baselines3'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("players", "view"), [(2, "cards"), (3, "compact"), (16, "cards")])
def test_a_game_plays_as_the_single_environment_does_and_restarts_in_the_same_step(players, view):
    options = {"players": players, "view": view, "reward": "round", "tokens": 1}
    env, single = make_vec_env(3, seed=5, **options), gymnasium.make("Blitz-v0", **options)
    observations, (expected, info) = env.reset(), single.reset(seed=5)
    matches = 0
    while matches < 3:
        assert np.array_equal(observations[0], expected)
        assert np.array_equal(env.action_masks()[0], info["action_mask"])
        actions = highest_legal(env)
        observations, rewards, dones, infos = env.step(actions)
        expected, reward, terminated, _, info = single.step(actions[0])
        assert (rewards[0], dones[0]) == (reward, terminated)
        assert ["terminal_observation" in each for each in infos] == dones.tolist()
        assert np.array_equal([each["action_mask"] for each in infos], env.action_masks())
        if terminated:
            assert np.array_equal(infos[0]["terminal_observation"], expected)
            assert not infos[0]["TimeLimit.truncated"]
            (expected, info), matches = single.reset(), matches + 1


@pytest.mark.parametrize("tokens", [3, 0])
def test_a_loss_before_the_first_move_is_paid_with_the_first_step(tokens):
    env = VecMonitor(make_vec_env(2, tokens=tokens, reward="round", seed=0))
    env.set_options(OPPONENT_DEALT_31)
    env.reset()
    _, rewards, dones, _ = env.step(np.array([DRAW, DRAW]))
    assert rewards.tolist() == [-0.5, -0.5]
    assert dones.tolist() == [tokens == 0] * 2


def test_options_rig_one_reset_only():
    env = make_vec_env(2, seed=0)
    hand = blitz_env.layout()["hand"]
    env.set_options([{"deck": "2C 5S 3D 6S 4H 7S", "dealer": 1}] * 2)
    rigged = sorted(blitz_env.parse_cards("2C 3D 4H"))
    assert np.flatnonzero(env.reset()[1, hand]).tolist() == rigged
    assert np.flatnonzero(env.reset()[1, hand]).tolist() != rigged
    with pytest.raises(ValueError, match="for each of 2 games"):
        env.set_options([{"dealer": 0}])


@pytest.mark.parametrize("bad", [[0, 55], [-1, 0], [0, 2.5], [0, None], [0], [[0, 0]], [0, 54]])
def test_an_illegal_action_changes_nothing(bad):
    env = make_vec_env(2, seed=1, illegal="raise")
    env.reset()
    twin = copy.deepcopy(env)
    with pytest.raises(blitz_env.IllegalActionError):
        env.step(np.array(bad))
    np.testing.assert_equal(play(env, 5), play(twin, 5))


def test_an_illegal_action_is_replaced_by_default():
    env = make_vec_env(2, seed=1)
    env.reset()
    twin = copy.deepcopy(env)
    with pytest.warns(UserWarning, match="replaced"):
        observations, _, _, infos = env.step(np.array([DRAW, 54]))
    assert [info["illegal_action"] for info in infos] == [False, True]
    assert np.array_equal(observations, twin.step(np.array([DRAW, DRAW]))[0])


def test_arrays_are_the_callers_to_keep():
    env = make_vec_env(4, seed=0, view="compact")
    kept = env.reset(), env.action_masks(), env.step(highest_legal(env))
    before = copy.deepcopy(kept)
    env.action_masks()[:] = False
    play(env, 20)
    np.testing.assert_equal(kept, before)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_in_the_middle_of_a_turn_plays_alike_and_apart(duplicate):
    env = make_vec_env(4, players=3, opponents="random", seed=0)
    env.reset()
    env.step(np.full(4, DRAW))
    twin = duplicate(env)
    np.testing.assert_equal(play(env, 30), play(twin, 30))


def test_seeds_repeat_and_neighbours_share_no_deal():
    env = make_vec_env(16, players=5, three_of_a_kind=30.5, opponents="random")

    def start(seed):
        env.seed(seed)
        env.reset()
        return {state.tobytes() for state in env.state()}, play(env, 10)

    first, other = start(0), start(1)
    np.testing.assert_equal(start(0)[1], first[1])
    assert len(first[0] | other[0]) == 32
    assert env.get_attr("rules")[0] == blitz_env.Rules(players=5, three_of_a_kind=30.5)


@pytest.mark.parametrize(
    "swap",
    [
        lambda env, agent: env.set_attr("opponents", agent),
        lambda env, agent: env.env_method("set_opponents", agent),
        lambda env, agent: env.set_opponents(agent),
    ],
)
def test_opponents_are_swapped_through_wrappers(swap):
    old, new = Counting(), Counting()
    env = VecNormalize(VecMonitor(make_vec_env(4, opponents=old, seed=0)))
    env.reset()
    swap(env, new)
    moves_before = old.moves
    play(env, 5)
    assert new.moves > 0
    assert old.moves == moves_before
    assert env.get_attr("opponents") == [new] * 4


def test_attributes_and_methods_answer_game_by_game():
    env = VecMonitor(make_vec_env(3, seed=0))
    env.reset()
    env.step(np.array([DRAW, DRAW, DRAW]))
    masks = env.action_masks()
    assert env.has_attr("action_masks")
    assert not env.has_attr("label")
    assert np.array_equal(env.env_method("action_masks", indices=[2, 0]), masks[[2, 0]])
    assert np.array_equal(env.get_attr("action_masks", 1)[0](), masks[1])
    env.set_attr("label", "a")
    env.set_attr("label", "b", 1)
    assert env.get_attr("label") == ["a", "b", "a"]
    with pytest.raises(AttributeError, match="nothing"):
        env.env_method("nothing")
    with pytest.raises(ValueError, match="share their opponents"):
        env.set_attr("opponents", "random", indices=0)
    with pytest.raises(ValueError, match="rules cannot be changed"):
        env.set_attr("rules", blitz_env.Rules(players=3))


def test_the_defaults_are_those_of_version_1():
    env, single = blitz_train.make_vec_env(2, seed=3), gymnasium.make("Blitz-v1")
    assert np.array_equal(env.reset()[0], single.reset(seed=3)[0])
    assert sum(dones[0] for _, _, dones in play(env, 6)) >= 3  # a knock ends a round, not a match


@pytest.mark.parametrize(
    "call",
    [
        ("get_wrapper_attr", "rules"),
        ("get_wrapper_attr", "view"),
        ("get_wrapper_attr", "state_space"),
        ("get_wrapper_attr", "render_mode"),
        ("has_wrapper_attr", "action_masks"),
        ("has_wrapper_attr", "label"),
        ("set_wrapper_attr", "opponents", "greedy"),
        ("set_wrapper_attr", "label", 1),
        ("action_masks",),
        ("state",),
        ("close",),
    ],
    ids=str,
)
def test_methods_answer_as_on_a_vector_of_single_environments(call):
    answers = []
    for env in blitz_train.make_vec_env(2), DummyVecEnv([lambda: gymnasium.make("Blitz-v1")] * 2):
        env.reset()
        seen = [env.env_method("reset", seed=7 + row, indices=row)[0][0] for row in range(2)]
        answers.append((seen, env.env_method(*call), env.get_attr("opponents")))
        answers[-1] += (env.has_attr("label"),)
    np.testing.assert_equal(*answers)


def test_masks_reach_training_callbacks_and_evaluation():
    def strict():
        return VecNormalize(VecMonitor(make_vec_env(4, tokens=0, illegal="raise", seed=0)))

    model = MaskablePPO("MlpPolicy", strict(), n_steps=16, n_epochs=1, seed=0)
    callback = MaskableEvalCallback(strict(), eval_freq=16, n_eval_episodes=4, verbose=0)
    model.learn(64, callback)
    assert -1 <= callback.last_mean_reward <= 1
    returns, _ = evaluate_policy(model, strict(), 8, return_episode_rewards=True)
    assert len(returns) == 8
    assert set(returns) <= {-1, 1}
    # An opponent's illegal move would raise too.
    env = make_vec_env(4, players=2, opponents=blitz_agents.from_sb3(model), seed=0)
    env.reset()
    assert any(dones.any() for _, _, dones in play(env, 40))


def test_rendering(capsys):
    def started(count, mode):
        env = make_vec_env(count, render_mode=mode, seed=0)
        env.reset()
        return env

    one, four = started(1, "rgb_array").render(), VecMonitor(started(4, "rgb_array")).render()
    height, width, _ = one.shape
    assert four.shape == (2 * height, 2 * width, 3)
    assert np.array_equal(four[:height, :width], one)
    assert started(2, "ansi").render().startswith(started(1, "ansi").render())
    started(1, "human")
    assert capsys.readouterr().out


def test_round_by_round_ends_an_episode_with_each_round_and_keeps_the_match():
    options = {"players": 3, "reward": "round", "seed": 0}
    rounds, matches = RoundByRound(8, **options), make_vec_env(8, **options)
    rounds.reset(), matches.reset()
    cut, whole = (map(np.array, zip(*play(env, 60), strict=True)) for env in (rounds, matches))
    (observations, rewards, round_ends), (expected, paid, match_ends) = cut, whole
    np.testing.assert_equal((observations, rewards), (expected, paid))
    assert round_ends[(rewards != 0) | match_ends].all()
    assert match_ends.sum() < round_ends.sum() < round_ends.size
