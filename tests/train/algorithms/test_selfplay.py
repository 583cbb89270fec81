"""The parts of self-play PPO, against calculations by hand."""

import numpy as np
import pytest
import torch
from blitz_train._algorithms.selfplay.games import SelfPlayGames, VersusGames

import blitz_env
from blitz_agents import Policy
from blitz_agents.internal import MatchOdds
from blitz_train._algorithms.networks import weights_of
from blitz_train._algorithms.selfplay.experience import Experience
from blitz_train._algorithms.selfplay.muon import orthogonalise
from blitz_train._algorithms.selfplay.network import Network
from blitz_train._kernels.learning import sample_actions
from tables import patient_actions


def one_game(*seats):
    experience = Experience(1, 8, 3, torch.float32)
    for seat in seats:
        experience.add(np.array([seat]))
    return experience


def advantages(experience, values):
    return experience.advantages(np.array(values, np.float32), 0.5).tolist()


def test_advantages_follow_each_seats_own_decisions():
    experience = one_game(0, 1, 2, 0)
    experience.credit(np.array([0]), np.array([[2.0, -1, -1]]), np.ones((1, 3), bool))
    last = 2 - 0.5
    expected = [0.5 - 0.25 + 0.5 * last, -1 - 0.125, -1 + 0.5, last]
    assert advantages(experience, [0.25, 0.125, -0.5, 0.5]) == expected


def test_a_cut_off_is_bootstrapped_from_the_seats_own_next_decision():
    experience = one_game(0, 1, 0)
    assert experience.closed().tolist() == [0]
    assert advantages(experience, [0.25, 9, 1])[0] == 1 - 0.25

    experience.forget_closed()  # the two open decisions wait for their outcome
    experience.credit(np.array([0]), np.array([[1.0, -1, 0]]), np.ones((1, 3), bool))
    assert advantages(experience, [0, 0]) == [1, -1]


def sample(logits, mask, rows=20_000):
    actions, log_probs = np.empty(rows, np.int64), np.empty(rows, np.float32)
    tiled = np.tile(np.float32(logits), (rows, 1)), np.tile(np.bool_(mask), (rows, 1))
    sample_actions(*tiled, np.uint64(0), actions, log_probs)
    return actions, log_probs


def test_the_sampler_follows_the_masked_softmax():
    actions, log_probs = sample(np.log([1, 50, 3]), [1, 0, 1])
    assert np.bincount(actions) / len(actions) == pytest.approx([0.25, 0, 0.75], abs=0.01)
    assert np.exp(log_probs) == pytest.approx(np.where(actions, 0.75, 0.25))


@pytest.mark.parametrize("logit", [np.nan, np.inf, -np.inf, -1e38])
def test_no_logit_makes_the_sampler_pick_a_masked_action(logit):
    assert set(sample([1e38, logit, logit, 1e38], [0, 1, 1, 0])[0]) <= {1, 2}


def test_match_odds():
    chances, _ = MatchOdds(3).chances(np.array([[4, 4, 4], [2, 1, 0], [3, 0, 0]]))
    assert chances == pytest.approx(np.array([[1 / 3] * 3, [0.75, 0.25, 0], [1, 0, 0]]), abs=0.01)


@pytest.mark.parametrize("reward", ["odds", "round"])
@pytest.mark.parametrize("opponent", [None, "random"])
def test_a_seat_that_loses_a_life_alone_is_the_one_charged(reward, opponent):
    arguments = 64, blitz_env.Rules(players=3), reward, 0
    table = VersusGames(*arguments, opponent) if opponent else SelfPlayGames(*arguments)
    rng, checked = np.random.default_rng(0), 0
    for _ in range(300):
        before = table.set.games["seats"]["lives"][:, :3].copy()
        rows, rewards, _ = table.step(patient_actions(table.masks, rng))
        lost = (before - table.set.games["seats"]["lives"][:, :3])[rows]
        alone = (lost >= 0).all(1) & ((lost > 0).sum(1) == 1) & (before[rows] > 0).all(1)
        assert ((rewards[alone, 0] < 0) == (lost[alone, 0] > 0)).all()
        checked += alone.sum()
    assert checked > 50


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
def test_muon_evens_out_a_step(shape):
    matrix = torch.tensor(
        np.random.default_rng(0).normal(size=shape) * np.geomspace(1, 9, shape[1])
    )
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    assert left.T @ orthogonalise(matrix) @ right.T == pytest.approx(np.eye(8), abs=0.35)


def test_a_policy_picks_the_moves_of_its_network():
    torch.manual_seed(0)
    network = Network([192, 32, 32, 7], 1.0, "cpu", torch.float32, muon=True)
    batch, rng = blitz_env.BatchEnv(300, players=3, seed=0), np.random.default_rng(0)
    step = batch.reset()
    for _ in range(7):
        step = batch.step(patient_actions(step.action_mask, rng))
    features, masks = blitz_env.to_compact(step.observation, step.action_mask)
    logits = network(torch.from_numpy(features)).detach().numpy().T
    chosen = blitz_env.actions_from_compact(
        step.observation, np.where(masks, logits, -np.inf).argmax(1)
    )
    assert (
        Policy(weights_of(network.layers)).act(step.observation, step.action_mask) == chosen
    ).all()
