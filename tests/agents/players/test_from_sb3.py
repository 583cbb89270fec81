import copy
import pickle
import sys
import types
import zipfile

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

import blitz_agents
import blitz_env
import blitz_train
from blitz_agents import Policy, from_sb3
from blitz_train import make_vec_env

pytestmark = pytest.mark.filterwarnings("ignore:An illegal action was replaced")
ODD_NETWORK = {"activation_fn": torch.nn.ELU}


def make_model(algorithm, view="compact", normalize=False, **network):
    """Untrained, with weights large enough that its moves depend on what it sees."""
    env = make_vec_env(1 if algorithm is ARS else 2, players=3, tokens=1, view=view, seed=0)
    if normalize:
        env = VecNormalize(env, clip_obs=2)
        env.reset()
        for _ in range(30):
            env.step(env.action_masks().argmax(1))
    options = {"buffer_size": 10} if algorithm in (DQN, QRDQN) else {}
    model = algorithm("MlpPolicy", env, policy_kwargs=network, seed=0, **options)
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    return model


def assert_plays_as(agent, model):
    """One batch is played by the model in its own view, and its twin by the agent."""
    view = "compact" if model.action_space.n == 7 else "cards"
    theirs = blitz_env.BatchEnv(32, players=3, view=view, illegal="replace", seed=1)
    ours = blitz_env.BatchEnv(32, players=3, seed=1)
    their_step, our_step = theirs.reset(), ours.reset()
    normalizer, played = model.get_vec_normalize_env(), set()
    for _ in range(12):
        seen = their_step.observation.astype(np.float32)
        seen = normalizer.normalize_obs(seen) if normalizer else seen
        masks = {"action_masks": their_step.action_mask} if type(model) is MaskablePPO else {}
        their_step = theirs.step(model.predict(seen, deterministic=True, **masks)[0])
        actions = agent.act(our_step.observation, our_step.action_mask)
        our_step = ours.step(actions)
        played |= set(actions)
        assert np.array_equal(ours.state(), theirs.state())
    assert len(played) > 1


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("view", ["cards", "compact"])
@pytest.mark.parametrize("algorithm", [MaskablePPO, PPO, A2C, DQN])
def test_a_policy_file_picks_the_models_moves(algorithm, view, normalize, tmp_path):
    model = make_model(algorithm, view, normalize)
    from_sb3(model, tmp_path / "policy.safetensors")
    policy = blitz_agents.load(tmp_path / "policy.safetensors")
    assert policy.masked == (algorithm is MaskablePPO)
    assert policy.rules == blitz_env.Rules(players=3, tokens=1)
    assert_plays_as(policy, model)


@pytest.mark.parametrize("net_arch", [[], {"pi": [9], "vf": [5, 5]}])
def test_other_shapes_of_mlp(net_arch):
    model = make_model(MaskablePPO, net_arch=net_arch)
    policy = from_sb3(model)
    assert isinstance(policy, Policy)
    assert_plays_as(policy, model)


def test_a_policy_is_frozen():
    model = make_model(PPO)
    policy = from_sb3(model)
    torch.nn.init.zeros_(model.policy.action_net.weight)
    assert policy.layers[-1][0].any()


@pytest.mark.parametrize(
    ("algorithm", "view", "network"),
    [(MaskablePPO, "cards", ODD_NETWORK), (PPO, "compact", ODD_NETWORK), (QRDQN, "compact", {})],
)
def test_any_other_network_plays_and_makes_an_onnx_file(algorithm, view, network, tmp_path):
    model = make_model(algorithm, view, normalize=True, **network)
    assert_plays_as(from_sb3(model), model)
    with pytest.raises(ValueError, match="only a plain MlpPolicy"):
        from_sb3(model, tmp_path / "policy.safetensors")
    assert not list(tmp_path.iterdir())
    from_sb3(model, tmp_path / "policy.onnx")
    assert_plays_as(blitz_agents.load(tmp_path / "policy.onnx"), model)


def test_a_called_model_samples_with_its_own_rng():
    model = make_model(MaskablePPO, "cards", **ODD_NETWORK)
    torch.nn.init.zeros_(model.policy.action_net.weight)
    step = blitz_env.BatchEnv(64, players=3, seed=0).reset()
    first, again, other = (
        from_sb3(model, deterministic=False, seed=seed).act(step.observation, step.action_mask)
        for seed in (1, 1, 2)
    )
    assert first.tolist() == again.tolist() != other.tolist()
    with pytest.raises(ValueError, match="table of 2"):
        blitz_agents.evaluate(from_sb3(model), "greedy", rules=blitz_env.Rules(), matches=2)


@pytest.mark.parametrize("algorithm", [MaskablePPO, PPO, A2C, DQN, QRDQN, TRPO, ARS])
def test_a_zip_file_is_an_agent(algorithm, tmp_path):
    model = make_model(algorithm)
    model.save(tmp_path / "model")
    rng = torch.get_rng_state()
    assert_plays_as(blitz_agents.load(f"sb3:{tmp_path / 'model.zip'}"), model)
    assert torch.equal(torch.get_rng_state(), rng)


@pytest.mark.parametrize("view", ["cards", "compact"])
def test_a_zip_file_that_lacks_its_statistics_is_refused(view, tmp_path):
    make_model(A2C, view).learn(10).save(tmp_path / "plain.zip")
    assert isinstance(blitz_agents.load(f"sb3:{tmp_path / 'plain'}"), Policy)
    model = make_model(A2C, view, normalize=True).learn(10)
    model.save(tmp_path / "model.zip")
    with pytest.raises(ValueError, match="vec_normalize"):
        blitz_agents.load(f"sb3:{tmp_path / 'model.zip'}")
    agent = from_sb3(A2C.load(tmp_path / "model.zip"), vec_normalize=model.get_env())
    assert_plays_as(agent, model)


def test_bad_zip_files_are_named(tmp_path, blitz):
    make_model(PPO).save(tmp_path / "whole.zip")
    (tmp_path / "cut.zip").write_bytes((tmp_path / "whole.zip").read_bytes()[:5000])
    for name, members in {"foreign": ["notes.txt"], "junk": ["data", "policy.pth"]}.items():
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            for member in members:
                archive.writestr(member, "hello")
    PPO("MlpPolicy", gymnasium.make("CartPole-v1")).save(tmp_path / "pole.zip")
    causes = {
        "missing": "There is no",
        "cut": "cut off",
        "foreign": "not a Stable-Baselines3 model",
        "junk": "not a model that can be opened",
        "pole": "not made for a view of Blitz",
    }
    for name, cause in causes.items():
        outcome = blitz("eval", f"sb3:{name}.zip")
        assert outcome.code == 2
        assert cause in " ".join(outcome.err.split())


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    make_model(PPO).save(tmp_path / "model.zip")
    for module in ("stable_baselines3", "stable_baselines3.common.save_util"):
        monkeypatch.setitem(sys.modules, module, None)
    for call in (make_vec_env, lambda: blitz_agents.load(f"sb3:{tmp_path}")):
        with pytest.raises(ImportError, match="'train' extra"):
            call()


def test_what_cannot_be_an_agent_is_refused():
    with pytest.raises(ValueError, match=r"sb3:model\.zip"):
        from_sb3("model.zip")
    with pytest.raises(ValueError, match="must be a VecNormalize"):
        from_sb3(make_model(PPO), vec_normalize="statistics.pkl")


def test_a_reloaded_model_needs_its_statistics_again(tmp_path):
    model = make_model(PPO, normalize=True)
    model._last_obs = model.env.reset()  # as after `learn`
    model.save(tmp_path / "model")
    reloaded = PPO.load(tmp_path / "model")
    with pytest.raises(ValueError, match="vec_normalize="):
        from_sb3(reloaded)
    assert_plays_as(from_sb3(reloaded, vec_normalize=model.env), model)


def trained(algorithm, env):
    options = {"buffer_size": 20} if algorithm is DQN else {"n_steps": 4}
    return algorithm("MlpPolicy", env, seed=0, **options).learn(8)


def reloaded(model, tmp_path, env):
    model.save(tmp_path / "model")
    return type(model).load(tmp_path / "model", env=env)


def plain_env():
    return make_vec_env(2, players=3, view="compact")


def test_a_model_reloaded_with_another_environment_says_what_it_needs(tmp_path):
    model = trained(A2C, VecNormalize(plain_env(), clip_obs=1))
    just_reset = VecNormalize(plain_env())
    just_reset.reset()
    for env in (plain_env(), VecNormalize(plain_env()), just_reset):
        with pytest.raises(ValueError, match="vec_normalize="):
            from_sb3(reloaded(model, tmp_path, env))
    assert_plays_as(
        from_sb3(reloaded(model, tmp_path, plain_env()), vec_normalize=model.env), model
    )
    assert_plays_as(from_sb3(reloaded(model, tmp_path, model.env)), model)
    with pytest.raises(ValueError, match="does not record which wrappers"):
        from_sb3(reloaded(model, tmp_path, None), preprocess=lambda seen: seen)
    raw = trained(A2C, plain_env())
    assert_plays_as(from_sb3(reloaded(raw, tmp_path, plain_env()), vec_normalize=False), raw)
    with pytest.raises(ValueError, match="did not learn under this VecNormalize"):
        from_sb3(raw, vec_normalize=model.env)


def test_what_a_model_does_not_record_can_be_told(tmp_path):
    rewards_only = trained(A2C, VecNormalize(plain_env(), norm_obs=False))
    assert_plays_as(from_sb3(reloaded(rewards_only, tmp_path, None)), rewards_only)
    again = reloaded(rewards_only, tmp_path, plain_env())
    assert_plays_as(from_sb3(again, vec_normalize=False), rewards_only)
    for algorithm in (DQN, A2C):
        for env in (plain_env(), VecNormalize(plain_env())):
            with pytest.raises(ValueError, match="does not record which wrappers"):
                from_sb3(reloaded(trained(algorithm, env), tmp_path, plain_env()))


@pytest.mark.parametrize("normalize", [False, True])
def test_weights_that_were_set_from_a_file_have_no_records(normalize):
    model = trained(A2C, VecNormalize(plain_env(), clip_obs=1) if normalize else plain_env())
    fresh = A2C("MlpPolicy", plain_env())
    fresh.set_parameters(model.get_parameters())
    with pytest.raises(ValueError, match="does not record which wrappers"):
        from_sb3(fresh)
    assert_plays_as(from_sb3(fresh, vec_normalize=normalize and model.env), model)


def test_another_wrapper_is_refused_until_it_is_named():
    def halve(observations):
        return observations / 2

    env = gymnasium.make("blitz_env:Blitz-v1", players=3)
    model = trained(A2C, gymnasium.wrappers.TransformObservation(env, halve, env.observation_space))
    for told in (None, False):
        with pytest.raises(ValueError, match="preprocess="):
            from_sb3(model, vec_normalize=told)
    agent = pickle.loads(pickle.dumps(from_sb3(model, preprocess=halve)))
    model.get_vec_normalize_env = lambda: types.SimpleNamespace(normalize_obs=halve)
    assert_plays_as(agent, model)


def test_a_zip_needs_nothing_that_only_training_used(tmp_path, monkeypatch):
    (tmp_path / "schedules.py").write_text("def falling(remaining):\n    return remaining\n")
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        model = PPO("MlpPolicy", plain_env(), __import__("schedules").falling, seed=0)
        model.save(tmp_path / "lr0.002.zip")
    del sys.modules["schedules"]
    assert isinstance(blitz_agents.load(f"sb3:{tmp_path / 'lr0.002'}"), Policy)


def test_a_called_model_is_frozen_and_can_be_copied():
    model = make_model(A2C, **ODD_NETWORK).learn(10)
    agent, step = from_sb3(model), blitz_env.BatchEnv(64, seed=0).reset()
    before = agent.act(step.observation, step.action_mask)
    model.policy.action_net.weight.data *= -1
    env = gymnasium.make("blitz_env:Blitz-v1", opponents=agent).unwrapped
    for each in (env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert np.array_equal(each.opponents.act(step.observation, step.action_mask), before)


@pytest.mark.parametrize("algorithm", [DQN, QRDQN])
def test_a_learner_of_values_samples_epsilon_greedily(algorithm, tmp_path):
    model, step = make_model(algorithm), blitz_env.BatchEnv(4000, seed=0).reset()
    model.exploration_rate = 0.35
    model.save(tmp_path / "model")
    best = from_sb3(model).act(step.observation, step.action_mask)
    file = tmp_path / ("policy.safetensors" if algorithm is DQN else "policy.onnx")
    agents = [from_sb3(model, file, deterministic=False), blitz_agents.load(file)]
    for agent in (*agents, blitz_agents.load(f"sb3:{tmp_path}", deterministic=False)):
        # Five of the seven random choices end as a draw, so count the takes and knocks.
        moves = agent.act(step.observation, step.action_mask)
        assert np.mean((moves != best) & (moves != 0)) == pytest.approx(
            0.05 * np.mean(2 - (best != 0)), abs=0.02
        )


def test_a_recurrent_model_exports_with_its_memory(tmp_path):
    model = RecurrentPPO("MlpLstmPolicy", plain_env(), policy_kwargs={"lstm_hidden_size": 4})
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights)
    agents = from_sb3(model, tmp_path / "policy.onnx"), tmp_path / "policy.onnx"
    called, exported = (blitz_agents.evaluate(each, "random", matches=30) for each in agents)
    assert (called.win_rate, called.knock_rate) == (exported.win_rate, exported.knock_rate)


def test_a_saved_model_knows_its_game(tmp_path):
    env = blitz_train.make_vec_env(2, players=4, tokens=1, view="compact-v0")
    A2C("MlpPolicy", env).learn(10).save(tmp_path / "mine.zip")
    for agent in (
        blitz_agents.load(f"sb3:{tmp_path / 'mine.zip'}"),
        blitz_agents.from_sb3(A2C.load(tmp_path / "mine.zip")),
    ):
        assert (agent.rules.players, agent.rules.tokens, agent.view) == (4, 1, "compact-v0")
