"""The search player, and `blitz advise`."""

import json

import pytest

import blitz_agents
from blitz_agents import Search
from blitz_env import Position, Rules
from tables import DRAW, KNOCK, TAKE, discard


def losses(position, rules=None):
    advice = Search(rules, budget=300_000).advise(position.observe(rules))
    return {each.action: each.lives_lost for each in advice}


@pytest.mark.parametrize(
    ("position", "move"),
    [
        (Position("AH KH 4C", "QH"), TAKE),
        (Position("KH QH 9H", "2C"), KNOCK),
        (Position("2H 3C 4D", "2S"), DRAW),
        (Position("KH QH 7H 9H", "3D", lap=2, knocker=1), discard("7H")),
    ],
)
def test_plain_moves(position, move):
    assert blitz_agents.load("search")(position.observe()) == move


def test_it_follows_the_house_rules():
    rules = Rules(three_of_a_kind=30.5)
    assert Search(rules)(Position("2C 2D 5H", "2S").observe(rules)) == TAKE
    hopeless = Position("2H 3C 4D", "2S")
    assert losses(hopeless)[KNOCK] > 1.9
    assert 0.95 < losses(hopeless, Rules(knocker_penalty=1))[KNOCK] <= 1


def test_a_case_counted_by_hand():
    # The knocker shows 24 and is safe in a tie, so our 18 needs 7 more. 45 cards are unseen.
    position = Position("KH 8H 2C", "3D", lap=4, knocker=1, known={1: "KS 9S 5S"})
    winning_hearts = ["7H", "9H", "10H", "JH", "QH", "AH"]
    assert losses(position)[DRAW] == pytest.approx(1 - len(winning_hearts) / 45, abs=0.01)


def test_it_reads_what_the_others_did():
    def risk_of_throwing_the_ace(**history):
        return losses(Position("KH 9H 2H AS", "3D", lap=3, **history))[discard("AS")]

    refusing = risk_of_throwing_the_ace(discarded={1: "KS"}, passed={1: "QS"})
    assert refusing < risk_of_throwing_the_ace() < risk_of_throwing_the_ace(known={1: "KS"})


def test_a_small_budget_already_beats_threshold():
    assert blitz_agents.evaluate(Search(budget=4000), matches=400).interval[0] > 0.5


def test_a_mask_from_another_position_is_refused():
    seen = Position("KH 9H 2H", "3D", knocker=1).observe()
    seen["action_mask"][KNOCK] = 1
    with pytest.raises(ValueError, match="no position under these rules"):
        Search()(seen)


def test_advice_is_ranked_and_has_intervals(blitz):
    options = "advise", "--hand", "ah, K♥ 4c", "--discard", "Th", "--budget", 50_000
    moves = json.loads(blitz(*options, "--json").out)["moves"]
    assert [move["action"] for move in moves] == [TAKE, DRAW, KNOCK]
    assert moves[0]["lives_lost"] == 0
    for move in moves:
        low, high = move["interval"]
        assert low <= move["lives_lost"] < high
    assert "1. take" in blitz(*options).out


def test_advice_takes_the_whole_table(blitz):
    table = "--tokens", "3, OUT, 0", "--lap", 2, "--knocker", 2, "--known", "2:QS"
    run = blitz("advise", "--hand", "AH 9H 4C 5D", "--taken", "5D", *table, "--budget", 1000)
    assert "Seat 2: on their face; knocked; holds QS" in run.out
    assert "discard 4C" in run.out and "discard 5D" not in run.out


@pytest.mark.parametrize(
    ("hand", "options", "cause"),
    [
        ("AH AH 4C", [], "AH is named twice"),
        ("AH KH 4C", [], "KH cannot be both"),
        ("AH 9H", [], "The hand has 2 cards"),
        ("AS KS QS", [], "the round is already over"),
        ("AH 9H 1X", [], "1X"),
        ("AH 9H 4C", ["--known", "1:9H"], "9H cannot be both"),
        ("AH 9H 4C", ["--known", "2:9S"], "A seat in known"),
        ("AH 9H 4C", ["--known", "1:9S 2:8S"], "one SEAT:CARDS"),
        ("AH 9H 4C", ["--knocker", 0], "cannot be the one to act"),
        ("AH 9H 4C", ["--tokens", "3,x"], "--tokens takes"),
        ("AH 9H 4C", ["--tokens", "out,1,1"], "a seat that is out has no move"),
        ("AH 9H 4C", ["--lap", 40], "past the limit"),
    ],
)
def test_an_impossible_position_is_explained(blitz, hand, options, cause):
    run = blitz("advise", "--hand", hand, "--discard", "KH", *options)
    assert (run.code, run.out) == (2, "") and cause in run.err
