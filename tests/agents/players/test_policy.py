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
    assert (metadata["version"], metadata["view"]) == ("1", "compact-v0")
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
def test_even_overflowing_weights_pick_legal_moves(decisions, deterministic):
    actions = make_policy(scale=1e30, deterministic=deterministic).act(*decisions)
    assert decisions[1][np.arange(200), actions].all()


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
        (lambda path: rewrite(path, view="compact-v1"), "reads the view 'compact-v1'"),
        (lambda path: rewrite(path, network="[]"), "damaged"),
        (lambda path: rewrite(path, view="cards-v0"), "damaged"),
    ],
)
def test_a_bad_file_is_named_and_left_alone(blitz, path, spoil, cause):
    spoil(path)
    before, run = path.read_bytes(), blitz("eval", path)
    assert run.code == 2 and cause in run.err and str(path) in run.err
    assert path.read_bytes() == before
