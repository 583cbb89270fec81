"""Beliefs against brute force, and against the cards that opponents really hold."""

import dataclasses

import numpy as np
import pytest

import blitz_env
from blitz_agents import Policy, beliefs, load
from blitz_env import BatchEnv, Position, Rules, UserError
from remembering import Counter
from tables import KNOCK

TINY = Rules.named("tiny")
POINTS = np.tile([2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10, 11], 4)


def worth(hands):
    return np.max([(POINTS[hands] * (hands // 13 == suit)).sum(-1) for suit in range(4)], 0)


def held(batch, steps_on=1):
    """By game, the cards of the seat so many places after the one to act, as 52 flags."""
    hands = batch.state()[:, blitz_env.state_layout(batch.rules)["hands"]]
    seats = (batch.current().seat + steps_on) % batch.rules.players
    return hands.reshape(len(batch), -1, 52)[np.arange(len(batch)), seats]


def whimsical(rules):
    weights = np.random.default_rng(0).normal(size=(7, 192)) / 5
    return Policy([(weights, np.zeros(7))], rules=rules, deterministic=False)


def every_deal(rules):
    batch = BatchEnv(20_000, rules=rules, view="history", episode="round", seed=0)
    batch.reset(options={"dealer": 1})
    rows = list({state.tobytes(): row for row, state in enumerate(batch.state())}.values())
    assert len(rows) == 8 * 35 * 4
    return batch.clone(rows)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"max_laps": 4, "empty_stock": "reshuffle"},
        {"max_laps": 3, "three_of_a_kind": 30.5, "first_lap_knock": False},
    ],
)
def test_beliefs_are_those_of_brute_force(changes):
    """Every deal follows one line of play, and is weighed by the chance of its moves."""
    rules, rng, compared = dataclasses.replace(TINY, **changes), np.random.default_rng(0), 0
    agent, deals = whimsical(rules), every_deal(rules)
    for _ in range(6):
        batch, weights = deals.clone(), np.ones(len(deals))
        while len(weights):
            step, row = batch.current(), rng.integers(len(batch))
            alike = (step.observation == step.observation[row]).all(1)
            truth = weights[alike] @ held(batch)[alike] / weights[alike].sum()
            belief = beliefs(step.observation[row], agent, rules=rules)
            hands, chances = belief.hands(1)
            assert belief.exact
            assert np.bincount(hands.ravel(), chances.repeat(3), 52) == pytest.approx(
                truth, abs=1e-5
            )
            compared += truth.max(where=truth < 0.999, initial=0) > 0

            legal = np.flatnonzero(step.action_mask[row])
            action = rng.choice(legal[legal != KNOCK] if rng.random() < 0.7 else legal)
            rows = np.flatnonzero(step.action_mask[:, action])
            weights = weights * agent.probabilities(step.observation, step.action_mask)[:, action]
            batch = batch.clone(rows)
            going_on = np.flatnonzero(~batch.step(np.full(len(rows), action)).done)
            weights = weights[rows][going_on]
            batch = batch.clone(going_on) if len(going_on) else batch
    assert compared > 5


def in_play(agent, rules, count, steps):
    batch, agent = BatchEnv(count, rules=rules, view="history", seed=1), load(agent, rules)
    step = batch.reset()
    for _ in range(steps):
        step = batch.step(agent.act(step.observation, step.action_mask))
    return batch, step.observation


def scored(agent, rules, count, view="history"):
    """By position: the surprise, its believed mean and variance, the true and believed value."""
    batch, observations = in_play(agent, rules, count, steps=9)
    width, figures = blitz_env.BatchEnv(1, rules=rules, view=view).observation_space.shape[0], []
    for seen, flags in zip(observations, held(batch, rules.players - 1), strict=True):
        truth = np.flatnonzero(flags)
        hands, chances = beliefs(seen[:width], agent, rules=rules).hands(rules.players - 1)
        surprise = -np.log(chances[(hands == truth).all(1)].sum())
        entropy = -chances @ np.log(chances)
        variance = chances @ np.log(chances) ** 2 - entropy**2
        figures.append((surprise, entropy, variance, worth(truth), chances @ worth(hands)))
    return np.transpose(figures)


def alike(ours, theirs):
    return abs(np.mean(ours - theirs)) < 3 * np.std(ours - theirs) / np.sqrt(len(ours))


@pytest.mark.parametrize(
    ("agent", "rules", "count"),
    [
        ("champion", Rules(), 40),
        ("threshold", Rules(pack="piquet", players=4, tokens=9), 40),
        ("greedy", Rules(pack="7C 8C 9C 7D 8D 9D 7H 8H 9H 7S"), 100),  # which soon reshuffles
    ],
)
def test_the_surprise_is_the_entropy(agent, rules, count):
    surprise, entropy, variance, true_value, believed = scored(agent, rules, count)
    # Large surprises are rare, so a small sample's own spread is often too low.
    assert abs(np.sum(surprise - entropy)) < 3 * np.sqrt(variance.sum())
    assert alike(true_value, believed)


def test_without_the_order_of_play_it_is_calibrated():
    surprise, *_, true_value, believed = scored("threshold", Rules(pack="piquet"), 60, "cards")
    assert alike(true_value, believed) and np.corrcoef(true_value, believed)[0, 1] > 0.4
    assert surprise.mean() < np.log(3276) - 1  # a uniform guess's


def test_a_knocker_holds_a_good_hand():
    position = Position("KH 8H 2C", "3D", lap=2, knocker=1)
    informed, uniform = (
        beliefs(position).sample_games(500, seed=0),
        blitz_env.sample_games(position, 500),
    )
    values = [
        worth(held(games).nonzero()[1].reshape(-1, 3)).mean() for games in (informed, uniform)
    ]
    assert values[0] > 22 and values[1] < 16
    assert np.array_equal(informed.current().observation, uniform.current().observation)


def test_moves_that_the_agent_would_never_make_leave_a_belief():
    rules = Rules(pack="piquet")
    for seen in in_play("random", rules, 20, steps=5)[1]:
        for width in (len(seen), 587):
            hands, chances = beliefs(seen[:width], "threshold", rules=rules).hands(1)
            assert chances.sum() == pytest.approx(1) and not seen[hands].any()


def test_hidden_cards_change_nothing():
    def believed(deck):
        batch = BatchEnv(1, view="history", seed=0)
        batch.reset(options={"deck": deck, "dealer": 0})
        return beliefs(batch.step([KNOCK]).observation[0], "threshold").hands(1)

    one, other = believed("AS 2C KS 3C 9S 4D 5H"), believed("7D 2C 2H 3C 8S 4D 5H")
    assert np.array_equal(one[0], other[0]) and np.array_equal(one[1], other[1])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda position: beliefs(position, "search"), "takes too long"),
        (lambda position: beliefs(position, Counter()), "has memory"),
        (lambda position: beliefs(position).hands(0), "seat must be"),
        (lambda position: beliefs(np.zeros(192)), "cards"),
    ],
)
def test_mistakes_are_explained(ask, message):
    with pytest.raises(UserError, match=message):
        ask(Position("KH 8H 2C", "3D"))
