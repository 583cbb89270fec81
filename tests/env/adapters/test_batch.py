"""`BatchEnv`, and the options that all environments share."""

import copy
import dataclasses
import pickle
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest

import blitz_env
from blitz_env import BatchEnv, IllegalActionError, Rules
from tables import DRAW, KNOCK, TAKE, Scripted, random_actions, rig, rigged_env, stock_of

MAKERS = {
    "aec": blitz_env.env,
    "batch": lambda **options: BatchEnv(2, **options),
    "gym": lambda **options: gymnasium.make("Blitz-v0", opponents=Scripted(), **options).unwrapped,
    "vector": lambda **options: gymnasium.make_vec("Blitz-v0", 2, opponents=Scripted(), **options),
}


def started(count=4, **options):
    batch = BatchEnv(count, **{"seed": 0} | options)
    batch.reset()
    return batch


def future(batch, steps=60, rows=slice(None)):
    """Everything that some games give under a policy which treats all rows alike."""
    rng, step, seen = np.random.default_rng(0), batch.current(), []
    for _ in range(steps):
        step = batch.step((step.action_mask * rng.random(batch.action_space.n)).argmax(1))
        seen += [getattr(step, field.name)[rows].tobytes() for field in dataclasses.fields(step)]
    return seen


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_every_environment_takes_rules_and_checks_its_options(make):
    assert make(rules=Rules(players=3, tokens=1), players=4).rules == Rules(players=4, tokens=1)
    for options, message in [
        ({"players": 17}, "players must be a whole number from 2 to 16"),
        ({"episode": "game"}, "episode must be"),
        ({"reward": "tokens"}, "reward must be"),
        ({"episode": "round", "reward": "match"}, "needs episode='match'"),
        ({"view": "compact-v9"}, "view must be"),
        ({"illegal": "ignore"}, "illegal must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            make(**options)
    with pytest.raises(TypeError, match="Did you mean 'players'"):
        make(player=3)
    with pytest.raises(TypeError, match="Did you mean 'record'"):
        make(recrod="matches.jsonl")
    with pytest.raises(TypeError, match="rules must be"):
        make(rules=3)


@pytest.mark.parametrize(
    ("view", "dtype", "actions"), [("cards", "i1", 55), ("compact-v0", "f4", 7)]
)
def test_shapes_and_types(view, dtype, actions):
    batch = BatchEnv(5, players=3, seed=0, view=view)
    for advance in (batch.reset, lambda: batch.step(np.zeros(5, np.uint8))):
        step = advance()
        assert (step.observation.dtype, len(step.observation)) == (dtype, 5)
        assert all(map(batch.observation_space.contains, step.observation))
        assert (step.action_mask.dtype, step.action_mask.shape) == (bool, (5, actions))
        assert (step.rewards.dtype, step.rewards.shape) == (np.float32, (5, 3))
        assert (step.terminated.dtype, step.terminated.shape) == (bool, (5, 3))
        assert step.seat.shape == step.round_over.shape == step.done.shape == (5,)
        assert np.array_equal(batch.observe(step.seat), step.observation)
    assert all(map(batch.state_space.contains, batch.state()))


def test_a_finished_game_restarts_in_the_same_step():
    batch = BatchEnv(1, seed=0, tokens=0)
    batch.reset(options=rig("2C 3D 4S", "AH KH QH"))
    step = batch.step([DRAW])
    assert step.rewards.tolist() == [[-1, 1]]
    assert step.terminated.all() and step.round_over.all() and step.done.all()
    second_match = started(1, tokens=0).reset()
    assert np.array_equal(step.observation, second_match.observation)
    assert np.array_equal(step.action_mask, second_match.action_mask)
    assert not batch.step([DRAW]).done.any()


@pytest.mark.parametrize("episode", ["match", "round"])
def test_no_result_is_dropped_when_a_restart_deals_a_31(episode):
    batch, rng = started(2000, tokens=0, episode=episode), np.random.default_rng(0)
    step, forced_moves = batch.current(), 0
    for _ in range(30):
        forced = step.action_mask.sum(1) == 1
        forced_moves += (forced & step.done).sum()
        step = batch.step(random_actions(step.action_mask, rng))
        assert step.done[forced].all() and step.terminated[step.done].all()
        assert not step.rewards.sum(1).any()
        assert episode == "round" or np.array_equal(step.rewards.max(1), step.done)
    assert forced_moves > 10


def test_a_game_plays_the_same_whatever_the_batchs_size():
    small, large = (started(count, players=3, tokens=0) for count in (3, 100))
    assert future(small) == future(large, rows=slice(3))


def test_neighbouring_seeds_games_and_matches_share_no_deal():
    deals = []
    for seed in (0, 1, 2**64, 2**64 + 1):
        batch = started(300, seed=seed)
        for _ in range(3):
            deals += map(bytes, batch.state())
            batch.reset()
    assert len(set(deals)) == len(deals)


def test_unseeded_batches_differ():
    assert not np.array_equal(started(seed=None).state(), started(seed=None).state())


def test_play_does_not_move_later_decks():
    def decks(agent):
        batch, found, reshuffled = started(1, players=12, tokens=99, max_laps=2), [], False
        step, at = batch.current(), blitz_env.layout(batch.rules)
        while len(found) < 4:
            step = batch.step(agent.act(None, step.action_mask))
            reshuffled |= step.observation[0, at["reshuffled"]].any()
            if step.round_over[0]:
                found.append(stock_of(batch.state()[0], batch.rules))
        return found, reshuffled

    (slow, reshuffled), (quick, _) = decks(Scripted()), decks(Scripted(last=True))
    assert slow == quick and reshuffled


@pytest.mark.parametrize("players", [2, 16])
@pytest.mark.parametrize("habit", [TAKE, DRAW], ids=["always take", "always throw back"])
def test_every_match_ends(players, habit):
    batch = started(8, players=players, tokens=0, max_laps=30 if players == 2 else 3)
    step, ended = batch.current(), np.zeros(8, bool)
    hand = blitz_env.layout(batch.rules)["hand"]
    for _ in range(3000):
        weights = np.ones((8, 55))
        weights[:, habit] = 2
        if habit == DRAW and step.action_mask[:, DRAW].any():
            held = step.observation[:, hand]
        if habit == DRAW:
            weights[:, 3:] += held == 0
        step = batch.step((weights * step.action_mask).argmax(1))
        ended |= step.done
        if ended.all():
            break
    assert ended.all()


@pytest.mark.parametrize("view", ["cards", "compact"])
@pytest.mark.parametrize(
    "actions",
    [
        [0, 0, 0, 5],
        [0, 0, 0, -1],
        [0, 0, 0, 55],
        [0, 0, 0, 2.5],
        [0, 0, 0, None],
        [0, 0, 0],
        [[0]] * 4,
        [0, 0, 0, [0]],
        [True] * 4,
        0,
        None,
        np.full(4, 2**64 - 1, np.uint64),
    ],
)
def test_an_illegal_action_changes_no_game(actions, view):
    batch = started(view=view)
    before = batch.state()
    with pytest.raises(IllegalActionError):
        batch.step(actions)
    assert np.array_equal(batch.state(), before)


@pytest.mark.parametrize("change", ["step", "reset", "restore", "clone"])
def test_a_move_that_was_legal_before_a_change_is_checked_again(change):
    batch = started(2, tokens=0)
    opening = batch.snapshot()
    discards = batch.step([DRAW, DRAW]).action_mask.argmax(1)
    if change == "step":
        batch.step(discards)
    elif change == "reset":
        batch.reset()
    elif change == "restore":
        batch.restore(opening)
    else:
        batch = batch.clone([1, 0])
    with pytest.raises(IllegalActionError):
        batch.step(discards)


def test_the_error_names_the_game_and_its_legal_actions():
    batch = started()
    batch.step([DRAW, DRAW, KNOCK, DRAW])
    actions = batch.current().action_mask.argmax(1)
    actions[2] = KNOCK
    with pytest.raises(ValueError, match=r"game 2\. Legal actions: 0 \(draw\), 1 \(take\)$"):
        batch.step(actions)


@pytest.mark.parametrize("view", ["cards", "compact"])
def test_replacing_illegal_actions(view):
    batch, twin = started(illegal="replace", view=view), started(view=view)
    actions = np.array([TAKE, 5, KNOCK, 6])
    with pytest.warns(UserWarning, match="replaced"):
        assert batch.step(actions).illegal_action.tolist() == [False, True, False, True]
    twin.step([TAKE, DRAW, KNOCK, DRAW])
    assert np.array_equal(batch.state(), twin.state()) and actions[1] == 5
    with pytest.raises(IllegalActionError):
        batch.step([0, 0, 0, batch.action_space.n])


def test_actions_may_be_strided_or_read_only():
    batch, twin = started(), started()
    batch.step(np.broadcast_to(TAKE, 4))
    twin.step(np.array([TAKE, 0] * 4)[::2])
    assert np.array_equal(batch.state(), twin.state())


def test_arrays_are_fresh_unless_reuse_is_asked_for():
    batch = started(tokens=0)
    step = batch.step([KNOCK] * 4)
    kept = dataclasses.astuple(step)
    future(batch)
    assert all(map(np.array_equal, dataclasses.astuple(step), kept))
    reusing = started(tokens=0, copy=False)
    first = reusing.step([KNOCK] * 4)
    assert reusing.step([DRAW] * 4).observation is first.observation
    assert future(started(tokens=0, copy=False)) == future(started(tokens=0))


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch)), BatchEnv.clone]
)
@pytest.mark.parametrize("fresh_arrays", [True, False])
def test_a_copy_plays_on_alike_and_apart(duplicate, fresh_arrays):
    batch = started(players=3, tokens=0, copy=fresh_arrays)
    step = batch.step([DRAW] * 4)
    before = step.observation.copy()
    played = future(duplicate(batch))
    assert np.array_equal(step.observation, before) and future(batch) == played


def test_cloning_and_restoring_some_games():
    batch = started(tokens=0)
    states, everything, third = batch.state(), batch.snapshot(), batch.snapshot([2])
    assert np.array_equal(batch.clone([3, 3, 0]).state(), states[[3, 3, 0]])
    played = future(batch)
    assert not batch.restore(everything).done.any() and future(batch) == played
    later = batch.state()
    batch.restore(third, [0, 1])
    assert np.array_equal(batch.state(), [states[2], states[2], later[2], later[3]])
    with pytest.raises(ValueError, match="4 games cannot fill 2"):
        batch.restore(everything, [0, 1])
    with pytest.raises(ValueError, match="other rules"):
        started(tokens=0, reward="round").restore(everything)
    for games in ([4], [], [0.5], [[0, 1]], "0"):
        with pytest.raises(ValueError, match="numbers below 4"):
            batch.clone(games)


def test_one_game_of_the_aec_environment_fills_a_batch():
    env = rigged_env("2C 3D 4H", "5C 6D 7H")
    env.step(DRAW)
    step = BatchEnv(3).restore(env.snapshot())
    assert (step.observation == env.observe("player_0")["observation"]).all()


def test_batches_on_threads_do_not_disturb_each_other():
    expected = [future(started(256, seed=seed)) for seed in range(2)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(future, [started(256, seed=seed) for seed in range(2)])) == expected


def test_bad_sizes_seats_and_order():
    for count in (0, -1, 2.0, None):
        with pytest.raises(ValueError, match="number of games"):
            BatchEnv(count)
    for seats in (2, -1, [0, 1], 0.0, None):
        with pytest.raises(ValueError, match="seats must be"):
            started().observe(seats)
    with pytest.raises(RuntimeError, match="reset"):
        BatchEnv(1).step([0])


def test_a_batch_too_large_for_memory_is_refused_before_anything_is_allocated():
    position = blitz_env.Position("AH 9H 4C", "KH")
    for make in (
        BatchEnv,
        lambda count: gymnasium.make_vec("Blitz-v0", count, opponents=Scripted()),
        lambda count: blitz_env.sample_games(position, count),
    ):
        with pytest.raises(ValueError, match=r"1,000,000,000,000 games would need .* GB"):
            make(10**12)


@pytest.mark.parametrize("view", ["cards", "compact"])
def test_threads_change_nothing(view):
    def games(threads):
        batch = blitz_env.BatchEnv(5003, players=3, tokens=0, seed=0, view=view, threads=threads)
        step, rng, seen = batch.reset(), np.random.default_rng(0), []
        for _ in range(20):
            step = batch.step(random_actions(step.action_mask, rng))
            seen += [getattr(step, field.name).tobytes() for field in dataclasses.fields(step)]
        return seen, batch.observe(1).tobytes(), batch.clone().state().tobytes()

    assert games(1) == games(2) == games(7)


def test_threads_that_step_one_batch_take_turns():
    batch = blitz_env.BatchEnv(5000, seed=0, illegal="replace")
    batch.reset()
    twin, draws = batch.clone(), np.zeros(5000, int)
    with pytest.warns(UserWarning, match="replaced"), ThreadPoolExecutor(3) as pool:
        list(pool.map(batch.step, [draws] * 30))
        for _ in range(30):
            twin.step(draws)
    assert np.array_equal(batch.state(), twin.state())
