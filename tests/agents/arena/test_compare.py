"""Single rounds, and paired differences, against figures that are known exactly."""

import json

import numpy as np
import pytest

import blitz_env
from blitz_agents import compare, evaluate, exact_rewards
from blitz_env import Rules, UserError

TINY = Rules.named("tiny")


@pytest.mark.parametrize("players", [2, 5])
def test_an_agent_wins_nothing_a_round_from_itself(players):
    result = evaluate("threshold", "threshold", episode="round", players=players, matches=1000)
    assert result.mean_reward == pytest.approx(0, abs=1e-7)
    assert result.interval[0] < 0 < result.interval[1]


def test_a_rounds_reward_is_that_of_the_recorded_rounds(tmp_path):
    path = tmp_path / "rounds.jsonl"
    result = evaluate(
        "greedy", "random", episode="round", players=3, matches=90, seed=0, record=path
    )
    rounds = [each for match in blitz_env.read_matches(path) for each in match.rounds]
    paid = [np.mean(each.losses) - each.losses[0] for each in rounds]
    assert len(paid) == 90 and result.mean_reward == pytest.approx(np.mean(paid))


def test_intervals_from_real_play_hold_the_exact_figures():
    (ours,), (theirs,) = (exact_rewards(each, ["random"], TINY) for each in ("threshold", "random"))
    options = {"rules": TINY, "episode": "round", "matches": 400, "workers": 1}
    results = [compare("threshold", "random", "random", seed=seed, **options) for seed in range(60)]
    assert theirs == pytest.approx(0, abs=1e-12) and ours > 0.2
    for truth, scored in ((ours - theirs, results), (ours, [each.first for each in results])):
        low, high = np.transpose([each.interval for each in scored])
        assert ((low < truth) & (truth < high)).mean() >= 0.9
        assert (high - low).mean() < 1.4 * 2 * 1.96 * ((low + high) / 2).std()


def test_shared_deals_narrow_the_interval():
    options = {"against": "greedy", "players": 3, "tokens": 0, "matches": 3000}
    result = compare("threshold", "greedy", **options)
    alone = evaluate("threshold", options.pop("against"), **options)
    assert result.first == alone
    assert result.difference == pytest.approx(alone.win_rate - 1 / 3)
    same = compare("threshold", "threshold", "greedy", **options)
    assert same.difference == 0 and 0 < np.ptp(same.interval) < np.ptp(alone.interval) / 4


def test_the_commands(blitz):
    arguments = "compare", "threshold", "random", "--against", "greedy", "--matches", 200
    figures = json.loads(blitz(*arguments, "--json").out)
    assert figures["difference"] == pytest.approx(
        figures["first"]["win_rate"] - figures["second"]["win_rate"]
    )
    assert "threshold-v0 does better against greedy-v0" in blitz(*arguments).out
    assert "lives a round" in blitz(*arguments, "--episode", "round", "--game", "tiny").out
    assert "200 rounds" in blitz("eval", "greedy", "--episode", "round", "--matches", 200).out
    mistake = blitz("compare", "greedy", "treshold")
    assert mistake.code == 2 and "Did you mean 'threshold'" in mistake.err
    with pytest.raises(UserError, match="episode must be one of"):
        compare("greedy", "random", episode="rounds")
