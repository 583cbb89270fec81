"""What Gymnasium's, PettingZoo's and Stable-Baselines3's own environments do, these do."""

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from pettingzoo.test import api_test, parallel_api_test
from stable_baselines3 import PPO

import blitz_agents
import blitz_env
import blitz_train
from remembering import Counter
from tables import DRAW, finish, random_actions, rig, totals


def test_version_1_is_the_compact_view_with_a_round_as_the_episode():
    old = gymnasium.make("blitz_env:Blitz-v0", view="compact", episode="round")
    new = gymnasium.make("blitz_env:Blitz-v1")
    assert np.array_equal(old.reset(seed=0)[0], new.reset(seed=0)[0])
    assert (
        new.step(2)[1:3] == old.step(2)[1:3]
        and new.unwrapped.reset()[1].keys() == new.step(0)[4].keys()
    )


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_vector_form_is_gymnasiums_vector_of_single_games(mode):
    options = {"max_episode_steps": 4, "players": 3, "illegal": "raise"}
    ours = gymnasium.make_vec("Blitz-v1", 5, autoreset_mode=mode, **options)
    theirs = SyncVectorEnv([lambda: gymnasium.make("Blitz-v1", **options)] * 5, autoreset_mode=mode)
    rng, endings = np.random.default_rng(0), np.zeros(2, int)
    (seen, info), (expected, _) = (env.reset(seed=[4, 3, 2, 1, 0]) for env in (ours, theirs))
    for number in range(40):
        assert np.array_equal(seen, expected)
        actions = random_actions(info["action_mask"], rng)
        (seen, *results, info), (expected, *right, their_info) = (
            ours.step(actions),
            theirs.step(actions),
        )
        assert np.allclose(results, right)
        endings += np.sum(results[1:], 1)
        for row in np.flatnonzero(their_info.get("_final_obs", ())):
            assert np.array_equal(info["final_obs"][row], their_info["final_obs"][row])
        mask = results[1] | results[2] if mode == AutoresetMode.DISABLED else np.arange(5) == number
        if mask.any():
            seed = [number + row for row in range(5)] if number % 2 else None
            seen, info = ours.reset(seed=seed, options={"reset_mask": mask})
            expected, _ = theirs.reset(seed=seed, options={"reset_mask": mask})
    assert endings.all()


def test_one_seed_means_the_same_with_a_reset_mask():
    env, mask = gymnasium.make_vec("Blitz-v1", 4), np.array([False, True, True, False])
    first, other = env.reset(seed=5)[0], env.reset(seed=6)[0]
    again = env.reset(seed=5, options={"reset_mask": mask})[0]
    assert np.array_equal(again, np.where(mask[:, None], first, other))


@pytest.mark.parametrize("make", [gymnasium.make, lambda name: gymnasium.make_vec(name, 3)])
def test_np_random_decides_the_deals(make):
    env = make("Blitz-v0")
    first = env.reset()[0]
    assert np.array_equal(env.reset(seed=env.np_random_seed)[0], first)
    deals = []
    for seed in (1, 1, 2):
        env.unwrapped.np_random = np.random.default_rng(seed)
        deals.append(env.reset()[0].tobytes())
    assert deals[0] == deals[1] != deals[2]


def test_a_sync_vector_takes_its_seed_at_reset_only():
    env = gymnasium.make_vec("Blitz-v1", 3, vectorization_mode="sync", seed=0)
    with pytest.raises(ValueError, match="Pass the seed to reset"):
        env.reset()
    assert len(np.unique(env.reset(seed=0)[0], axis=0)) == 3


def test_a_spec_survives_json():
    env = gymnasium.make(
        "Blitz-v1", rules=blitz_env.Rules(players=3), opponents={1: "greedy", 2: "random"}
    )
    again = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    assert np.array_equal(env.reset(seed=0)[0], again.reset(seed=0)[0])
    assert env.spec.entry_point == "blitz_env._gym:OneSeatEnv"  # as in specs already stored


@pytest.mark.parametrize("truncated", [["player_0", "player_1", "player_2"], ["player_1"]])
def test_a_wrapper_may_truncate(truncated):
    env = blitz_env.env(players=3)
    env.reset(seed=0, options={"dealer": 2})
    env.truncations.update(dict.fromkeys(truncated, True))
    ends = []
    for agent in env.agent_iter(10):
        seen, _, _, cut_off, _ = env.last()
        ends += [agent] if cut_off else []
        env.step(None if cut_off else seen["action_mask"].argmax())
    assert sorted(ends) == env.possible_agents and not env.agents


@pytest.mark.filterwarnings("ignore:An illegal action was replaced")
def test_stable_baselines3_gets_episode_statistics_and_options_by_game():
    env = blitz_train.make_vec_env(4)
    episodes = PPO("MlpPolicy", env, n_steps=16, n_epochs=1, seed=0).learn(64).ep_info_buffer
    assert len(episodes) > 4 and {abs(each["r"]) for each in episodes} <= {0, 0.5, 1}
    env = blitz_train.make_vec_env(2, view="cards")
    env.set_options([rig(hand, "2D 3D 4D") for hand in ("2C 3C 4C", "2H 3H 4H")])
    assert [blitz_env.describe(row).hand[0] for row in env.reset()] == ["4C", "4H"]


@pytest.mark.parametrize("players", [2, 3, 9])
@pytest.mark.filterwarnings("error")
def test_the_parallel_api(players):
    env = blitz_env.parallel_env(players=players, tokens=1)
    parallel_api_test(env)
    (seen, infos), paid = env.reset(seed=0), []
    while env.agents:
        active = infos[env.agents[0]]["active_agent"]
        seen, rewards, _, _, infos = env.step({active: seen[active]["action_mask"].argmax()})
        paid += rewards.values()
    assert max(paid) == 1 and sum(paid) == pytest.approx(0)


@pytest.mark.parametrize(
    "options", [{"keep_seats": True}, {"opponents": {0: "greedy", 2: Counter()}}]
)
def test_pettingzoos_own_test_of_the_new_tables(options):
    api_test(blitz_env.env(players=4, tokens=1, view="compact", **options), num_cycles=200)


@pytest.mark.parametrize("reward", ["match", "round"])
def test_opponents_play_their_seats_as_they_would_by_hand(reward):
    agent, options = blitz_agents.load("greedy"), {"players": 4, "tokens": 1, "reward": reward}
    seated = blitz_env.env(opponents={0: "greedy", 2: "greedy"}, **options)
    assert seated.possible_agents == ["player_1", "player_3"]

    def learners_turns(env, seed):
        env.reset(seed=seed)
        for name in env.agent_iter():
            seen, paid, terminated, _, _ = env.last()
            if name in seated.possible_agents:
                yield name, paid, None if terminated else seen["observation"].tobytes()
            env.step(None if terminated else agent(seen))

    for seed in range(8):
        by_hand, turns = (
            list(learners_turns(env, seed)) for env in (blitz_env.env(**options), seated)
        )
        for name in seated.possible_agents:
            assert [each[::2] for each in turns if each[0] == name] == [
                each[::2] for each in by_hand if each[0] == name
            ]
            paid = ([each[1] for each in side if each[0] == name] for side in (turns, by_hand))
            assert sum(next(paid)) == pytest.approx(sum(next(paid)))


def test_learners_who_are_out_before_their_first_move_get_the_forced_one():
    env = blitz_env.env(players=3, tokens=0, opponents={1: "greedy", 2: "greedy"})
    env.reset(options=rig("2C 3D 4S", "AH KH QH", "AS KS QS"))
    assert np.flatnonzero(env.last()[0]["action_mask"]).tolist() == [DRAW]
    with pytest.raises(blitz_env.IllegalActionError):
        env.step(1)
    assert totals(finish(env), 1) == [-0.5]


def test_copies_of_a_table_with_opponents_play_on_alike():
    env = blitz_env.env(players=4, opponents={1: Counter(), 2: Counter()})
    env.reset(seed=0)
    for _ in range(9):
        env.step(env.last()[0]["action_mask"].argmax())
    twin, snapshot, played = env.clone(), env.snapshot(), finish(env)
    env.restore(snapshot)
    assert finish(twin) == played == finish(env)


def test_kept_seats_are_paid_at_once_and_terminated_together():
    options = {"players": 4, "tokens": 1, "reward": "round"}
    env = blitz_env.env(keep_seats=True, **options)
    agent = blitz_agents.load("greedy")
    for seed in range(5):
        env.reset(seed=seed)
        paid = np.zeros(4)
        while not any(env.terminations.values()):
            env.step(agent(env.last()[0]))
            paid += [env.rewards[name] for name in env.possible_agents]
        assert all(env.terminations.values())
        owed = np.zeros(4)
        for result in env.rounds:
            dealt_in, losses = [len(hand) > 0 for hand in result.hands], np.array(result.losses)
            owed[dealt_in] += losses[dealt_in].mean() - losses[dealt_in]
        assert paid == pytest.approx(owed)


@pytest.mark.parametrize(
    ("opponents", "cause"),
    [({2: "greedy"}, "from 0 to 1"), ({0: "greedy", 1: "greedy"}, "at least one for a learner")],
)
def test_opponents_in_impossible_seats(opponents, cause):
    with pytest.raises(ValueError, match=cause):
        blitz_env.env(opponents=opponents)
