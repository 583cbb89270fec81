"""`sample_games`."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import blitz_env
import referee
from blitz_env import BatchEnv, Position, Rules, parse_cards, sample_games
from tables import DRAW, KNOCK, patient_actions, random_actions, rigged_env

OPENING = Position("AH 9H 4C", "KH")


@pytest.mark.parametrize("players", [2, 3, 14])
def test_samples_give_the_observation_back_and_play_on(players):
    rules, rng = Rules(players=players, tokens=0), np.random.default_rng(0)
    real = BatchEnv(1, rules=rules, seed=0)
    step, at = real.reset(), blitz_env.state_layout(rules)
    for turn in range(120):
        seat = step.seat[0] if turn % 3 else turn % players
        seen = real.observe(seat)[0]
        if seen[at["hand"]].any():
            batch = sample_games(seen, 8, rules=rules, seed=turn)
            states, now = batch.state(), batch.current()
            assert (batch.observe(0) == seen).all()
            assert (now.seat == (step.seat[0] - seat) % players).all()
            assert seat != step.seat[0] or (now.action_mask == step.action_mask).all()
            assert (states[:, at["turns"]] == np.roll(real.state()[0, at["turns"]], -seat)).all()
            held = states[:, at["hands"]].reshape(8, players, 52).sum(1)
            elsewhere = states[:, at["buried"]] + states[:, at["discard_top"]]
            assert (held + elsewhere + (states[:, at["stock"]] > 0) == 1).all()
            batch.step(random_actions(now.action_mask, rng))
        step = real.step(patient_actions(step.action_mask, rng))


def late_position(unseen, known, never_reshuffled=None, **others):
    """A position in which all cards but a few are buried."""
    hand, top = others.pop("hand", "2C 3D 4C"), others.pop("discard_top", "5D")
    buried = set(range(52)) - set(parse_cards([hand, top or "", unseen, *known.values()]))
    if never_reshuffled:
        others["reshuffled"] = set(range(52)) - set(parse_cards(never_reshuffled))
    return Position(hand, top, lap=60, known=known, buried=buried, **others)


def held_31(hand, known):
    """In a hand of four, any card that nobody saw may be the one just drawn."""
    earlier = itertools.combinations(hand, 3)
    earlier = [three for three in earlier if set(parse_cards(known)) & set(hand) <= set(three)]
    return all(referee.hand_value(three) == 31 for three in earlier)


def placements(position, unseen):
    """Every allowed (hands of the opponents, stock from its top), by brute force."""
    found = set()
    for order in itertools.permutations(parse_cards(unseen)):
        rest, hands = list(order), []
        for seat in range(1, position.players):
            hand = parse_cards(position.known[seat])
            while len(hand) < 3 + (position.phase == "discard" and seat == position.to_act):
                hand.append(rest.pop())
            hands.append(tuple(sorted(hand)))
        kept = [list(set(hand) - set(parse_cards(position.taken or []))) for hand in hands]
        if any(map(held_31, kept, position.known[1:])):
            continue
        if not position.reshuffled or set(rest) <= set(parse_cards(position.reshuffled)):
            found.add((*hands, tuple(rest)))
    return found


CASES = {
    "no 31": ("AH KH QH JH 2S 3S", {}, {}),
    "known cards": ("AH AS KS QS 2S 10H", {1: "KH QH", 2: "JS"}, {"players": 3}),
    "reshuffled": (
        "AH AS KS QS 2S 10H",
        {1: "KH QH", 2: "JS"},
        {"players": 3, "never_reshuffled": "2C 3D 4C 5D KH QH JS KS 6C 7C"},
    ),
    "an opponent has drawn": ("AH KH QH JH 2S 3S", {}, {"to_act": 1, "phase": "discard"}),
    "an opponent has drawn to an ace and a king": (
        "QH JH 10H 2S 3S",
        {1: "AH KH"},
        {"to_act": 1, "phase": "discard"},
    ),
    "an opponent has taken": (
        "AH KH QH JH 2S 3S",
        {1: "10H"},
        {"to_act": 1, "taken": "10H", "discard_top": None},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_samples_are_uniform_over_the_allowed_placements(case):
    unseen, known, others = CASES[case]
    position = late_position(unseen, known, **others)
    allowed, count = placements(position, unseen), 12_000
    batch = sample_games(position, count, seed=0, max_laps=120)
    states, at = batch.state(), blitz_env.state_layout(batch.rules)
    hands = states[:, at["hands"]].reshape(count, -1, 52)
    parts = [hands[:, seat].nonzero()[1].reshape(count, -1) for seat in range(1, position.players)]
    parts.append(states[:, at["stock"]].argsort(1)[:, -position.stock_size :])
    counts = Counter(zip(*(map(tuple, part.tolist()) for part in parts), strict=True))
    assert set(counts) == allowed and len(allowed) > 20
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_seeds_options_and_futures():
    first, again, other = (sample_games(OPENING, 50, seed=seed).state() for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not set(map(bytes, first)) & set(map(bytes, other))
    batch = sample_games(OPENING, 50, seed=0, episode="round", view="compact", knocker_penalty=1)
    assert batch.rules == Rules(knocker_penalty=1)
    batch.step(np.full(50, KNOCK))
    step = batch.step(batch.step(np.full(50, DRAW)).action_mask.argmax(1))
    assert step.done.all() and set(step.rewards[:, 0].tolist()) <= {-0.5, 0.5}
    assert len(set(map(bytes, batch.state()))) == 50


def test_what_cannot_be_sampled(tmp_path):
    over = rigged_env("2C 3D 4S", "AH KH QH", tokens=0).observe("player_1")
    out = rigged_env(None, "2C 3D 4S", "5C 6D 7S", start=[None, 1, 1]).observe("player_0")
    doomed = late_position("KH QH", {1: "AH JH"})
    for observation, options, message in [
        (over, {}, "episode is over"),
        (out, {}, "seat that is out"),
        (doomed, {"max_laps": 120}, "without giving an opponent 31"),
        (doomed, {}, "past the limit"),
        (OPENING.observe(), {"players": 3}, "rules say 3"),
        (OPENING.observe(Rules(first_lap_knock=False)), {}, "mask does not fit"),
        (OPENING, {"record": tmp_path / "matches.jsonl"}, "cannot be recorded"),
        (OPENING, {"count": 0}, "number of games"),
    ]:
        with pytest.raises(ValueError, match=message):
            sample_games(observation, **{"count": 2} | options)
