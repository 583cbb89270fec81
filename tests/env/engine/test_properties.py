"""What holds under any rules, at any table, after any moves."""

import tempfile

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir

import blitz_env
from blitz_env import IllegalActionError, Rules, actions_from_compact, describe, to_compact
from tables import KNOCK, RULE_SAMPLES, RefereedMatch, legal

# Hypothesis writes caches even with no database.
HOME = tempfile.TemporaryDirectory()
set_hypothesis_home_dir(HOME.name)

seeded = settings(
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
rules = st.builds(
    Rules,
    **{name: st.sampled_from(choices) for name, choices in RULE_SAMPLES.items()}
    | {"players": st.integers(2, 16)},
)
seeds = st.integers(0, 2**64)
choices = st.integers(0, 120).flatmap(lambda length: st.binary(min_size=length, max_size=length))


def choose(actions, choice):
    """A legal action for any byte. Few of them knock, so that rounds grow long."""
    if choice < 224 and KNOCK in actions:
        actions = actions[:KNOCK]
    return actions[choice % len(actions)]


def positions(rules, seed, choices):
    """One environment, at each of its decisions and at its end."""
    env = blitz_env.env(rules=rules)
    env.reset(seed=seed)
    yield env
    for choice in choices:
        env.step(choose(legal(env), choice))
        while env.agents and env.last(observe=False)[2]:
            env.step(None)
        if not env.agents:
            return
        yield env


@seeded
@given(rules, seeds, choices, st.sampled_from(["match", "round"]))
def test_the_referee_agrees(rules, seed, choices, reward):
    match = RefereedMatch(rules, seed, reward=reward)
    for choice in choices:
        if match.env.agents:
            match.play(choose(match.judge.legal_actions(), choice))


@seeded
@given(rules, seeds, choices)
def test_there_are_52_cards_and_lives_add_up(rules, seed, choices):
    at = blitz_env.state_layout(rules)
    for env in positions(rules, seed, choices):
        state = env.state()
        lost = sum(np.array(each.losses) for each in env.rounds)
        assert (state[at["tokens"]] + state[at["in_play"]] + lost == rules.tokens + 1).all()
        if not state[at["phase"]][2]:  # at the end, the state drops the hands of those who are out
            held = state[at["hands"]].reshape(-1, 52).sum(0)
            piles = state[at["buried"]] + state[at["discard_top"]] + (state[at["stock"]] > 0)
            assert (held + piles == 1).all()


@seeded
@given(rules, seeds, choices)
def test_the_mask_is_exactly_the_moves_accepted(rules, seed, choices):
    env = [env.clone() for env in positions(rules, seed, choices)][-1]
    start, state, accepted = env.snapshot(), env.state(), []
    for action in range(-1, 56):
        try:
            env.step(action)
        except IllegalActionError:
            assert np.array_equal(env.state(), state)
        else:
            accepted.append(action)
            env.restore(start)
    assert accepted == legal(env)


@seeded
@given(rules, seeds, choices, st.randoms(use_true_random=False))
def test_no_hidden_card_shows(rules, seed, choices, rng):
    env = [env.clone() for env in positions(rules, seed, choices)][-1]
    seat = rng.randrange(rules.players)
    agent, compact = f"player_{seat}", blitz_env.BatchEnv(1, rules=rules, view="compact")

    def seen():
        compact.restore(env.snapshot())
        views = [*env.observe(agent).values(), compact.observe(seat)]
        return [view.tobytes() for view in views], env.infos.get(agent)

    before, state, game = seen(), env.state(), env._set.games[0]
    stock = game["stock"][: game["stock_size"]]
    stock[:] = np.roll(stock, 1)
    for other in set(range(rules.players)) - {seat}:
        player = game["seats"][other]
        hidden = int(player["hand"] & ~player["known"])
        if hidden and len(stock):
            card = hidden.bit_length() - 1
            player["hand"] ^= 1 << card | 1 << int(stock[-1])
            stock[-1] = card
    assert len(stock) <= 1 or not np.array_equal(env.state(), state)
    assert seen() == before


@seeded
@given(rules, seeds, choices, st.permutations(range(4)))
def test_renaming_the_suits_leaves_the_compact_view_unchanged(rules, seed, choices, suits):
    seen = [env.last()[0] for env in positions(rules, seed, choices)]
    views, masks = (np.array([each[key] for each in seen]) for key in seen[0])
    renamed, renamed_masks = views.copy(), masks.copy()
    new_name = np.array([13 * suit + rank for suit in suits for rank in range(13)])
    for place in blitz_env.layout(rules).values():
        for start in range(place.start, place.stop - 51, 52):
            renamed[:, start + new_name] = views[:, start : start + 52]
    renamed_masks[:, 3 + new_name] = masks[:, 3:]
    original, after = to_compact(views, masks), to_compact(renamed, renamed_masks)
    assert np.array_equal(original[0], after[0]) and np.array_equal(original[1], after[1])
    last = 6 - original[1][:, ::-1].argmax(1)
    ranks = [(actions_from_compact(each, last) - 3) % 13 for each in (views, renamed)]
    assert np.array_equal(*ranks)


@seeded
@given(rules, seeds, choices)
def test_any_real_observation_can_be_described_and_sampled(rules, seed, choices):
    for env in [env.clone() for env in positions(rules, seed, choices)][-4:]:
        seen = env.last()[0]
        position = describe(seen)
        assert all(map(np.array_equal, position.observe(rules).values(), seen.values()))
        if position.phase != "over":
            step = blitz_env.sample_games(seen, 4, rules=rules, seed=seed).current()
            assert (step.observation == seen["observation"]).all()
            assert (step.action_mask == seen["action_mask"]).all()
