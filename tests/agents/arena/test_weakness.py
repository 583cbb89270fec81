"""The look-ahead as a measure and as a player, against exact figures and counted wins."""

import json

import numpy as np
import pytest

import blitz_agents
import blitz_train
from blitz_agents import LookAhead, exploitability, local_best_response
from blitz_env import BatchEnv, Rules, UserError

TINY, SMALL = Rules.named("tiny"), Rules.named("small")


@pytest.mark.parametrize("agent", ["threshold", "random"])
def test_it_finds_much_of_the_exact_figure_and_no_more(agent):
    exact = exploitability(agent, SMALL).value
    found = local_best_response(agent, rules=SMALL, matches=40, budget=2000)
    assert found.win_rate is None and found.episodes == 400
    assert 0.4 * exact < found.interval[0] < exact
    for parts in found.gains.values():
        assert sum(parts.values()) == pytest.approx(found.value)


def test_it_finds_nothing_against_an_equilibrium():
    low, high = local_best_response(blitz_agents.solve(TINY), matches=30, budget=1000).interval
    assert -0.02 < low <= 0.001 and high < 0.02


def test_the_summed_gains_are_the_counted_wins():
    rules = Rules(pack=SMALL.pack, tokens=1, max_laps=2)
    found = local_best_response("greedy", rules=rules, matches=300, budget=500, episode="match")
    assert found.interval[0] > 0.6 and found.won / 300 == pytest.approx(found.win_rate, abs=0.07)


def test_any_table_gives_the_same_result_on_any_number_of_threads():
    options = {"players": 3, "tokens": 0, "pack": "piquet", "matches": 8, "budget": 500}
    one, two = (local_best_response("greedy", workers=n, **options) for n in (1, 2))
    assert one == two and one.win_rate == pytest.approx(1 / 3 + one.value) and one.value > 0


def test_an_agent_that_states_no_probabilities_is_asked():
    class Unsure:
        rng = np.random.default_rng(0)

        def act(self, observations, masks):
            return (self.rng.random(masks.shape) + masks).argmax(1)

    found = local_best_response(Unsure(), rules=TINY, matches=20, budget=500)
    assert 0.15 < found.interval[0] < exploitability("random", TINY).value
    batch = BatchEnv(1, rules=TINY, view="history", seed=0)
    batch.reset()
    (seen,) = batch.step(batch.step(np.array([0])).action_mask.argmax(1)).observation
    counted, stated = (blitz_agents.beliefs(seen, a, rules=TINY) for a in (Unsure(), "random"))
    assert stated.exact and not counted.exact
    assert len(counted.hands(1)[0]) == len(stated.hands(1)[0])


def test_looking_ahead_leaves_a_learner_less_exploitable(tmp_path):
    options = {"steps": 60_000, "curve_points": 1, "curve_matches": 2, "eval_matches": 0}
    learner = blitz_train.train("dmc", rules=TINY, episode="round", out=tmp_path, **options).agent
    assert exploitability(LookAhead(learner, budget=1)).value < 0.7 * exploitability(learner).value


def test_the_champions_look_ahead_is_built_in():
    agent = blitz_agents.load("lookahead")
    assert (agent.name, agent.observes) == ("lookahead-v0", "history")
    with pytest.raises(UserError, match="takes too long"):
        LookAhead(agent)


def test_the_command_looks_ahead_and_says_where_it_gains(blitz):
    options = "exploit", "greedy", "--rule", "pack=piquet", "--matches", 4, "--budget", 500
    said, found = blitz(*options).out, json.loads(blitz(*options, "--json").out)
    assert found["method"] == "lookahead" and f"wins {found['win_rate']:.1%}" in said
    assert found["lower_bound"] == pytest.approx(found["win_rate"] - 0.5)
    assert all(words in said for words in ("lap 1", "before a knock", "Better:", "Top discard"))
    assert "--steps is for --method train" in blitz(*options, "--method=lookahead", "--steps=1").err
    assert "--budget is for" in blitz(*options, "--method=train").err
    assert "--budget must be" in blitz("exploit", "greedy", "--steps=1", "--budget=0").err
    assert "--method must be" in blitz(*options, "--method=guess").err


def test_on_a_small_game_the_command_compares_with_the_exact_figure(blitz):
    options = "--game=tiny", "--method=lookahead", "--matches=10", "--budget=500"
    assert "The look-ahead found" in blitz("exploit", "random", *options).out


def test_a_game_that_cannot_be_solved_is_looked_ahead_in(blitz):
    options = "--game=tiny", "--rule=max_laps=30", "--rule=tokens=0", "--matches=2", "--budget=500"
    assert "Looking one move ahead" in blitz("exploit", "greedy", *options).out
