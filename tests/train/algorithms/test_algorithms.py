"""The algorithms beside self-play: Stable-Baselines3's four, and Deep Monte Carlo."""

import signal

import numpy as np
import pytest
import torch

import blitz_agents
import blitz_train
from blitz_env._game.game_set import GameSet
from blitz_env.internal import OneSeatAdapter
from blitz_train import Run
from blitz_train._runs.folder import RunFolder

SB3 = ["maskable-ppo", "ppo", "a2c", "dqn"]
QUICK = {"curve_points": 1, "curve_matches": 2, "eval_matches": 0, "hidden": [16], "games": 16}


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    monkeypatch.setattr("blitz_train._runs.plots.plot_curve", lambda *arguments: None)


def same_weights(one, other):
    pairs = zip(one.layers, other.layers, strict=True)
    return all(np.array_equal(ours[0], theirs[0]) for ours, theirs in pairs)


@pytest.mark.parametrize("algo", [*SB3, "dmc"])
def test_a_run_keeps_to_its_budget_and_its_seed(algo, tmp_path):
    threads = torch.get_num_threads()
    first, again, other = (
        blitz_train.train(algo, out=tmp_path / name, steps=500, seed=seed, players=5, **QUICK)
        for name, seed in (("first", 1), ("again", 1), ("other", 2))
    )
    assert 500 <= first.steps < 500 + QUICK["games"]
    assert same_weights(first.agent, again.agent)
    assert not same_weights(first.agent, other.agent)
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize("algo", [*SB3, "dmc"])
def test_ctrl_c_saves_and_resuming_goes_on_with_new_deals(algo, tmp_path, monkeypatch):
    report, key, reported, deals = Run.report, GameSet.key, [], []

    def interrupted(run, steps, *arguments, **metrics):
        reported.append(steps)
        if steps >= 400:
            signal.raise_signal(signal.SIGINT)
        report(run, steps, *arguments, **metrics)

    monkeypatch.setattr(Run, "report", interrupted)
    monkeypatch.setattr(GameSet, "key", lambda games, seed: (deals.append(seed), key(games, seed)))
    with pytest.raises(KeyboardInterrupt):
        blitz_train.train(algo, out=tmp_path, steps=4000, **QUICK)
    before, first_deals = RunFolder(tmp_path).read_checkpoint(), deals[-1]
    if algo in SB3:
        assert same_weights(blitz_agents.load(tmp_path), blitz_agents.load(f"sb3:{tmp_path}"))
        RunFolder(tmp_path).sb3_model.unlink()  # resuming must not need the pickles in it

    with pytest.raises(KeyboardInterrupt):
        blitz_train.train(out=tmp_path, resume=True)
    after = RunFolder(tmp_path).read_checkpoint()
    assert deals[-1] != first_deals
    assert after.steps == before.steps + reported[0]
    assert after.arrays["optimizer.0.step"] >= before.arrays["optimizer.0.step"] > 0
    # One rollout on, the weights are nearer to the saved ones than those are to nothing.
    for name in before.arrays:
        if name.startswith("network") and name.endswith("0.weight"):
            moved = np.linalg.norm(after.arrays[name] - before.arrays[name])
            assert moved < 0.5 * np.linalg.norm(before.arrays[name])


@pytest.mark.parametrize("algo", ["maskable-ppo", "dmc"])
def test_a_short_run_learns(algo, tmp_path):
    settings = QUICK | {"games": 128, "hidden": [32], "against": "random", "curve_matches": 200}
    result = blitz_train.train(algo, out=tmp_path, steps=40_000, **settings)
    assert result.curve[-1].win_rate > 0.9


def test_snapshots_of_the_learner_take_turns_with_baselines(tmp_path, monkeypatch):
    seat, seated = OneSeatAdapter.set_opponents, []
    monkeypatch.setattr(
        OneSeatAdapter, "set_opponents", lambda games, who: (seated.append(who), seat(games, who))
    )
    settings = QUICK | {"games": 4, "opponents": ["Self", "greedy"], "view": "cards"}
    result = blitz_train.train(
        "a2c", out=tmp_path, steps=1500, players=3, reward="match", **settings
    )
    snapshots = [who for who in seated if isinstance(who, blitz_agents.Policy)]
    assert "greedy-v0" in [getattr(who, "name", who) for who in seated]
    assert any(not same_weights(snapshots[0], later) for later in snapshots)
    assert result.agent.view == "cards-v0"


@pytest.mark.parametrize(
    ("algo", "settings", "cause"),
    [
        ("ppo", {"opponents": "gredy"}, "Did you mean 'greedy'"),
        ("a2c", {"opponents": []}, "at least one agent"),
        ("maskable-ppo", {"minibatches": 5}, "multiple of minibatches"),
        ("dqn", {"buffer": 10**9}, "GB of memory"),
        ("dmc", {"games": 2**20, "rollout": 4096}, "GB of memory"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(algo, settings, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        blitz_train.train(algo, out=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("algo", [*SB3, "dmc"])
def test_a_budget_of_one_step(algo, tmp_path):
    assert 1 <= blitz_train.train(algo, out=tmp_path, steps=1, **QUICK).steps <= 2
