import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import safetensors
import safetensors.numpy

import blitz_agents
import blitz_env
from blitz_agents import Policy
from tables import patient_actions


def make_policy(inputs=192, outputs=7, scale=0.3, **options):
    rng = np.random.default_rng(0)
    shapes = (16, inputs), (outputs, 16)
    return Policy([(scale * rng.normal(size=s), rng.normal(size=s[0])) for s in shapes], **options)


@pytest.fixture
def decisions():
    batch, rng = blitz_env.BatchEnv(200, seed=0), np.random.default_rng(0)
    step = batch.reset()
    for _ in range(9):
        step = batch.step(patient_actions(step.action_mask, rng))
    return step.observation, step.action_mask


@pytest.fixture
def path(tmp_path):
    make_policy().save(tmp_path / "policy.safetensors")
    return tmp_path / "policy.safetensors"


def rewrite(path, **changes):
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata() | changes
    safetensors.numpy.save_file(safetensors.numpy.load(path.read_bytes()), path, metadata)


def test_a_file_or_its_folder_gives_the_policy_back(path, decisions):
    expected = make_policy().act(*decisions)
    for name in (path, str(path), path.parent):
        assert (blitz_agents.load(name).act(*decisions) == expected).all()
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata()
    assert (metadata["version"], metadata["view"]) == ("1", make_policy().view)
    assert json.loads(metadata["network"])["sizes"] == [192, 16, 7]


def test_sampling_follows_the_probabilities(path, decisions):
    rows, masks = decisions
    policy = blitz_agents.load(path, deterministic=False)
    chances = policy.probabilities(rows, masks)
    assert chances.sum(1) == pytest.approx(1) and not chances[~masks].any()
    assert (chances.argmax(1) == blitz_agents.load(path).act(rows, masks)).all()
    row = chances.max(1).argmin()
    picks = policy.act(rows[[row] * 20_000], masks[[row] * 20_000])
    assert np.bincount(picks, minlength=55) / 20_000 == pytest.approx(chances[row], abs=0.015)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("deterministic", [True, False])
def test_weights_that_overflow_get_no_move(decisions, deterministic):
    with pytest.raises(ValueError, match="policy gives scores that are not finite"):
        make_policy(scale=1e30, deterministic=deterministic).act(*decisions)


@pytest.mark.parametrize("masked", [True, False])
def test_compact_rows_are_answered_in_compact_actions(decisions, masked):
    policy, (features, masks) = make_policy(masked=masked), blitz_env.to_compact(*decisions)
    actions, chances = policy.act(features, masks), policy.probabilities(features, masks)
    same = blitz_env.actions_from_compact(decisions[0], actions) == policy.act(*decisions)
    # Of two cards with equal points, this view does not show which replaces an illegal move.
    assert masks[np.arange(200), actions].all() and same.mean() >= (1 if masked else 0.9)
    assert chances.sum(1) == pytest.approx(1) and not chances[~masks].any()
    with pytest.raises(ValueError, match="does not fit its observation"):
        policy.act(features, masks[::-1])
    with pytest.raises(ValueError, match="no observations of the compact view"):
        policy.act(features / 3, masks)


def test_another_pack_is_refused_until_it_is_named():
    rules = blitz_env.Rules(pack="piquet")
    step = blitz_env.BatchEnv(4, rules=rules, seed=0).reset()
    with pytest.raises(ValueError, match="from a game of 32 cards"):
        make_policy().act(step.observation, step.action_mask)
    told = blitz_agents.load(make_policy(), rules).act(step.observation, step.action_mask)
    assert (told == make_policy(rules=rules).act(step.observation, step.action_mask)).all()


def test_a_layer_that_the_metadata_leaves_out_is_not_dropped(path):
    Policy([(np.ones((7, 192)), np.ones(7)), (np.ones((7, 7)), np.ones(7))]).save(path)
    rewrite(path, network=json.dumps({"sizes": [192, 7], "activation": "relu", "masked": True}))
    with pytest.raises(ValueError, match="tensors are not those of layers"):
        blitz_agents.load(path)


def test_a_cards_policy_plays_only_at_its_own_table():
    policy = make_policy(265 + 161 * 2, 55, view="cards")
    with pytest.raises(ValueError, match="cannot play at a table of 3"):
        blitz_agents.evaluate(policy, players=3)


def test_playing_imports_no_torch(path):
    code = (
        "import sys, blitz_agents; blitz_agents.evaluate(sys.argv[1], 'champion', matches=2); "
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == 0


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "cut off"),
        (lambda path: path.write_bytes(b""), "cut off"),
        (lambda path: path.write_bytes(pickle.dumps({"weights": 1})), "not a policy file"),
        (lambda path: rewrite(path, format="pt"), "not a Blitz policy"),
        (lambda path: rewrite(path, version="2"), "format version 2, newer"),
        (lambda path: rewrite(path, view="compact-v9"), "reads the view 'compact-v9'"),
        (lambda path: rewrite(path, network="[]"), "damaged"),
        (lambda path: rewrite(path, view="cards-v0"), "damaged"),
    ],
)
def test_a_bad_file_is_named_and_left_alone(blitz, path, spoil, cause):
    spoil(path)
    before, run = path.read_bytes(), blitz("eval", path)
    assert run.code == 2 and cause in run.err and str(path) in run.err
    assert path.read_bytes() == before
