"""The history view, against turns that the test notes for itself."""

import gymnasium
import numpy as np
import pytest

import blitz_agents
import blitz_env
import blitz_train
from tables import DRAW, KNOCK, TAKE, discard, patient_actions, play, rigged_env


def events_of(observation, players):
    return observation[blitz_env.layout(players=players, view="history")["events"]].reshape(64, 3)


def test_the_layout_is_the_cards_view_and_one_more_field():
    cards, history = (blitz_env.layout(players=5, view=view) for view in ("cards", "history-v0"))
    width = cards["passed"].stop
    assert history == cards | {"events": slice(width, width + 192)}


def test_turns_by_hand():
    env = rigged_env("2C 3D 4H", "5C 6D 7H", "8C 9D 2H", then="AS KS QS", view="history")
    play(env, TAKE, "2C", DRAW, "KS", KNOCK, DRAW)
    two_of_clubs, king_of_spades = (discard(card) - 2 for card in ("2C", "KS"))
    events = events_of(env.observe("player_1")["observation"], 3)
    assert events[:3].tolist() == [[2, 2, two_of_clubs], [0, 1, king_of_spades], [1, 3, 0]]
    assert not events[3:].any()


@pytest.mark.parametrize(("players", "knocks"), [(2, True), (5, True), (3, False), (16, False)])
def test_every_seat_sees_the_last_64_turns_of_this_round(players, knocks):
    options = {"players": players, "tokens": 1, "seed": 0}
    batch, cards = (
        blitz_env.BatchEnv(1, view="history", **options),
        blitz_env.BatchEnv(1, **options),
    )
    step, rng, turns, longest = batch.reset(), np.random.default_rng(0), [], 0
    cards.reset()
    for number in range(1500):
        step.action_mask[:, KNOCK] &= knocks
        (action,), seat = patient_actions(step.action_mask, rng), step.seat[0]
        if action <= KNOCK:
            move = action
        if action >= KNOCK:
            turns.append((seat, move + 1, max(action - KNOCK, 0)))
        step = batch.step([action])
        cards.step([action])
        turns, longest = [] if step.round_over[0] else turns, max(longest, len(turns))
        eye = number % players
        seen, expected = batch.observe(eye)[0], np.zeros((64, 3))
        for row, (seat, *rest) in enumerate(turns[-64:]):
            expected[row] = (seat - eye) % players, *rest
        assert np.array_equal(events_of(seen, players), expected)
        assert np.array_equal(seen[:-192], cards.observe(eye)[0])
        assert seen in batch.observation_space
    assert knocks or longest > 64


def test_it_hides_whether_a_discard_was_the_card_just_drawn():
    def seen_by_the_other_seat(hand, stock):
        env = rigged_env(hand, "5C 6D 7H", then=f"AS {stock}", view="history")
        play(env, DRAW, "2C")
        return env.observe("player_1")["observation"].tobytes()

    assert seen_by_the_other_seat("2C 3D 4H", "9S") == seen_by_the_other_seat("9S 3D 4H", "2C")


def test_every_environment_and_the_dataset_agree(tmp_path):
    options, agent = {"players": 3, "view": "history"}, blitz_agents.load("greedy")
    env, seen = blitz_env.env(record=tmp_path / "match.jsonl", **options), []
    env.reset(seed=1)
    for name in env.agent_iter():
        observation, _, terminated, _, _ = env.last()
        if not terminated:
            seen.append((name, observation["observation"]))
        env.step(None if terminated else agent(observation))
    data = blitz_env.load_dataset(tmp_path / "match.jsonl", view="history")
    assert np.array_equal(data.observations, [row for _, row in seen])

    options |= {"opponents": "greedy"}
    one = gymnasium.make("blitz_env:Blitz-v0", **options)
    vector = gymnasium.make_vec("blitz_env:Blitz-v0", 1, **options)
    sb3 = blitz_train.make_vec_env(1, seed=1, episode="match", **options)
    rows = one.reset(seed=1)[0], vector.reset(seed=1)[0][0], sb3.reset()[0]
    for expected, action in zip(
        data.observations[data.seats == 0], data.actions[data.seats == 0], strict=True
    ):
        assert all(np.array_equal(row, expected) for row in rows)
        rows = one.step(action)[0], vector.step([action])[0][0], sb3.step(np.array([action]))[0][0]


def test_sampled_games_keep_the_history_and_readers_of_cards_take_it():
    env = rigged_env("2C 3D 4H", "5C 6D 7H", then="AS KS QS", view="history")
    play(env, TAKE, "2C", DRAW, "KS")
    seen = env.last()[0]
    games = blitz_env.sample_games(seen, 5, seed=0, view="history")
    assert (games.observe(0) == seen["observation"]).all()
    assert blitz_env.describe(seen) == blitz_env.describe(seen["observation"][:-192])


def test_a_policy_file_can_read_it(tmp_path):
    weights = np.zeros((55, 587 + 192))
    weights[KNOCK, 587:] = 1  # knocks as soon as anybody has had a turn
    blitz_agents.Policy([(weights, np.zeros(55))], view="history").save(tmp_path / "policy")
    agent = blitz_agents.load(tmp_path / "policy")
    assert agent.observes == "history" and blitz_agents.evaluate(agent, matches=20).knock_rate > 0.5
    step = blitz_env.BatchEnv(1).reset()
    with pytest.raises(ValueError, match="This is the 'cards' view"):
        agent.act(step.observation, step.action_mask)
