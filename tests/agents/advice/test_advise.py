"""`advise`, which hints share. The command's options are tested beside `search`."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from blitz_agents import advise, load
from blitz_env import BatchEnv, Position, Rules, UserError
from tables import DRAW, KNOCK, TAKE, discard

SMALL = 20_000
SOLUTION = Path(__file__).parents[2] / "data" / "solution-v1.safetensors"  # of the tiny game
# The knocker shows 24 and is safe in a tie, so our 18 needs one of 6 hearts among 45 cards.
LAST_TURN = {"lap": 4, "knocker": 1, "known": {1: "KS 9S 5S"}}


def by_action(position, *agent, budget=SMALL, **options):
    return {move.action: move for move in advise(position, *agent, budget=budget, **options)}


def race(own, other):
    """The chance of lasting longer, if a coin decides who loses each life."""
    tosses = own + other - 1
    return sum(math.comb(tosses, won) for won in range(other, tosses + 1)) / 2**tosses


def test_it_agrees_with_the_champion_on_thirty(blitz):
    position = "--hand", "AH KH 9H", "--discard", "2C"
    moves = json.loads(blitz("advise", *position, "--budget", 1, "--json").out)["moves"]
    likeliest = load("champion", deterministic=True)
    assert moves[0]["action"] == likeliest(Position("AH KH 9H", "2C").observe())
    assert moves[0]["probability"] == max(move["probability"] for move in moves)
    assert {"action", "move", "lives_lost", "interval", "win_chance"} <= moves[0].keys()


@pytest.mark.parametrize("tokens", [(0, 0), (3, 3), (1, 3)])
def test_a_case_counted_by_hand(tokens):
    moves = by_action(Position("KH 8H 2C", "3D", tokens=tokens, **LAST_TURN))
    own, other = (left + 1 for left in tokens)
    lost = race(own - 1, other) if own > 1 else 0
    won = race(own, other - 2) if other > 2 else 1  # a knocker who is lowest alone loses two
    assert moves[TAKE].lives_lost == 1
    assert moves[TAKE].win_chance == pytest.approx(lost, abs=0.07)  # who starts matters
    assert moves[DRAW].lives_lost == pytest.approx(39 / 45, abs=0.015)
    assert moves[DRAW].win_chance == pytest.approx((6 * won + 39 * lost) / 45, abs=0.06)


def test_a_knock_is_read_as_a_good_hand():
    # 20 beats nine hands in ten as they are dealt, but few that knock.
    position = Position("KH QH 2C 3S", "4D", lap=3, knocker=1)
    assert by_action(position)[discard("2C")].lives_lost > 0.6


def test_the_house_rules_count():
    hopeless = Position("2H 3C 4D", "2S")
    assert by_action(hopeless, budget=1)[KNOCK].lives_lost > 1.9
    lenient = by_action(hopeless, rules=Rules(knocker_penalty=1), budget=1)
    assert 0.95 < lenient[KNOCK].lives_lost <= 1


def test_a_position_brings_its_own_pack():
    # Against the knocker's 24, our 21 needs the 10H, which is one of the stock's two cards.
    position = Position("AH KH 2C", "3D", pack="AH KH 10H 2C 3D 4D KS 9S 5S", **LAST_TURN)
    assert by_action(position, budget=1)[DRAW].lives_lost == pytest.approx(0.5, abs=0.12)


def test_a_solution_is_asked_about_its_game(blitz):
    position = Position("AC 7C 10D", "AH", pack=Rules.named("tiny").pack)
    options = "--game", "tiny", "--hand", "AC 7C 10D", "--discard", "AH", "--agent", SOLUTION
    moves = json.loads(blitz("advise", *options, "--budget", 1, "--json").out)["moves"]
    seen = position.observe(Rules.named("tiny"))
    (stated,) = load(SOLUTION).probabilities(seen["observation"][None], seen["action_mask"][None])
    assert {move["action"]: move["probability"] for move in moves} == dict(enumerate(stated[:3]))


def test_the_agent_gives_the_probabilities_and_nothing_else():
    position = Position("AH KH 9H", "2C")
    best, greedy = (by_action(position, agent, budget=1) for agent in ("champion", "greedy"))
    seen = position.observe()
    stated = load("champion").probabilities(seen["observation"][None], seen["action_mask"][None])
    assert np.allclose([best[action].probability for action in range(3)], stated[0, :3])
    assert [greedy[action].probability for action in (DRAW, TAKE, KNOCK)] == [0, 0, 1]
    assert [move.win_chance for move in best.values()] == [m.win_chance for m in greedy.values()]
    assert all(0.1 < move.probability < 0.6 for move in advise(position, "random", budget=1))


def test_a_larger_budget_narrows_the_interval():
    position = Position("AH 9H 4C", "KS")
    small, large = (by_action(position, budget=n)[DRAW].win_interval for n in (1, SMALL))
    assert np.ptp(large) < np.ptp(small) / 1.5


def test_the_best_move_is_first_and_equal_ones_are_level():
    # On the last turn, nothing matters but to keep the three hearts. Without them, all is lost.
    clear, hopeless = (
        advise(Position(hand, "3D", **LAST_TURN), budget=SMALL)
        for hand in ("AH KH 8H 2C", "2H 3C 4D 5C")
    )
    assert clear[0].move == "discard 2C" and not any(move.level for move in clear)
    assert {move.move for move in hopeless if move.level} == {"discard 2H", "discard 4D"}
    assert [move.win_chance for move in clear] == sorted(m.win_chance for m in clear)[::-1]


def test_on_a_lost_last_turn_the_move_that_keeps_most_is_best():
    class Wasteful:
        def act(self, observations, masks):
            return np.where(masks[:, discard("6C")], discard("6C"), masks.argmax(1))

    for players in 2, 3:
        beaten = LAST_TURN | {"known": {1: "2S 3H 4S"}, "players": players}
        first, *others = advise(Position("AC JC 6C 5D", "2H", **beaten), Wasteful(), budget=1)
        assert (first.move, first.level, first.percent) == ("discard 5D", False, 0)
        assert not any(move.level for move in others)


@pytest.mark.parametrize(
    ("hand", "top", "action", "words"),
    [
        # Ten hearts are unseen, and none of them is among the knocker's three cards.
        ("KH 8H 2C", "3H", DRAW, "Keeps 18 in hearts, and the draw improves it 22% of the time"),
        ("KH 8H 2C", "3H", TAKE, "Makes 21 in hearts, with no draw to come"),
        ("KH QH 2C", "AH", TAKE, "Makes 31 in hearts, which wins the round"),
        ("7H 7D 2C", "7C", TAKE, "Makes three of a kind, worth 30.5, with no draw to come"),
    ],
)
def test_a_reason_counted_by_hand(hand, top, action, words):
    rules = Rules(three_of_a_kind=30.5 if "three" in words else None)
    move = by_action(Position(hand, top, **LAST_TURN), rules=rules, budget=1)[action]
    assert move.reason == f"{words}. The opponent probably holds 24 in spades."


@pytest.mark.parametrize("then", ["reshuffle", "showdown"])
def test_a_reason_knows_what_follows_an_empty_stock(then):
    batch = BatchEnv(1, rules=Rules(players=16, empty_stock=then), view="history", seed=0)
    step = batch.reset()
    for _ in range(5):  # the third draw takes the last card
        step = batch.step(step.action_mask.argmax(1))
    moves = advise(step.observation[0], rules=batch.rules, budget=1)
    assert {"no draw to come" in move.reason for move in moves} == {then == "showdown"}


def test_whole_percents_add_up():
    moves = advise(Position("AH KH 9H", "2C"), "random", budget=1)
    assert sorted(move.percent for move in moves) == [33, 33, 34]


def test_the_odds_of_the_match_know_who_starts_the_next_round():
    def chance(dealer):
        position = Position("2H 3C 4D 5C", "3D", tokens=[1, 0], dealer=dealer, **LAST_TURN)
        return advise(position, budget=SMALL)[0].win_chance

    assert chance(dealer=0) == pytest.approx(1 - chance(dealer=1)) and chance(dealer=0) > 0.53


@pytest.mark.parametrize(
    ("position", "options", "message"),
    [
        (Position("AH 9H 4C", "KS", to_act=1), {}, "no choice to make"),
        (Position("AH 9H 4C", "KS"), {"budget": 0}, "budget must be"),
        (Position("AH 9H 4C", "KS"), {"rules": Rules(players=3)}, "the rules say 3"),
        ("AH 9H 4C", {}, "Expected one observation"),
    ],
)
def test_mistakes_are_explained(position, options, message):
    with pytest.raises(UserError, match=message):
        advise(position, **options)
