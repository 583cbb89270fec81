import json
import math
import multiprocessing
import os
import threading

import numpy as np
import pytest

import blitz_agents
from blitz_agents import tournament
from blitz_agents._arena.ratings import fit_ratings
from blitz_agents._arena.tournament import pairings
from blitz_env import Rules, UserError
from blitz_env.internal import Seating
from tables import Scripted

NAMES = ["random", "greedy", "threshold"]


@pytest.mark.parametrize("players", [2, 3])
def test_cells_are_evaluations_and_the_order_cannot_matter(players):
    options = {"players": players, "matches": 600, "seed": 3}
    result = tournament(NAMES, workers=1, **options)
    assert result == tournament(NAMES[::-1], workers=1, **options)
    assert list(result.ratings)[-1] == "random" and sum(result.ratings.values()) == pytest.approx(0)
    for agent, opponent in (("greedy", "threshold"), ("threshold", "greedy")):
        alone = blitz_agents.evaluate(agent, opponent, **options)
        assert result.win_rates[agent][opponent] == alone.win_rate
        assert result.intervals[agent][opponent] == pytest.approx(alone.interval)


def test_processes_give_the_scores_of_one():
    agents = {"first": Scripted(), "greedy": "greedy", "random": "random"}
    assert tournament(agents, matches=50, workers=2) == tournament(agents, matches=50, workers=1)


@pytest.mark.parametrize("matches", [50, 2600])
def test_threads_give_the_scores_of_one(matches, monkeypatch):
    alone = tournament(NAMES, matches=matches, workers=1)
    # No call returns until another thread has made one.
    both, met, play = threading.Barrier(2, timeout=60), set(), Seating.moves

    def moves(*arguments):
        if threading.get_ident() not in met and len(met) < 2:
            met.add(threading.get_ident())
            both.wait()
        return play(*arguments)

    monkeypatch.setattr(Seating, "moves", moves)
    assert tournament(NAMES, matches=matches, workers=2) == alone and len(met) == 2


def test_it_runs_inside_a_pool():
    arguments = [{"first": Scripted(), "greedy": "greedy"}], {"matches": 20}
    alone = tournament(*arguments[0], matches=20, workers=1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(tournament, *arguments) == alone


def test_the_agents_own_game_is_played(blitz, tmp_path):
    own = Rules(players=3, tokens=1)
    for name, rules in (("own", own), ("other", Rules())):
        policy = blitz_agents.Policy([(np.zeros((7, 192)), np.zeros(7))], rules=rules)
        policy.save(tmp_path / f"{name}.safetensors")
    agents = {"mine": tmp_path / "own.safetensors", "champion": "champion"}
    result = tournament(agents, matches=3)
    assert result.rules == own and result.made_for == {"champion": Rules(players=3)}
    assert tournament(agents, matches=3, rules=Rules()).made_for == {"mine": own}
    with pytest.raises(UserError, match="Name the table and the rules"):
        tournament(agents | {"other": tmp_path / "other.safetensors"})
    run = blitz("tournament", "own.safetensors", "champion", "--matches", 3, "--no-plot")
    assert "3 players" in run.out and "champion was made for tokens=3" in run.out


@pytest.mark.parametrize("players", [2, 4])
def test_ratings_recover_the_truth(players):
    truth, pairs = np.array([150, 0, -50, -100]), pairings(4, players)
    odds = [10 ** ((truth[a] - truth[b]) / 400) / (players - 1) for a, b in pairs]
    rng = np.random.default_rng(0)
    wins = np.array([rng.binomial(players, each / (1 + each), 50_000) for each in odds])
    fit = fit_ratings(pairs, wins, players)
    assert fit.values == pytest.approx(truth, abs=2) and (np.diff(fit.intervals) < 4).all()


def test_a_clean_sweep_has_finite_ratings_and_open_intervals():
    fit = fit_ratings([(0, 1)], np.full((1, 100), 2), 2)
    assert 0 < fit.intervals[0, 0] < fit.values[0] < fit.intervals[0, 1] < math.inf


def test_the_command_says_which_agents_cannot_be_told_apart(blitz, tmp_path):
    run = blitz("tournament", "greedy", "greedy-v0", "random", "--matches", 200, "--workers", 1)
    assert "greedy and greedy-v0 cannot be told apart" in run.out
    assert "random cannot" not in run.out
    assert (tmp_path / "tournament.png").read_bytes().startswith(b"\x89PNG")


def test_json_names_agents_as_given_and_no_picture_is_overwritten(blitz, tmp_path):
    (tmp_path / "tournament.png").write_text("mine")
    options = "tournament", "Greedy", "random", "--matches", 20, "--workers", 1
    result = json.loads(blitz(*options, "--json").out)
    assert list(result["ratings"]) == ["Greedy", "random"] and result["plot"] == "tournament-2.png"
    assert "already exists" in blitz(*options, "--plot", "tournament.png").err
    assert (tmp_path / "tournament.png").read_text() == "mine"


def test_names_stay_text(blitz, tmp_path):
    name = r"[red]$\frac{$.safetensors"
    blitz_agents.Policy([(np.zeros((7, 192)), np.zeros(7))]).save(tmp_path / name)
    run = blitz("tournament", name, "random", "--matches", 2, "--workers", 1, "--plot", "map.pdf")
    assert run.code == 0 and name in run.out and (tmp_path / "map.pdf").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["greedy"], "at least two agents"),
        (["greedy", "greedy"], "named twice"),
        (["greedy", "treshold"], "Did you mean 'threshold'?"),
        (["greedy", "random", "--plot", "map.doc"], "ends in .png"),
        (["greedy", "random", "--workers", 0], "workers must be"),
        (["greedy", "random", "--ray", "no-port"], "HOST:PORT"),
    ],
)
def test_mistakes_are_explained(blitz, arguments, cause):
    run = blitz("tournament", *arguments)
    assert (run.code, run.out) == (2, "") and cause in run.err


def test_a_process_that_dies_is_reported():
    class Fatal:
        def act(self, observations, masks):
            os._exit(3)

    with pytest.raises(ValueError, match=r"Fatal against greedy failed.*exit code 3"):
        tournament([Fatal(), "greedy"], matches=2)
