from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import blitz_env
from blitz_env._analysis import replay as _replay

STORED = Path(__file__).parents[2] / "data" / "matches-v1.jsonl"


def test_a_match_is_told_move_by_move(blitz):
    run = blitz("replay", STORED)
    assert run.code == 0 and run.out.startswith("Match 1 of 2, 3 players")
    assert (
        "  Seat 0  knocked\n"
        "  Seat 1  drew [ K♦] and discarded [ 2♣]\n"
        "  Seat 2  took [ 2♣] and discarded [ 3♦]\n\n"
        "Round 1 · Showdown: Seat 0 knocked.\n"
    ) in run.out
    assert run.out.endswith("won the match.\n\n")


def test_a_seat_sees_only_its_own_draws(blitz):
    own, other = (blitz("replay", STORED, "--round", 1, "--seat", seat).out for seat in (1, 0))
    assert "drew [ K♦]" in own and "Round 2" not in own
    before_showdown = other.split("Showdown")[0]
    assert "drew [░░░]" in before_showdown and "K♦" not in before_showdown


def test_reshuffles_are_told(blitz):
    assert blitz("replay", STORED, "--match", 2).out.count("shuffled into a new stock") == 5


def test_a_gif_has_a_frame_for_each_position(blitz, tmp_path):
    assert blitz("replay", STORED, "--round", 1, "--seat", 1, "--gif", "out/a.gif").code == 0
    env = blitz_env.env(players=3, tokens=0, render_mode="rgb_array", render_seat=1)
    env.reset(options={"deck": "AH 2C 9S 10H 7D KS 5H 4S 3D 8C", "dealer": 2})
    with Image.open(tmp_path / "out" / "a.gif") as gif:
        assert gif.n_frames == 6
        error = np.abs(np.array(gif.convert("RGB"), int) - env.render())
    assert error.max() < 64  # the palette's rounding


def test_a_gif_replaces_a_file_only_when_forced(blitz, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (gif := tmp_path / "a.gif").write_text("mine")
    command = "replay", STORED, "--round", 1, "--gif", gif
    assert "--force" in blitz(*command).err and gif.read_text() == "mine"
    assert "--force" in blitz(*command, f"--gif=~/{gif.name}").err and gif.read_text() == "mine"
    assert blitz(*command, "--force").code == 0 and gif.read_bytes().startswith(b"GIF")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([STORED, "--match", 3], "--match must be a whole number from 1 to 2"),
        ([STORED, "--match", 0], "--match must be a whole number from 1 to 2"),
        ([STORED, "--seat", 3], "--seat must be a whole number from 0 to 2"),
        ([STORED, "--round", 9], "--round must be a whole number from 1 to 2"),
        ([STORED, "--gif", "a.png"], "ends in .gif"),
        ([STORED, "--match", 2, "--gif", "a.gif"], "33 frames, and a GIF can have 20"),
        (["missing.jsonl"], "missing.jsonl: No such file"),
        ([__file__], "line 1: this is not a Blitz match record"),
    ],
)
def test_mistakes_are_explained(blitz, monkeypatch, arguments, message):
    monkeypatch.setattr(_replay, "MAX_FRAMES", 20)
    run = blitz("replay", *arguments)
    assert (run.code, run.out) == (2, "") and message in run.err
