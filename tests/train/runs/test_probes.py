"""`blitz exploit` by a trained best response."""

import json

import numpy as np
import pytest

import blitz_agents
import blitz_train
from blitz_env import Rules
from blitz_train._runs.folder import RunFolder

TINY = {"games": 32, "rollout": 8, "hidden": [16], "critic_hidden": [16]}
TINY |= {"curve_points": 1, "curve_matches": 2, "eval_matches": 0}
PROBE = "exploit", "--method=train"


@pytest.fixture
def config(tmp_path):
    (tmp_path / "small.toml").write_text("".join(f"{key} = {n}\n" for key, n in TINY.items()))
    return tmp_path / "small.toml"


def test_the_probe_finds_a_weakness(blitz, config, tmp_path):
    config.write_text("games = 256\nhidden = [32]\ncritic_hidden = [32]\ncurve_matches = 10")
    options = "--config", config, "--steps", 150_000, "--matches", 1000, "--out", "probe"
    report = json.loads(blitz(*PROBE, "random", "--players", 3, *options, "--json").out)
    low, high = report["lower_bound_interval"]
    assert 0.4 < low < report["lower_bound"] <= high  # equal if it wins every match
    assert [low, high] == pytest.approx([end - 1 / 3 for end in report["interval"]])
    assert report["lower_bound"] == pytest.approx(report["win_rate"] - 1 / 3)
    assert report["steps"] >= 150_000 and len(report["curve"]) > 1
    again = blitz(*PROBE, "random", "--out", "probe", "--resume", "--matches", 1000)
    assert f"lower bound: {100 * report['lower_bound']:+.1f} points" in again.out


def test_a_probe_can_start_from_its_targets_weights(blitz, config, tmp_path):
    options = "--config", config, "--steps", 100, "--matches", 200, "--out", "probe"
    run = blitz(*PROBE, "champion-v0", "--start-from", "champion-v0", *options)
    start = blitz_agents.load("champion-v0").policy_for(2).layers[0][0]
    np.testing.assert_array_equal(blitz_agents.load(tmp_path / "probe").layers[0][0], start)
    assert "+0.0 points" in run.out and "found no weakness" in run.out


def test_a_probe_is_thorough_only_if_it_began_so(blitz, config, tmp_path):
    def probe(out, *flags):
        options = "--config", config, "--steps", 100, "--matches", 2, "--out", out
        return blitz(*PROBE, "random", *options, *flags)

    assert probe("quick").code == probe("thorough", "--thorough").code == 0
    quick, thorough = (
        RunFolder(tmp_path / name).read_record().config for name in ("quick", "thorough")
    )
    assert thorough["options"]["entropy_start"] > quick["options"]["entropy_start"]
    assert thorough["steps"] == 100 and probe("thorough", "--thorough", "--resume").code == 0
    assert "resumes with its own settings" in probe("quick", "--thorough", "--resume").err


def test_a_run_keeps_the_champion_that_it_began_with(tmp_path):
    def probe(**more):
        return blitz_train.exploit("champion", out=tmp_path, steps=100, matches=2, **TINY, **more)

    assert probe().agent == "champion-v1"
    stored = json.loads((tmp_path / "settings.json").read_text())
    del stored["champion"]  # as release 8845665 wrote it
    (tmp_path / "settings.json").write_text(json.dumps(stored))
    assert probe(resume=True).agent == "champion-v0"


def test_a_runs_final_results_are_against_the_champion_that_it_began_with(tmp_path):
    blitz_train.train(out=tmp_path, steps=100, **TINY | {"eval_matches": 2})
    stored = json.loads((tmp_path / "settings.json").read_text())
    (tmp_path / "settings.json").write_text(json.dumps(stored | {"champion": "champion-v0"}))
    assert blitz_train.train(out=tmp_path, resume=True).results[-1].opponent == "champion-v0"


def test_a_probe_meets_no_one_else(blitz, config):
    config.write_text("[options]\nopponents = ['random']")
    assert "opponents cannot be set" in blitz("exploit", "greedy", "--config", config).err


def test_a_probe_is_measured_against_the_agent_that_it_began_with(blitz, config, tmp_path):
    blitz_agents.load("champion").policy_for(2).save(tmp_path / "target/policy.safetensors")
    options = *PROBE, "target", "--matches", 200, "--out", "probe", "--json"
    first = json.loads(blitz(*options, "--config", config, "--steps", 100).out)
    weak = blitz_agents.Policy([(np.zeros((7, 192)), np.zeros(7))])
    weak.save(tmp_path / "target/policy.safetensors")
    assert json.loads(blitz(*options, "--resume").out) == first and first["agent"] == "target"


def policy_for(rules, path):
    blitz_agents.Policy([(np.zeros((7, 192)), np.zeros(7))], rules=rules).save(path)
    return path


def test_a_probe_plays_its_agents_own_game(blitz, config, tmp_path):
    own = Rules(players=4, tokens=1)
    policy_for(own, tmp_path / "mine/policy.safetensors")
    options = *PROBE, "mine", "--config", config, "--steps", 1, "--matches", 4
    found = json.loads(blitz(*options, "--json").out)
    assert (Rules(**found["rules"]), found["made_for"], found["fair_share"]) == (own, {}, 0.25)
    assert json.loads(blitz(*options, "--json", "--resume").out) == found

    other = json.loads(blitz(*options, "--players", 3, "--out", "other", "--json").out)
    assert Rules(**other["rules"]) == Rules(players=3, tokens=1)
    assert Rules(**other["made_for"]["mine"]) == own
    (tmp_path / "mine/policy.safetensors").unlink()
    said = blitz(*PROBE, "mine", "--out", "other", "--resume", "--matches", 3).out
    assert "mine was made for players=4, and this game has players=3" in said


def test_rules_that_are_named_in_full_replace_the_agents(tmp_path):
    agent = policy_for(Rules(players=4, tokens=1), tmp_path / "mine.safetensors")
    found = blitz_train.exploit(
        agent, rules=Rules(), out=tmp_path / "probe", steps=1, matches=2, **TINY
    )
    assert (found.rules, found.made_for) == (Rules(), {str(agent): Rules(players=4, tokens=1)})


def test_an_agent_of_a_small_game_gets_the_exact_figure(blitz, tmp_path):
    agent = policy_for(Rules.named("tiny"), tmp_path / "mine.safetensors")
    own, named = (blitz("exploit", agent, *more).out for more in ([], ["--game", "tiny"]))
    assert "exact: 0." in own and own == named and not (tmp_path / "runs").exists()


@pytest.mark.parametrize("more", [["--matches", 400], ["--matches", 2], ["--game", "tiny"]])
def test_an_untrained_probe_is_too_weak_to_tell(blitz, config, more):
    said = blitz(*PROBE, "greedy", "--steps", 1, "--config", config, *more).out
    assert "too weak to tell" in said and "no weakness" not in said and "lower bound" not in said


def test_the_larger_of_the_two_bounds_is_reported(blitz, config):
    options = "--game=tiny", "--steps=1", "--matches=2000", "--budget=500", "--config", config
    found = json.loads(blitz("exploit", "greedy", *options, "--json").out)
    assert found["method"] == "lookahead" and found["lookahead"].items() <= found.items()
    assert found["train"]["round_reward"] < found["lower_bound"]
    assert found["value"] == found["exploitability"] and "value_interval" not in found
