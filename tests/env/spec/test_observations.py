"""The views, their layout, and the conversions between them."""

import functools
import itertools
import re
from pathlib import Path

import numpy as np
import pytest

import blitz_env
from blitz_env import BatchEnv, Rules, actions_from_compact, actions_to_compact, layout, to_compact
from blitz_env._engine.cards_view import FIELDS
from blitz_env._engine.compact_view import COMPACT_WIDTH
from blitz_env._engine.full_view import HIDDEN_FIELDS
from blitz_env._spec.rules import pack_cards
from tables import DRAW, TAKE, discard, patient_actions, play, rigged_env

PAGE = Path(__file__).parents[3] / "docs" / "observations.md"


def table_rows(heading):
    section = PAGE.read_text(encoding="utf-8").split(f"## {heading}\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (.*) \|$", section, re.MULTILINE)
    return [row.split(" | ") for row in rows[1:]]


@pytest.mark.parametrize(
    ("heading", "fields"), [("The cards view", FIELDS), ("The full state", HIDDEN_FIELDS)]
)
def test_the_docs_list_the_fields(heading, fields):
    assert table_rows(heading) == [
        [f"`{f.name}`", f"{f.size}{' a seat' * f.per_seat}", str(f.high), f.meaning] for f in fields
    ]


def test_the_docs_compact_blocks_add_up():
    assert sum(int(row[1]) for row in table_rows("The compact view")) == COMPACT_WIDTH


@pytest.mark.parametrize("players", [2, 5, 16])
def test_the_layout_tiles_the_observation_and_the_state(players):
    env = blitz_env.env(players=players)
    env.reset(seed=0)
    seen, fields = env.observe("player_0")["observation"], layout(env.rules)
    for vector, places in ((seen, fields), (env.state(), blitz_env.state_layout(env.rules))):
        covered = [index for place in places.values() for index in range(place.start, place.stop)]
        assert covered == list(range(len(vector))) and vector.dtype == np.int8
    sizes = [len(seen[fields[name]]) for name in ("hand", "discard_top", "tokens", "lap")]
    assert sizes == [52, 52, players, 1]
    assert len(seen) == 265 + 161 * players
    assert np.array_equal(env.state()[: len(seen)], seen) and env.state() in env.state_space


def test_nothing_tells_whether_a_discard_was_the_card_just_drawn():
    seen = []
    for hand, drawn in (("2C 3D 4H", "9S"), ("2C 3D 9S", "4H")):
        env = rigged_env(hand, "5C 6D 7H", then=f"8S {drawn}")
        play(env, DRAW, "9S")
        seen.append(env.last()[0]["observation"])
    assert np.array_equal(*seen)


def test_a_hidden_draw_never_shows_in_the_reshuffled_cards():
    env = blitz_env.env(players=16)
    env.reset(seed=0, options={"deck": range(52), "dealer": 15})
    play(env, DRAW, 3 + 49, DRAW, 3 + 50, DRAW, 3 + 51, DRAW)
    reshuffled = env.observe("player_0")["observation"][layout(env.rules)["reshuffled"]]
    assert np.flatnonzero(reshuffled).tolist() == [48, 49, 50]


@pytest.mark.parametrize("players", [2, 3, 7, 16])
def test_the_compact_view_is_a_function_of_the_cards_view(players):
    options = {"players": players, "seed": 0, "tokens": 0 if players > 2 else 99}
    cards, compact = BatchEnv(32, **options), BatchEnv(32, view="compact", **options)
    step, short, rng = cards.reset(), compact.reset(), np.random.default_rng(0)
    for turn in range(200):
        features, masks = to_compact(step.observation, step.action_mask)
        assert np.array_equal(features, short.observation) and np.abs(features).max() <= 5
        assert np.array_equal(masks, short.action_mask)
        assert np.array_equal(masks.sum(1), step.action_mask.sum(1))
        waiting = to_compact(cards.observe(turn % players), step.action_mask)[0]
        assert np.array_equal(waiting, compact.observe(turn % players))
        chosen = patient_actions(masks, rng)
        actions = actions_from_compact(step.observation, chosen)
        assert np.array_equal(actions_to_compact(step.observation, actions), chosen)
        step, short = cards.step(actions), compact.step(chosen)
    assert np.array_equal(cards.state(), compact.state())


def test_compact_discards_go_by_strongest_suit_then_from_high_to_low():
    env = rigged_env("2H AC 9H", "5C 6D 7H", then="KH")
    env.step(TAKE)
    seen = env.last()[0]
    slots = [actions_from_compact(seen["observation"], action) for action in range(3, 7)]
    assert slots == list(map(discard, ["KH", "9H", "2H", "AC"]))
    assert to_compact(*seen.values())[1].tolist() == [0, 0, 0, 0, 1, 1, 1]


def test_conversions_refuse_what_does_not_fit():
    seen, mask = blitz_env.Position("AH 9H 4C", "KH").observe().values()
    for call, message in [
        (lambda: to_compact(seen[:-1], mask), "no table has one"),
        (lambda: to_compact(to_compact(seen, mask)[0], mask), "This is the 'compact' view"),
        (lambda: to_compact(seen, mask[:7]), "masks of shape"),
        (lambda: to_compact(seen[None, None], mask), r"shape \(N, D\)"),
        (lambda: actions_from_compact(seen, 6), "no card in that hand"),
        (lambda: actions_from_compact(seen, -1), "no card in that hand"),
        (lambda: actions_from_compact(seen, 1.0), "whole-number"),
        (lambda: actions_to_compact(seen, discard("2S")), "no card in that hand"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("players", [2, 16])
def test_converting_nonsense_stays_inside_its_arrays(players):
    rng, shape = np.random.default_rng(0), (2000, 265 + 161 * players)
    nonsense = rng.integers(-128, 128, shape) * (rng.random(shape) < rng.random((2000, 1)))
    nonsense[0] = 0  # the first row is checked against the pack
    assert to_compact(nonsense, np.ones((2000, 55)))[0].shape == (2000, COMPACT_WIDTH)


def test_scaled_observations_are_refused():
    step = blitz_env.BatchEnv(2, seed=0).reset()
    floats, masks = step.observation.astype(np.float32), step.action_mask
    features = blitz_env.to_compact(step.observation, masks)[0]
    assert np.array_equal(blitz_env.to_compact(floats, masks)[0], features)
    for scaled in (floats / 45, floats * 256, floats * np.nan):
        with pytest.raises(ValueError, match="Has it been scaled"):
            blitz_env.to_compact(scaled, masks)
    with pytest.raises(ValueError, match=r"one observation.* not a tuple"):
        blitz_env.describe((floats[0], {}))


def compact_steps(rules, steps):
    """The same games step by step, in the cards view and in each compact one."""
    views = ("cards", "compact-v0", "compact-v1")
    batches = [BatchEnv(64, rules=rules, seed=0, view=view) for view in views]
    (cards, *compact), rng = [batch.reset() for batch in batches], np.random.default_rng(0)
    for _ in range(steps):
        assert np.array_equal(compact[0].action_mask, compact[1].action_mask)
        yield cards.observation, *(step.observation for step in compact)
        chosen = patient_actions(compact[0].action_mask, rng)
        cards = batches[0].step(actions_from_compact(cards.observation, chosen))
        compact = [batch.step(chosen) for batch in batches[1:]]


@pytest.mark.parametrize("rules", [Rules(), Rules(players=5, pack="piquet", knocker_penalty=1)])
def test_the_compact_versions_are_the_same_bytes_without_three_of_a_kind(rules):
    for _, first, second in compact_steps(rules, 100):
        assert first.tobytes() == second.tobytes()


@pytest.mark.parametrize(("worth", "pack"), [(30, None), (30.5, "piquet")])
def test_values_and_odds_follow_the_rules_in_v1_and_never_in_v0(worth, pack):
    rules, told_apart = Rules(three_of_a_kind=worth, pack=pack), 0
    at, blocks = layout(rules), layout(view="compact")
    steps = list(compact_steps(rules, 40))[::13]
    for seen, *versions in zip(*map(np.concatenate, zip(*steps, strict=True)), strict=True):
        hand, top = (np.flatnonzero(seen[at[name]]).tolist() for name in ("hand", "discard_top"))
        if len(hand) == 4:
            continue
        shown = np.concatenate([seen[at["buried"]], seen[at["known"]]]).nonzero()[0] % 52
        pool = set(pack_cards(rules.pack)) - {*hand, *top, *shown}
        for features, bonus in zip(versions, (None, worth), strict=True):
            best = functools.partial(best_three, three_of_a_kind=bonus)
            now, drawn = best(hand), np.array([best([*hand, card]) for card in pool])
            values = np.array([now, best(hand + top)])
            assert features[blocks["hand"]][8:10] == pytest.approx((values - 21) / 5, abs=1e-6)
            odds = (drawn - now).mean() / 2, (drawn > now).mean() * 4, (drawn == 31).mean() * 20
            assert features[blocks["discards"]][-11:-8] == pytest.approx(odds, abs=1e-6)
        told_apart += not np.array_equal(*versions)
    assert told_apart > 5


def best_three(cards, three_of_a_kind):
    hands = itertools.combinations(cards, 3)
    return max(blitz_env.hand_value(hand, three_of_a_kind=three_of_a_kind) for hand in hands)
