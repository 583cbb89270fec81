import io
import pickle
import re
import sys

import gymnasium
import numpy as np
import pytest

import blitz_env
from blitz_env._render import Renderer, seating

# Dealt from seat 0: AH 10H 5H, then 2C 7D 4S, then 9S KS 3D. 8C turns up; KD tops the stock.
DECK = "AH 2C 9S 10H 7D KS 5H 4S 3D 8C KD 6S QH JC"
SHOWDOWN = "knock, draw, 2C, take, 3D"


def table(mode, moves="", deck=DECK, tokens=(3, 0, 99), **settings):
    env = blitz_env.env(players=3, render_mode=mode, **settings)
    env.reset(seed=0, options={"deck": deck, "dealer": 2, "tokens": tokens})
    for move in filter(None, moves.split(", ")):
        verbs = ["draw", "take", "knock"]
        env.step(verbs.index(move) if move in verbs else 3 + blitz_env.parse_cards(move)[0])
    return env


def swapped(one, other):
    return " ".join({one: other, other: one}.get(card, card) for card in DECK.split())


def test_text_from_above():
    assert table("ansi", "knock").render().splitlines() == [
        "Round 1, lap 1 · Seat 1 to play a last turn",
        "  Seat 0  [ A♥] [10♥] [ 5♥]         26  ●●●      knocked",
        "▶ Seat 1  [ 4♠] [ 7♦] [ 2♣]          7  on face",
        "  Seat 2  [ K♠] [ 9♠] [ 3♦]         19  ● ×99    dealer",
        "  Discard [ 8♣]   Stock 42",
    ]


def test_a_seat_sees_its_own_cards_and_those_taken_in_view():
    assert table("ansi", "take, 5H, draw", render_seat=2).render().splitlines()[1:4] == [
        "  Seat 0  [ 8♣] [░░░] [░░░]             ●●●",
        "▶ Seat 1  [░░░] [░░░] [░░░] [░░░]       on face",
        "  Seat 2  [ K♠] [ 9♠] [ 3♦]         19  ● ×99    dealer",
    ]


def test_the_showdown_stays_for_one_step_above_the_new_deal():
    env = table("ansi", SHOWDOWN, render_seat=0)
    showdown, deal = env.render().split("\n\n")
    assert showdown.splitlines() == [
        "Round 1 · Showdown: Seat 0 knocked.",
        "  Seat 0  [ A♥] [10♥] [ 5♥]         26  ●●●      knocked",
        "  Seat 1  [ 4♠] [ K♦] [ 7♦]         17  out      lost 1",
        "  Seat 2  [ K♠] [ 9♠] [ 2♣]         19  ● ×99    dealer",
    ]
    assert deal.startswith("Round 2, lap 1 · Seat 2 to play") and deal.count("░░░") == 3
    env.step(None)
    env.step(0)
    assert "Showdown" not in env.render()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"deck": swapped("5H", "QH")}, "Round 1 · 31 on the deal!"),
        ({"deck": swapped("8C", "QH"), "moves": "take, 5H"}, "Round 1 · 31!"),
        ({"max_laps": 1, "moves": "take, 5H, take, 2C, take, 3D"}, "the limit on turns"),
        ({"deck": swapped("5H", "QH"), "tokens": (0, 0, 0)}, "Seat 0 won the match."),
        ({"episode": "round", "moves": SHOWDOWN}, "The episode is over."),
    ],
)
def test_each_ending_is_named_once(settings, words):
    assert table("ansi", **settings).render().count(words) == 1


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
@pytest.mark.parametrize(
    ("moves", "hidden"),
    [
        ("", "2C"),
        ("knock, take, 7D", "4S"),  # the card taken sorts after 4S, and before its stand-in
        ("knock, take, 7D", "2C"),
        ("knock, draw", "KD"),
        ("knock, draw, 2C", "KD"),
    ],
)
def test_hidden_cards_never_show_to_a_seat(mode, moves, hidden):
    def looks_alike(seat):
        decks = DECK, swapped(hidden, "3C")
        return np.array_equal(*(table(mode, moves, d, render_seat=seat).render() for d in decks))

    assert looks_alike(0) and not looks_alike(1)


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_nothing_tells_whether_a_discard_was_the_card_drawn(mode):
    decks = DECK, swapped("2C", "KD")
    assert np.array_equal(
        *(table(mode, "knock, draw, 2C", d, render_seat=0).render() for d in decks)
    )


def test_the_picture_changes_with_all_that_it_must_show():
    tables = [table("rgb_array", tokens=(n, 0, 3)) for n in (None, 0, 1, 4, 5, 99)]
    tables += [table("rgb_array", moves) for moves in ("", "knock", "draw", "take", SHOWDOWN)]
    tables += [table("rgb_array", deck=swapped("8C", card)) for card in ("8D", "8H", "8S", "9C")]
    assert len({env.render().tobytes() for env in tables}) == len(tables)


def test_the_picture_shows_the_showdown_and_not_the_next_deal():
    env = table("rgb_array", SHOWDOWN)
    picture = env.render()
    hands = env._set.games["seats"]["hand"][0]
    hands[[0, 2]] = hands[[2, 0]]
    assert np.array_equal(picture, env.render())


@pytest.mark.parametrize("players", range(2, 17))
def test_every_table_fits_one_size_of_picture(players):
    env = blitz_env.env(players=players, render_mode="rgb_array", render_seat=players - 1)
    env.reset(seed=0)
    picture = env.render()
    assert (picture.shape, picture.dtype) == ((768, 1024, 3), np.uint8)
    centres, zoom = seating.seating(players)
    size = zoom * np.array([seating.SEAT_WIDTH, seating.SEAT_HEIGHT])
    overlapping = (np.abs(centres[:, None] - centres) < size).all(axis=2)
    assert overlapping.sum() == players and zoom > 0.75


def test_human_mode_prints_each_step_in_colour(capsys, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    table("human", "knock")
    plain, colours = re.subn(r"\x1b\[[\d;]*m", "", capsys.readouterr().out)
    assert colours and plain == "".join(f"{table('ansi', m).render()}\n\n" for m in ("", "knock"))


def test_a_console_without_suit_signs_gets_letters(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    table("human", render_seat=0)
    assert b"> Seat 0  [ AH] [10H] [ 5H]" in sys.stdout.buffer.getvalue()


def test_one_seat_environments_show_the_showdown():
    env = gymnasium.make("Blitz-v0", players=3, render_mode="ansi", render_seat=0)
    env.reset(seed=0, options={"deck": DECK, "dealer": 2})
    env.step(2)
    assert env.render().startswith("Round 1 · Showdown: Seat 0 knocked.")


def test_a_copy_of_an_environment_still_renders():
    env = table("ansi", SHOWDOWN)
    assert pickle.loads(pickle.dumps(env)).render() == env.render()


def test_mistakes_are_explained():
    with pytest.raises(ValueError, match="render_mode must be one of None, 'ansi'"):
        blitz_env.env(render_mode="rgb")
    with pytest.raises(ValueError, match="render_seat must be a whole number from 0 to 1"):
        Renderer(blitz_env.Rules(), "ansi", 2)
    with pytest.warns(UserWarning, match="without a render_mode"):
        assert table(None).render() is None


def test_pillow_is_needed_only_to_draw(monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    monkeypatch.delitem(sys.modules, "blitz_env._render.picture", raising=False)
    env = table("rgb_array", "knock")
    with pytest.raises(ImportError, match="'render' extra"):
        env.render()
