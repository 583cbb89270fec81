import json

import numpy as np
import pytest

import blitz_agents
import blitz_env
from blitz_agents import evaluate
from blitz_agents._arena.statistics import win_interval
from blitz_common import t_quantile
from interval_coverage import difference_cases, rating_cases, win_rate_cases
from tables import Scripted


@pytest.mark.parametrize("players", [2, 3, 9])
@pytest.mark.parametrize("tokens", [0, 3])
def test_an_agent_against_itself_gets_exactly_its_share(players, tokens):
    result = evaluate("threshold", "threshold", players=players, tokens=tokens, matches=1800)
    assert result.win_rate == pytest.approx(1 / players)
    assert result.mean_place == pytest.approx((players + 1) / 2)
    assert result.interval[0] < result.fair_share < result.interval[1]


def test_an_agent_with_dice_gets_its_share_within_the_interval():
    low, high = evaluate("random", "random", players=4, matches=4000).interval
    assert low < 0.25 < high


def test_every_figure_agrees_with_the_recorded_matches(tmp_path):
    path = tmp_path / "matches.jsonl"
    result = evaluate("greedy", "threshold", players=3, tokens=1, matches=200, seed=0, record=path)
    matches = blitz_env.read_matches(path)
    rounds = [each for match in matches for each in match.rounds]
    knocks = [each for each in rounds if each.knocker == 0]
    assert result.matches == len(matches) == 201
    assert result.win_rate == np.mean([match.winner == 0 for match in matches])
    assert result.knock_rate == len(knocks) / len(rounds)
    assert result.mean_knock_value == pytest.approx(np.mean([each.values[0] for each in knocks]))
    assert result.knock_failure_rate == np.mean([each.losses[0] > 0 for each in knocks])
    for first in range(0, len(matches), 3):
        one_set = matches[first : first + 3]
        assert {match.dealer for match in one_set} == {0, 1, 2}
        assert len({tuple(match.deals[0].deck) for match in one_set}) == 1


def test_a_match_that_is_over_as_dealt_is_counted(tmp_path):
    path = tmp_path / "matches.jsonl"
    result = evaluate("greedy", "random", tokens=0, matches=3000, seed=0, record=path)
    matches = blitz_env.read_matches(path)
    assert any(not match.deals[-1].actions for match in matches)
    assert result.win_rate == np.mean([match.winner == 0 for match in matches])


def test_the_seed_decides_everything():
    first, again, other = (evaluate("random", "random", matches=500, seed=s) for s in (1, 1, 2))
    assert first == again and first.knock_rate != other.knock_rate


def test_an_agent_that_never_knocks_has_no_knock_figures():
    result = evaluate(Scripted(), ["greedy", "random"], players=3, matches=6)
    assert (result.knock_rate, result.mean_knock_value) == (0, None)
    assert result.opponent == "greedy-v0, random-v0"


def test_an_agent_that_cheats_is_named():
    class Cheat:
        def act(self, observations, masks):
            return np.full(len(masks), 2)

    with pytest.raises(blitz_env.IllegalActionError, match="Cheat broke the rules"):
        evaluate(Cheat(), matches=2000)


@pytest.mark.parametrize("sets", [1, 2, 50, 100_000])
@pytest.mark.parametrize("players", [2, 16])
def test_no_interval_has_zero_width(sets, players):
    for wins in (0, 1, players):
        low, high = win_interval(np.full(sets, wins), players)
        assert 0 <= low <= wins / players <= high <= 1 and low < high


def test_a_large_sample_gets_the_textbook_interval_over_sets():
    wins = np.random.default_rng(0).choice(3, 20_000, p=[0.1, 0.6, 0.3])
    half = 1.96 * wins.std() / 2 / np.sqrt(len(wins))
    expected = wins.mean() / 2 - half, wins.mean() / 2 + half
    assert win_interval(wins, 2) == pytest.approx(expected, abs=0.02 * half)


def test_students_t_against_scipy():
    from scipy.stats import t

    for freedom in (1, 2, 4, 5, 9, 39, 1000):
        assert t_quantile(freedom) == pytest.approx(t.ppf(0.975, freedom), rel=2e-3)


def test_the_command_prints_a_table_or_json(blitz):
    options = "eval", "threshold", "--against", "greedy", "--players", 3, "--matches", 100
    result = json.loads(blitz(*options, "--rule", "Tokens=1", "--json").out)
    expected = evaluate("threshold", "greedy", players=3, tokens=1, matches=100)
    assert (result["matches"], result["win_rate"]) == (102, expected.win_rate)
    assert result["interval"] == list(expected.interval)
    assert "greedy-v0" in (table := blitz(*options).out) and "33.3%" in table


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--players", 1], "players must be a whole number from 2 to 16"),
        (["--matches", 0], "matches must be a whole number from 1"),
        (["--matches", "many"], "Invalid value for '--matches'"),
        (["--rule", "tokens=100"], "tokens must be a whole number from 0 to 99"),
        (["--rule", "token=1"], "Did you mean 'tokens'?"),
        (["--rule", "tokens"], "NAME=VALUE"),
    ],
)
def test_mistakes_get_a_short_message(blitz, options, cause):
    run = blitz("eval", "greedy", *options)
    assert (run.code, run.out) == (2, "") and cause in run.err and run.err.count("\n") <= 2


@pytest.mark.parametrize("cases", [win_rate_cases, rating_cases])
def test_intervals_cover_the_truth_and_are_not_wide(cases):
    coverage, width = cases(sets=300, trials=150).T
    assert coverage.mean() >= 0.94 and coverage.min() > 0.88 and np.nanmedian(width) < 1.12


def test_a_differences_interval_covers_the_truth_and_is_not_wide():
    coverage, width = difference_cases(sets=2000, trials=100).T
    assert coverage.mean() >= 0.94 and coverage.min() > 0.88 and np.median(width) < 1.12


@pytest.mark.parametrize("name", ["greedy", "threshold"])
def test_a_loaded_agent_plays_by_the_evaluations_house_rules(name):
    agent = blitz_agents.load(name)
    by_name, loaded = (
        blitz_agents.evaluate(each, each, matches=400, three_of_a_kind=30.5)
        for each in (name, agent)
    )
    assert loaded.to_dict() == by_name.to_dict()


def test_an_agent_plays_its_own_game_unless_another_is_named(blitz, tmp_path):
    own, layers = blitz_env.Rules(players=4, tokens=1), [(np.zeros((7, 192)), np.zeros(7))]
    blitz_agents.Policy(layers, rules=own).save(tmp_path / "mine.safetensors")
    at_home, away = (
        json.loads(blitz("eval", "mine.safetensors", "--matches", 4, "--json", *options).out)
        for options in ([], ["--players", 3])
    )
    assert (at_home["rules"], at_home["made_for"]) == (vars(own), {})
    assert away["rules"] == vars(own) | {"players": 3}
    assert away["made_for"] == {"mine.safetensors": vars(own)}
    agents = tmp_path / "mine.safetensors", blitz_agents.Policy(layers)
    assert evaluate("greedy", agents[0], matches=4).rules == own
    assert blitz_agents.rules_for(agents, players=4, tokens=1) == own
    with pytest.raises(ValueError, match="was made for players=4, tokens=1, and policy for"):
        blitz_agents.rules_for(agents)


def test_recorded_deals_are_not_those_that_are_scored_by_default(blitz, tmp_path):
    for seed in ([], [], ["--seed", 0]):
        blitz("eval", "greedy", "--matches", 2, "--record", "matches.jsonl", *seed)
    matches = blitz_env.read_matches(tmp_path / "matches.jsonl")
    assert len({tuple(match.deals[0].deck) for match in matches}) == 3
    assert evaluate("greedy", matches=2).seed == 0


def test_the_number_of_threads_changes_nothing():
    results = (evaluate("random", "random", tokens=0, matches=9000, workers=n) for n in (1, 3))
    assert next(results) == next(results)


def test_a_name_that_could_mean_two_things_is_refused(blitz, tmp_path):
    blitz_agents.Policy([(np.zeros((7, 192)), np.zeros(7))]).save(
        tmp_path / "greedy/policy.safetensors"
    )
    (tmp_path / "json.py").touch()
    assert "Write greedy-v0 or ./greedy" in blitz("eval", "greedy").err
    assert blitz("eval", "./greedy", "--against", "greedy-v0", "--matches", 2).code == 0
    assert "rename ./json.py" in blitz("eval", "json:loads").err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["misfits:NoArguments"], "must take (rules, seed)"),
        (["misfits:NoMasks"], "must take (observations, masks)"),
        (["misfits:Missing"], "misfits.py)"),
        (["./misfits.py:NoMasks"], "not its file: misfits:NoMasks"),
        (["~nobody-at-all/run"], "no policy file"),
        (["greedy", "--players", 4, "--rule", "players=3"], "with --players"),
    ],
)
def test_a_users_own_mistakes_are_named(blitz, tmp_path, arguments, cause):
    (tmp_path / "misfits.py").write_text(
        "class NoArguments: ...\n"
        "class NoMasks:\n"
        "    def __init__(self, rules, seed): ...\n"
        "    def act(self, observations): ...\n"
    )
    run = blitz("eval", *arguments)
    assert run.code == 2 and cause in run.err
