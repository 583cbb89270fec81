import json

import pytest

import blitz_env
from blitz_agents import Session, evaluate, review, solve
from blitz_env import Rules, UserError
from tables import DRAW, KNOCK, discard, record_round

QUICK = {"budget": 2000}


def recorded(path, deck, moves):
    return blitz_env.read_matches(record_round(path, deck, moves))[-1]


def test_a_blunder_is_found_with_its_cost_and_a_better_move(tmp_path):
    match = recorded(tmp_path / "a.jsonl", "2C KS 3D QS 4H 9S 5C 2H", [KNOCK, DRAW, discard("2H")])
    found = review(match, seat=0, **QUICK)
    (move,) = found.moves
    assert (move.move, move.round, move.step) == ("knock", 1, 0) and move.better != "knock"
    assert move.interval[0] < move.cost == found.error_rate and 0.5 < move.cost < 1
    assert found.costs["lap"] == {"lap 1": move.cost}
    assert Session.from_match(match).view(move.step)["made"] == KNOCK
    assert not review(match, seat=1, **QUICK).mistakes


def test_it_judges_by_what_the_seat_knew(tmp_path):
    decks = "AC KS 7C QS 6C 9S 5D 2H", "AC 3S 7C 2D 6C 4H 5D 2H"  # the knock fails, or works
    moves = [KNOCK, DRAW, discard("2H")]
    unlucky, lucky = (
        review(recorded(tmp_path / "a.jsonl", deck, moves), **QUICK) for deck in decks
    )
    assert unlucky.moves[0].win_chance == lucky.moves[0].win_chance
    assert unlucky.error_rate == lucky.error_rate == 0


def test_noise_is_not_an_error(tmp_path):
    solution = solve(Rules.named("tiny"))
    for name, agent in (("best", solution), ("worst", "random")):
        evaluate(agent, solution, matches=20, seed=0, record=tmp_path / name)
    best, worst = (
        review(blitz_env.read_matches(tmp_path / name), judge=solution, budget=500)
        for name in ("best", "worst")
    )
    assert len(best.moves) > 100 and len(best.mistakes) <= 2 < len(worst.mistakes) / 10
    assert best.error_rate < worst.error_rate / 30


def test_the_command_reviews_a_file(blitz, tmp_path):
    recorded(tmp_path / "a.jsonl", "2C KS 3D QS 4H 9S 5C 2H", [KNOCK, DRAW, discard("2H")])
    said = blitz("review", "a.jsonl", "--seat", 0, "--budget", 500).out
    assert "Error rate" in said and "Match 1, round 1: knock loses" in said
    assert "seat must be" in blitz("review", "a.jsonl", "--seat", 2).err
    assert "--match must be" in blitz("review", "a.jsonl", "--match", 2).err
    assert "its own rules" in blitz("review", "a.jsonl", "--players", 3).err
    assert "No such file" in blitz("review", "b.jsonl").err


def test_the_command_reviews_an_agent(blitz):
    options = "--game=tiny", "--judge=threshold", "--matches=4", "--budget=500", "--json"
    found = json.loads(blitz("review", "random", *options).out)
    assert found["matches"] == 4 and found["error_rate"] > 0 and found["costs"]["move"]


def test_only_matches_are_reviewed():
    with pytest.raises(UserError, match="Expected a match"):
        review("matches.jsonl")
