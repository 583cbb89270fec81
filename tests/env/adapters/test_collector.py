"""The collector, against a plain account of each seat that is kept game by game."""

import itertools

import numpy as np
import pytest

from blitz_env import BatchEnv, Collector, Rules, UserError
from tables import random_actions

GAMES = 12


def by_hand(steps, by_round):
    """Each closed decision by (turn, game): its reward, and the turn of its seat's next one."""
    closed = {}
    for game in range(GAMES):
        waiting = {}
        for turn, (before, after) in enumerate(itertools.pairwise(steps)):
            waiting[before.seat[game]] = [turn, 0.0]
            for seat, entry in list(waiting.items()):
                entry[1] += after.rewards[game, seat]
                ended = after.terminated[game, seat] or (by_round and after.round_over[game])
                if ended or after.seat[game] == seat:
                    closed[entry[0], game] = entry[1], None if ended else turn + 1
                    del waiting[seat]
    return closed


def collect(collector, lengths, **how):
    rng, steps, actions, takes = np.random.default_rng(0), [collector.reset()], [], []
    turns = np.empty(GAMES, np.int64)  # reused, as a learner's buffer would be
    for length in lengths:
        for _ in range(length):
            turns[:] = len(actions)
            actions.append(random_actions(steps[-1].action_mask, rng))
            steps.append(collector.step(actions[-1], turn=turns))
        takes.append(collector.take(**how))
    return steps, actions, takes


@pytest.mark.parametrize(
    ("options", "episode"),
    [
        ({"episode": "round"}, None),
        ({"players": 2, "tokens": 1}, None),
        ({"players": 3, "tokens": 1, "reward": "round", "view": "compact"}, None),
        ({"players": 5, "tokens": 0, "view": "history"}, None),
        ({"players": 16, "tokens": 0, "episode": "round"}, None),
        ({"players": 4, "tokens": 0, "reward": "round"}, "round"),
    ],
)
def test_every_closed_decision_comes_once_with_its_seats_outcome(options, episode):
    collector = Collector(BatchEnv(GAMES, seed=0, **options), episode=episode)
    steps, actions, takes = collect(collector, [1, 0, 1, 40, 3, 7, 60])
    expected = by_hand(steps, episode == "round")
    assert sum(after is None for _, after in expected.values()) > GAMES
    for data in takes:
        keys = list(zip(data.extras["turn"], data.games, strict=True))
        assert keys == sorted(keys)
        for row, (turn, game) in enumerate(keys):
            reward, after = expected.pop((turn, game))
            assert data.rewards[row] == pytest.approx(reward, abs=1e-6)
            assert data.terminated[row] == (after is None)
            assert (data.seats[row], data.actions[row]) == (
                steps[turn].seat[game],
                actions[turn][game],
            )
            for name, column in (("observation", "observations"), ("action_mask", "masks")):
                now = getattr(steps[turn], name)[game]
                later = np.zeros_like(now) if after is None else getattr(steps[after], name)[game]
                assert np.array_equal(getattr(data, column)[row], now)
                assert np.array_equal(getattr(data, f"next_{column}")[row], later)
    assert not expected


def test_an_environment_that_reuses_its_arrays_gives_the_same():
    copied, reused = (
        collect(Collector(BatchEnv(GAMES, seed=0, copy=copy)), [30])[2][0] for copy in (True, False)
    )
    for name in ("observations", "next_observations", "masks", "rewards", "seats"):
        assert np.array_equal(getattr(copied, name), getattr(reused, name))


def later_rows(data, row):
    """Those of the same seat, from this one to the end of its episode or of the data."""
    own = np.flatnonzero((data.games == data.games[row]) & (data.seats == data.seats[row]))
    own = own[own >= row]
    return own[: 1 + np.append(data.terminated[own], True).argmax()]


def test_advantages_are_the_discounted_errors_of_a_seats_own_decisions():
    env = BatchEnv(GAMES, seed=0, players=3, tokens=1, reward="round", view="compact")
    data = collect(Collector(env), [5, 30])[2][1]
    weights = np.random.default_rng(0).normal(size=data.observations.shape[1])
    values, next_values = data.observations @ weights, data.next_observations @ weights
    errors = data.rewards + 0.9 * next_values - values
    expected = [
        errors[rows] @ (0.9 * 0.7) ** np.arange(len(rows))
        for rows in (later_rows(data, row) for row in range(len(data)))
    ]
    next_values[data.terminated] = -np.inf  # as the best of no legal moves
    found = data.advantages(values, next_values, gamma=0.9, gae_lambda=0.7)
    assert data.terminated.any() and np.allclose(found, expected, atol=1e-3)
    with pytest.raises(UserError, match="need next_values"):
        data.returns()
    with pytest.raises(UserError, match="one number a decision"):
        data.returns(next_values[:, None])


def test_whole_episodes_wait_for_their_end_and_none_is_lost():
    collector = Collector(BatchEnv(GAMES, seed=0, players=3, episode="round"))
    steps, _, takes = collect(collector, [2, 9, 30], whole_episodes=True)
    done = np.array([step.done for step in steps[1:]])
    assert sum(map(len, takes)) == (len(done) - done[::-1].argmax(0)).sum()
    for data in takes:
        ends = [
            turn + done[turn:, game].argmax() + 1
            for turn, game in zip(data.extras["turn"], data.games, strict=True)
        ]
        paid = [
            steps[end].rewards[game, seat]
            for end, game, seat in zip(ends, data.games, data.seats, strict=True)
        ]
        assert np.array_equal(data.returns(), paid)


def test_a_31_in_a_first_deal_does_not_end_the_next_round():
    plain, env = (BatchEnv(500, rules=Rules.named("medium"), reward="round") for _ in range(2))
    collector, draws = Collector(env, episode="round"), np.zeros(500, int)
    plain.reset(0)
    assert plain.step(draws).round_over.any()  # though a draw ends no round
    collector.reset(0)
    collector.step(draws)
    assert not collector.take().terminated.any()


def test_mistakes_are_refused_and_lose_nothing():
    collector, draws = Collector(BatchEnv(3, seed=0)), np.zeros(3, int)
    with pytest.raises(UserError, match="reset"):
        collector.step(draws)
    collector.reset()
    with pytest.raises(UserError, match="a row a game"):
        collector.step(draws, value=1.0)
    with pytest.raises(UserError, match="not legal"):
        collector.step(draws + 3, other=draws)
    step = collector.step(draws, value=draws)
    discards = step.action_mask.argmax(1)
    with pytest.raises(UserError, match="same extras"):
        collector.step(discards)
    with pytest.raises(UserError, match="int64 at the first step"):
        collector.step(discards, value=draws + 0.5)
    assert collector.take().actions.tolist() == [0, 0, 0]
    collector.reset()
    assert len(collector.take()) == 0
    with pytest.raises(UserError, match="reward='round'"):
        Collector(BatchEnv(3), episode="round")
    with pytest.raises(UserError, match="takes a BatchEnv"):
        Collector(3)


def test_a_dealt_31_is_paid_to_no_decision():
    plain, env = (BatchEnv(4000, view="compact", reward="round", seed=0) for _ in range(2))
    collector, draws = Collector(env), np.zeros(4000, int)
    plain.reset(), collector.reset()
    dealt = plain.step(draws)
    assert dealt.rewards.any()
    collector.step(draws)
    data = collector.take()
    assert len(data) == 4000 and not data.rewards.any()
