"""A mixture plays one member a match, keeps in a file, and is scored exactly."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import blitz_agents
import blitz_env
from blitz_agents import Mixture, Policy, evaluate, exact_rewards, exploitability, load
from blitz_env import Rules, UserError
from remembering import Auditor, Counter
from tables import DRAW, TAKE

TINY = Rules.named("tiny")
DATA = Path(__file__).parents[2] / "data"


class Always:
    def __init__(self, move):
        self.move = move

    def act(self, observations, masks):
        return np.where(masks[:, self.move], self.move, masks.argmax(1))


def policy(seed, **options):
    weights = np.random.default_rng(seed).normal(size=(7, 192))
    return Policy([(weights, np.zeros(7))], **options)


def test_one_member_plays_each_whole_match_as_often_as_its_weight():
    mixture, env = Mixture([Always(DRAW), Always(TAKE)], [3, 1]), blitz_env.BatchEnv(400, seed=0)
    step, states = env.reset(), np.tile(mixture.initial_state(), (400, 2, 1))
    games, made = np.arange(400), np.zeros((400, 2, 2), bool)
    for _ in range(12):
        acting = games, step.seat
        actions, states[acting] = mixture.act(step.observation, step.action_mask, states[acting])
        made[acting] |= actions[:, None] == [DRAW, TAKE]
        step = env.step(actions)
    assert (made.sum(2) == 1).all() and made[..., TAKE].mean() == pytest.approx(0.25, abs=0.05)
    assert (made[:, 0] != made[:, 1]).any()  # each seat draws for itself


@pytest.mark.parametrize("member", [Counter(), policy(0), policy(1, masked=False), "threshold"])
@pytest.mark.parametrize("other", [Auditor(), policy(2)])
def test_a_member_plays_as_it_does_alone_whatever_the_others_read(member, other):
    options = {"players": 3, "tokens": 1, "matches": 60}
    mixed, alone = (
        evaluate(each, **options) for each in (Mixture([other, member], [0, 1]), member)
    )
    assert (mixed.win_rate, mixed.knock_rate) == (alone.win_rate, alone.knock_rate)


def test_it_sits_among_opponents_and_draws_anew_for_each_match():
    auditor = Auditor()
    env = blitz_env.env(opponents=Mixture([auditor, "greedy"]), tokens=0)
    env.reset(seed=0)
    for _ in range(40):
        env.reset()
        for _ in env.agent_iter():
            seen, _, over, _, _ = env.last()
            env.step(None if over else int(seen["action_mask"].argmax()))
    assert 10 < len(auditor.diaries) < 30


def test_its_exact_figures_weigh_each_member_by_its_reach():
    response = exploitability("threshold", TINY).best_response
    members, weights = (
        [Always(TAKE), policy(0, rules=TINY), "random", response],
        [0.4, 0.3, 0.1, 0.2],
    )
    mixture = Mixture(members, weights)
    result = exploitability(mixture)
    # Rewards are linear in the weights, unlike those of a plain average of the members' chances.
    for agent in (load("greedy"), result.best_response):
        *each, mixed = exact_rewards(agent, [*members, mixture], TINY)
        assert mixed == pytest.approx(np.dot(weights, each), abs=1e-12)
    assert result.samples and result.value == pytest.approx(mixed, abs=1e-12)
    low, high = evaluate(result.best_response, mixture, episode="round", matches=20_000).interval
    assert low < result.value < high


def test_a_file_holds_all_that_it_needs(tmp_path):
    policy(0, rules=TINY, deterministic=False).save(tmp_path / "a.safetensors")
    exploitability("greedy", TINY).best_response.save(tmp_path / "b.safetensors")
    assert exact_rewards(tmp_path / "b.safetensors", ["greedy"]) == pytest.approx(
        exploitability("greedy", TINY).value
    )
    inner = Mixture([load("random", deterministic=True), tmp_path / "b.safetensors"])
    mixture = Mixture([str(tmp_path / "a.safetensors"), inner], [0.6, 0.4])
    mixture.save(tmp_path / "policy.safetensors")
    for name in "ab":
        (tmp_path / f"{name}.safetensors").unlink()
    loaded = load(tmp_path)
    assert loaded.rules == TINY and loaded.weights == pytest.approx([0.6, 0.2, 0.2])
    assert exploitability(loaded).value == pytest.approx(exploitability(mixture).value, abs=1e-12)
    with pytest.raises(UserError, match="plays only with"):
        load(tmp_path, dataclasses.replace(TINY, max_laps=2))


def test_an_onnx_member_is_kept(tmp_path):
    Mixture([DATA / "agent-v1.onnx"]).save(tmp_path / "policy.safetensors")
    kept, alone = (evaluate(each, matches=30) for each in (tmp_path, DATA / "agent-v1.onnx"))
    assert kept.knock_rate == alone.knock_rate


def test_a_file_cannot_name_code_or_other_files(tmp_path):
    Mixture(["greedy"]).save(path := tmp_path / "mixture.safetensors")
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata()
    metadata["members"] = metadata["members"].replace("greedy-v0", "remembering:make")
    safetensors.numpy.save_file({"weights": np.ones(1)}, path, metadata)
    with pytest.raises(UserError, match="no built-in agent 'remembering:make'"):
        load(path)
    with pytest.raises(UserError, match="remembering:make is code"):
        Mixture(["remembering:make"]).save(path)


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], [1, np.nan], [1, np.inf], "ab"])
def test_bad_weights_are_refused(weights):
    with pytest.raises(UserError, match="weights must be 2"):
        Mixture(["greedy", "random"], weights)


def test_what_has_no_right_answer_is_refused():
    mixture, seen = Mixture(["greedy", "threshold"]), blitz_env.Position("AH 9H 4C", "KH").observe()
    for call, cause in [
        (lambda: blitz_agents.beliefs(seen, mixture), "which member it drew"),
        (lambda: blitz_agents.LookAhead(mixture), "which member it drew"),
        (lambda: blitz_agents.local_best_response(mixture), "which member it drew"),
        (lambda: exploitability(Mixture([Counter(), "greedy"]), TINY), "Counter has memory"),
        (lambda: load(mixture, deterministic=True), "has no probabilities"),
        (lambda: mixture(seen), "pass its state"),
        (lambda: mixture(seen, np.array([2])), "needs a state a row"),
        (lambda: Mixture("greedy"), "a list of one or more"),
    ]:
        with pytest.raises(UserError, match=cause):
            call()


def test_blitz_exploit_scores_it_exactly_or_trains_a_probe(blitz, tmp_path, monkeypatch):
    monkeypatch.setattr("blitz_train._runs.plots.plot_curve", lambda *arguments: None)
    (mixture := Mixture(["greedy", policy(0)])).save(tmp_path / "m.safetensors")
    exact = json.loads(blitz("exploit", "m.safetensors", "--game", "tiny", "--json").out)
    assert exact["exploitability"] == pytest.approx(exploitability(mixture, TINY).value)
    (tmp_path / "c.toml").write_text(
        "games = 16\nhidden = [8]\ncurve_points = 1\ncurve_matches = 2"
    )
    options = "--steps", 500, "--matches", 20, "--config", "c.toml", "--json"
    assert json.loads(blitz("exploit", "m.safetensors", *options).out)["method"] == "train"


def test_version_1_files_open():
    mixture = load(DATA / "mixture-v1.safetensors")
    assert mixture.weights == pytest.approx([0.25, 0.75])
    assert exploitability(mixture).value == pytest.approx(0.1310563)
    wins = exact_rewards(DATA / "strategy-v1.safetensors", ["greedy"])
    assert wins == pytest.approx([0.08973214])
